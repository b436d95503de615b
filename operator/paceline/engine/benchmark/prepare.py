"""Prepares the shared parameters, once, before any round.

A worker calls `prepare_worker_parameters` of each round's workload, in order. Suites use this too.
"""

import contextlib
import itertools
import json
from functools import partial

from paceline.api import limits
from paceline.api.fields import suggestion
from paceline.api.protocol.assignment import PrepareAssignment
from paceline.api.protocol.assignment_parts import PreparedWorkload
from paceline.api.reasons import Reason
from paceline.api.references import references
from paceline.api.results import records
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.pod import Pod
from paceline.api.spec.round import Round
from paceline.api.validation import Problem
from paceline.engine.benchmark.caliper_tasks import caliper_host
from paceline.engine.benchmark.run import Run
from paceline.engine.core.errors import Failure
from paceline.engine.core.files_from import DependencyMissing
from paceline.engine.core.reads import ReadFiles
from paceline.engine.core.state import Files, ObservedState
from paceline.engine.tasks.arguments import bind_arguments
from paceline.engine.tasks.programs import bind_env, flatten, worker_values
from paceline.engine.tasks.slow_calls import progress_note
from paceline.engine.tasks.spec_location import location_of_round
from paceline.engine.tasks.specs import TaskSpec
from paceline.engine.tasks.task_set import TaskSet
from paceline_sdk.shared.values import exact_json


def prepare_parameters(run: Run) -> bool:
    """Whether the parameters record exists.

    Each group of rounds has one task, which starts from the parameters that the group before it produced.
    """
    name = run.name("parameters")
    if name in run.observed.records:
        return True
    if run.spec.parameters_from:
        run.builder.store(name, run.kept_scope, earlier_parameters(run.observed, run.spec.parameters_from))
        return False
    text = json.dumps(run.spec.worker_parameters)
    groups = groups_of(run.spec)
    for number, rounds in enumerate(groups, start=1):
        task_name = run.name(f"prepare-{number}" if len(groups) > 1 else "prepare")
        if stored := run.builder.record(f"{task_name}-out"):
            run.tasks.release([task_name])
            text = stored[records.PARAMETERS]
            continue
        run.set_progress(f"preparing the shared parameters{progress_note(run.observed, task_name)}")
        prepared = prepare_group(run.tasks, task_name, run.spec, rounds, text)
        if prepared is None:
            return False
        text = prepared
        if number < len(groups):
            run.builder.store(f"{task_name}-out", run.work_scope, {records.PARAMETERS: text})
            return False
    run.builder.store(
        name, run.kept_scope, {records.PARAMETERS: text, records.SEED: str(run.observed.entropy)}
    )
    return False


def check_references(run: Run) -> None:
    """Raise if the spec refers to a shared parameter that no workload prepared."""
    values = flatten("workerParameters", run.parameters)
    for place, name in run.observed.once(run.name("references"), run.spec.references):
        if name.startswith("workerParameters.") and name not in values:
            problem = Problem(("spec", *place), f"$({name}) was not prepared{suggestion(name, values)}")
            raise Failure(Reason.UNKNOWN_REFERENCE, str(problem))


def groups_of(spec: BenchmarkSpec) -> list[list[Round]]:
    """Groups of consecutive workload rounds whose modules can be loaded into one process."""
    rounds = (round_ for round_ in spec.rounds if not round_.command)
    return [list(group) for _, group in itertools.groupby(rounds, partial(process_settings, spec))]


def process_settings(spec: BenchmarkSpec, round_: Round) -> object:
    """All that a workload's code can see of its pod. Rounds for which this is equal can share a process."""
    pod = spec.pod_of(round_).dump()
    return (
        spec.image_of(round_),
        spec.requirements_of(round_),
        *map(pod.get, ("env", "envFrom", "volumes", "volumeMounts", "serviceAccountName")),
    )


def prepare_group(
    tasks: TaskSet, name: str, spec: BenchmarkSpec, rounds: list[Round], text: str
) -> str | None:
    """The parameters in `text` after these rounds' workloads have added to them, or None until then."""
    first = rounds[0]
    values = flatten("workerParameters", json.loads(text)) | worker_values(1)
    pod = without_later_values(spec.pod_of(first), set(values))
    later = {each.name for each in spec.pod_of(first).env or ()} - {each.name for each in pod.env or ()}
    caliper = caliper_host(spec, rounds)
    task_spec = TaskSpec(
        name=name,
        role="preparing",
        deadline=2 * spec.start_timeout,
        image=spec.image_of(first),
        pod=pod,
        env=bind_env(pod, values),
        bundle=spec.bundle,
        needs_node=caliper is not None,
        location=location_of_round(first, spec.rounds.index(first)),
    )
    workloads = [
        PreparedWorkload(
            label=round_.label,
            module=load.workload.module,
            rate_control=load.pacing.get("rateControl"),
            **bind_arguments(load.workload, values, later),
        )
        for round_ in rounds
        for load in spec.loads_of(round_)
    ]
    assignment = PrepareAssignment(
        files=spec.files,
        requirements=spec.requirements_of(first),
        parameters=text,
        workloads=workloads,
        caliper=caliper,
    )
    result = tasks.step(task_spec, spec.start_timeout, assignment)
    return None if result is None else _checked(result.get("parameters"), "what the workloads prepared")


def without_later_values(pod: Pod, known: set[str]) -> Pod:
    """Leave out the variables that refer to a system or a cache which the task does not have."""
    env = [
        variable for variable in pod.env or () if all(name in known for _, name in references(variable.value))
    ]
    return pod.model_copy(update={"env": env})


def earlier_parameters(observed: ObservedState, name: str) -> Files:
    """The checked parameters and seed of the record that `parametersFrom` names."""
    files = observed.read(ReadFiles(name))
    if files is None:
        raise DependencyMissing(f"the parameters record {name}")
    seed = files.get(records.SEED, "").strip()
    if not (seed.isascii() and seed.isdigit() and len(seed) <= 20):
        raise Failure(
            Reason.INVALID_PARAMETERS, f"{name} is not a parameters record: it has no {records.SEED}"
        )
    return {records.PARAMETERS: _checked(files.get(records.PARAMETERS), name), records.SEED: str(int(seed))}


def _checked(text: object, what: str) -> str:
    """Apply the SDK's rules again, since a record can be written by hand and a worker in any language."""
    limit, value = limits.WORKER_PARAMETER_BYTES, None
    # The text may be longer than the limit, since a worker may write its JSON with spaces and escapes.
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(text) if isinstance(text, str) and len(text.encode()) <= 3 * limit else None
    if not isinstance(value, dict):
        raise Failure(Reason.INVALID_PARAMETERS, f"{what} is not a JSON object of at most {limit} bytes")
    try:
        exact_json(value, "parameters", limit)
    except ValueError as error:
        raise Failure(Reason.INVALID_PARAMETERS, f"{what}: {error}") from None
    return str(text)
