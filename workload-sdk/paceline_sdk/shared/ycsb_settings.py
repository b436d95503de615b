"""Combines YCSB's properties from files and arguments, and checks them.

The CLI, the operator and the worker all use these rules, each with as much as it knows.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from paceline_sdk.shared.java_properties import read_properties
from paceline_sdk.shared.templates import ArgumentError, is_open
from paceline_sdk.shared.values import Json
from paceline_sdk.shared.ycsb_properties import (
    ONLY_AS,
    OPERATIONS,
    PROPERTIES,
    RECORD_BYTES,
    STORES,
    WORKLOADS,
    why_without_effect,
)

FILE = "propertyFile"
_PASSWORD = re.compile(r"(passw(or)?d|secret)(=.|$)|://[^/@:]*:[^/@]+@", re.IGNORECASE)


class Written(NamedTuple):
    """One property as the user gave it."""

    name: str
    value: object
    source: str = ""
    """The file and the line, or nothing for an argument."""

    def error(self, problem: str) -> ArgumentError:
        if self.source:
            return ArgumentError(f"{self.source}: {self.name!r:.80} {problem}", FILE)
        return ArgumentError(problem, self.name)


def files_of(arguments: Mapping[str, Any]) -> list[str]:
    given = arguments.get(FILE)
    paths = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(path, str) and path for path in paths):
        raise ArgumentError("must be a file's path, or a list of paths", FILE)
    return paths


def written_in(arguments: Mapping[str, Any], read: Callable[[str], bytes | None]) -> dict[str, Written]:
    """As with YCSB's -P and -p, a later file overrides an earlier one, and an argument overrides all."""
    written = {}
    for path in files_of(arguments):
        content = read(path)
        try:
            entries = read_properties(content or b"")
        except ValueError as error:
            raise ArgumentError(f"{path} {error}".replace(" line ", ", line ", 1), FILE) from None
        if content is not None and not entries:
            raise ArgumentError(f"{path} has no property", FILE)
        for name, (value, line) in entries.items():
            written[name] = Written(name, value, f"{path}, line {line}")
    given = ((name, value) for name, value in arguments.items() if name != FILE and value is not None)
    return written | {name: Written(name, value) for name, value in given}


def values_of(written: Mapping[str, Written], *, loading: bool = False, complete: bool = True) -> Json:
    """Each property's value, without defaults. One whose reference has no value yet is None.

    When `loading`, the arguments are a cache's parameters, of which some may be for the system. Unless
    `complete`, a file or a cache that is not known here may still name the store.
    """
    store = written["store"].value if "store" in written else None
    takes_own = store not in STORES and (store is not None or not complete)
    values: Json = {}
    for name, each in written.items():
        if name in PROPERTIES:
            values[name] = None if is_open(each.value) else _checked(each)
        elif name in ONLY_AS:
            if not is_open(each.value) and _text(each).lower() not in map(str.lower, ONLY_AS[name]):
                raise each.error(f"is supported only as {ONLY_AS[name][0]}")
        elif why_without_effect(name):
            continue
        elif "." in name and takes_own:
            values[name] = each.value
        elif (hint := _suggestion(name)) or each.source or not loading:
            raise each.error(f"is not a supported property{hint}")
    return values


def with_defaults(values: Json, workload: str = "CoreWorkload") -> Json:
    """Raises an ArgumentError for values that contradict each other."""
    settings = {name: each.default for name, each in PROPERTIES.items()} | WORKLOADS[workload] | values
    if None in values.values():
        return settings
    if not any(settings[name] for name in OPERATIONS.values()):
        raise ArgumentError("every operation's proportion is 0: raise one", "readproportion")
    if settings["minscanlength"] > settings["maxscanlength"]:
        raise ArgumentError(f"is above maxscanlength, which is {settings['maxscanlength']}", "minscanlength")
    if settings["fieldlengthdistribution"] != "constant":
        if settings["minfieldlength"] > settings["fieldlength"]:
            raise ArgumentError(f"is above fieldlength, which is {settings['fieldlength']}", "minfieldlength")
        if settings["dataintegrity"]:
            raise ArgumentError("needs fieldlengthdistribution to be constant", "dataintegrity")
    if settings["fieldcount"] * settings["fieldlength"] > RECORD_BYTES:
        raise ArgumentError(
            f"times fieldcount is over a record's limit of {RECORD_BYTES} bytes", "fieldlength"
        )
    return settings


def check_arguments(arguments: Json, workload: str) -> None:
    """What the manifest alone shows."""
    values = values_of(written_in(arguments, lambda _: None), complete=False)
    if workload in WORKLOADS and not files_of(arguments):
        with_defaults(values, workload)


def refuse_passwords(written: Mapping[str, Written]) -> None:
    """For files that are packed with a spec, which is stored in the cluster and in each run's plan."""
    for each in written.values():
        if each.source and each.value and any(_PASSWORD.search(str(part)) for part in each[:2]):
            raise each.error(
                "holds a password, which would be stored with the spec: "
                "take it out of the file, and give it as an argument with $(env.NAME)"
            )


def without_effect(written: Mapping[str, Written]) -> Iterator[ArgumentError]:
    """Warnings of the properties that the round's own fields replace."""
    for name, each in written.items():
        if name == "operationcount":
            yield each.error("does not end the round: its txNumber or txDuration does")
        elif cause := why_without_effect(name):
            yield each.error(f"has no effect: {cause}")


def _text(written: Written) -> str:
    if not isinstance(written.value, str | int | float):
        raise written.error("must be a single value")
    return str(written.value).lower() if isinstance(written.value, bool) else str(written.value).strip()


def _checked(written: Written) -> Any:
    text, check = _text(written), PROPERTIES[written.name].check
    try:
        # Spaces may be part of a password.
        return check(written.value if check is str and isinstance(written.value, str) else text)
    except ValueError as error:
        raise written.error(f"must be {error}, not {text!r:.80}") from None


def _suggestion(name: str) -> str:
    from difflib import get_close_matches

    known = {each.lower(): each for each in (*PROPERTIES, FILE)}
    close = get_close_matches(name[:80].lower(), known, 1, 0.85)
    return f"; did you mean {known[close[0]]}?" if close else ""
