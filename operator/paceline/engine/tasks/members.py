"""Starting and stopping a system. Each member is a task of its own, since each has its own volume."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from paceline.api.base import Json
from paceline.api.protocol.assignment import GateAssignment
from paceline.api.protocol.assignment_parts import SystemContext
from paceline.api.reasons import Reason
from paceline.api.references import Slot, Text
from paceline.api.spec.system import System
from paceline.engine.core.actions import StopTask
from paceline.engine.core.builder import RETRY
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.core.state import Address
from paceline.engine.tasks.addresses import member_values
from paceline.engine.tasks.loopback import IF_ON_LOOPBACK, LOOPBACK, loopback_warning_for
from paceline.engine.tasks.programs import bind_all, bind_env, bind_image
from paceline.engine.tasks.specs import LastingAddress, Mount, Program, SystemSpec, TaskSpec
from paceline.engine.tasks.task import Task, ending_of
from paceline.engine.tasks.task_set import TaskSet

# 0, or what a shell or a JVM gives after it has handled SIGINT or SIGTERM.
CLEAN_EXITS = (0, 130, 143)
_TIME_TO_KILL = 60.0
_SLOW_TO_BE_READY = 15.0


def member_title(title: str, system: System, member: int) -> str:
    """What messages call a member. `title` is the system's, such as "system db"."""
    return f"{title}, member {member}" if len(system.members) > 1 else title


def system_task(
    name: str,
    role: str,
    system: System,
    values: Json,
    mounts: tuple[Mount, ...],
    deadline: float,
    member: int = 0,
    addresses: Sequence[LastingAddress] = (),
) -> TaskSpec:
    """`addresses` has all members' addresses, if they are lasting ones."""
    values = values | {
        "system.bind": Text((Slot("bind"),)),
        "system.host": Text((Slot("host"),)),
        "system.port": Text((Slot("port"),)),
        **{f"system.ports.{port}": Text((Slot("port", port),)) for port in system.ports},
        "system.index": member,
        "system.replicas": len(system.members),
        **member_values("system", addresses),
        **({"system.advertise": addresses[member].address.host} if addresses else {}),
    }
    own = [*system.command, *(system.args or ())] if system.command else None
    server = SystemSpec(
        port=system.port,
        ports=system.ports,
        ready_path=system.readiness.http,
        ready_command=bind_all(system.readiness.command, values),
        stop_timeout=system.stop_timeout,
        local_command=bind_all(system.local.command or own, values),
        local_init=bind_all(system.local.init_command, values),
        local_user=system.local.user,
        lasting=addresses[member] if addresses else None,
    )
    return TaskSpec(
        name=name,
        role=member_title(role, system, member),
        deadline=deadline,
        image=bind_image(system.image, values),
        pod=system.pod,
        env=bind_env(system.pod, values),
        mounts=mounts,
        program=Program(bind_all(system.command, values), bind_all(system.args, values), server),
    )


def supervised(spec: TaskSpec) -> TaskSpec:
    assert spec.program
    return replace(spec, program=replace(spec.program, server=replace(_server(spec), supervised=True)))


def address_of(member: Task) -> Address:
    assert member.state.address, "a system's task counts as created only once it has an address"
    return member.state.address


def run_system(tasks: TaskSet, specs: Sequence[TaskSpec], start_timeout: float) -> list[Task] | None:
    """Start a system's members, and return their tasks once each has passed its readiness check."""
    members = [task for spec in specs if (task := tasks.ensure(spec, start_timeout))]
    for task in members:
        lasting = _server(task.spec).lasting
        task.assign(GateAssignment(context=SystemContext(), own_host=lasting and lasting.address.host))
        task.check()
    # A member that started before the others could not even look up their names.
    missing = [task for task in members if not _is_at_its_gate_or_past(task)] if len(specs) > 1 else []
    for task in missing:
        tasks.await_start(task, start_timeout, "it has not started")
    if missing or len(members) < len(specs):
        return None
    ready = [_is_ready(tasks, task, start_timeout) for task in members]
    return members if all(ready) else None


def stop_system(
    tasks: TaskSet,
    roles: dict[str, str],
    stop_timeout: float,
    clean: Collection[int] = CLEAN_EXITS,
    since: float | None = None,
) -> bool:
    """Stop the members with these tasks and roles, and release them once all have ended.

    Raises unless each exits cleanly, since it may not have written out its data. A caller that knows
    `since` when they are being stopped saves a write of the status.
    """
    builder, running = tasks.builder, False
    for name, role in roles.items():
        task_status = tasks.task_status(name)
        assert task_status and task_status.uid, "only a system that has run is stopped"
        task = tasks.ensure(TaskSpec(name, role, deadline=0), stop_timeout)
        worker = next(iter(task.state.workers), None) if task else None
        if task is None or worker is None or not worker.over:
            running, began = True, since
            if began is None:
                began = task_status.stopped_at = task_status.stopped_at or builder.observed.now
            builder.actions.append(StopTask(name))
            builder.requeue_after(RETRY)
            if builder.task_overdue(name, began + stop_timeout + _TIME_TO_KILL):
                raise Failure(Reason.UNCLEAN_STOP, f"{role} did not stop, even when it was killed")
        elif worker.phase == "lost" or worker.exit_code not in clean:
            raise Failure(
                Reason.UNCLEAN_STOP,
                f"given a stopTimeout of {stop_timeout:g}s, {role} {ending_of(worker)}, "
                f"so its data may be incomplete{task.log_suffix(0)}",
            )
    if not running:
        tasks.release(roles)
    return not running


def _server(spec: TaskSpec) -> SystemSpec:
    assert spec.server
    return spec.server


def _is_at_its_gate_or_past(task: Task) -> bool:
    reported = any(report.state != "working" for report in task.reports.values())
    return reported or any(worker.phase != "pending" for worker in task.state.workers)


def _is_ready(tasks: TaskSet, task: Task, start_timeout: float) -> bool:
    task.open_gate()
    if task.task_status.started_at is None:
        if not any(worker.ready for worker in task.state.workers):
            _await_readiness(tasks, task, start_timeout)
            return False
        task.task_status.started_at = tasks.builder.observed.now
        # A readiness command runs inside the pod, so being ready does not show that workers can connect.
        if warning := _in_its_own_pod(task) and loopback_warning_for(task.spec):
            message = f"{task.spec.role}: {warning}"
            tasks.builder.record_event(Reason.LISTENS_ON_LOOPBACK, message, warning=True)
    return True


def _await_readiness(tasks: TaskSet, task: Task, start_timeout: float) -> None:
    if not any(worker.phase == "running" for worker in task.state.workers):
        tasks.await_start(task, start_timeout, "it has not started")
        return
    state, cause = "it runs, but its readiness check does not pass", _why_unready(task)
    tasks.await_start(task, start_timeout, f"{state}{cause.message}" if cause else state)
    if (
        cause
        and tasks.obstacle is None
        and tasks.builder.reached_or_requeue(task.task_status.since + _SLOW_TO_BE_READY)
    ):
        tasks.obstacle = Cause(cause.reason, f"{task.spec.role} is not ready{cause.message}")


def _why_unready(task: Task) -> Cause | None:
    """The likely cause. Its message starts with a colon, to follow a clause such as "it is not ready"."""
    server = _server(task.spec)
    if not _in_its_own_pod(task):
        return None
    if warning := loopback_warning_for(task.spec):
        return Cause(Reason.LISTENS_ON_LOOPBACK, f": {warning}")
    if server.ready_command:
        return None
    lack = f"{server.ready_path} does not answer with success" if server.ready_path else "nothing listens"
    return Cause(
        Reason.WAITING_FOR_SYSTEM, f": {lack} on port {server.port} of its pod's address. {IF_ON_LOOPBACK}"
    )


def _in_its_own_pod(system: Task) -> bool:
    return address_of(system).host != LOOPBACK
