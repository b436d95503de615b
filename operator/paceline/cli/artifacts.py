"""`paceline artifacts`: lists the files that a run's workers left, or fetches them."""

import contextlib
import hashlib
import json
import re
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import astuple, dataclass
from itertools import groupby
from pathlib import Path

from paceline.api.fields import suggestion
from paceline.api.results.artifacts import Artifact
from paceline.api.results.records import RunResult
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.cli.lookup import KeptRun, find_runs, result_of
from paceline.cli.output_folder import OutputFolder
from paceline.cli.targets import Target
from paceline.client.protocol import Blobs, Client
from paceline.engine.core.state import Resource
from paceline.reports.artifacts import path_of
from paceline.reports.quantities import format_bytes
from paceline.reports.summary import planned_rounds
from paceline.reports.tables import console_for, print_table
from paceline.reports.text import one_line
from paceline_sdk.shared.artifacts import name_problem

_RECORD = re.compile(r"[a-z0-9][-a-z0-9]{0,200}")
_PROBLEMS_SHOWN = 10
Read = Callable[[Sequence[Artifact]], Awaitable[Blobs]]
"""Gives what is left of the content of one record's artifacts."""


@dataclass(frozen=True)
class Selection:
    """The options of `paceline artifacts`."""

    label: str | None
    worker: int | None
    out: str | None
    output: str


async def show_artifacts(client: Client, reference: str, selection: Selection, target: Target) -> int:
    run = await _ended_run(client, reference, target)
    return await show_selected(
        run.reference, await result_of(client, run), selection, reader(client, run.owner)
    )


def reader(client: Client, owner: Resource) -> Read:
    async def read(artifacts: Sequence[Artifact]) -> Blobs:
        record = artifacts[0].record
        return await client.blobs(owner, record) if _RECORD.fullmatch(record) else {}

    return read


async def show_selected(
    reference: str, result: RunResult, selection: Selection, read: Read, place: str | None = None
) -> int:
    label, worker, out, output = astuple(selection)
    check_label(reference, result, label)
    chosen = [
        each for each in result.artifacts if label in (None, each.round) and worker in (None, each.worker)
    ]
    for dropped in result.dropped_artifacts:
        if label in (None, dropped.round):
            _note(f'warning: round "{dropped.round}": {dropped.message}')
    if not chosen:
        _note(f"{reference} has no {'such ' if result.artifacts else ''}artifacts")
    elif out is not None:
        await fetch(read, chosen, Path(out), place)
        size = format_bytes(sum(each.size for each in chosen))
        _note(f"wrote {len(chosen):,} {'file' if len(chosen) == 1 else 'files'} ({size}) below {out}")
    if output == "json":
        print(json.dumps([each.dump() | {"path": path_of(each)} for each in chosen], indent=2))
    elif chosen and out is None:
        _print_table(chosen)
    return exits.PASSED


async def _ended_run(client: Client, reference: str, target: Target) -> KeptRun:
    runs = await find_runs(client, reference, target)
    if runs[-1].of_a_suite:
        listing = target.command("list", f"suite:{runs[-1].reference}")
        raise Stop(exits.BAD_INPUT, f"a suite's artifacts belong to its steps, which `{listing}` shows")
    if not (ended := [run for run in runs if run.ended]):
        raise Stop(exits.BAD_INPUT, f"{runs[-1].reference} has not ended yet")
    return ended[-1]


def check_label(reference: str, result: RunResult, label: str | None) -> None:
    labels = list(dict.fromkeys([*planned_rounds(result), *(each.round for each in result.artifacts)]))
    if label is not None and label not in labels:
        hint = suggestion(label, labels) or f": its rounds are {', '.join(labels)}"
        raise Stop(exits.BAD_INPUT, one_line(f"{reference} has no round {label}{hint}"))


async def fetch(read: Read, artifacts: Sequence[Artifact], out: Path, place: str | None = None) -> None:
    """Writes all that it can before it fails. The result is not trusted: anyone may have edited it."""
    try:
        folder = OutputFolder(out)
    except OSError as error:
        raise Stop(exits.BAD_INPUT, f"--out: {out} cannot be used as a folder: {error.strerror}") from None
    lost, unwritten = [], []
    with contextlib.closing(folder):
        for record, group in groupby(artifacts, key=lambda each: each.record):
            blobs = await read(files := list(group))
            for each in files:
                path, content = path_of(each), blobs.get(each.sha256)
                if problem := name_problem(each.name):
                    lost.append(f"{path} is refused: {problem}")
                elif content is None or hashlib.sha256(content).hexdigest() != each.sha256:
                    lost.append(f"{path} is missing or damaged in {place or f'the record {record}'}")
                else:
                    try:
                        folder.write(path, content)
                    except OSError as error:
                        unwritten.append(f"{path} cannot be written below {out}: {error.strerror}")
    if problems := lost + unwritten:
        rest = [f"and {len(problems) - _PROBLEMS_SHOWN:,} more"] if problems[_PROBLEMS_SHOWN:] else []
        code = exits.RUN_FAILED if lost else exits.BAD_INPUT
        raise Stop(code, *map(one_line, problems[:_PROBLEMS_SHOWN]), *rest)


def _print_table(artifacts: Sequence[Artifact]) -> None:
    rows = [
        [
            one_line(text)
            for text in (each.round, str(each.worker), each.name, format_bytes(each.size), each.sha256[:12])
        ]
        for each in artifacts
    ]
    headings = ("round", "worker", "name", "size", "sha256")
    print_table(console_for(sys.stdout), headings, rows, left=[0, 2, 4], spare=["sha256"])


def _note(text: str) -> None:
    print(one_line(text), file=sys.stderr)
