"""Serving blobs to workers from one copy in memory, however many of them ask."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from paceline.coordinator.broker import LONGEST_HOLD
from paceline.coordinator.caller import Caller, Refused
from paceline.coordinator.keyed_semaphore import KeyedSemaphore

ReadBlob = Callable[[str, str], Awaitable[bytes | None]]
"""Takes a namespace and a SHA-256. Gives None unless the blob is complete and matches that digest."""

DOWNLOADS_AT_ONCE = 16
"""For each resource. Each fills a send buffer in the kernel, which counts against the operator's memory."""
KEPT_SECONDS = 20.0
"""How long a blob stays in memory after its last download, since a task's pods do not all start at once."""
RETRY_SECONDS = 2.0
"""How long a failed read answers every request, so that retrying workers do not flood the API server."""

log = logging.getLogger(__name__)


@dataclass
class _Copy:
    """One blob in memory, or the reason why it could not be read."""

    loaded: asyncio.Event
    content: bytes = b""
    refusal: tuple[int, str] | None = None
    users: int = 0
    last_used: float = 0.0


class BlobDownloads:
    """Reads a blob when the first worker asks for it, and drops it soon after the last has been served."""

    def __init__(self, read: ReadBlob) -> None:
        self._read = read
        self._copies: dict[tuple[str, str], _Copy] = {}
        self._keepers: set[asyncio.Task[None]] = set()
        self._slots = KeyedSemaphore(DOWNLOADS_AT_ONCE)

    @contextlib.asynccontextmanager
    async def open(self, caller: Caller, sha256: str) -> AsyncIterator[bytes]:
        """The content, for as long as it is being sent. The caller's right to it is not checked here."""
        copy = self._copy(caller.owner.namespace, sha256)
        copy.users += 1
        try:
            try:
                async with asyncio.timeout(LONGEST_HOLD):
                    await copy.loaded.wait()
                    if copy.refusal:
                        raise Refused(*copy.refusal)
                    await self._slots.take(caller.owner)
            except TimeoutError:
                raise Refused(503, "the blob is still being read, or sent to other workers") from None
            try:
                yield copy.content
            finally:
                self._slots.release(caller.owner)
        finally:
            copy.users, copy.last_used = copy.users - 1, time.monotonic()

    async def close(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)

    def _copy(self, namespace: str, sha256: str) -> _Copy:
        if (namespace, sha256) not in self._copies:
            self._copies[namespace, sha256] = _Copy(asyncio.Event())
            keeper = asyncio.create_task(self._keep(namespace, sha256))
            self._keepers.add(keeper)
            keeper.add_done_callback(self._keepers.discard)
        return self._copies[namespace, sha256]

    async def _keep(self, namespace: str, sha256: str) -> None:
        """The whole life of a copy. It is a task of its own, since the worker that asked first may leave."""
        copy = self._copies[namespace, sha256]
        try:
            if (content := await self._read(namespace, sha256)) is None:
                copy.refusal = 404, "the blob is missing, incomplete or damaged"
            copy.content = content or b""
        except Exception as error:
            log.warning("the blob %.12s in %s cannot be read: %r", sha256, namespace, error)
            copy.refusal = 503, "the blob cannot be read now"
        copy.loaded.set()
        await asyncio.sleep(RETRY_SECONDS if copy.refusal else KEPT_SECONDS)
        while not copy.refusal and (copy.users or time.monotonic() < copy.last_used + KEPT_SECONDS):
            await asyncio.sleep(KEPT_SECONDS / 10)
        del self._copies[namespace, sha256]
