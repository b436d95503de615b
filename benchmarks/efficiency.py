"""Compares generators by operations per CPU-second, with start-up taken out alike for all."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import generators
from benchmarks.generators import Generator, Load
from benchmarks.processes import Failure
from benchmarks.table import Row, note, with_spread

_SHORT, _LONG, _QUICK_LONG = 1, 6, 3


class Peer(NamedTuple):
    name: str
    generator: Generator
    target: float


def compare(
    work: str,
    scratch: Path,
    url: str | None,
    peers: list[Peer],
    repeats: int,
    generator: Generator = generators.paceline,
) -> Iterator[Row]:
    """With one repeat, the runs are shorter too."""
    long = _LONG if repeats > 1 else _QUICK_LONG
    tools: dict[str, Generator] = {"Paceline": generator}
    tools |= {peer.name: peer.generator for peer in peers}
    rates: dict[str, list[float]] = {name: [] for name in tools}
    for _ in range(repeats):
        for name, tool in tools.items():
            rates[name].append(_added_rate(tool(scratch, url, _SHORT), tool(scratch, url, long)))
        note(", ".join(f"{name} {each[-1]:,.0f}" for name, each in rates.items()))
    ours = rates["Paceline"]
    for peer in peers:
        theirs = rates[peer.name]
        ratio, target = median(ours) / median(theirs), f"at least {peer.target:g}x"
        other = f"{peer.name}: {with_spread(theirs, ',.0f')}"
        yield Row(work, with_spread(ours, ",.0f"), other, ratio, target, ratio >= peer.target)


def _added_rate(short: Load, long: Load) -> float:
    """Both runs start and stop once, so their difference is load alone."""
    if long.cpu <= short.cpu or long.operations <= short.operations:
        raise Failure(
            f"a longer run did no more than a short one, so the machine is too busy: {short}, {long}"
        )
    return (long.operations - short.operations) / (long.cpu - short.cpu)
