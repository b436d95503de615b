"""On the cluster: the memory of workers that share a pod, against that of workers with a pod each."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import cluster, product
from benchmarks.cluster import Namespace
from benchmarks.processes import Failure
from benchmarks.table import Row, note, with_spread

_WORKERS, _TARGET = 12, 0.7


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    packed, single = [], []
    with cluster.namespace() as namespace:
        for _ in range(1 if quick else 3):
            packed.append(_mebibytes(scratch, namespace, _WORKERS))
            single.append(_mebibytes(scratch, namespace, 1))
            note(f"in one pod {packed[-1]:.1f} MiB, in {_WORKERS} pods {single[-1]:.1f} MiB")
    work, ratio = f"memory (PSS) of {_WORKERS} idle workers in one pod", median(packed) / median(single)
    peer = f"in {_WORKERS} pods: {with_spread(single, '.1f', 'MiB')}"
    yield Row(work, with_spread(packed, ".1f", "MiB"), peer, ratio, f"at most {_TARGET}x", ratio <= _TARGET)


def _mebibytes(scratch: Path, namespace: Namespace, per_pod: int) -> float:
    round_ = {"requiredWorkers": _WORKERS, "workersPerPod": per_pod, "txNumber": _WORKERS}
    manifest = product.benchmark("idle", round_ | {"workload": {"module": "workloads:Idle"}})
    run = product.run(scratch, manifest, namespace=namespace.name, env=namespace.env)
    namespace.clear()
    sizes = [size for first in run.result.rounds[0].outputs[::per_pod] for size in first["pss"]]
    if len(sizes) != _WORKERS + (per_pod > 1):
        raise Failure(f"{len(sizes)} processes were measured, for {_WORKERS} workers at {per_pod} a pod")
    return float(sum(sizes)) / 2**20
