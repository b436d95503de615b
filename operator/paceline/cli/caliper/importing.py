"""Runs an import: reads the file, converts it, writes the output and prints the notes."""

import json
import shlex
from pathlib import Path

import click

from paceline.api import limits
from paceline.cli import exits
from paceline.cli.caliper.conversion import Conversion, convert
from paceline.cli.caliper.launching import convert_with_javascript, path_in
from paceline.cli.caliper.reading import read_source
from paceline.cli.caliper.runtime import read_runtime
from paceline.cli.caliper.runtime_rules import apply_runtime
from paceline.cli.caliper.settings import Setting
from paceline.cli.caliper.writing import File, State, write_files
from paceline.cli.exits import Stop
from paceline.cli.manifests import rendering
from paceline.reports.text import printable


def import_file(file: str, folder: Path | None, force: bool, output: str, network: Path | None = None) -> int:
    """With `network`, the current folder is Caliper's workspace."""
    root = read_source(file)
    if network:
        conversion = _keeping_javascript(root, file, network, folder := folder or Path())
    else:
        (conversion := convert(root, Path(file).stem)).require_no_errors(file)
    manifest = File(f"{conversion.name}.yaml", rendering.render([conversion.manifest]))
    if len(manifest.content.encode()) > limits.MANIFEST_BYTES:
        limit = f"the limit of {limits.MANIFEST_BYTES} bytes"
        raise Stop(exits.BAD_INPUT, f"{file}: the Benchmark would be larger than {limit}: split the file")
    modules = [
        File(each.path, each.source(old=root.import_log.old), each.heading) for each in conversion.skeletons
    ]
    folder = folder or Path(conversion.name)
    states = write_files(folder, [manifest, *modules], Path(file), force=force)
    if output == "json":
        click.echo(json.dumps(_as_json(file, conversion, states), indent=2))
    else:
        for line in _as_lines(file, conversion, states):
            click.echo(printable(line).replace("\n", "\\n"))
    return exits.PASSED


def _keeping_javascript(root: Setting, file: str, network: Path, folder: Path) -> Conversion:
    applied = apply_runtime(read_runtime({"workspace": "."}), on_this_machine=False)
    if (workspace := path_in(folder, Path())) != ".":
        applied.caliper["workspace"] = workspace
    conversion = convert_with_javascript(root, file, path_in(Path(), network), applied)
    for note in applied.notes:
        click.echo(printable(note), err=True)
    return conversion


def _as_json(file: str, conversion: Conversion, states: dict[Path, State]) -> dict[str, object]:
    scripts = [None, *(skeleton.script for skeleton in conversion.skeletons)]
    return {
        "version": 1,
        "source": file,
        "name": conversion.name,
        "files": [
            {"path": str(path), "state": state, "script": script}
            for (path, state), script in zip(states.items(), scripts, strict=True)
        ],
        "notes": [
            {"kind": note.kind, "line": note.line, "place": note.path, "message": note.message}
            for note in conversion.notes
        ],
    }


def _as_lines(file: str, conversion: Conversion, states: dict[Path, State]) -> list[str]:
    manifest, *modules = states
    first = "fill in the modules, then " if any(states[path] != "kept" for path in modules) else ""
    return [
        *(note.line_for(file) for note in conversion.notes),
        "",
        *(f"{state:<8} {path}" for path, state in states.items()),
        "",
        f"Next: {first}paceline run {shlex.quote(str(manifest))}",
    ]
