"""The commands of a round's events. Each is a task whose gate opens when its event is due."""

from dataclasses import replace

from paceline.api.protocol.assignment import GateAssignment
from paceline.api.protocol.assignment_parts import CommandContext, RoundIdentity
from paceline.api.protocol.helper import HelperTask
from paceline.api.reasons import Reason
from paceline.api.spec.pod import Pod
from paceline.api.spec.round import Round
from paceline.engine.benchmark.environment import RoundEnvironment
from paceline.engine.benchmark.round_outputs import earlier_outputs
from paceline.engine.benchmark.run import Run
from paceline.engine.core.builder import RETRY
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadLogs
from paceline.engine.tasks.programs import bind_env, command_env, command_program, step_pod
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.specs import TaskSpec
from paceline.engine.tasks.task import OUTPUT_TIMEOUT, Task

_LOG_BYTES = 1500


def command_roles(round_: Round, index: int) -> dict[int, tuple[str, str]]:
    """For the position of each event with a command: the role in its task's name, and its title."""
    return {
        position: (f"event-{index + 1}-{position + 1}", f'events[{position}] of round "{round_.label}"')
        for position, event in enumerate(round_.events or ())
        if event.program
    }


def command_task(run: Run, index: int, position: int, environment: RoundEnvironment) -> Task | None:
    """The task with its assignment, or None until it exists. Raises if its command has failed."""
    spec, round_ = run.spec, run.spec.rounds[index]
    event, (role, title) = (round_.events or [])[position], command_roles(round_, index)[position]
    values, pod = (
        environment.values_without_caches,
        step_pod(spec.pod_of(round_)).overridden_by(event.pod or Pod()),
    )
    # A system's image has its client programs.
    image = environment.members[event.system][0].spec.image if event.system else spec.image_of(round_)
    task_spec = TaskSpec(
        name=run.name(role),
        role=title,
        deadline=2 * spec.start_timeout + round_.time_limit,
        image=event.image or image,
        pod=pod,
        env=command_env(values) | bind_env(pod, values),
        # Only a helper can tell when the command really ran. A member's signal has its own instant.
        program=command_program(event.program, values, spec.files, helper=event.action is None),
        bundle=spec.bundle,
        location=SpecLocation(f"spec.rounds[{index}].events[{position}]"),
    )
    if task := run.tasks.ensure(task_spec, spec.start_timeout):
        context = CommandContext(
            round=RoundIdentity(index=index, label=round_.label),
            systems=environment.systems,
            caches={},
            outputs=earlier_outputs(run, index),
            total_workers=1,
            worker_parameters=run.parameters,
        )
        helper = None if event.action else HelperTask(timed=True)
        task.assign(GateAssignment(files=spec.files, context=context, helper=helper))
        task.check()
    return task


def follow_command(
    run: Run, index: int, position: int, environment: RoundEnvironment, start: float, *, over: bool
) -> None:
    """Note in the event's status when its command ran, or which member it chose."""
    event, status = (run.spec.rounds[index].events or [])[position], (run.status.events or [])[position]
    task, due = command_task(run, index, position, environment), start + event.at
    if task is None:
        return
    if over and (event.action or run.observed.now < due):
        status.settled = True
    elif not task.done():
        orders = run.builder.orders
        orders[task.spec.name] = replace(orders[task.spec.name], order="start", start_at=due)
        task.prompt_helpers()
        _await_end(run, task, due, start, run.spec.rounds[index].time_limit if over else None)
        return
    elif event.system:
        status.member = _chosen(task, len(environment.members[event.system]))
        if status.member is None:
            return
    else:
        span = task.results()[0]
        begin, end = (span.get(name) for name in ("begin", "end"))
        if not (isinstance(begin, int | float) and isinstance(end, int | float) and 0 <= begin <= end < 1e9):
            raise Failure(Reason.MALFORMED_RESULT, f"{task.spec.role}: its helper gave no begin and end")
        status.at, status.until, status.settled = due + begin, due + end, True
    task.release()


def _await_end(run: Run, task: Task, due: float, start: float, time_limit: float | None) -> None:
    """`time_limit` is given once the round's workers are done, so that only the command keeps it waiting."""
    if run.observed.now > due and all(worker.phase == "pending" for worker in task.state.workers):
        # Its image is pulled only when the gate has opened, so the startTimeout counts anew from then.
        task.task_status.since = max(task.task_status.since, round(due, 3))
        run.tasks.await_start(task, run.spec.start_timeout, "it has not started")
    if time_limit and run.builder.task_overdue(task.spec.name, start + time_limit):
        problem = f"has not ended within the round's timeout of {time_limit:g}s{task.log_suffix(0)}"
        raise Failure(Reason.EVENT_FAILED, f"the command of {task.spec.role} {problem}")


def _chosen(task: Task, members: int) -> int | None:
    """None while the command's output cannot be read."""
    builder, task_status = task.builder, task.task_status
    output = builder.observed.read(ReadLogs(task.spec.name, (0,), _LOG_BYTES)).get(0)
    if output is None:
        task_status.stopped_at = task_status.stopped_at or builder.observed.now
        if builder.overdue(task_status.stopped_at + OUTPUT_TIMEOUT):
            problem = "has ended, but its output cannot be read"
            raise Failure(Reason.EVENT_FAILED, f"the command of {task.spec.role} {problem}")
        builder.requeue_after(RETRY)
        return None
    # A pod's log mixes standard output and standard error in no fixed order, so the last line proves nothing.
    numbers = set(filter(str.isdecimal, map(str.strip, output.splitlines())))
    if len(numbers) != 1 or not numbers <= set(map(str, range(members))):
        wanted = f"one index from 0 to {members - 1} on a line of its own"
        problem = f"must print {wanted}, but its output ends with {output.strip()[-200:]!r}"
        raise Failure(Reason.EVENT_FAILED, f"the command of {task.spec.role} {problem}")
    return int(numbers.pop())
