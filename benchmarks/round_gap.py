"""On the cluster: the time between two rounds, packed and unpacked, and how far apart workers start."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks import cluster, product
from benchmarks.cluster import Namespace
from benchmarks.processes import Failure
from benchmarks.table import Row, note, with_spread
from paceline.api.results.round import RoundResult
from paceline_sdk.shared.packing import Packing

# By worker count: how many rounds, and how many bare Jobs.
_FULL = {1: (4, 3), 10: (6, 3), 50: (2, 1), 96: (2, 1)}
_QUICK = {1: (2, 1), 24: (2, 1)}
_BARE_POD = """
import time
print(time.time(), flush=True)
import os, signal
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
time.sleep(600)
"""


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    sizes, many = (_QUICK, 24) if quick else (_FULL, 96)
    gaps: dict[int, list[float]] = {}
    with cluster.namespace() as namespace:
        for workers, (count, jobs) in sizes.items():
            bare = [_bare_job(scratch, namespace, workers) for _ in range(jobs - jobs // 2)]
            rounds = _rounds(scratch, namespace, Packing(workers), count)
            bare += [_bare_job(scratch, namespace, workers) for _ in range(jobs // 2)]
            gaps[workers] = _gaps(rounds)
            note(f"{workers} workers: gaps of {_listed(gaps[workers])} s, bare Jobs of {_listed(bare)} s")
            yield _against(Packing(workers), gaps[workers], "a bare Job", bare)
            if workers > 1:
                following = [_bare_job(scratch, namespace, workers, after_another=True)]
                yield _against(
                    Packing(workers), gaps[workers], "a bare Job while another is deleted", following
                )
                yield _skew(Packing(workers), rounds)
        yield from _many_packed(scratch, namespace, Packing(many, 12), gaps[many], 2 if quick else 6)
        yield from _one_pod(scratch, namespace, *((1, 2) if quick else (3, 4)))


def _many_packed(
    scratch: Path, namespace: Namespace, packing: Packing, unpacked: list[float], count: int
) -> Iterator[Row]:
    rounds = _rounds(scratch, namespace, packing, count)
    row = _against(packing, _gaps(rounds), f"as {packing.workers} pods", unpacked)
    yield replace(row, target="at most 0.2x", holds=median(_gaps(rounds)) <= median(unpacked) / 5)
    yield _skew(packing, rounds)


def _one_pod(scratch: Path, namespace: Namespace, runs: int, count: int) -> Iterator[Row]:
    """The two take turns, since the machine's speed drifts by more than their difference."""
    packing, single, packed, rounds = Packing(10, 10), [], [], []
    for _ in range(runs):
        single += _gaps(_rounds(scratch, namespace, Packing(1), count))
        rounds += (latest := _rounds(scratch, namespace, packing, count))
        packed += _gaps(latest)
    note(f"10 workers in one pod: gaps of {_listed(packed)} s, and 1 worker: {_listed(single)} s")
    limit, row = 1.5 * median(single) + 0.3, _against(packing, packed, "1 worker", single)
    yield replace(row, target=f"at most 1.5x + 0.3 s: {limit:.2f} s", holds=median(packed) <= limit)
    yield _skew(packing, rounds)


def _against(packing: Packing, gaps: list[float], peer: str, theirs: list[float]) -> Row:
    work, figure = f"from one round to the next, {_named(packing)}", with_spread(gaps, ".2f", "s")
    return Row(work, figure, f"{peer}: {with_spread(theirs, '.2f', 's')}", median(gaps) / median(theirs))


def _named(packing: Packing) -> str:
    if packing.per_pod == 1:
        return "1 worker" if packing.workers == 1 else f"{packing.workers} workers as {packing.pods} pods"
    return f"{packing.workers} workers " + (
        "in one pod" if packing.pods == 1 else f"at {packing.per_pod} a pod"
    )


def _rounds(scratch: Path, namespace: Namespace, packing: Packing, count: int) -> list[RoundResult]:
    size = {"requiredWorkers": packing.workers, "workersPerPod": packing.per_pod, "txNumber": packing.workers}
    manifest = product.benchmark("gap", *[size | {"workload": {"module": "workloads:Pause"}}] * count)
    run = product.run(scratch, manifest, namespace=namespace.name, env=namespace.env, timeout=600)
    namespace.clear()
    return run.result.rounds


def _gaps(rounds: list[RoundResult]) -> list[float]:
    return [max(_starts(later)) - _end(earlier) for earlier, later in pairwise(rounds)]


def _bare_job(scratch: Path, namespace: Namespace, pods: int, *, after_another: bool = False) -> float:
    """The node shares this machine's clock."""
    if after_another:
        earlier, _ = _start_job(scratch, namespace, pods)
        namespace.kubectl("delete", "job", earlier, "--wait=false")
    name, applied = _start_job(scratch, namespace, pods)
    deadline = time.monotonic() + 30
    while len(starts := namespace.kubectl("logs", "-l", f"job-name={name}").split()) != pods:
        if time.monotonic() > deadline:
            raise Failure(f"{len(starts)} of a bare Job's {pods} pods told their start")
        time.sleep(0.2)
    namespace.clear()
    return max(map(float, starts)) - applied


def _start_job(scratch: Path, namespace: Namespace, pods: int) -> tuple[str, float]:
    """Its name and when it was applied, once all of its pods run."""
    container = {"name": "python", "image": "localhost/python:dev", "command": ["python3", "-c", _BARE_POD]}
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "containers": [container],
    }
    name = f"bare-{time.time_ns():x}"
    spec = {"completionMode": "Indexed", "completions": pods, "parallelism": pods, "template": {"spec": pod}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}
    path = product.write(scratch, job)
    applied = time.time()
    namespace.kubectl("create", "--validate=false", "-f", path)
    namespace.kubectl("wait", f"job/{name}", f"--for=jsonpath={{.status.ready}}={pods}", "--timeout=300s")
    return name, applied


def _skew(packing: Packing, rounds: list[RoundResult]) -> Row:
    behind = sorted(start - min(starts) for starts in map(_starts, rounds) for start in starts)
    p99 = behind[math.ceil(0.99 * len(behind)) - 1] * 1e3
    work = f"start skew, p99 of {len(behind)} starts, {_named(packing)}"
    if packing.workers > 10:
        return Row(work, f"{p99:.1f} ms")
    return Row(work, f"{p99:.1f} ms", target="under 10 ms", holds=p99 < 10)


def _starts(round_: RoundResult) -> list[float]:
    starts = [worker.started_at for worker in round_.worker_figures if worker.started_at is not None]
    if len(starts) != round_.workers:
        raise Failure(f"not every worker of {round_.label} told its start")
    return starts


def _end(round_: RoundResult) -> float:
    if round_.ended_at is None:
        raise Failure(f"{round_.label} has no end")
    return round_.ended_at


def _listed(seconds: list[float]) -> str:
    return ", ".join(f"{each:.2f}" for each in seconds)
