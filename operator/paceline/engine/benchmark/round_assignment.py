"""The assignments of a round's workers: one for all of them, or one for each scenario."""

from paceline.api.base import Json
from paceline.api.protocol.assignment import GateAssignment, RoundAssignment
from paceline.api.protocol.assignment_parts import CommandContext, RoundIdentity, WorkloadRound
from paceline.api.protocol.caliper import CaliperHost
from paceline.api.protocol.message import RawJson
from paceline.api.spec.loads import Load
from paceline.engine.benchmark.abort_conditions import watch_for
from paceline.engine.benchmark.caliper_tasks import caliper_host
from paceline.engine.benchmark.connector_setup import worker_arguments
from paceline.engine.benchmark.environment import RoundEnvironment
from paceline.engine.benchmark.fine_seconds import fine_seconds
from paceline.engine.benchmark.round_helper import helper_task
from paceline.engine.benchmark.run import Run
from paceline.engine.core.actions import ScenarioOrders
from paceline.engine.tasks.arguments import bind_arguments
from paceline.engine.tasks.programs import worker_values
from paceline.engine.tasks.task import Task


def assign_round(
    run: Run, index: int, task: Task, environment: RoundEnvironment, values: Json, outputs: RawJson
) -> None:
    """`values` has what references are replaced with, and `outputs` what earlier rounds published."""
    spec, round_ = run.spec, run.spec.rounds[index]
    listed = {cache.name for cache in spec.caches_of(round_)}
    caches = {
        granted.request.name: granted.context(environment.mounts.get(granted.request.name))
        for granted in environment.granted
        if granted.request.name in listed
    }
    surroundings: Json = {"systems": environment.systems, "caches": caches, "outputs": outputs}
    if round_.command:
        context = CommandContext(
            round=RoundIdentity(index=index, label=round_.label),
            total_workers=spec.workers_of(round_),
            worker_parameters=run.parameters,
            **surroundings,
        )
        task.assign(GateAssignment(files=spec.files, context=context, helper=helper_task(spec, round_)))
        return
    loads = spec.loads_of(round_)
    assignments = [
        RoundAssignment(
            files=spec.files,
            requirements=spec.requirements_of(round_),
            round=_workload_round(run, index, load, values),
            caliper=_caliper_host(run, index, load),
            **surroundings,
        )
        for load in loads
    ]
    pairs = zip(loads, assignments, strict=True)
    task.assign(
        assignments[0],
        [ScenarioOrders(load.scenario, load.workers, own) for load, own in pairs if load.scenario],
    )


def _workload_round(run: Run, index: int, load: Load, values: Json) -> WorkloadRound:
    round_ = run.spec.rounds[index]
    per_pod = run.spec.packing_of(round_).per_pod
    return WorkloadRound(
        index=index,
        label=round_.label,
        module=load.workload.module,
        **bind_arguments(load.workload, values | worker_values(len(load.workers))),
        workers_per_pod=per_pod if per_pod > 1 else None,
        watch=watch_for(round_, load),
        fine_seconds=fine_seconds((event.at, event.duration) for event in round_.events or ()),
        **load.pacing,
    )


def _caliper_host(run: Run, index: int, load: Load) -> CaliperHost | None:
    if not (run.spec.caliper and run.spec.caliper.hosts(load)):
        return None
    host = caliper_host(run.spec, [run.spec.rounds[index]])
    own = {"worker_arguments": worker_arguments(run, index), "first_worker": load.workers.start}
    return host and host.model_copy(update=own)
