"""Creating and following a suite's Benchmarks.

A Benchmark's name is put in the status first. It is then created, again in each reconcile, until its UID is
in the status too. After that it is never created again, so no step runs twice.
"""

import json

from paceline.api.reasons import Reason, ReportedReason
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.common import END_PHASES, CacheKey, Progress
from paceline.api.status.suite import Step
from paceline.engine.core.actions import CancelBenchmark, CreateBenchmark
from paceline.engine.core.builder import RETRY
from paceline.engine.core.causes import Cause
from paceline.engine.core.naming import slug
from paceline.engine.core.reads import ReadBenchmarks, Refresh
from paceline.engine.core.state import Resource
from paceline.engine.suite.outcomes import judge
from paceline.engine.suite.parameters import KEYS, parameters_record, prepare
from paceline.engine.suite.run import SuiteRun
from paceline.engine.suite.step_tags import with_suite_tags
from paceline.engine.suite.trials import Trial, next_trial, unfinished


def advance(run: SuiteRun) -> bool:
    """Follow the active steps and start new ones. Return whether every trial has finished."""
    status = run.status
    before = (len(status.steps), len(run.active))
    for step in run.active:
        follow(run, step)
    while len(run.active) < run.spec.parallelism and (trial := next_trial(_unfinished(run))):
        # Wait until the prepare tasks are gone, since one could share a machine with the measurement.
        if not prepare(run, trial.repetition) or status.tasks:
            break
        _start(run, trial)
    if before != (len(status.steps), len(run.active)):
        status.holds = _holds(run)
    if run.active:
        _update_progress(run)
    return not _unfinished(run)


def follow(run: SuiteRun, step: Step) -> None:
    """Create the step's Benchmark, or take its outcome once it and its pods have ended."""
    observed, name = run.observed, step.benchmark or ""
    child, resource = observed.benchmarks.get(name), _benchmark(run, step)
    if child and resource and step.uid in (None, child.uid):
        step.uid = child.uid
        status = BenchmarkStatus.model_validate(resource.status)
        if status.run > 1:
            run.close(step, "Failed", Reason.SUPERSEDED, f"the Benchmark {name} was changed while it ran")
        elif status.phase in END_PHASES and not status.tasks:
            judge(run, step, resource, status)
        elif run.status.ending and resource.spec.get("cancel") != 1:
            run.builder.actions.append(CancelBenchmark(name, child.uid))
    elif step.uid or run.status.ending:
        observed.read(Refresh("Benchmark", name))
        run.close(step, "Failed", Reason.BENCHMARK_LOST, f"the Benchmark {name} was deleted while it ran")
    else:
        _create(run, step)


def _unfinished(run: SuiteRun) -> list[Trial]:
    return unfinished(run.spec, len(run.variants), run.status.steps)


def _benchmark(run: SuiteRun, step: Step) -> Resource | None:
    names = tuple(sorted(run.observed.benchmarks.keys() & {each.benchmark for each in run.active}))
    return run.observed.read(ReadBenchmarks(names)).get(step.benchmark or "") if names else None


def _start(run: SuiteRun, trial: Trial) -> None:
    labels = slug("-".join(run.variants[trial.variant].labels.values()), 12)
    step = run.add_step(trial.variant, trial.repetition, trial.setting)
    step.benchmark = run.name(f"{len(run.status.steps)}-{labels}")
    run.builder.record_event(Reason.STEP_STARTED, f"{step.title}: the Benchmark {step.benchmark}")
    _create(run, step)


def _create(run: SuiteRun, step: Step) -> None:
    name = step.benchmark or ""
    if refusal := run.observed.refusals.get(name):
        message = refusal.explain_refusal(f"the Benchmark {name} cannot be created")
        if refusal.reason != Reason.QUOTA_EXCEEDED and not refusal.outage:
            run.close(step, "Failed", refusal.reason, message)
            return
        run.tasks.obstacle = Cause(refusal.reason, message)
    body = run.body_of(step.variant, step.setting) | {
        "parametersFrom": parameters_record(run, step.repetition)
    }
    body["description"] = body.get("description") or f"{run.observed.resource.name}: {step.title}"
    run.builder.actions.append(CreateBenchmark(name, run.kept_scope, with_suite_tags(run.spec, body)))
    run.builder.requeue_after(RETRY)


def _holds(run: SuiteRun) -> list[CacheKey]:
    """The cache entries that unfinished trials need, which must not be evicted.

    A repetition whose parameters are not prepared yet is assumed to need the same as the latest one that is.
    """
    keys: set[tuple[str, str]] = set()
    latest = max((step.repetition for step in run.status.steps if step.benchmark), default=0)
    for variant, repetition in {(each.variant, min(each.repetition, latest)) for each in _unfinished(run)}:
        if files := run.builder.record(parameters_record(run, repetition)):
            keys.update(map(tuple, json.loads(files[KEYS])[variant]))
    return [CacheKey(data_cache=name, key=key) for name, key in sorted(keys)]


def _update_progress(run: SuiteRun) -> None:
    step, total = run.active[0], len(run.variants) * run.spec.repetitions
    resource = _benchmark(run, step)
    status = BenchmarkStatus.model_validate(resource.status if resource else {})
    inner = status.progress or Progress(summary="starting")
    more = f" (and {len(run.active) - 1} more)" if len(run.active) > 1 else ""
    summary = f"{total - len(_unfinished(run))}/{total} done, {step.title}{more}: {inner.summary}"
    run.status.progress = inner.model_copy(update={"summary": summary})
    if status.reason and status.phase not in END_PHASES and not run.tasks.obstacle:
        run.tasks.obstacle = Cause(ReportedReason(status.reason), f"{step.title}: {status.message}")
