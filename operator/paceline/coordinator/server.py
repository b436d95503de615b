"""The coordinator's HTTP server, which docs/protocol.md describes from a worker's side.

It is built on h11 and not on aiohttp, for two reasons. Every local run starts this server, and aiohttp is
only a dependency of the `cluster` extra; importing it would add about half to the time that `paceline run`
spends on imports. And the limits on callers act below a framework's handlers: on connections that have not
sent a request yet, on the size of each socket read, and on whose request is parsed next.
"""

import asyncio
import contextlib
import json
import logging
import re
import time
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import h11

from paceline.api.base import Json
from paceline.api.protocol.pod_report import PodReport
from paceline.api.protocol.report import BODY_BYTES, Report
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller, Refused
from paceline.coordinator.connection_limiter import Authenticate, ConnectionLimiter
from paceline.coordinator.keyed_semaphore import KeyedSemaphore
from paceline.coordinator.report_parser import parse_report
from paceline.coordinator.request_target import parse_target
from paceline.coordinator.run_downloads import RUNS, ExportRun, RunDownloads, no_runs
from paceline.coordinator.small_buffers import CHUNK, SmallBufferProtocol

if TYPE_CHECKING:
    from paceline.coordinator.blob_downloads import BlobDownloads, ReadBlob

IDLE_TIME = 120.0
TRANSFER_TIME = 20.0
"""The timeout for a connection's first headers, a whole body, a whole JSON answer, or one chunk of a blob."""
LARGE_BODIES = 4
"""How many large reports of one resource are in memory at once. The others wait in the kernel's buffers.
As many of its large assignments are sent at once, since hundreds that shared a network could all time out."""
_STEPS_AT_ONCE = 16
_BLOB_CHUNK = 64 * 1024
_BLOBS = b"/v1/blobs/"
_LARGE_ANSWER = 1024 * 1024
_ARTIFACT = re.compile(rb"/v1/artifacts/([0-9]{1,9})/([0-9]{1,18})")

log = logging.getLogger(__name__)


@dataclass
class _Shared:
    """What all connections have in common."""

    broker: Broker
    limiter: ConnectionLimiter
    large_bodies: KeyedSemaphore
    steps: KeyedSemaphore
    read_blob: "ReadBlob"
    runs: RunDownloads
    downloads: "BlobDownloads | None" = None

    def blobs(self) -> "BlobDownloads":
        """Made at the first download, so that a run without a bundle starts sooner."""
        from paceline.coordinator.blob_downloads import BlobDownloads

        self.downloads = self.downloads or BlobDownloads(self.read_blob)
        return self.downloads


@dataclass(frozen=True)
class _Blob:
    """An answer that is sent as bytes, and not as JSON."""

    content: bytes


async def _no_blobs(namespace: str, sha256: str) -> None:
    return None


@contextlib.asynccontextmanager
async def serve(
    broker: Broker,
    authenticate: Authenticate,
    host: str | None,
    port: int,
    read_blob: "ReadBlob" = _no_blobs,
    export_run: ExportRun = no_runs,
) -> AsyncIterator[int]:
    """Serve until the block ends. Yields the port, which the system chooses if `port` is 0."""
    connections: set[asyncio.Task[None]] = set()
    shared = _Shared(
        broker,
        ConnectionLimiter(authenticate),
        KeyedSemaphore(LARGE_BODIES),
        KeyedSemaphore(_STEPS_AT_ONCE),
        read_blob,
        RunDownloads(export_run),
    )

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = (writer.get_extra_info("peername") or ("",))[0]
        writer.transport.set_write_buffer_limits(0)
        task = asyncio.create_task(_Connection(shared, address, reader, writer).run())
        connections.add(task)
        task.add_done_callback(connections.discard)
        task.add_done_callback(lambda _: writer.transport.abort())
        shared.limiter.enter(task, address)

    server = await asyncio.get_running_loop().create_server(
        lambda: SmallBufferProtocol(asyncio.StreamReader(CHUNK // 4), accept), host, port, backlog=4096
    )
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in connections:
            task.cancel()
        await asyncio.gather(*connections, return_exceptions=True)
        if shared.downloads:
            await shared.downloads.close()


class _Connection:
    """Serves one connection's requests, one after another."""

    def __init__(
        self, shared: _Shared, address: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._shared = shared
        self._broker = shared.broker
        self._address = address
        self._party: Hashable = address
        self._reader = reader
        self._writer = writer
        self._http = h11.Connection(h11.SERVER)

    async def run(self) -> None:
        timeout = TRANSFER_TIME
        # After any of these, a worker tries again on a new connection.
        with contextlib.suppress(OSError, h11.ProtocolError, Refused):
            while isinstance(request := await self._head(timeout), h11.Request):
                await self._exchange(request)
                await self._body(keep=False)
                if self._http.our_state is not h11.DONE or self._http.their_state is not h11.DONE:
                    break
                self._http.start_next_cycle()
                timeout = IDLE_TIME

    async def _exchange(self, request: h11.Request) -> None:
        async with contextlib.AsyncExitStack() as until_sent:
            status, content = await self._answer(request, until_sent)
            if isinstance(content, list) and sum(map(len, content)) > _LARGE_ANSWER:
                await until_sent.enter_async_context(self._shared.large_bodies.held((self._party, "answer")))
            await self._yield_to_others()
            if isinstance(content, _Blob):
                await self._send_blob(content.content)
            else:
                await self._respond(status, content)

    async def _answer(
        self, request: h11.Request, until_sent: contextlib.AsyncExitStack
    ) -> tuple[int, Json | list[bytes] | _Blob]:
        try:
            return 200, await self._route(request, until_sent)
        except Refused as refusal:
            return refusal.status, {"error": str(refusal)}
        except (OSError, h11.ProtocolError):
            raise
        except Exception:
            log.exception("a worker's request failed")
            return 500, {"error": "the coordinator failed"}

    async def _route(
        self, request: h11.Request, until_sent: contextlib.AsyncExitStack
    ) -> Json | list[bytes] | _Blob:
        path, worker, outputs = parse_target(request.target)
        route, headers = (request.method, path), dict(request.headers)
        if route == (b"GET", b"/healthz"):
            return {}
        scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise Refused(401, "a bearer token is needed")
        caller = await self._shared.limiter.identify(token, self._address)
        self._party = caller.owner
        if route == (b"GET", b"/v1/time"):
            return {"time": time.time()}
        if route == (b"GET", b"/v1/assignment"):
            return await self._broker.assignment(caller, worker, outputs=outputs)
        if route == (b"POST", b"/v1/report"):
            return await self._broker.order(caller, *await self._take_report(caller, headers))
        if route == (b"POST", b"/v1/reports"):
            return await self._broker.order_for_pod(
                caller, *await self._take_report(caller, headers, PodReport)
            )
        if request.method == b"POST" and (place := _ARTIFACT.fullmatch(path)):
            async with self._whole_body(caller, headers) as piece:
                accepted = self._broker.take_artifact(caller, int(place[1]), int(place[2]), piece, worker)
            return {"accepted": accepted}
        if request.method == b"GET" and request.target.startswith(_BLOBS):
            sha256 = request.target.removeprefix(_BLOBS).decode("latin-1")
            await self._broker.admit_to_blob(caller, sha256)
            return _Blob(await until_sent.enter_async_context(self._shared.blobs().open(caller, sha256)))
        if request.method == b"GET" and (run := RUNS.fullmatch(request.target)):
            opened = self._shared.runs.open(caller.owner, await self._broker.current_assignment(caller), run)
            return _Blob(await until_sent.enter_async_context(opened))
        raise Refused(404, "there is no such endpoint in version 1 of the protocol")

    async def _take_report(
        self, caller: Caller, headers: dict[bytes, bytes], model: type[Report | PodReport] = Report
    ) -> tuple[str | None, float]:
        """Returns only `seen` and `wait`, so that a large report is freed before the long poll begins."""
        async with self._whole_body(caller, headers) as body:
            report = parse_report(body, model)
            await self._broker.take(caller, report)
        return report.seen, report.wait

    @contextlib.asynccontextmanager
    async def _whole_body(self, caller: Caller, headers: dict[bytes, bytes]) -> AsyncIterator[bytes]:
        length = BODY_BYTES if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))
        if length > BODY_BYTES:
            raise _too_large()
        if headers.get(b"content-encoding", b"identity") != b"identity":
            raise Refused(400, "a report is not compressed")
        await self._broker.admit(caller)
        slot = self._shared.large_bodies.held(caller.owner) if length > CHUNK else contextlib.nullcontext()
        async with slot:
            yield await self._body(keep=True)

    async def _head(self, timeout: float) -> object:
        async with asyncio.timeout(timeout):
            if not self._http.trailing_data[0]:
                self._http.receive_data(await self._reader.read(1 << 16))
            await self._yield_to_others()
            return await self._next()

    async def _yield_to_others(self) -> None:
        """Let other resources' requests run, since all workers of a large round call at the same time."""
        await self._shared.steps.take(self._party)
        asyncio.get_running_loop().call_soon(self._shared.steps.release, self._party)

    async def _body(self, *, keep: bool) -> bytes:
        """Without `keep` the body is read and dropped, so that a refused sender can finish and see why."""
        if self._http.their_state is not h11.SEND_BODY:
            return b""
        body, size, pieces = bytearray(), 0, 0
        async with asyncio.timeout(TRANSFER_TIME):
            while isinstance(event := await self._next(), h11.Data):
                size, pieces = size + len(event.data), pieces + 1
                if size > BODY_BYTES * (1 if keep else 4):
                    raise _too_large()
                if keep:
                    body += event.data
                if pieces % 16 == 0:
                    await asyncio.sleep(0)  # a body in one-byte chunks must not block the event loop
        return bytes(body)

    async def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self._reader.read(1 << 16))
        return event

    async def _respond(self, status: int, content: Json | list[bytes]) -> None:
        pieces = content if isinstance(content, list) else [json.dumps(content).encode()]
        headers = [("Content-Type", "application/json"), ("Content-Length", str(sum(map(len, pieces))))]
        out = self._http.send(h11.Response(status_code=status, headers=headers)) or b""
        async with asyncio.timeout(TRANSFER_TIME):
            # A little at a time, so that a slow reader has no copy of a large assignment made for it.
            for piece in pieces:
                for at in range(0, len(piece), CHUNK):
                    out += self._http.send(h11.Data(data=piece[at : at + CHUNK])) or b""
                    if len(out) >= CHUNK:
                        await self._write(out)
                        await asyncio.sleep(0)
                        out = b""
            await self._write(out + (self._http.send(h11.EndOfMessage()) or b""))

    async def _send_blob(self, content: bytes) -> None:
        """Each chunk waits until the kernel has taken the one before, so no worker gets a copy of its own."""
        headers = [("Content-Type", "application/octet-stream"), ("Content-Length", str(len(content)))]
        self._writer.write(self._http.send(h11.Response(status_code=200, headers=headers)) or b"")
        for at in range(0, len(content), _BLOB_CHUNK):
            async with asyncio.timeout(TRANSFER_TIME):
                await self._write(self._http.send(h11.Data(data=content[at : at + _BLOB_CHUNK])) or b"")
            await asyncio.sleep(0)
        self._http.send(h11.EndOfMessage())

    async def _write(self, data: bytes) -> None:
        self._writer.write(data)
        await self._writer.drain()


def _too_large() -> Refused:
    return Refused(413, f"a report has at most {BODY_BYTES >> 20} MiB")
