"""Preparing one set of shared parameters, and one seed, for all variants of a repetition."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from paceline.api.base import Json
from paceline.api.results import records
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.rates import modules_named
from paceline.api.spec.round import Round
from paceline.api.spec.variants import variants_of
from paceline.api.validation import validate
from paceline.engine.benchmark.caches import resolve_request
from paceline.engine.benchmark.prepare import earlier_parameters, groups_of, prepare_group, process_settings
from paceline.engine.cache.recipes import ResolvedRequest
from paceline.engine.core.errors import Failure, reading_the_plan
from paceline.engine.core.naming import digest
from paceline.engine.suite.run import SuitePlan, SuiteRun
from paceline.engine.tasks.slow_calls import progress_note

KEYS = "keys.json"


@dataclass
class _Group:
    """Workloads that one task prepares, for all the variants that have them."""

    spec: BenchmarkSpec
    rounds: list[Round]
    variants: list[int] = field(default_factory=list)


def parameters_record(run: SuiteRun, repetition: int) -> str:
    return run.name(f"parameters-{repetition}")


def prepare(run: SuiteRun, repetition: int) -> bool:
    """Prepare a repetition's parameters, and return whether their record exists.

    The workloads of all variants add to the same object, so that each variant finds what its own have
    prepared.
    """
    name = parameters_record(run, repetition)
    if name in run.observed.records:
        run.tasks.release()
        return True
    specs, groups = _expanded(run.plan_text)
    if specs[0].parameters_from:
        files = dict(earlier_parameters(run.observed, specs[0].parameters_from))
    elif (text := _prepared(run, repetition, specs[0], groups)) is not None:
        files = {records.PARAMETERS: text, records.SEED: str(run.observed.entropy)}
    else:
        return False
    parameters = json.loads(files[records.PARAMETERS])
    keys = [sorted(set(_entries(run, spec, parameters))) for spec in specs]
    run.builder.store(name, run.kept_scope, files | {KEYS: json.dumps(keys)})
    return False


@lru_cache(maxsize=4)
def _expanded(plan_text: str) -> tuple[list[BenchmarkSpec], list[_Group]]:
    """The variants' specs and their groups. Cached, since each variant may have its own task, over several
    reconciles."""
    with reading_the_plan():
        plan = SuitePlan.model_validate(json.loads(plan_text))
        specs = [validate(BenchmarkSpec, plan.body_of(variant)) for variant in variants_of(plan.spec)]
    return specs, _groups(specs)


def _prepared(run: SuiteRun, repetition: int, first: BenchmarkSpec, groups: list[_Group]) -> str | None:
    def so_far() -> str:
        if latest is None:
            return json.dumps(first.worker_parameters)
        return run.builder.required_record(latest)[records.PARAMETERS]

    latest: str | None = None
    broken = {step.variant for step in run.status.steps if step.outcome == "Failed"}
    for number, group in enumerate(groups, start=1):
        name = run.name(f"prepare-{repetition}-{number}")
        if stored := f"{name}-out" in run.observed.records:
            latest = f"{name}-out"
        if stored or broken.issuperset(group.variants):
            run.tasks.release([name])
            continue
        run.set_progress(
            f"preparing the parameters of repetition {repetition}{progress_note(run.observed, name)}"
        )
        text = so_far()
        try:
            if (prepared := prepare_group(run.tasks, name, group.spec, group.rounds, text)) is not None:
                run.builder.store(f"{name}-out", run.work_scope, {records.PARAMETERS: prepared})
        except Failure as failure:
            for variant in sorted(set(group.variants) - broken):
                run.close(run.add_step(variant, repetition), "Failed", failure.reason, failure.message)
            run.tasks.obstacle = None
            run.tasks.release([name])
            run.builder.requeue_after(0)
        return None
    return so_far()


def _groups(specs: list[BenchmarkSpec]) -> list[_Group]:
    groups: dict[str, _Group] = {}
    for position, spec in enumerate(specs):
        for rounds in groups_of(spec):
            workloads = [
                (load.workload.dump(), list(modules_named(load.rate_control)))
                for round_ in rounds
                for load in spec.loads_of(round_)
            ]
            bundle = spec.bundle and spec.bundle.sha256
            caliper = [spec.caliper.dump()] if spec.caliper else []
            key = digest([spec.files, bundle, process_settings(spec, rounds[0]), workloads, *caliper])
            groups.setdefault(key, _Group(spec, rounds)).variants.append(position)
    return list(groups.values())


def _entries(run: SuiteRun, spec: BenchmarkSpec, parameters: Json) -> Iterator[tuple[str, str]]:
    """The cache entries that a variant needs, and their inputs, which another variant's fill may still
    need."""
    with contextlib.suppress(Failure):  # The variant's own Benchmark reports this failure.
        pending: list[ResolvedRequest] = list(resolve_request(spec, run.recipes, parameters).values())
        while pending:
            resolved = pending.pop()
            pending += resolved.inputs.values()
            yield resolved.data_cache, resolved.key
