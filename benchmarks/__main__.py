"""`python -m benchmarks [PART...] [--quick]`: runs the parts and prints their table."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import (
    blob_memory,
    cache,
    change_points,
    crowd,
    growth,
    http_get,
    javascript,
    journey,
    long_history,
    long_queue,
    machine,
    memory,
    noop,
    pacing,
    pod_memory,
    product,
    remote_cache,
    round_gap,
    short_rounds,
    thinking_users,
    ycsb,
)
from benchmarks.table import Row, table

Part = Callable[[Path, bool], Iterator[Row]]

PARTS: dict[str, Part] = {
    "http": http_get.measure,
    "journey": journey.measure,
    "noop": noop.measure,
    "pacing": pacing.measure,
    "javascript": javascript.measure,
    "ycsb": ycsb.measure,
    "short-rounds": short_rounds.measure,
    "memory": memory.against_locust,
    "users": thinking_users.measure,
    "bundle-memory": blob_memory.measure,
    "change-points": change_points.against_otava,
    "gate": change_points.of_the_gate,
    "history": long_history.measure,
    "cache-local": cache.locally,
    "remote-pull": remote_cache.pull,
    "remote-hit": remote_cache.hit,
    "cache": cache.on_the_cluster,
    "cluster": round_gap.measure,
    "pod-memory": pod_memory.measure,
    "memory-flat": memory.over_time,
}
DEFAULT = [name for name in PARTS if name != "memory-flat"]
SOAK: dict[str, Part] = {
    "crowd": crowd.one_round,
    "crowd-packed": crowd.one_packed_round,
    "timeline": crowd.timeline,
    "long-run": crowd.many_rounds,
    "long-queue": long_queue.measure,
    "workers": growth.with_workers,
    "benchmarks-queued": growth.with_queued_benchmarks,
    "benchmarks": growth.with_benchmarks,
}
PARTS |= SOAK


def run(name: str, quick: bool) -> Iterator[Row]:
    """A part that fails keeps the rows that it had measured."""
    try:
        with tempfile.TemporaryDirectory(prefix="paceline-bench-", ignore_cleanup_errors=True) as scratch:
            Path(scratch).chmod(0o755)  # as root, PostgreSQL runs as another user
            yield from PARTS[name](Path(scratch), quick)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        print(f"{name} failed: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
        yield Row(f"part `{name}`", "failed to run", holds=False)


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", epilog="Exits 1 if a part fails, or if a full run misses a target."
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default those before memory-flat"
    )
    parser.add_argument(
        "--quick", action="store_true", help="only try the parts out: the figures mean little"
    )
    parser.add_argument("--soak", action="store_true", help=f"by default run {', '.join(SOAK)}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers and namespaces are removed
    product.compile_sources()
    rows: list[Row] = []
    for name in arguments.parts or (SOAK if arguments.soak else DEFAULT):
        print(f"{name}:", file=sys.stderr, flush=True)
        began = time.monotonic()
        for row in run(name, arguments.quick):
            rows.append(row)
            print(row, file=sys.stderr, flush=True)
        print(f"{name} took {time.monotonic() - began:.0f} s\n", file=sys.stderr, flush=True)
    print(table(rows), "", machine.describe(), sep="\n")
    if arguments.quick:
        print("\nA quick run: too short to judge by.")
    return int(any(row.holds is False and not (arguments.quick and row.target) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
