"""`paceline list`: shows the runs in flight and the stored ones."""

import json
import sys
import time
from datetime import UTC, datetime

from paceline.api.base import Json
from paceline.api.masked_json import masked_data
from paceline.api.spec.tags import tags_in_words
from paceline.cli.lookup import KeptRun, code_after_listing, find_runs, kept_runs, runs_in_order
from paceline.cli.phrases import format_stopwatch
from paceline.cli.targets import Target
from paceline.client.protocol import Client
from paceline.engine.core.state import Resource
from paceline.reports.tables import console_for, print_table
from paceline.reports.text import one_line, shortened

_TITLE = 80


async def list_runs(client: Client, name: str | None, target: Target, output: str, *, steps: bool) -> int:
    resources: list[Resource] = []
    if name is None:
        resources = [*await client.benchmarks(), *await client.suites()]
        benchmarks = runs_in_order([each for each in resources if each.kind == "Benchmark"])
        suites = runs_in_order([each for each in resources if each.kind == "BenchmarkSuite"])
        runs = [*(run for run in benchmarks if not run.owner.suite), *suites]
        runs.sort(key=lambda run: run.owner.name)
    else:
        runs = await find_runs(client, name, target)
        steps = runs[0].of_a_suite
        benchmarks = await kept_runs(client) if steps else []
    listed: list[tuple[KeptRun, KeptRun | None]] = []
    for run in runs:
        listed.append((run, None))
        listed += [(step, run) for step in run.steps_among(benchmarks)] if steps and run.of_a_suite else []
    if steps and name is None:  # also list the steps that remain of a deleted suite's run
        shown = {run.owner.uid for run, _ in listed}
        listed += [(run, None) for run in benchmarks if run.owner.uid not in shown]
    owners = [run.owner for run, _ in listed]
    listed = [each for each in listed if not each[0].owner.damage]
    if output == "json":
        print(json.dumps([_as_json(*each) for each in listed], indent=2))
    elif listed:
        headings = ["run", "phase", "started", "took", "detail"]
        rows = [_as_row(*each) for each in listed]
        headings += ["tags"] if any(row[-1] for row in rows) else []
        print_table(console_for(sys.stdout), headings, rows, left=[0, 1, 2, 4, 5])
    elif not owners:
        print(f"There are no runs yet: {target.command('run', 'FILE')} starts one.", file=sys.stderr)
    return code_after_listing([*owners, *(each for each in resources if not each.suite)])


def _as_json(run: KeptRun, suite: KeptRun | None) -> Json:
    return {
        "kind": run.owner.kind,
        "name": run.owner.name,
        **run.summary.model_dump(mode="json"),
        "tags": masked_data(run.summary.tags or {}),
        "progress": _progress(run),
        "stepOf": {"name": suite.owner.name, "run": suite.summary.run} if suite else None,
    }


def _as_row(run: KeptRun, suite: KeptRun | None) -> list[str]:
    start, end = run.summary.started_at, run.summary.finished_at if run.ended else time.time()
    detail = _progress(run) or run.summary.reason or ""
    if suite:
        title = (run.owner.spec.get("description") or "").removeprefix(f"{suite.owner.name}: ")
        detail = f"{shortened(title, _TITLE)}: {detail}"
    return [
        f"{'suite:' if run.of_a_suite else '  ' if suite else ''}{run.reference}",
        run.summary.phase,
        f"{datetime.fromtimestamp(start, UTC):%Y-%m-%dT%H:%M:%SZ}" if start else "-",
        format_stopwatch(max(end - start, 0)) if start and end else "-",
        one_line(detail),
        one_line(tags_in_words(masked_data(run.summary.tags))),
    ]


def _progress(run: KeptRun) -> str | None:
    return None if run.ended else (run.owner.status.get("progress") or {}).get("summary")
