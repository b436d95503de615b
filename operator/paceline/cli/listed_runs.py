"""Prints the runs of `paceline list`, whether a backend or the archive has them."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from paceline.api.base import Json
from paceline.api.masked_json import masked_data
from paceline.api.spec.tags import tags_in_words
from paceline.api.status.common import END_PHASES, PastRun
from paceline.cli.phrases import format_stopwatch
from paceline.cli.run_names import SHORT_ID
from paceline.reports.tables import console_for, print_table
from paceline.reports.text import one_line, shortened

_TITLE = 80
_ALWAYS = ("run", "phase", "started", "took", "detail")


@dataclass(frozen=True)
class ListedRun:
    """One line of the list."""

    kind: str
    name: str
    summary: PastRun
    id: str | None
    """None until the run has ended."""
    namespace: str | None
    description: str | None
    suite: "ListedRun | None"
    """The suite's run below which this step is listed."""
    progress: str | None = None
    archived: bool = False
    """Whether it was read from the archive."""


def print_runs(runs: Sequence[ListedRun], output: str) -> None:
    if output == "json":
        print(json.dumps([_as_json(run) for run in runs], indent=2))
    elif runs:
        archived = any(run.archived for run in runs)
        rows = [_as_row(run, archived=archived) for run in runs]
        headings = [name for name in rows[0] if name in _ALWAYS or any(row[name] for row in rows)]
        left = [index for index, name in enumerate(headings) if name != "took"]
        print_table(
            console_for(sys.stdout), headings, [[row[name] for name in headings] for row in rows], left=left
        )


def _as_json(run: ListedRun) -> Json:
    return {
        "kind": run.kind,
        "name": run.name,
        **run.summary.model_dump(mode="json"),
        "tags": masked_data(run.summary.tags or {}),
        "progress": run.progress,
        "stepOf": {"name": run.suite.name, "run": run.suite.summary.run} if run.suite else None,
        "id": run.id,
        "namespace": run.namespace,
    }


def _as_row(run: ListedRun, *, archived: bool) -> dict[str, str]:
    summary = run.summary
    start, end = summary.started_at, summary.finished_at if summary.phase in END_PHASES else time.time()
    detail = run.progress or summary.reason or ""
    if run.suite:
        title = (run.description or "").removeprefix(f"{run.suite.name}: ")
        detail = f"{shortened(title, _TITLE)}: {detail}"
    prefix = "suite:" if run.kind == "BenchmarkSuite" else "  " if run.suite else ""
    return {
        "id": f"@{run.id[:SHORT_ID]}" if archived and run.id else "",
        "namespace": (archived and run.namespace) or "",
        "run": f"{prefix}{run.name}/{summary.run}",
        "phase": summary.phase,
        "started": f"{datetime.fromtimestamp(start, UTC):%Y-%m-%dT%H:%M:%SZ}" if start else "-",
        "took": format_stopwatch(max(end - start, 0)) if start and end else "-",
        "detail": one_line(detail),
        "tags": one_line(tags_in_words(masked_data(summary.tags))),
    }
