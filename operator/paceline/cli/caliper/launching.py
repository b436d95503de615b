"""Makes a project of Caliper's flags and settings, as `caliper launch manager` takes them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from paceline.cli.caliper.conversion import Conversion, convert
from paceline.cli.caliper.reading import read_source
from paceline.cli.caliper.runtime import Runtime, path_of, read_runtime, workspace_of
from paceline.cli.caliper.runtime_rules import Applied, apply_runtime
from paceline.cli.caliper.settings import Setting
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.manifests.documents import Document, Findings
from paceline.cli.manifests.loading import load_documents
from paceline.cli.manifests.project import Project, Purpose
from paceline.cli.manifests.yaml_reader import Node


def load_workspace(
    flags: Mapping[str, str], settings: Iterable[str], purpose: Purpose, tags: Iterable[str] = ()
) -> Project:
    runtime = read_runtime(flags)
    if not flags and "benchconfig" not in runtime:
        raise click.MissingParameter(param_type="argument", param_hint="'FILE...'")
    workspace = workspace_of(runtime)
    if not workspace.is_dir():
        raise Stop(BAD_INPUT, f"{runtime['workspace'].origin}: there is no folder {workspace}")
    applied = apply_runtime(runtime, on_this_machine=purpose in ("local", "any"))
    benchmark, network = (_required(runtime, name) for name in ("benchconfig", "networkconfig"))
    root = read_source(file := str(workspace / benchmark))
    conversion = convert_with_javascript(root, file, path_in(workspace, workspace / network), applied)
    # With `test` in the place of `spec`, a problem of a round is found at that round's line.
    document = Document(
        file, workspace.absolute(), Node(1, {"spec": root.child("test").node}), conversion.manifest
    )
    findings = Findings([], [*applied.notes, *(note.line_for(file) for note in conversion.notes)])
    project = load_documents([document], findings, settings, purpose, tags)
    project.report = workspace / (path_of(runtime, "report-path") or "report.html")
    project.runs_rounds = applied.runs_rounds
    os.environ.update(applied.variables)
    return project


def convert_with_javascript(root: Setting, file: str, network: str, applied: Applied) -> Conversion:
    conversion = convert(root, Path(file).stem, {"networkConfig": network, **applied.caliper})
    conversion.require_no_errors(file)
    if applied.prometheus_auth and (monitors := conversion.manifest["spec"].get("monitors")):
        monitors["auth"] = applied.prometheus_auth
    return conversion


def path_in(workspace: Path, file: Path) -> str:
    return Path(os.path.relpath(file, workspace)).as_posix()


def _required(runtime: Runtime, name: str) -> str:
    if not (path := path_of(runtime, name)):
        unknown = [given.origin for each, given in runtime.items() if each[:4] == name[:4]]
        hint = f" ({unknown[0]} is not that)" if unknown else ""
        raise Stop(BAD_INPUT, f"--caliper-{name} is needed, as for Caliper itself{hint}")
    return path
