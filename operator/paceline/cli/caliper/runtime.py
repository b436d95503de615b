"""Reads Caliper's runtime settings from its flags, its variables and its files, by Caliper's priorities."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from paceline.cli.caliper.reading import read_document
from paceline.cli.caliper.settings import Refused, Setting
from paceline.cli.exits import BAD_INPUT, Stop

_PATHS = ("workspace", "benchconfig", "networkconfig", "projectconfig", "userconfig", "machineconfig")


class Given(NamedTuple):
    value: Any
    origin: str
    """Where the user set it, for messages."""


Runtime = dict[str, Given]
"""By the flag's name without `--caliper-`. A key of a file that is not below `caliper` starts with a dot."""


def read_runtime(flags: Mapping[str, str]) -> Runtime:
    runtime: Runtime = {}
    for variable, text in sorted(os.environ.items()):
        prefix, _, name = variable.lower().replace("_", "-").partition("-")
        if prefix == "caliper" and name and text:
            runtime[name] = Given(_typed(name, text), variable)
    runtime |= {name: Given(_typed(name, text), f"--caliper-{name}") for name, text in flags.items()}
    for name in ("projectconfig", "userconfig", "machineconfig"):
        path = workspace_of(runtime) / (path_of(runtime, name) or "caliper.yaml")
        if name in runtime or (name == "projectconfig" and path.exists()):
            runtime = dict(_read_file(str(path))) | runtime
    return runtime


def workspace_of(runtime: Runtime) -> Path:
    return Path(path_of(runtime, "workspace") or ".")


def path_of(runtime: Runtime, name: str) -> str | None:
    if (given := runtime.get(name)) and (not isinstance(given.value, str) or not given.value):
        raise Stop(BAD_INPUT, f"{given.origin} needs a path")
    return given and given.value


def _typed(name: str, text: str) -> Any:
    """Caliper reads a flag's or a variable's value as JSON if it can."""
    if name in (*_PATHS, "report-path") and text != "true":
        return text
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    return text


def _read_file(file: str) -> Iterator[tuple[str, Given]]:
    def below(setting: Setting, names: tuple[str, ...]) -> Iterator[tuple[str, Given]]:
        keys = setting.node.value
        # In a setting's name a hyphen separates the keys, so a key that has one stays inside a value.
        if isinstance(keys, dict) and (len(names) == 1 or not any("-" in str(key) for key in keys)):
            for key, item in setting.entries():
                yield from below(item, (*names, key))
        elif setting.given:
            origin = f"{file}:{setting.node.line}: {'.'.join(names)}"
            yield "-".join(names[1:]), Given(setting.value(), origin)

    try:
        for key, setting in read_document(file, "Caliper reads its settings from it").entries():
            if key == "caliper":
                yield from below(setting, (key,))
            else:
                yield f".{key}", Given(None, f"{file}:{setting.node.line}: {key}")
    except Refused as refused:
        note = refused.note
        raise Stop(BAD_INPUT, f"{file}:{note.line}: {note.path or 'the file'} {note.message}") from None
