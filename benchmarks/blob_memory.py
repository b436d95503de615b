"""The coordinator's peak memory while few or many workers download one blob at the same time.

Run as a module, it is that coordinator: the real server and broker, with a blob that is made on request.
"""

import asyncio
import hashlib
import random
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.processes import Failure
from benchmarks.table import Row, note, with_spread
from paceline.api.protocol.assignment import CheckAssignment
from paceline.api.protocol.assignment_parts import Blob
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller
from paceline.coordinator.server import serve
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef

_MIB = 2**20
_BYTES = 8 * _MIB
_FEW, _MANY = 10, 500
_FLAT = 1.25


def measure(scratch: Path, quick: bool) -> Iterator[Row]:
    many, repeats = (30, 1) if quick else (_MANY, 3)
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4 * _MANY), hard))
    few_peaks, many_peaks = [], []
    for _ in range(repeats):
        few_peaks.append(_peak(_FEW))
        many_peaks.append(_peak(many))
        note(f"{_FEW} workers {few_peaks[-1]:.1f} MiB, {many} workers {many_peaks[-1]:.1f} MiB")
    work = f"the coordinator's peak memory while {many} workers download an 8 MiB bundle"
    peer, ratio = (
        f"{_FEW} workers: {with_spread(few_peaks, '.1f', 'MiB')}",
        median(many_peaks) / median(few_peaks),
    )
    yield Row(work, with_spread(many_peaks, ".1f", "MiB"), peer, ratio, f"at most {_FLAT}x", ratio <= _FLAT)


def _peak(workers: int) -> float:
    command = [sys.executable, "-m", "benchmarks.blob_memory"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as coordinator:
        assert coordinator.stdout
        port, sha256 = coordinator.stdout.readline().split()
        asyncio.run(_download_all(int(port), sha256, workers))
        status = Path(f"/proc/{coordinator.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def _download_all(port: int, sha256: str, workers: int) -> None:
    async with asyncio.timeout(600), asyncio.TaskGroup() as group:
        for index in range(workers):
            group.create_task(_download(port, sha256, index))


async def _download(port: int, sha256: str, index: int) -> None:
    """Like a worker, it asks again when the coordinator is busy, and checks the digest."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    status = 503
    while status == 503:
        request = f"GET /v1/blobs/{sha256} HTTP/1.1\r\nHost: c\r\nAuthorization: Bearer {index}\r\n\r\n"
        writer.write(request.encode())
        head, received = await reader.readuntil(b"\r\n\r\n"), hashlib.sha256()
        status, left = int(head[9:12]), int(head.partition(b"Content-Length:")[2].split()[0])
        while left and (chunk := await reader.read(min(left, _MIB))):
            received.update(chunk)
            left -= len(chunk)
    writer.close()
    if received.hexdigest() != sha256:
        raise Failure(f"worker {index} got the status {status}, and not the blob")


async def _coordinate() -> None:
    """Until standard input is closed."""
    owner, broker = ObjectRef("Benchmark", "", "bench"), Broker(lambda ref: None)

    async def authenticate(token: str) -> Caller:
        return Caller(owner, "task", "job", int(token), token, "/")

    async def read_blob(namespace: str, sha256: str) -> bytes:
        """A new copy at each call, as from the API server, so that a repeated read would show."""
        dice = random.Random(0)
        return b"".join(dice.randbytes(_MIB) for _ in range(_BYTES // _MIB))

    blob = Blob(sha256=hashlib.sha256(await read_blob("", "")).hexdigest(), size=_BYTES)
    broker.post(owner, {"task": Orders(assignment=CheckAssignment(total=_MANY, bundle=blob))})
    async with serve(broker, authenticate, "127.0.0.1", 0, read_blob) as port:
        print(port, blob.sha256, flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_coordinate())
