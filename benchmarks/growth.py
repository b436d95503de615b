"""On the cluster: how time, memory and writes grow with the number of workers and of Benchmarks."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from benchmarks import cluster, product
from benchmarks.cluster import Namespace
from benchmarks.operator_use import Use, mean, progress_writes, use
from benchmarks.processes import Failure
from benchmarks.release import restart, worker_budget
from benchmarks.table import Row, note, with_spread
from paceline.api.status.common import END_PHASES

_ROWS, _OPERATIONS = 50, 100_003
_PROGRESS_INTERVAL = 2
_BUDGET = 8
_BATCHES_IN_A_ROW = 2
_SMALL_RUNS = 3
_IDLE = 130  # longer than the time between the operator's listings
_LEAST_GROWTH = 1.0  # MiB, below which a difference is the allocator's


class _Run(NamedTuple):
    """Its writes are counted apart: those of TokenReviews, those of progress alone, and all others."""

    used: Use
    reviews: int
    paced: int
    others: int
    most_paced: int


def with_workers(scratch: Path, quick: bool) -> Iterator[Row]:
    few, many = sizes = (1, 4) if quick else (10, 100)
    with cluster.namespace() as namespace:
        # Changes that fall into one reconcile share a write, so equal runs differ by a write or two.
        small = [_run_of(scratch, namespace, few, quick) for _ in range(1 if quick else _SMALL_RUNS)]
        large = _run_of(scratch, namespace, many, quick)
    yield from _counts(few, small)
    yield from _counts(many, [large])
    usual, work = median(each.others for each in small), f"one loader, then {many} workers: all other writes"
    peer = f"{few} workers: {with_spread([each.others for each in small], 'g')}"
    yield Row(work, str(large.others), peer, large.others / usual, "no more", large.others <= usual)
    yield from _growth("workers", sizes, [mean([each.used for each in small]), large.used], judge_times=True)


def _run_of(scratch: Path, namespace: Namespace, workers: int, quick: bool) -> _Run:
    before, name = _fresh(scratch, namespace, quick), f"workers-{workers}"
    with progress_writes(namespace, name) as paced:
        _load_and_count(scratch, namespace, name, workers)
        seconds = time.monotonic() - before.seconds
        _settle(namespace)
        used = use(namespace).since(before)
    note(f"{workers} workers: writes {dict(used.writes)}, {len(paced)} of them progress alone")
    reviews = used.writes.pop("tokenreviews", 0)
    most = int(used.seconds / _PROGRESS_INTERVAL)
    return _Run(replace(used, seconds=seconds), reviews, len(paced), used.writes.total() - len(paced), most)


def _counts(workers: int, runs: list[_Run]) -> Iterator[Row]:
    """Each row shows the run that is nearest to its target's limit."""
    work, pods = f"one loader, then {workers} workers", workers + 2
    yield Row(f"{work}: counts", f"{_OPERATIONS:,} operations", target="exact", holds=True)
    reviews = max(each.reviews for each in runs)
    yield Row(f"{work}: TokenReviews", str(reviews), "", None, f"one a pod: {pods}", reviews <= pods)
    run = max(runs, key=lambda each: each.paced - each.most_paced)
    target, holds = f"one in {_PROGRESS_INTERVAL} s: {run.most_paced}", run.paced <= run.most_paced
    yield Row(f"{work}: writes of progress alone", str(run.paced), "", None, target, holds)


def with_benchmarks(scratch: Path, quick: bool, budget: int = 0) -> Iterator[Row]:
    few, many = sizes = (1, 3) if quick else (20, 200)
    noun = "queued Benchmarks" if budget else "Benchmarks"
    with cluster.namespace() as namespace, worker_budget(namespace, budget):
        # The machine's speed drifts, so the short peer is measured on both sides of the long sample.
        small = [_sample(scratch, namespace, few, quick)]
        large = _sample(scratch, namespace, many, quick)
        yield Row(f"{many} {noun}, applied at once", f"{many} passed", target="all", holds=True)
        before = use(namespace)
        time.sleep(3 if quick else _IDLE)
        idle = use(namespace).since(before)
        note(f"idle: writes {dict(idle.writes)}, {idle.cpu:.2f} s of CPU")
        work = f"writes in {idle.seconds:.0f} idle seconds with {many} finished {noun}"
        yield Row(work, str(idle.writes.total()), target="none but the Lease", holds=not idle.writes)
        small.append(_sample(scratch, namespace, few, quick))
        # Equal batches differ by a third in time, so a target on time would judge only the machine's noise.
        yield from _growth(noun, sizes, [mean(small), large], judge_times=False)
        # The node clears pods away up to a minute after their end, which a single small batch never pays for.
        # These follow the last sample at once, so each pays for the one before.
        batches = [_timed_batch(scratch, namespace, few, f"batch{at}") for at in range(_BATCHES_IN_A_ROW)]
        note(f"batches of {few} Benchmarks in a row: {', '.join(f'{each:.1f} s' for each in batches)}")
        peer = f"{few} {noun}, the mean of {_BATCHES_IN_A_ROW} batches in a row"
        yield _grown(noun, sizes, "time to the end", fmean(batches), large.seconds, "s", peer, judged=False)
        namespace.clear()


def with_queued_benchmarks(scratch: Path, quick: bool) -> Iterator[Row]:
    return with_benchmarks(scratch, quick, _BUDGET)


def _fresh(scratch: Path, namespace: Namespace, quick: bool) -> Use:
    """A new operator, after one small run that has made it load what it loads late."""
    namespace.clear()
    if not quick:
        restart(namespace)
    _apply_at_once(scratch, namespace, 1)
    _settle(namespace)
    namespace.clear()
    return use(namespace)


def _load_and_count(scratch: Path, namespace: Namespace, name: str, workers: int) -> None:
    manifest = product.benchmark(
        name,
        {"requiredWorkers": 1, "txNumber": _ROWS, "workload": {"module": "workloads:Load"}},
        {"requiredWorkers": workers, "txNumber": _OPERATIONS, "workload": {"module": "workloads:Count"}},
    )
    load, count = product.run(scratch, manifest, namespace=namespace.name, env=namespace.env).result.rounds
    seen = [output["seen"] for output in count.outputs]
    found = (
        (load.workers, load.succeeded, len(seen), count.succeeded),
        (sum(each["count"] for each in seen), sum(each["indexes"] for each in seen)),
        {each["rows"] for each in seen},
    )
    due = ((1, _ROWS, workers, _OPERATIONS), (_OPERATIONS, sum(range(_OPERATIONS))), {_ROWS})
    if found != due:
        raise Failure(f"the counts are {found}, not {due}")


def _sample(scratch: Path, namespace: Namespace, count: int, quick: bool) -> Use:
    before = _fresh(scratch, namespace, quick)
    seconds = _timed_batch(scratch, namespace, count, "one")
    _settle(namespace)
    used = use(namespace).since(before)
    note(f"{count} Benchmarks: {seconds:.1f} s, {used.seconds:.1f} s until their Jobs were gone")
    note(f"{count} Benchmarks: {used.cpu:.1f} s of CPU, {used.peak:.1f} MiB, writes {dict(used.writes)}")
    return replace(used, seconds=seconds)


def _timed_batch(scratch: Path, namespace: Namespace, count: int, name: str) -> float:
    began = time.monotonic()
    if (passed := _apply_at_once(scratch, namespace, count, name)) < count:
        raise Failure(f"only {passed} of {count} Benchmarks passed")
    return time.monotonic() - began


def _apply_at_once(scratch: Path, namespace: Namespace, count: int, name: str = "one") -> int:
    """How many passed."""
    items = [
        product.benchmark(f"{name}-{at}", {"txNumber": 10, "workload": product.NOOP}) for at in range(count)
    ]
    path = scratch / "list.json"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    ended: dict[str, bool] = {}
    # Listing them all again and again would itself be work that grows with their number squared.
    with namespace.watch("benchmarks", seconds=900) as changes:
        namespace.kubectl("create", "--validate=false", "-f", path)
        for changed in changes:
            subject, phase = changed["metadata"]["name"], changed.get("status", {}).get("phase")
            if phase in END_PHASES and subject.startswith(f"{name}-"):
                ended[subject] = phase == "Succeeded"
            if len(ended) == count:
                break
    return sum(ended.values())


def _settle(namespace: Namespace) -> None:
    """Until every task is gone, and the statuses say so."""
    deadline = time.monotonic() + 240
    # Without `range`, kubectl stops at the first Benchmark whose list is empty.
    tasks = "jsonpath={range .items[*]}{.status.tasks[*].name}{end}"
    while namespace.kubectl("get", "benchmarks", "-o", tasks).strip():
        if time.monotonic() > deadline:
            raise Failure("the finished runs' tasks do not go away")
        time.sleep(1)


def _growth(noun: str, sizes: tuple[int, int], uses: list[Use], *, judge_times: bool) -> Iterator[Row]:
    small, large = uses
    for what, few, many, unit in (
        ("time to the end", small.seconds, large.seconds, "s"),
        ("the operator's CPU time", small.cpu, large.cpu, "s"),
        ("growth of the operator's peak memory", max(small.peak, _LEAST_GROWTH), large.peak, "MiB"),
    ):
        judged = judge_times or unit != "s"
        yield _grown(noun, sizes, what, few, many, unit, f"{sizes[0]} {noun}", judged=judged)


def _grown(
    noun: str,
    sizes: tuple[int, int],
    what: str,
    few: float,
    many: float,
    unit: str,
    peer: str,
    *,
    judged: bool,
) -> Row:
    factor = sizes[1] / sizes[0]
    return Row(
        f"{sizes[1]} {noun}: {what}",
        f"{many:.1f} {unit}",
        f"{peer}: {few:.1f} {unit}",
        many / few,
        f"at most {factor:g}x" if judged else "",
        many <= factor * few if judged else None,
    )
