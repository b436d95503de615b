"""Building the tasks that run commands, with the references in the user's text replaced."""

from collections.abc import Iterable, Mapping
from typing import Any

from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.protocol.message import WORKER_INDEX
from paceline.api.reasons import Reason
from paceline.api.references import Lookup, Text, bind_text
from paceline.api.spec.pod import Pod
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.command_variables import variables_for
from paceline.engine.tasks.specs import Program, home_path
from paceline_sdk.shared.packing import ROUND_WORKERS, WORKERS_PER_POD, Packing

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


def packing_env(packing: Packing) -> dict[str, Text]:
    values = {ROUND_WORKERS: packing.workers, WORKERS_PER_POD: packing.per_pod}
    return {name: Text((str(value),)) for name, value in values.items()} if packing.per_pod > 1 else {}


def step_pod(pod: Pod) -> Pod:
    """The pod settings for one of Paceline's own tasks, such as sealing a volume.

    It runs on the same nodes and as the same user as `pod`. It has the same resources, which a quota may
    require.
    """
    return Pod().model_copy(update={name: getattr(pod, name) for name in _STEP_FIELDS})
