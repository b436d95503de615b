"""The rules for the arguments of `paceline_sdk.http:Journey`, which the CLI, the operator and workers apply.

The arguments' texts must be parsed, as by `parse_template`. A value that only the run knows is checked again
by the worker, once it is there.
"""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from paceline_sdk.shared import limits
from paceline_sdk.shared.csv_rows import CsvError, Row, UnknownColumnError, read_rows
from paceline_sdk.shared.journey_values import (
    CLIENT_OPTIONS,
    STEP_VALUES,
    check_headers,
    check_text,
    is_unknown,
)
from paceline_sdk.shared.templates import (
    WORKER_KINDS,
    ArgumentError,
    Place,
    Reference,
    Template,
    is_open,
    parts_of,
    references_in,
    texts_in,
)
from paceline_sdk.shared.values import Json

MAX_STEPS = limits.STEP_NAMES

_MAY_VARY = ("url", "headers", "query", "form", "body", "expect")
_TIMINGS = ("connect", "tls", "firstByte")
_ORIGIN = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
# Stands for a reference while the shape of a URL is checked.
_SOME_VALUE = "\ufffc"
_BROKEN_REFERENCE = re.compile(rf"(?<!\$)\$\(\s*(?:{'|'.join(WORKER_KINDS)})\.(?![-\w.]+\))[^)]{{0,60}}\)?")


def check_journey(arguments: Json) -> None:
    """Raise an `ArgumentError` for the first mistake."""
    _check_mapping(arguments, _ARGUMENTS, "Journey has no argument")
    steps = arguments.get("steps")
    if steps is None:
        raise ArgumentError("Journey needs steps, such as [{name: home, url: /}]")
    if arguments.get("ca") is not None and arguments.get("insecureSkipVerify") is True:
        raise ArgumentError("has no effect with insecureSkipVerify: give only one of them", "ca")
    for position, step in enumerate(() if is_unknown(steps) else steps):
        if not is_unknown(step):
            _check_step(step, arguments.get("baseUrl") is not None, "steps", position)
    _check_names(steps, _TIMINGS if arguments.get("timings") is True else ())
    _check_references(arguments)


def check_written_references(written: Json) -> None:
    """Refuse what looks like a reference but would be sent as text. Here the texts are not yet parsed."""
    for place, text in texts_in(written):
        if broken := _BROKEN_REFERENCE.search(text):
            advice = "a name has only letters, digits, -, _ and ., and a heading's other signs become _"
            raise ArgumentError(f"{broken[0]} is not a reference: {advice}", *place)


def step_name(step: Json, position: int) -> str:
    return str(step.get("name") or f"step{position + 1}")


def known_step_names(arguments: Json) -> list[str] | None:
    """Every step that a checked journey can record, or None if a name depends on a reference."""
    steps = arguments["steps"]
    if is_unknown(steps) or any(is_unknown(step) or is_open(step.get("name")) for step in steps):
        return None
    names = [step_name(step, position) for position, step in enumerate(steps)]
    return [*names, *(_TIMINGS if arguments.get("timings") else ())]


def used_columns(arguments: Json) -> dict[str, Place]:
    """Each column that the journey uses, with the place of its first use."""
    columns: dict[str, Place] = {}
    for place, reference in _varying(arguments):
        if reference.kind == "data":
            columns.setdefault(reference.key, place)
    return columns


def read_data(arguments: Json, content: bytes) -> list[Row]:
    """The rows of the journey's data, with the values of `used_columns`. Raises an `ArgumentError`."""
    columns = used_columns(arguments)
    try:
        return read_rows(content, list(columns))
    except CsvError as error:
        place = columns[error.column] if isinstance(error, UnknownColumnError) else ("data",)
        raise ArgumentError(f"{arguments['data']} {error}", *place) from None


def _check_mapping(
    given: Json, checks: dict[str, Callable[[Any], object]], lack: str, *place: str | int
) -> None:
    for name, value in given.items():
        if name not in checks:
            advice = _nearest(name, checks) or f"; it takes {', '.join(checks)}"
            raise ArgumentError(f"{lack} {name!r:.60}{advice}", *place, name)
        try:
            if value is not None and not is_unknown(value):
                checks[name](value)
        except ArgumentError as error:
            raise ArgumentError(error.problem, *place, name, *error.place) from None
        except ValueError as error:
            raise ArgumentError(str(error), *place, name) from None


def _check_step(step: object, has_base: bool, *place: str | int) -> None:
    if not isinstance(step, dict):
        raise ArgumentError("must be a mapping, such as {name: home, url: /}", *place)
    _check_mapping(step, STEP_VALUES, "a step has no key", *place)
    if step.get("form") is not None and step.get("body") is not None:
        raise ArgumentError("a request has one body: give either form or body", *place, "body")
    if not (url := step.get("url")):
        raise ArgumentError("needs a url, such as /login", *place)
    first = parts_of(url)[0]
    shape = _shape(url)
    if isinstance(first, Reference) and first.value is None and not first.varies:
        return
    if (origin := _ORIGIN.match(shape)) and _SOME_VALUE in origin[0]:
        advice = "put a / before it, or set a Host header"
        raise ArgumentError(f"its host cannot differ between operations: {advice}", *place, "url")
    if not origin and not shape.startswith(("/", _SOME_VALUE)):
        raise ArgumentError("must start with /, http:// or https://", *place, "url")
    if not origin and not has_base:
        raise ArgumentError("has no host: set baseUrl, or write the whole URL", *place, "url")


def _shape(url: str) -> str:
    return "".join(
        _SOME_VALUE if isinstance(part, Reference) and part.varies else str(Template([part]))
        for part in parts_of(url)
    )


def _check_names(steps: Any, taken: Collection[str]) -> None:
    seen: set[str] = set()
    for position, step in enumerate(steps if isinstance(steps, list) else ()):
        name = step_name(step, position) if isinstance(step, dict) else None
        if name in taken:
            raise ArgumentError(
                f"{name!r} is the name of a step that timings adds", "steps", position, "name"
            )
        if name in seen:
            raise ArgumentError(f"{name!r} is the name of an earlier step too", "steps", position, "name")
        seen.update([name] if name else ())


def _varying(arguments: Json) -> Iterator[tuple[Place, Reference]]:
    for place, text in texts_in(arguments):
        yield from ((place, reference) for reference in references_in(text) if reference.varies)


def _check_references(arguments: Json) -> None:
    for place, reference in _varying(arguments):
        in_step = place[0] == "steps"
        if not (place[2] in _MAY_VARY if in_step else place[0] == "headers"):
            where = f"a step's {', '.join(_MAY_VARY[:-1])} and {_MAY_VARY[-1]}"
            raise ArgumentError(f"{reference} can be used only in {where}", *place)
        if reference.kind == "data" and arguments.get("data") is None:
            raise ArgumentError(f"{reference} needs the argument data, which names a CSV file", *place)
        if reference.kind == "vars":
            position = int(place[1]) if in_step else 0
            if problem := _why_not_extracted(reference.key, arguments["steps"], position):
                raise ArgumentError(f"{reference} {problem}", *place)


def _why_not_extracted(name: str, steps: Any, position: int) -> str | None:
    steps = steps if isinstance(steps, list) else []
    extracts = [step if is_unknown(step) else step.get("extract") or {} for step in steps]
    if any(is_unknown(each) or name in each for each in extracts[:position]):
        return None
    known = {key: at for at, each in enumerate(extracts) if isinstance(each, dict) for key in each}
    if name in known:
        return f"is used before the step {step_name(steps[known[name]], known[name])} has extracted it"
    return f"is not extracted by any step{_nearest(name, known)}"


def _nearest(name: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(str(name)[:200], known, 1)
    return f"; did you mean {close[0]}?" if close else ""


def _check_steps(steps: object) -> None:
    if not isinstance(steps, list) or not steps:
        raise ValueError("must be a list of one or more steps, such as [{name: home, url: /}]")
    if len(steps) > MAX_STEPS:
        raise ValueError(f"has {len(steps)} steps, and the limit is {MAX_STEPS}")


def _check_base_url(url: Any) -> None:
    check_text(url)
    if not (is_open(Template(parts_of(url)[:1])) or _ORIGIN.match(url)):
        raise ValueError("must start with http:// or https://")
    if any(mark in part for part in parts_of(url) if isinstance(part, str) for mark in "?#"):
        raise ValueError("cannot have a query or a fragment: use each step's query")


_ARGUMENTS: dict[str, Callable[[Any], object]] = {
    "baseUrl": _check_base_url,
    "data": check_text,
    "steps": _check_steps,
    "headers": check_headers,
    **CLIENT_OPTIONS,
}
