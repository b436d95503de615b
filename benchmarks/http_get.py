"""HTTP GETs from nginx per CPU-second, against wrk, k6 and Locust."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import generators, nginx
from benchmarks.efficiency import Peer, compare
from benchmarks.table import Row

# With an id in a header and in the body, no tool can reuse what it parsed of an earlier answer.
_DIFFERING = 'location / { add_header X-Request-Id $request_id; return 200 "hello $request_id"; }'
_WRK = Peer("wrk", generators.wrk, 0.6)
_K6 = Peer("k6", generators.k6, 5)
_LOCUST = Peer("Locust FastHttpUser", generators.locust, 10)


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    work, repeats = "HTTP GETs per CPU-second", 1 if quick else 5
    with nginx.serving(scratch, _DIFFERING) as url:
        yield from compare(f"{work}, every answer different", scratch, url, [_WRK], repeats)
    with nginx.serving(scratch) as url:
        yield from compare(f"{work}, identical answers", scratch, url, [_WRK, _K6, _LOCUST], repeats)
