"""Finding and replacing the `$(a.b)` references in a spec.

Replacement has two phases. `bind_text` and `bind_value` put in what the engine knows, and leave a `Slot` for
what only the backend knows. `fill_value` and `Text.fill` then fill the slots. A value that was put in is
never scanned for references again. A workload's arguments may also hold references that only the worker
replaces: see `engine/tasks/arguments.py`.
"""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from paceline.api.fields import FieldPath, refuse, suggestion
from paceline_sdk.shared.templates import REFERENCE, WORKER_KINDS, texts_in

ARTIFACTS_PATH = "artifacts.path"


@dataclass(frozen=True)
class Slot:
    """A placeholder for a value that is known only where the worker runs, such as its index or a local
    port."""

    kind: Literal["home", "index", "position", "port", "env", "bind", "host"]
    """`position` is a worker's place among those of its pod, from 0."""
    name: str = ""


@dataclass(frozen=True)
class Text:
    """Text whose references have all been replaced, except for its slots."""

    parts: tuple[str | Slot, ...]

    def fill(self, value: Callable[[Slot], object]) -> str:
        return "".join(part if isinstance(part, str) else str(value(part)) for part in self.parts)


Lookup = Callable[[str], Any]


def references(value: Any, place: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    """Yield the path and the name of every reference in a JSON value."""
    for where, text in texts_in(value, place):
        yield from ((where, match[1] + match[2]) for match in REFERENCE.finditer(text) if match[2])


def is_for_worker(name: str) -> bool:
    return name.partition(".")[0] in WORKER_KINDS


def check_references(value: Any, known: Collection[str], *place: str | int) -> None:
    """Refuse any reference that is not in `known`, where `a.*` stands for every name that starts with
    `a.`."""
    for where, name in references(value, place):
        if is_for_worker(name):
            # The workload's own model checks those in its arguments.
            if ("workload", "arguments") not in pairwise(where):
                hint = f": in a command or in pod.env, write $({name[4:]})" if name.startswith("env.") else ""
                refuse(f"$({name}) is known only in a workload's arguments{hint}", *where)
        elif name not in known and f"{name.partition('.')[0]}.*" not in known:
            hint = suggestion(name, known) or "; to keep it as text, write $$("
            refuse(f"$({name}) is not known here{hint}", *where)


def bind_text(text: str, lookup: Lookup, *, environment: bool = True) -> Text:
    """Replace the references in a text. With `environment`, `$(NAME)` is an environment variable, as in a
    pod."""
    parts: list[str | Slot] = []
    position = 0
    for match in REFERENCE.finditer(text):
        parts.append(text[position : match.start()])
        position = match.end()
        if match[1] is None:
            parts.append("$(")
        elif match[2] is None:
            parts.append(Slot("env", match[1]) if environment else match[0])
        elif isinstance(value := lookup(match[1] + match[2]), Text):
            parts.extend(value.parts)
        else:
            parts.append(as_text(value))
    parts.append(text[position:])
    return Text(tuple(part for part in parts if part))


def bind_value(value: Any, lookup: Lookup) -> Any:
    """Replace the references in a JSON value. A reference that is a whole string keeps its value's type."""
    if isinstance(value, dict):
        return {key: bind_value(item, lookup) for key, item in value.items()}
    if isinstance(value, list):
        return [bind_value(item, lookup) for item in value]
    if not isinstance(value, str):
        return value
    if (whole := REFERENCE.fullmatch(value)) and whole[2]:
        return lookup(whole[1] + whole[2])
    text = bind_text(value, lookup, environment=False)
    return text if any(isinstance(part, Slot) for part in text.parts) else text.fill(str)


def fill_value(value: Any, slots: Callable[[Slot], object]) -> Any:
    """Fill the slots in what `bind_value` returned, which gives plain JSON."""
    if isinstance(value, dict):
        return {key: fill_value(item, slots) for key, item in value.items()}
    if isinstance(value, list):
        return [fill_value(item, slots) for item in value]
    if isinstance(value, Text):
        only = value.parts[0] if len(value.parts) == 1 else None
        return slots(only) if isinstance(only, Slot) else value.fill(slots)
    return value


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
