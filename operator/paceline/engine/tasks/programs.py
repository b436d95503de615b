"""Building the tasks that run commands and systems, with the references in the user's text replaced."""

from collections.abc import Iterable, Mapping
from typing import Any

from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.protocol.assignment import GateAssignment
from paceline.api.protocol.assignment_parts import SystemAddress, SystemContext
from paceline.api.protocol.message import WORKER_INDEX
from paceline.api.reasons import Reason
from paceline.api.references import Lookup, Slot, Text, bind_text
from paceline.api.spec.pod import Pod
from paceline.api.spec.system import System
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.command_variables import variables_for
from paceline.engine.tasks.loopback import IF_ON_LOOPBACK, LOOPBACK, loopback_warning_for
from paceline.engine.tasks.specs import Mount, Program, SystemSpec, TaskSpec, home_path
from paceline.engine.tasks.task import Task
from paceline.engine.tasks.task_set import TaskSet

_SLOW_TO_BE_READY = 15.0
_STEP_FIELDS = (
    "resources", "image_pull_secrets", "node_selector", "affinity", "tolerations",
    "priority_class_name", "service_account_name",
    "security_context", "container_security_context", "labels", "annotations",
)  # fmt: skip


def flatten(prefix: str, values: Mapping[str, Any]) -> Json:
    """Name each value at any depth by its dotted path, such as `a.b.c`. A key with a dot in it wins over a
    path."""
    names: Json = {}
    for key, value in values.items():
        if isinstance(value, dict):
            names |= flatten(f"{prefix}.{key}", value)
    return names | {f"{prefix}.{key}": value for key, value in values.items()}


def lookup_in(values: Json) -> Lookup:
    """A function that resolves a reference from `values`, and fails the run if it is not there."""

    def lookup(name: str) -> Any:
        if name not in values:
            raise Failure(Reason.UNKNOWN_REFERENCE, f"$({name}) has no value{suggestion(name, values)}")
        return values[name]

    return lookup


def worker_values(total: int) -> Json:
    return {"worker.index": WORKER_INDEX, "worker.total": total}


def address_of(system: Task) -> SystemAddress:
    address = system.state.address
    assert address, "a system's task counts as created only once it has an address"
    return SystemAddress(host=address.host, port=address.port, ports=dict(address.ports))


def bind_all(texts: Iterable[str] | None, values: Json) -> tuple[Text, ...]:
    return tuple(bind_text(text, lookup_in(values)) for text in texts or ())


def bind_env(pod: Pod, values: Json) -> dict[str, Text]:
    """The pod's variables that have a literal value, with their references replaced."""
    return {
        variable.name: bind_text(variable.value or "", lookup_in(values))
        for variable in pod.env or ()
        if variable.value_from is None
    }


def bind_image(image: str | None, values: Json) -> str | None:
    return image and bind_text(image, lookup_in(values), environment=False).fill(str)


def command_program(
    command: list[str] | None, values: Json, files: Mapping[str, str], *, helper: bool = False
) -> Program | None:
    return Program(bind_all(command, values), in_files=bool(files), helper=helper) if command else None


def command_env(values: Json) -> dict[str, Text]:
    """A command's references as environment variables: $(systems.db.host) is PACELINE_SYSTEMS_DB_HOST."""
    places = [
        name
        for name, value in values.items()
        if not name.startswith(("parameters.", "workerParameters.", "worker.index"))
        and not isinstance(value, dict)
    ]
    return {
        variable: bind_text(f"$({name})", lookup_in(values))
        for variable, name in variables_for(places).items()
    } | {"PACELINE_CONTEXT_FILE": home_path("work/context.json")}


def step_pod(pod: Pod) -> Pod:
    """The pod settings for one of Paceline's own tasks, such as sealing a volume.

    It runs on the same nodes and as the same user as `pod`. It has the same resources, which a quota may
    require.
    """
    return Pod().model_copy(update={name: getattr(pod, name) for name in _STEP_FIELDS})


def system_task(
    name: str, role: str, system: System, values: Json, mounts: tuple[Mount, ...], deadline: float
) -> TaskSpec:
    values = values | {
        "system.bind": Text((Slot("bind"),)),
        "system.host": Text((Slot("host"),)),
        "system.port": Text((Slot("port"),)),
        **{f"system.ports.{port}": Text((Slot("port", port),)) for port in system.ports},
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
    )
    return TaskSpec(
        name=name,
        role=role,
        deadline=deadline,
        image=bind_image(system.image, values),
        pod=system.pod,
        env=bind_env(system.pod, values),
        mounts=mounts,
        program=Program(bind_all(system.command, values), bind_all(system.args, values), server),
    )


def run_system(tasks: TaskSet, spec: TaskSpec, start_timeout: float) -> Task | None:
    """Start a system, and return its task once its readiness check has passed for the first time."""
    task = tasks.ensure(spec, start_timeout)
    if task is None:
        return None
    task.assign(GateAssignment(context=SystemContext()))
    task.check()
    task.open_gate()
    if task.task_status.started_at is None:
        if not any(worker.ready for worker in task.state.workers):
            _await_readiness(tasks, task, start_timeout)
            return None
        task.task_status.started_at = tasks.builder.observed.now
        # A readiness command runs inside the pod, so being ready does not show that workers can connect.
        if warning := _in_its_own_pod(task) and loopback_warning_for(spec):
            tasks.builder.record_event(Reason.LISTENS_ON_LOOPBACK, f"{spec.role}: {warning}", warning=True)
    return task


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
    server = task.spec.program.server if task.spec.program else None
    assert server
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
