"""Texts in a workload's arguments that hold references for the worker, such as `Bearer $(env.TOKEN)`.

The operator splits such a text into parts, and lists them in the assignment. The worker gets only the parts,
so neither an escaped `$$(` nor a value that was put in is ever taken for a reference.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

REFERENCE = re.compile(r"\$\$\(|\$\(([A-Za-z_]\w*)(\.[-\w.]+)?\)")
"""Matches the escape `$$(`, a variable `$(NAME)` as in a pod, or a reference `$(kind.name)`."""
WORKER_KINDS = ("env", "operation", "data", "vars")
OPERATION_INDEX = "operation.index"

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value in the arguments."""


class Reference(NamedTuple):
    """One reference in a text."""

    name: str
    """Such as `env.TOKEN`."""
    value: str | None = None
    """An environment variable's value, once the worker has read it."""

    @property
    def kind(self) -> str:
        return self.name.partition(".")[0]

    @property
    def key(self) -> str:
        return self.name.partition(".")[2]

    @property
    def varies(self) -> bool:
        """Whether the value may differ from one operation to the next."""
        return self.kind in WORKER_KINDS and self.kind != "env"

    def __str__(self) -> str:
        return f"$({self.name})"

    def __repr__(self) -> str:
        return f"Reference({self.name!r})"


class Template(str):
    """A text that knows its parts. As a string it has the values that are known, and `$(…)` for the rest."""

    parts: tuple[str | Reference, ...]

    def __new__(cls, parts: Iterable[str | Reference]) -> Self:
        kept = tuple(part for part in parts if part != "")
        template = super().__new__(cls, "".join(map(_known_text, kept)))
        template.parts = kept
        return template

    def __getnewargs__(self) -> tuple[Any]:
        return (self.parts,)


def _known_text(part: str | Reference) -> str:
    return part.value if isinstance(part, Reference) and part.value is not None else str(part)


def parts_of(text: str) -> tuple[str | Reference, ...]:
    return text.parts if isinstance(text, Template) else (text,)


def references_in(value: object) -> list[Reference]:
    """The references of a text, and none for any other value."""
    return (
        [part for part in value.parts if isinstance(part, Reference)] if isinstance(value, Template) else []
    )


def is_open(value: object) -> bool:
    """Whether this is a text in which a reference has no value yet."""
    return any(reference.value is None for reference in references_in(value))


def whole_reference(value: object) -> Reference | None:
    """The reference that is this whole value, if there is one."""
    only = value.parts[0] if isinstance(value, Template) and len(value.parts) == 1 else None
    return only if isinstance(only, Reference) else None


def parse_template(text: str) -> str:
    """Split a text as a manifest has it. The result is a `Template` only if the text has references."""
    parts: list[str | Reference] = []
    literal, position = "", 0
    for match in REFERENCE.finditer(text):
        literal += text[position : match.start()]
        position = match.end()
        if match[2]:
            parts += [literal, Reference(match[1] + match[2])]
            literal = ""
        else:
            literal += match[0] if match[1] else "$("
    literal += text[position:]
    return Template([*parts, literal]) if parts else literal


def map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    """A copy of a JSON value in which each text, but no key, is changed."""
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def texts_in(value: object, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Each text in a JSON value, with its place."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*place, key))


def put_at(holder: Any, place: Place, value: object) -> None:
    """Replace what is at a place of a JSON value."""
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value


def written_place(place: Place) -> str:
    """Such as `arguments.steps[0].url`."""
    return "arguments" + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)


class ArgumentError(ValueError):
    """One of a workload's arguments is wrong."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(f"{written_place(place)}: {problem}")
        self.problem = problem
        self.place: Place = place
