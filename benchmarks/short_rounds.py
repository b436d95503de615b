"""The wall time of three rounds of one operation, against Caliper."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import caliper, product
from benchmarks.processes import Failure
from benchmarks.table import Row, note, with_spread

_ROUNDS = 3


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    workspace = caliper.workspace(scratch)
    ours: list[float] = []
    theirs: list[float] = []
    # Caliper spends its half minute in fixed sleeps, so its runs hardly differ.
    for _ in range(1 if quick else 2):
        theirs.append(_caliper(workspace))
        ours += (latest := [_paceline(scratch) for _ in range(3)])
        note(f"Paceline {', '.join(f'{each:.2f}' for each in latest)} s, Caliper {theirs[-1]:.2f} s")
    figure, peer = with_spread(ours, ".2f", "s"), f"Caliper: {with_spread(theirs, '.1f', 's')}"
    work, ratio = "three rounds of one operation, wall time", median(ours) / median(theirs)
    yield Row(work, figure, peer, ratio, "at most 0.0667x (1/15)", ratio <= 1 / 15)


def _paceline(scratch: Path) -> float:
    rounds = [{"txNumber": 1, "workload": product.NOOP}] * _ROUNDS
    result, process = product.run(scratch, product.benchmark("short-rounds", *rounds))
    if [round_.succeeded for round_ in result.rounds] != [1] * _ROUNDS:
        raise Failure("Paceline did not make one operation in each round")
    return process.wall


def _caliper(workspace: Path) -> float:
    process = caliper.launch(workspace, "rounds.yaml")
    if len(set(re.findall(r"\| (round-\d) +\| 1 +\| 0 ", process.output))) != _ROUNDS:
        raise Failure(f"Caliper did not make one operation in each round:\n{process.output[-2000:]}")
    return process.wall
