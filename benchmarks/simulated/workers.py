"""A simulated worker: it follows the protocol as the SDK does, and reports a load recorded before."""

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
    """What the workers of one Benchmark do in each round."""

    loads: list[Load]
    seconds: float = 0
    """For how long they send progress. Then all report at once."""
    last_report: float = 0
    """When the last of them began to send its measurement."""


class Worker:
    def __init__(self, port: int, token: str, number: int, finished: asyncio.Barrier) -> None:
        """All workers of the task wait at `finished` before they send their measurements."""
        self._finished = finished
        self._address = f"127.0.{number // 250 % 250}.{number % 250 + 1}"  # each pod has its own
        self._port = port
        self._token = token

    async def work(self, script: Script) -> None:
        self._reader, self._writer = await asyncio.open_connection(
            "127.0.0.1", self._port, local_addr=(self._address, 0)
        )
        try:
            assignment = await self._ask("/v1/assignment")
            if assignment["kind"] == "prepare":
                await self._conclude(json.dumps({"parameters": assignment["parameters"]}).encode(), "wait")
            else:
                await self._measure(script, assignment["index"], assignment["total"])
        finally:
            self._writer.close()

    async def _measure(self, script: Script, index: int, total: int) -> None:
        load, pace = script.loads[index % len(script.loads)], max(1, total / 500)
        while "startAt" not in (order := await self._report({"state": "ready", "seen": "wait", "wait": 10})):
            pass
        while (left := order["startAt"] + script.seconds - time.time()) > 0:
            running = {"state": "running", "progress": load.progress}
            await self._report(running | {"seen": "start", "wait": min(pace, left)})
        # Otherwise a busy operator would delay the last report, and so shorten the time that follows it.
        await self._finished.wait()
        script.last_report = time.monotonic()
        # Unlike the rest, these differ from worker to worker, and so take their real room in a record.
        own = json.dumps({"startAt": order["startAt"], "late": random.random() / 1000}).encode()
        await self._conclude(load.measurement[:-1] + b"," + own[1:], "start")

    async def _conclude(self, result: bytes, seen: str) -> None:
        while seen != "stored":
            body = b'{"state": "done", "wait": 10, "seen": "%s", "result": %s}' % (seen.encode(), result)
            seen = (await self._ask("/v1/report", body))["order"]

    async def _report(self, report: Json) -> Json:
        return await self._ask("/v1/report", json.dumps(report).encode())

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
