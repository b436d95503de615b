"""What YCSB's workload costs on top of its client library, and how soon a chooser is ready."""

import contextlib
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks import efficiency, generators, installs, nginx, product
from benchmarks.generators import Load
from benchmarks.processes import Failure, execute
from benchmarks.table import Row, with_spread
from paceline_sdk import Operation, Workload, keys, ycsb
from paceline_sdk.testing import run_generator, run_workload

_RECORDS, _BILLION = 10_000, 10**9


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    with _redis(scratch) as url:
        run_generator(ycsb.Load, parameters={"store": "redis", "url": url, "recordcount": _RECORDS})
        peer = efficiency.Peer("a bare loop", _bare_loop, 0.65)
        work = "YCSB C's reads from Redis per CPU-second"
        yield from efficiency.compare(work, scratch, url, [peer], 1 if quick else 5, _workload_c)
    seconds = [run_workload(_AllChoosers).outputs[0]["seconds"] for _ in range(5)]
    figure = with_spread([each * 1e3 for each in seconds], ".2f", "ms")
    work = "all five choosers over a billion keys: to their first picks"
    yield Row(work, figure, target="under 1 s", holds=max(seconds) < 1)


def _workload_c(scratch: Path, url: str | None, seconds: int) -> Load:
    arguments = {"store": "redis", "url": url, "recordcount": _RECORDS}
    workload = {"module": "paceline_sdk.ycsb:WorkloadC", "arguments": arguments}
    return generators.paceline_round(scratch, {"txDuration": seconds, "workload": workload})


def _bare_loop(scratch: Path, url: str | None, seconds: int) -> Load:
    process = execute(
        sys.executable, product.SCRIPTS / "redis_loop.py", str(url), str(seconds), str(_RECORDS)
    )
    return Load(int(process.output), process.cpu)


class _AllChoosers(Workload):
    def submit(self, operation: Operation) -> None:
        began, random = time.perf_counter(), Random(0)
        for kind in (keys.Uniform, keys.Zipfian, keys.ScrambledZipfian, keys.Hotspot):
            kind(_BILLION).pick(random)
        keys.Latest(keys.key_space(self.context, _BILLION)).pick(random)
        self.context.publish("seconds", time.perf_counter() - began)


@contextlib.contextmanager
def _redis(scratch: Path) -> Iterator[str]:
    """Its URL. Meanwhile it has one core, and whatever we start has another."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = installs.debian("redis-server", "redis-server")
    command = [
        str(program),
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
        "--loglevel",
        "warning",
    ]
    with subprocess.Popen(command, cwd=scratch, stdout=sys.stderr) as server:
        try:
            deadline = time.monotonic() + 10
            while not _listens(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise Failure("Redis did not start: see its message above")
                time.sleep(0.02)
            with nginx.apart_from(server.pid):
                yield f"redis://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
