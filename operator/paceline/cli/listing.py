"""`paceline list`: shows the runs in flight and the stored ones."""

import math
import sys

from paceline.cli.archive.listing import beside_the_backend
from paceline.cli.listed_runs import ListedRun, print_runs
from paceline.cli.lookup import KeptRun, code_after_listing, find_runs, kept_runs, runs_in_order
from paceline.cli.targets import Target
from paceline.client.protocol import Client
from paceline.engine.archived_runs import run_id
from paceline.engine.core.state import Resource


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
    lines = [_line(run, suite) for run, suite in listed if not run.owner.damage]
    kept = {line.id for line in lines if line.id}
    if archived := beside_the_backend(name, target.within(client), kept, steps=steps):
        lines = sorted([*archived, *lines], key=_place)
    if lines or output == "json":
        print_runs(lines, output)
    elif not owners:
        print(f"There are no runs yet: {target.command('run', 'FILE')} starts one.", file=sys.stderr)
    return code_after_listing([*owners, *(each for each in resources if not each.suite)])


def _line(run: KeptRun, suite: KeptRun | None) -> ListedRun:
    owner = run.owner
    return ListedRun(
        kind=owner.kind,
        name=owner.name,
        summary=run.summary,
        id=run_id(owner, run.summary) if run.ended else None,
        namespace=owner.namespace or None,
        description=owner.spec.get("description"),
        suite=_line(suite, None) if suite else None,
        progress=None if run.ended else (owner.status.get("progress") or {}).get("summary"),
    )


def _place(line: ListedRun) -> tuple[str, str, float]:
    """A step stays below its suite's run."""
    run = line.suite or line
    return run.name, run.namespace or "", run.summary.started_at or math.inf
