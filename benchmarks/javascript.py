"""How many requests one worker delivers through a Caliper module, and what it adds to their latency.

Paceline and Caliper run the same workspace with the same flags.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import caliper
from benchmarks.processes import Failure, execute
from benchmarks.table import Row, note, with_spread
from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult

_FAST, _MODERATE = 10_000, 1_000


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    seconds, repeats = (1, 1) if quick else (5, 5)
    workspace = caliper.workspace(scratch)
    fast, moderate = (_write(workspace, rate, seconds, repeats) for rate in (_FAST, _MODERATE))
    ours = [figures.throughput for figures in _paceline(workspace, fast)]
    theirs = _caliper(workspace, fast, repeats)
    note(f"Paceline {', '.join(f'{each:,.0f}' for each in ours)}, Caliper {', '.join(map(str, theirs))}")
    yield Row(
        f"JavaScript, {_FAST:,} a second from one worker: delivered",
        with_spread(ours, ",.0f", "a second"),
        f"Caliper: {with_spread(theirs, ',.0f', 'a second')}",
        median(ours) / median(theirs),
        "at least 99% of the rate",
        median(ours) >= 0.99 * _FAST,
    )
    # The connector takes no time, so the whole latency from the due time is what the worker adds.
    added = [figures.latency.p50 * 1e3 for figures in _paceline(workspace, moderate) if figures.latency]
    yield Row(
        f"JavaScript, {_MODERATE:,} a second: median latency added",
        with_spread(added, ".2f", "ms"),
        target="under 1 ms",
        holds=median(added) < 1,
    )


def _write(workspace: Path, rate: int, seconds: int, repeats: int) -> str:
    control = {"type": "fixed-rate", "opts": {"tps": rate}}
    round_ = {"txDuration": seconds, "rateControl": control, "workload": {"module": "workload.js"}}
    rounds = [{"label": f"round-{number}", **round_} for number in range(repeats)]
    test = {"name": "javascript", "workers": {"number": 1}, "rounds": rounds}
    (workspace / f"{rate}.json").write_text(json.dumps({"test": test}))
    return f"{rate}.json"


def _paceline(workspace: Path, benchmark: str) -> list[RoundResult]:
    command = (sys.executable, "-m", "paceline", "run", "-o", "json", *caliper.flags(workspace, benchmark))
    process = execute(*command, env={"PACELINE_HOME": str(workspace.with_name("home"))})
    rounds = RunResult.model_validate_json(process.output).rounds
    if any(round_.failed or round_.partial for round_ in rounds):
        raise Failure("a round of JavaScript is partial or has failures")
    return rounds


def _caliper(workspace: Path, benchmark: str, repeats: int) -> list[float]:
    """The throughput is the last column of its table."""
    output = caliper.launch(workspace, benchmark).output
    rows = dict(re.findall(r"\| (round-\d) +\| \d+ +\| 0 .*\| ([\d.]+) +\|$", output, re.MULTILINE))
    if len(rows) != repeats:
        raise Failure(f"Caliper did not run each round without a failure:\n{output[-2000:]}")
    return [float(each) for each in rows.values()]
