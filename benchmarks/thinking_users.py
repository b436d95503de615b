"""The peak memory of one async worker with 10,000 users who think, inside operations and between them."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import installs, nginx, product
from benchmarks.processes import Failure, execute
from benchmarks.table import Row, note, with_spread
from paceline.api.base import Json

_MIB, _LIMIT = 2**20, 200
_RAMP_UP, _THINK = 4, 5
"""In seconds. All users have started before the first has finished thinking, so all think at once."""


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    users, repeats = (100, 1) if quick else (10_000, 3)
    own, journeys, theirs = [], [], []
    with nginx.serving(scratch) as url:
        steps = [{"name": "first", "url": url, "think": _THINK}, {"name": "second", "url": url}]
        for _ in range(repeats):
            own.append(_peak(scratch, users, {"module": "workloads:Think", "arguments": {"seconds": _THINK}}))
            journeys.append(
                _peak(scratch, users, {"module": "paceline_sdk.http:Journey", "arguments": {"steps": steps}})
            )
            theirs.append(_locust(scratch, users))
            note(f"Paceline {own[-1]:.1f} MiB, Journey {journeys[-1]:.1f} MiB, Locust {theirs[-1]:.1f} MiB")
    work, target = f"a worker's peak memory with {users:,} thinking users", f"under {_LIMIT} MiB"
    peer, ratio = f"Locust: {with_spread(theirs, '.1f', 'MiB')}", median(own) / median(theirs)
    yield Row(work, with_spread(own, ".1f", "MiB"), peer, ratio, target, max(own) < _LIMIT)
    figure = with_spread(journeys, ".1f", "MiB")
    yield Row(
        "the same with a `Journey` of two requests", figure, target=target, holds=max(journeys) < _LIMIT
    )


def _peak(scratch: Path, users: int, workload: Json) -> float:
    round_ = {"users": users, "txNumber": 2 * users, "rampUp": _RAMP_UP, "thinkTime": 1, "workload": workload}
    (figures,) = product.run(scratch, product.benchmark("users", round_)).result.rounds
    if figures.succeeded != 2 * users or not (peak := figures.worker_figures[0].peak_rss):
        raise Failure("the users did not make two operations each, or the worker did not report its memory")
    return peak / _MIB


def _locust(scratch: Path, users: int) -> float:
    options = ("--headless", "--only-summary", "--loglevel=ERROR", "-f", product.SCRIPTS / "locustfile.py")
    load = (f"--users={users}", f"--spawn-rate={users / _RAMP_UP}", f"--run-time={_RAMP_UP + 2 * _THINK}s")
    process = execute(installs.locust(), *options, *load, "Think", cwd=scratch, env={"THINK": str(_THINK)})
    summary = json.loads(process.output.strip().splitlines()[-1])
    if summary["operations"] < users:
        raise Failure(f"only {summary['operations']} of Locust's users made an operation")
    return int(summary["peakRss"]) / _MIB
