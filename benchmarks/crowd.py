"""Simulated workers against the real operator's code: very large rounds, and a run of many large ones."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import product
from benchmarks.processes import Failure
from benchmarks.simulated import baseline
from benchmarks.simulated.fleet import Fleet, fleet
from benchmarks.simulated.loads import record, record_pod
from benchmarks.simulated.workers import Script
from benchmarks.table import Row, note, with_spread
from paceline.api.base import Json
from paceline.api.results.records import RunResult

_MIB = 2**20
_SAMPLES, _PAIRS = 3, 5
_PER_POD = 20


class Outcome(NamedTuple):
    result: RunResult
    events: list[Json]
    delay: float
    """From the last report until the status named the stored result."""
    peak: float
    """The operator's memory, in MiB."""
    stall: float
    """The longest that another run went without a step."""


def one_round(scratch: Path, quick: bool) -> Iterator[Row]:
    """Samples alternate between this checkout and the baseline, which are sent the same bytes."""
    workers, tree = 50 if quick else 1000, baseline.check_out(scratch)
    script = _script(workers, 1, quick)
    ours, theirs = list[Outcome](), list[Outcome]()
    for _ in range(1 if quick else _PAIRS):
        theirs.append(asyncio.run(simulate(scratch, script, workers, tree=tree)))
        ours.append(asyncio.run(simulate(scratch, script, workers)))
        if _latencies(ours[-1]) != _latencies(theirs[-1]):
            raise Failure(f"the latencies differ from those of release {baseline.RELEASE}")
    work, delays, before = f"{workers:,} simulated pods", _delays(ours), _delays(theirs)
    delay = Row(f"{work}: last report to stored result", with_spread(delays, ".1f", "s"))
    yield replace(delay, target="within 10 s", holds=max(delays) <= 10)
    ratio, peer = median(delays) / median(before), f"{baseline.RELEASE}: {with_spread(before, '.1f', 's')}"
    yield replace(delay, peer=peer, ratio=ratio, target="at most 0.5x", holds=ratio <= 0.5)
    yield from _rows(work, ours)


def one_packed_round(scratch: Path, quick: bool) -> Iterator[Row]:
    workers = 200 if quick else 10_000
    script = _script(workers, _PER_POD, quick)
    outcomes = [asyncio.run(simulate(scratch, script, workers)) for _ in range(1 if quick else _SAMPLES)]
    work, delays = f"{workers:,} simulated workers in {workers // _PER_POD} pods", _delays(outcomes)
    (round_,) = outcomes[-1].result.rounds
    yield Row(
        f"{work}: counts", f"{round_.succeeded + round_.failed:,} operations", target="exact", holds=True
    )
    figure, holds = with_spread(delays, ".1f", "s"), max(delays) <= 15
    yield Row(f"{work}: last report to stored result", figure, target="within 15 s", holds=holds)
    yield from _rows(work, outcomes, memory=400)


def timeline(scratch: Path, quick: bool) -> Iterator[Row]:
    """The intervals follow from the load alone, so there is one sample."""
    workers = 200 if quick else 1000

    def interval(per_pod: int) -> float:
        script = replace(_script(workers, per_pod, quick), seconds=0)
        return asyncio.run(simulate(scratch, script, workers)).result.rounds[0].interval

    packed, unpacked = interval(_PER_POD), interval(1)
    work = f"a ten-minute round of {workers:,} simulated workers at {_PER_POD} a pod: the timeline's interval"
    yield Row(
        work, f"{packed:g} s", f"one a pod: {unpacked:g} s", packed / unpacked, "at most 8 s", packed <= 8
    )


def many_rounds(scratch: Path, quick: bool) -> Iterator[Row]:
    workers, rounds = (10, 5) if quick else (100, 100)
    outcome = asyncio.run(simulate(scratch, Script([record(0, 600, 2, workers)]), workers, rounds))
    work = f"{rounds} rounds of {workers} simulated workers"
    size = max(event["bytes"] for event in outcome.events if "status" in event) / 1024
    yield Row(
        f"{work}: the Benchmark with its status", f"{size:.0f} KiB", "", None, "fits 1.5 MiB", size < 1536
    )
    yield from _rows(work, [outcome])


async def simulate(
    scratch: Path, script: Script, workers: int, rounds: int = 1, tree: Path = product.REPOSITORY
) -> Outcome:
    """Small runs follow one another meanwhile. Counts that are not exact are refused."""
    thresholds = [f"p{percent} < 10s" for percent in range(80, 100)]
    round_ = {
        "requiredWorkers": workers,
        "txDuration": 600,
        "workload": product.NOOP,
        "thresholds": thresholds,
    }
    if script.per_pod > 1:
        round_["workersPerPod"] = script.per_pod
    async with fleet(tree) as ours:
        large = asyncio.create_task(ours.run(product.benchmark("large", *[round_] * rounds), script))
        stall, events = await _bystanders(ours, large), await large
        if events[-1]["phase"] != "Succeeded":
            raise Failure(f"the run did not succeed: {events[-1]['message']}")
        usage = await ours.usage()
        result = await ours.result("large", scratch)
    loads = list(itertools.islice(itertools.cycle(script.loads), workers // script.per_pod))
    sent = (sum(load.succeeded for load in loads), sum(load.failed for load in loads), workers)
    if [(each.succeeded, each.failed, len(each.worker_figures)) for each in result.rounds] != [sent] * rounds:
        raise Failure(f"the result does not have the counts that were sent, {sent}")
    delay = next(event for event in events if event.get("resultRecord"))["at"] - script.last_report
    whose = "this checkout" if tree == product.REPOSITORY else tree.name
    note(f"{whose}: stored after {delay:.2f} s, with {usage['cpu']:.1f} s of the operator's CPU in all")
    return Outcome(result, events, delay, usage["peak"] / _MIB, stall)


async def _bystanders(ours: Fleet, large: "asyncio.Task[list[Json]]") -> float:
    script, longest = Script([record(0, 1, 10)]), 0.0
    for number in itertools.count():
        manifest = product.benchmark(f"small{number}", {"txNumber": 10, "workload": product.NOOP})
        events = await ours.run(manifest, script)
        if events[-1]["phase"] != "Succeeded":
            raise Failure(f"another run did not succeed: {events[-1]['message']}")
        longest = max(longest, *(later["at"] - each["at"] for each, later in itertools.pairwise(events)))
        if large.done():
            break
        await asyncio.sleep(0.1)
    return longest


def _script(workers: int, per_pod: int, quick: bool) -> Script:
    """Ten minutes of load. Progress is sent for longer than the 10 s that can pass between two reports."""
    rate = 10 if quick else 200
    if per_pod > 1:
        loads = [record_pod(per_pod, 600, rate, workers)]
    else:
        loads = [record(seed, 600, rate, workers) for seed in range(8)]
    note(f"a pod's measurement has {len(loads[0].measurement):,} bytes")
    return Script(loads, seconds=3 if quick else 11)


def _delays(outcomes: Sequence[Outcome]) -> list[float]:
    return [outcome.delay for outcome in outcomes]


def _latencies(outcome: Outcome) -> object:
    (round_,) = outcome.result.rounds
    timeline = [(each.start, each.succeeded, each.failed, each.latency) for each in round_.timeline]
    return round_.histogram, round_.latency, round_.service_time, round_.lateness, timeline


def _rows(work: str, outcomes: Sequence[Outcome], memory: int = 300) -> Iterator[Row]:
    """Each target must hold in every sample."""
    sizes = [max(each["bytes"] for each in outcome.events if "record" in each) / 1024 for outcome in outcomes]
    peaks, stalls = [outcome.peak for outcome in outcomes], [outcome.stall for outcome in outcomes]
    for name, figure, target, holds in (
        ("the largest ConfigMap", with_spread(sizes, ".0f", "KiB"), "fits 1 MiB", max(sizes) <= 1024),
        (
            "the operator's peak memory",
            with_spread(peaks, ".0f", "MiB"),
            f"under {memory} MiB",
            max(peaks) < memory,
        ),
        ("another run's longest wait", with_spread(stalls, ".2f", "s"), "at most 1 s", max(stalls) <= 1),
    ):
        yield Row(f"{work}: {name}", figure, target=target, holds=holds)
