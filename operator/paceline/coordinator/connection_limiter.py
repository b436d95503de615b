"""Limits on the connections and token checks that one address or one worker can take up."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable

from paceline.coordinator.caller import Caller, Refused
from paceline.coordinator.keyed_semaphore import KeyedSemaphore

Authenticate = Callable[[str], Awaitable[Caller]]

MAX_UNAUTHENTICATED = 2048
CONNECTIONS_PER_WORKER = 4
CHECKS_PER_ADDRESS = 4
PENALTY = 1.0
"""For this many seconds a refused token still counts as one of its address's checks in progress."""
_TIMEOUT = 8.0
_KNOWN_TOKENS = 20_000


class ConnectionLimiter:
    """Counts a connection against its address until it shows a valid token, and then against its worker.

    A connection is represented by the asyncio task that serves it. Past a limit, the oldest is cancelled.
    """

    def __init__(self, authenticate: Authenticate) -> None:
        self._authenticate = authenticate
        self._checks = KeyedSemaphore(CHECKS_PER_ADDRESS)
        self._known: OrderedDict[bytes, None] = OrderedDict()
        self._unauthenticated = _Groups()
        self._workers = _Groups()

    def enter(self, connection: asyncio.Task[None], address: str) -> None:
        self._unauthenticated.add(connection, address)
        connection.add_done_callback(self._unauthenticated.remove)
        connection.add_done_callback(self._workers.remove)
        if len(self._unauthenticated.keys) > MAX_UNAUTHENTICATED:
            self._unauthenticated.end_oldest(max(self._unauthenticated.members.values(), key=len))

    async def identify(self, token: str, address: str) -> Caller:
        key = hashlib.sha256(token.encode()).digest()
        try:
            caller = await (self._authenticate(token) if key in self._known else self._check(token, address))
        except Refused:
            self._known.pop(key, None)
            raise
        self._known[key] = None
        if len(self._known) > _KNOWN_TOKENS:
            self._known.popitem(last=False)
        connection = asyncio.current_task()
        if connection and connection in self._unauthenticated.keys:
            self._unauthenticated.remove(connection)
            own = self._workers.add(connection, caller)
            if len(own) > CONNECTIONS_PER_WORKER:
                self._workers.end_oldest(own)
        return caller

    async def _check(self, token: str, address: str) -> Caller:
        """Limited for each address, since on a cluster each unknown token costs a TokenReview."""
        try:
            async with asyncio.timeout(_TIMEOUT):
                await self._checks.take(address)
        except TimeoutError:
            raise Refused(503, "too many tokens from this address are waiting to be checked") from None
        try:
            caller = await self._authenticate(token)
        except BaseException:
            asyncio.get_running_loop().call_later(PENALTY, self._checks.release, address)
            raise
        self._checks.release(address)
        return caller


class _Groups:
    """Connections grouped by an address or a worker, oldest first."""

    def __init__(self) -> None:
        self.keys: dict[asyncio.Task[None], Hashable] = {}
        self.members: dict[Hashable, dict[asyncio.Task[None], None]] = {}

    def add(self, connection: asyncio.Task[None], key: Hashable) -> dict[asyncio.Task[None], None]:
        self.keys[connection] = key
        group = self.members.setdefault(key, {})
        group[connection] = None
        return group

    def remove(self, connection: asyncio.Task[None]) -> None:
        if connection in self.keys:
            key = self.keys.pop(connection)
            del self.members[key][connection]
            if not self.members[key]:
                del self.members[key]

    def end_oldest(self, group: dict[asyncio.Task[None], None]) -> None:
        oldest = next(iter(group))
        self.remove(oldest)
        oldest.cancel()
