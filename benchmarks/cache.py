"""The time from apply to pgbench's first transaction, for a cache miss and a hit at two scales."""

import functools
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import yaml

from benchmarks import cluster, installs, product
from benchmarks.cluster import Namespace
from benchmarks.processes import Failure
from benchmarks.table import Row, note, with_spread
from paceline.api.base import Json
from paceline.api.status.benchmark import BenchmarkStatus

_IMAGE = "localhost/postgres:dev"
# The log has a line for each transaction, which ends with the Unix time in seconds and microseconds.
_ONE_TRANSACTION = (
    'logs=`mktemp -d` && pgbench -t 1 -l --log-prefix "$logs/log" -h "$0" -p "$1" -U postgres postgres'
    ' && cat "$logs"/log* && rm -r "$logs"'
)


class Sample(NamedTuple):
    seconds: float
    hit: bool | None


def on_the_cluster(scratch: Path, quick: bool) -> Iterator[Row]:
    with cluster.namespace() as namespace:
        yield from _compare("on snapshots", functools.partial(_apply, scratch, namespace), quick, judged=True)


def postgres_path() -> dict[str, str]:
    programs = installs.debian("initdb", "postgresql", "/usr/lib/postgresql/*/bin").resolve().parent
    return {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def locally(scratch: Path, quick: bool) -> Iterator[Row]:
    env = postgres_path()

    def sample(scale: int) -> Sample:
        began = time.time()
        result = product.run(scratch, *documents(scale), env=env).result
        return Sample(first_operation(result.rounds[0].metrics) - began, result.caches[0].hit)

    return _compare("locally", sample, quick, judged=False)


def _compare(where: str, sample: Callable[[int], Sample], quick: bool, judged: bool) -> Iterator[Row]:
    def seconds(scale: int, hit: bool) -> float:
        taken, kind = sample(scale), "hit" if hit else "miss"
        if taken.hit is not hit:
            raise Failure(f"a run at scale {scale} should have been a {kind}")
        note(f"{kind} at scale {scale}: {taken.seconds:.2f} s")
        return taken.seconds

    def row(scale: int, other: str, reference: list[float], limit: float | None) -> Row:
        ratio = median(hits[scale]) / median(reference)
        work = f"to the first operation {where}: a hit at scale {scale}"
        peer = f"{other}: {with_spread(reference, '.2f', 's')}"
        target, holds = (f"at most {limit}x", ratio <= limit) if judged and limit else ("", None)
        return Row(work, with_spread(hits[scale], ".2f", "s"), peer, ratio, target, holds)

    small, large = scales = (1, 2) if quick else (10, 100)
    misses = {scale: [seconds(scale, hit=False)] for scale in scales}
    repeats = [{scale: seconds(scale, hit=True) for scale in scales} for _ in range(1 if quick else 7)]
    hits = {scale: [repeat[scale] for repeat in repeats] for scale in scales}
    yield row(small, "its miss", misses[small], None)
    yield row(large, "its miss", misses[large], 0.2)
    yield row(large, f"a hit at scale {small}", hits[small], 1.2)


def _apply(scratch: Path, namespace: Namespace, scale: int) -> Sample:
    recipe, benchmark = documents(scale)
    recipe["spec"]["storage"] |= {"storageClassName": "test-snapshots", "cloneStrategy": "Snapshot"}
    name = benchmark["metadata"]["name"] = f"pgbench-{time.time_ns():x}"
    namespace.kubectl("apply", "-f", product.write(scratch, recipe))
    path, resource = product.write(scratch, benchmark), f"benchmarks.paceline.dev/{name}"
    applied = time.time()
    namespace.kubectl("create", "--validate=false", "-f", path)
    namespace.kubectl("wait", resource, "--for=jsonpath={.status.finishedAt}", "--timeout=300s")
    status = BenchmarkStatus.model_validate(namespace.get(resource)["status"])
    if status.phase != "Succeeded":
        raise Failure(f"pgbench at scale {scale} is {status.phase}: {status.reason}: {status.message}")
    namespace.clear()
    return Sample(first_operation(status.rounds[0].metrics) - applied, status.caches[0].hit)


def documents(scale: int) -> tuple[Json, Json]:
    """The pgbench example, with a round of one transaction."""
    recipe, benchmark = yaml.safe_load_all(
        (product.REPOSITORY / "examples/pgbench/benchmark.yaml").read_text()
    )
    recipe["spec"]["parameters"]["image"] = _IMAGE
    benchmark["spec"]["caches"][0]["parameters"]["scale"] = scale
    benchmark["spec"]["rounds"][0] |= {
        "image": _IMAGE,
        "command": ["sh", "-c", _ONE_TRANSACTION, "$(systems.db.host)", "$(systems.db.port)"],
        "metrics": [
            {"name": "seconds", "regex": r"^0 \d+ \d+ 0 (\d+) \d+$"},
            {"name": "microseconds", "regex": r"^0 \d+ \d+ 0 \d+ (\d+)$"},
        ],
        "thresholds": ["seconds > 0", "microseconds >= 0"],
    }
    return recipe, benchmark


def first_operation(metrics: dict[str, float]) -> float:
    return metrics["seconds"] + metrics["microseconds"] / 1e6
