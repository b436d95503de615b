"""A round's task: creating it, assigning its workers, following them, and storing what they measured."""

import math

from paceline.api.base import Json
from paceline.api.protocol.measurement import MalformedMeasurement
from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult
from paceline.api.spec.round import Round
from paceline.api.status.common import Progress
from paceline.engine.benchmark import round_records
from paceline.engine.benchmark.abort_conditions import abort_if_needed
from paceline.engine.benchmark.caches import can_clone
from paceline.engine.benchmark.caliper_tasks import with_connector
from paceline.engine.benchmark.environment import RoundEnvironment
from paceline.engine.benchmark.events import (
    awaited_events,
    events_are_ready,
    follow_events,
    progress_of_events,
)
from paceline.engine.benchmark.masking import masked_progress
from paceline.engine.benchmark.progress import measuring
from paceline.engine.benchmark.round_artifacts import offer_room, store_artifacts
from paceline.engine.benchmark.round_assignment import assign_round
from paceline.engine.benchmark.round_helper import artifact_values, helper_task
from paceline.engine.benchmark.round_outputs import earlier_outputs
from paceline.engine.benchmark.run import Run
from paceline.engine.core.actions import SampleUsage
from paceline.engine.core.builder import RETRY
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadValues
from paceline.engine.tasks.programs import bind_env, command_env, command_program, packing_env, worker_values
from paceline.engine.tasks.slow_calls import failure_note, progress_note
from paceline.engine.tasks.spec_location import location_of_round
from paceline.engine.tasks.specs import TaskSpec
from paceline.engine.tasks.task import OUTPUT_TIMEOUT, Task
from paceline.results.aggregate.commands import command_result
from paceline.results.aggregate.logged import with_logged_operations
from paceline.results.aggregate.measured_report import measurements_in
from paceline.results.aggregate.monitors import without_monitors
from paceline.results.aggregate.scenarios import merge_loads


def start_workers(run: Run, index: int, environment: RoundEnvironment) -> bool:
    """Whether the round's barrier is stored, so that its workers are told to start."""
    task = _ensure_task(run, index, environment)
    if task is None:
        return False
    # Once the barrier is stored, the events' commands may be past their gates.
    hold = not (task.has_barrier() or events_are_ready(run, index, environment))
    started = task.pass_barrier(hold=hold)
    task.check()
    if not started:
        _await_workers(run, index, task, task.ready_workers(), ", preparing its events" if hold else "")
    return started


def follow_workers(run: Run, index: int, environment: RoundEnvironment) -> None:
    """Report progress and enforce the time limit. When all workers are done, store their figures."""
    round_, task = run.spec.rounds[index], _ensure_task(run, index, environment)
    if task is None:
        return
    spec = task.spec
    task.pass_barrier()  # which repeats the order to start, for a coordinator that has restarted
    task.check()
    task.prompt_helpers()
    settled = follow_events(run, index, environment, task.task_status.started_at or 0, over=task.done())
    if spec.program and task.done() and not settled:
        # The wait for the events is no part of the round.
        task.task_status.ended_at = task.task_status.ended_at or run.observed.now
    if environment.system_tasks:
        run.builder.actions.append(SampleUsage(spec.name, environment.system_tasks))
    if spec.program and sum(worker.phase != "pending" for worker in task.state.workers) != spec.workers:
        # Every gate has opened, but a command's own container can still fail to start.
        _await_workers(run, index, task, spec.workers)
    elif task.done() and settled:
        kept = store_artifacts(run, index, task.reports)
        if kept and (result := _measure(run, without_monitors(round_, run.spec.monitors), task)):
            round_records.store_measured(run, index, task.task_status.started_at or 0, result)
    elif task.done():
        run.set_progress(
            f"{round_heading(run, index)}: waiting for the member or the command of {awaited_events(run)}"
        )
    elif run.builder.task_overdue(spec.name, (task.task_status.started_at or 0) + round_.time_limit):
        where = failure_note(run.observed, spec.name)
        raise Failure(
            Reason.ROUND_TIMEOUT, f"{spec.role} exceeded its timeout of {round_.time_limit:g}s{where}"
        )
    else:
        loads = run.spec.loads_of(round_)
        abort_if_needed(round_, loads, task)
        # The note goes in the heading, since a terminal replaces the rest of the summary with a bar.
        heading = round_heading(run, index) + progress_note(run.observed, spec.name)
        heading += progress_of_events(run, index)
        run.status.progress = masked_progress(run, index, measuring(heading, round_, loads, task))
        run.builder.requeue_after(run.observed.platform.progress_interval)


def round_heading(run: Run, index: int) -> str:
    return f"round {index + 1}/{len(run.spec.rounds)} {run.spec.rounds[index].label}"


def _ensure_task(run: Run, index: int, environment: RoundEnvironment) -> Task | None:
    """The round's task with its assignment, or None until the task exists."""
    packing = run.spec.packing_of(run.spec.rounds[index])
    environment = environment.for_pods_of(packing.per_pod)
    values = environment.values | worker_values(packing.workers)
    values |= artifact_values(run.spec, run.spec.rounds[index])
    spec = with_connector(_task_spec(run, index, environment, values), run.spec, run.spec.rounds[index])
    # Outputs that are too large fail the run here, before a task is created for them.
    outputs = earlier_outputs(run, index)
    new, mounted = run.tasks.task_status(spec.name) is None, {mount.name for mount in spec.mounts}
    if new and not can_clone(
        run, [granted for granted in environment.granted if granted.request.name in mounted]
    ):
        return None
    task = run.tasks.ensure(spec, run.spec.start_timeout)
    if new and run.tasks.task_status(spec.name):
        heading = round_heading(run, index)
        size = _count(spec.workers, "worker") + _in_pods(spec)
        run.builder.record_event(Reason.ROUND_STARTING, f"{heading}, with {size}")
        run.set_progress(f"{heading}: 0/{spec.workers} workers ready{_in_pods(spec)}")
    if task:
        assign_round(run, index, task, environment, values, outputs)
        offer_room(run, index, spec.name)
    return task


def _await_workers(run: Run, index: int, task: Task, ready: int, note: str = "") -> None:
    state = f"{ready}/{task.spec.workers} workers ready{_in_pods(task.spec)}{note}"
    run.status.progress = Progress(
        summary=f"{round_heading(run, index)}: {state}{progress_note(run.observed, task.spec.name)}",
        activity="Starting",
        round=run.spec.rounds[index].label,
        done=ready,
        total=task.spec.workers,
    )
    run.tasks.await_start(task, run.spec.start_timeout, state)


def _task_spec(run: Run, index: int, environment: RoundEnvironment, values: Json) -> TaskSpec:
    spec, round_ = run.spec, run.spec.rounds[index]
    pod, packing = spec.pod_of(round_), spec.packing_of(round_)
    return TaskSpec(
        name=run.round_name(index),
        role=f'round "{round_.label}"',
        deadline=2 * spec.start_timeout + round_.time_limit,
        workers=packing.workers,
        workers_per_pod=packing.per_pod,
        image=spec.image_of(round_),
        pod=pod,
        env=(command_env(values) if round_.command else {}) | bind_env(pod, values) | packing_env(packing),
        mounts=tuple(
            environment.mounts[cache.name]
            for cache in spec.caches_of(round_)
            if cache.name in environment.mounts
        ),
        parameters=run.name("parameters"),
        program=command_program(round_.command, values, spec.files, helper=bool(helper_task(spec, round_))),
        bundle=spec.bundle,
        location=location_of_round(round_, index),
    )


def _measure(run: Run, round_: Round, task: Task) -> RoundResult | None:
    """The figures of a task that is done, or None while a command's output cannot be read."""
    measurements = measurements_in(task.reports)
    try:
        if not round_.command:
            return merge_loads(round_.label, run.spec.loads_of(round_), measurements, round_.all_thresholds)
        result = _measure_command(run, round_, task)
        return with_logged_operations(result, round_, measurements) if result and round_.latencies else result
    except MalformedMeasurement as error:
        raise Failure(Reason.MALFORMED_RESULT, f"{task.spec.role}: {error}") from None


def _measure_command(run: Run, round_: Round, task: Task) -> RoundResult | None:
    workers = task.spec.workers
    seen = task.task_status.stopped_at = task.task_status.stopped_at or run.observed.now
    ended = task.task_status.ended_at or seen
    read = ReadValues(task.spec.name, workers, tuple(metric.regex for metric in round_.metrics))
    outputs = run.observed.read(read) if round_.metrics else {}
    if not round_.metrics or len(outputs) == workers:
        start = task.task_status.started_at or 0
        longest = max(worker.longest_run or math.inf for worker in task.state.workers)
        result = command_result(round_, workers, outputs, min(longest, ended - start))
        # A gate may have opened late, so only this whole span is sure to contain the commands.
        result.started_at, result.measured_from, result.ended_at = start, start, ended
        return result
    if run.builder.overdue(seen + OUTPUT_TIMEOUT):
        raise Failure(Reason.WORKER_LOST, f"{task.spec.role} has ended, but its output cannot be read")
    run.builder.requeue_after(RETRY)
    return None


def _in_pods(spec: TaskSpec) -> str:
    return f" in {_count(spec.packing.pods, 'pod')}" if spec.workers_per_pod > 1 else ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
