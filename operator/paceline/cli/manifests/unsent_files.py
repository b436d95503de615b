"""Warns of files beside the manifest that a spec names, but that workers will not get.

They are not sent unasked, since a file that an argument names may be a private key.
"""

import os
import posixpath
import re
from collections.abc import Iterator

from paceline.api.fields import FieldPath
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.system import System
from paceline.api.validation import Problem
from paceline.cli.manifests.inline_files import InlineFiles

# What stands around a path in a shell script, or in an option such as `--data @body.json`.
_SEPARATORS = re.compile(r"""[\s"'`=,:;@<>|&()]+""")
_LONGEST_PATH = 512
_BUNDLE_FOLDER = "$(PACELINE_WORKDIR)/files/"
# Stands for that prefix while a text is split. No argument can hold a NUL.
_IN_BUNDLE = "\0"


def benchmark_warnings(spec: BenchmarkSpec, sent: InlineFiles, within: FieldPath) -> Iterator[Problem]:
    yield from _in_values(spec.worker_parameters, (*within, "workerParameters"), sent)
    for position, round_ in enumerate(spec.rounds):
        place = (*within, "rounds", position)
        for own, command in round_.commands():
            yield from _in_command(command, (*place, *own), sent)
        for load in spec.loads_of(round_):
            yield from _in_values(
                load.workload.arguments, (*place, *load.place, "workload", "arguments"), sent
            )
    for position, system in enumerate(spec.systems):
        yield from _in_system(system, (*within, "systems", position), sent)


def generator_warnings(spec: DataCacheSpec, sent: InlineFiles) -> Iterator[Problem]:
    yield from _in_values(spec.parameters, ("spec", "parameters"), sent)
    if spec.generator:
        yield from _in_command(spec.generator.command, ("spec", "generator", "command"), sent)
    if spec.system:
        yield from _in_system(spec.system, ("spec", "system"), sent)


def _in_values(value: object, place: FieldPath, sent: InlineFiles) -> Iterator[Problem]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_values(item, (*place, key), sent)
    elif isinstance(value, str) and (message := _warning(value, sent)):
        yield Problem(place, message)


def _in_command(command: list[str] | None, place: FieldPath, sent: InlineFiles) -> Iterator[Problem]:
    for position, argument in enumerate(command or ()):
        for word in dict.fromkeys([argument, *_SEPARATORS.split(argument)]):
            if message := _warning(word, sent):
                yield Problem((*place, position), message)


def _in_system(system: System, place: FieldPath, sent: InlineFiles) -> Iterator[Problem]:
    """A system gets only the bundle, and does not start in its folder."""
    commands = {
        ("command",): system.command,
        ("args",): system.args,
        ("local", "command"): system.local.command,
        ("local", "initCommand"): system.local.init_command,
    }
    for field, command in commands.items():
        for position, argument in enumerate(command or ()):
            for word in dict.fromkeys(_SEPARATORS.split(argument.replace(_BUNDLE_FOLDER, " " + _IN_BUNDLE))):
                path = word.removeprefix(_IN_BUNDLE).removeprefix("./")
                reached = word.startswith(_IN_BUNDLE) and path in sent.included
                if not (reached or path.startswith(("/", ".."))) and os.path.isfile(sent.folder / path):  # noqa: PTH113
                    advice = f"it must be in include, and be written as {_BUNDLE_FOLDER}{path}"
                    yield Problem((*place, *field, position), f"for a system to find {path}, {advice}")


def _warning(text: str, sent: InlineFiles) -> str | None:
    """An absolute path is left alone, since it is meant for the image or a volume."""
    path = posixpath.normpath(text)
    if len(text) > _LONGEST_PATH or path.startswith("/") or set(path.split("/")) <= {".", ".."}:
        return None
    # Unlike Path's methods, these never raise for a text that is no path at all.
    is_file = os.path.isfile(sent.folder / path)  # noqa: PTH113
    is_folder = os.path.isdir(sent.folder / path)  # noqa: PTH112
    if is_file and not sent.has(path):
        shown = path
    # A bare word such as `data` is more often a name than a folder.
    elif is_folder and "/" in text and not sent.has_folder(path):
        shown = f"{path}/"
    else:
        return None
    if path.startswith("../"):
        return f"workers will not get {shown}: move it into the manifest's folder, and add it to include"
    return f"{shown} is beside the manifest, but workers will not get it: add it to include if they need it"
