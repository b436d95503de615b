"""A simulated pod: it follows the protocol as the SDK does, and reports a load recorded before."""

import asyncio
import json
import random
import time
from dataclasses import dataclass

from benchmarks.processes import Failure
from benchmarks.simulated.loads import Load
from paceline.api.base import Json


@dataclass
class Script:
    """What the pods of one Benchmark do in each round."""

    loads: list[Load]
    seconds: float = 0
    """For how long they send progress. Then all report at once."""
    last_report: float = 0
    """When the last of them began to send its measurement."""

    @property
    def per_pod(self) -> int:
        return len(self.loads[0].progress)


class Pod:
    """A pod with a single worker. All pods of a task wait at `finished` before they send their results."""

    path = "/v1/report"

    def __init__(self, port: int, task: str, index: int, script: Script, finished: asyncio.Barrier) -> None:
        self._port = port
        self._token = f"{task}-{index}"
        self._index = index
        self._script = script
        self._load = script.loads[index % len(script.loads)]
        self._finished = finished

    async def work(self, number: int) -> None:
        """`number` gives it a loopback address of its own."""
        address = f"127.0.{number // 250 % 250}.{number % 250 + 1}"
        self._reader, self._writer = await asyncio.open_connection(
            "127.0.0.1", self._port, local_addr=(address, 0)
        )
        try:
            assignment = await self._assignment()
            if assignment["kind"] == "prepare":
                await self._conclude(json.dumps({"parameters": assignment["parameters"]}).encode(), "wait")
            else:
                await self._measure(min(max(assignment["total"] / 500, 1), 10))
        finally:
            self._writer.close()

    async def _measure(self, pace: float) -> None:
        while "startAt" not in (order := await self._send(self._report("ready"), "wait", 10)):
            pass
        while (left := order["startAt"] + self._script.seconds - time.time()) > 0:
            await self._send(self._report("running"), "start", min(pace, left))
        result = _joined(self._load.measurement, self._own_fields(order["startAt"]))
        # Otherwise a busy operator would delay the last report, and so shorten the time that follows it.
        await self._finished.wait()
        self._script.last_report = time.monotonic()
        await self._conclude(result, "start")

    async def _assignment(self) -> Json:
        return await self._ask("/v1/assignment")

    def _report(self, state: str, position: int = 0) -> Json:
        return {"state": state} | ({} if state == "ready" else {"progress": self._load.progress[position]})

    def _own_fields(self, start: float) -> Json:
        """Unlike the rest, these differ from worker to worker, and so take their real room in a record."""
        return {"startAt": start, "late": random.random() / 1000}

    async def _conclude(self, result: bytes, seen: str) -> None:
        while seen != "stored":
            seen = (await self._send(self._report("done"), seen, 10, result))["order"]

    async def _send(self, report: Json, seen: str, wait: float, result: bytes = b"") -> Json:
        fields = report | {"seen": seen, "wait": wait}
        body = _joined(b'{"result": %s}' % result, fields) if result else json.dumps(fields).encode()
        return await self._ask(self.path, body)

    async def _ask(self, path: str, body: bytes = b"") -> Json:
        head = (
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: coordinator\r\n"
            f"Authorization: Bearer {self._token}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self._writer.write(head.encode() + body)
        answer = await self._reader.readuntil(b"\r\n\r\n")
        content = await self._reader.readexactly(int(answer.partition(b"Content-Length:")[2].split()[0]))
        if answer[9:12] != b"200":
            raise Failure(f"{self._token} was refused: {content!r}")
        return dict(json.loads(content))


class PackedPod(Pod):
    """A pod with several workers. Like the SDK's, it sends its measurement only until that is received."""

    path = "/v1/reports"

    @property
    def _workers(self) -> range:
        return range(self._index * self._script.per_pod, (self._index + 1) * self._script.per_pod)

    async def _assignment(self) -> Json:
        for worker in self._workers:
            outputs = "" if worker == self._workers.start else "&outputs=false"
            assignment = await self._ask(f"/v1/assignment?worker={worker}{outputs}")
        return assignment

    def _report(self, state: str, position: int = 0) -> Json:
        own = super()._report
        return {"workers": {worker: own(state, at) for at, worker in enumerate(self._workers)}}

    def _own_fields(self, start: float) -> Json:
        own, listed = super()._own_fields, zip(self._workers, self._load.workers, strict=True)
        return {
            "workers": [each | own(start) | {"index": worker} for worker, each in listed],
            "pod": {"index": self._index, "workers": len(self._workers), "cpus": len(self._workers)},
        }

    async def _conclude(self, result: bytes, seen: str) -> None:
        answer: Json = {"order": seen, "received": []}
        while (seen := answer["order"]) != "stored":
            if answer["received"] == list(self._workers):
                answer = await self._send({"workers": {}}, seen, 10)
            else:
                answer = await self._send(self._report("done"), seen, 10, result)


def _joined(encoded: bytes, fields: Json) -> bytes:
    """An encoded JSON object with more fields, without parsing it."""
    return b"%s, %s" % (encoded[:-1], json.dumps(fields).encode()[1:])
