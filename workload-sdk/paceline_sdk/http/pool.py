"""The pool of connections to one origin. Each address has as many as it has had requests in flight at
once."""

import asyncio
import contextlib
import errno
import os
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from paceline_sdk.http.addresses import MORE_SOCKETS, Addresses
from paceline_sdk.http.channel import Channel
from paceline_sdk.http.connection import Connection
from paceline_sdk.http.errors import (
    ConnectFailed,
    ConnectionRefused,
    ConnectionReset,
    HttpError,
    OutOfSockets,
    Timeout,
    TLSError,
)
from paceline_sdk.http.proxies import Proxy, open_tunnel
from paceline_sdk.http.rotation import Rotation
from paceline_sdk.http.urls import Origin
from paceline_sdk.operation import Operation
from paceline_sdk.user_code.descriptors import EXHAUSTED

if TYPE_CHECKING:
    from ssl import SSLContext

# This is long enough for one lost SYN to be sent again.
ADDRESS_TIMEOUT = 2.0
# This replaces asyncio's 60 s limit on a handshake, since only the caller should set timeouts.
_NO_LIMIT = 86_400.0
_OUT_OF_SOCKETS = (*EXHAUSTED, errno.ENOBUFS, errno.EADDRNOTAVAIL)
# This many file descriptors are left free for lookups, imports and the worker's reports.
_HEADROOM = 8


class Pool:
    """Opens the connections to one origin, and keeps the idle ones for reuse."""

    connection_type: type[Connection] = Connection

    def __init__(
        self, origin: Origin, tls: "SSLContext | None", server_name: str | None, proxy: Proxy | None
    ) -> None:
        self.idle: deque[Channel] | Rotation = deque()
        """The idle connections, some of which may have closed. The oldest is used first, so that requests
        spread over all of them."""
        self._origin = origin
        self._tls = tls
        self._server_name = server_name or origin.host.removesuffix(".")
        self._proxy = proxy
        self._peer = origin if proxy is None else proxy.origin
        self._addresses = Addresses(self._peer.host)
        self._connections: set[Connection] = set()
        self._rotation: Rotation | None = None
        self._probes: dict[str, asyncio.Task[None]] = {}
        self._closed = False

    async def connect(self, deadline: float | None, operation: Operation | None = None) -> Channel:
        """Open a connection. An `operation` gets the steps `connect` and `tls`."""
        self._refuse_if_closed()
        try:
            async with asyncio.timeout_at(deadline):
                channel = await self._establish(operation)
        except TimeoutError:
            raise Timeout(f"there was no connection to {self._origin} within the client's timeout") from None
        if channel.failure is not None:
            raise channel.failure
        return channel

    def close(self) -> None:
        self._closed = True
        self.idle.clear()
        for probe in self._probes.values():
            probe.cancel()
        for connection in tuple(self._connections):
            connection.close()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise RuntimeError("this HTTP client is closed: make a new one")

    async def _resolve(self) -> list[str]:
        addresses = await self._addresses.resolve()
        if len(addresses) > 1 and isinstance(self.idle, deque):
            self.idle = self._rotation = Rotation(self.idle, lambda: self._in_background("", self._probe_all))
        if self._rotation is not None:
            self._rotation.set_addresses(addresses)
        return addresses

    async def _dial(self) -> Connection:
        addresses = await self._resolve()
        up = [] if self._rotation is None else self._rotation.next_addresses()
        others = sorted(set(addresses).difference(up))
        errors: list[OSError] = []
        for address in chain(up, self._addresses.round_robin(others)):
            try:
                return await self._open(
                    address, ADDRESS_TIMEOUT if len(errors) + 1 < len(addresses) else None
                )
            except OSError as error:
                errors.append(error)
                if error.errno in EXHAUSTED:
                    raise self._explain(error) from None
        # A refusal is the most useful error, since the other addresses may be of a family that this host
        # cannot use.
        raise self._explain(max(errors, key=lambda error: error.errno == errno.ECONNREFUSED))

    async def _open(self, address: str, timeout: float | None) -> Connection:
        _leave_headroom()
        try:
            async with asyncio.timeout(timeout):
                _, connection = await asyncio.get_running_loop().create_connection(
                    lambda: self.connection_type(self._origin, address, self._connections),
                    address,
                    self._peer.port,
                )
        # Cancellation counts too, since the operation may time out before this attempt does.
        except (OSError, asyncio.CancelledError) as error:
            if self._rotation is not None and getattr(error, "errno", None) not in EXHAUSTED:
                self._rotation.mark_down(address)
            raise
        if self._rotation is not None:
            self._rotation.mark_up(address)
        return connection

    async def _establish(self, operation: Operation | None) -> Channel:
        with timed(operation, "connect"):
            connection = await self._dial()
            await self._tunnel(connection)
        return await self._secure(connection, operation)

    async def _tunnel(self, connection: Connection) -> None:
        try:
            if self._proxy is not None and self._tls is not None:
                await open_tunnel(connection, self._proxy, self._origin)
        except BaseException:
            connection.close()
            raise

    async def _secure(self, connection: Connection, operation: Operation | None = None) -> Channel:
        try:
            if self._tls is not None and connection.failure is None:
                with timed(operation, "tls"):
                    await self._handshake(connection, self._tls)
            self._refuse_if_closed()
            return await self._start(connection)
        except BaseException:
            connection.close()
            raise

    async def _start(self, connection: Connection) -> Channel:
        """An HTTP/1 connection needs no greeting, and is its own only channel."""
        return connection

    def _in_background(self, key: str, work: Callable[[], Awaitable[None]]) -> None:
        """Start a background task, unless one is running for this key. Its failure fails no request."""

        async def attempt() -> None:
            try:
                with contextlib.suppress(OSError, HttpError):
                    await work()
            finally:
                del self._probes[key]

        if key not in self._probes and not self._closed:
            self._probes[key] = asyncio.create_task(attempt())

    async def _probe_all(self) -> None:
        await self._resolve()
        for address in () if self._rotation is None else self._rotation.down:
            self._in_background(address, partial(self._probe, address))

    async def _probe(self, address: str) -> None:
        connection = await self._open(address, ADDRESS_TIMEOUT)
        await self._tunnel(connection)
        channel = await self._secure(connection)
        self.idle.append(channel)

    def _explain(self, error: OSError) -> HttpError:
        cause = os.strerror(error.errno) if error.errno else "no answer"
        what = f"cannot connect to {'the proxy ' if self._proxy else ''}{self._peer} ({cause})"
        if error.errno == errno.ECONNREFUSED:
            return ConnectionRefused(f"{what}: check that the server listens on this port")
        if error.errno == errno.ECONNRESET:
            return ConnectionReset(f"{what}: the server dropped the connection at once")
        if error.errno in _OUT_OF_SOCKETS:
            return OutOfSockets(f"{what}: {MORE_SOCKETS}")
        return ConnectFailed(f"{what}: check the address and the network")

    async def _handshake(self, connection: Connection, tls: "SSLContext") -> None:
        try:
            transport = await asyncio.get_running_loop().start_tls(
                connection.transport,
                connection,
                tls,
                server_hostname=self._server_name,
                ssl_handshake_timeout=_NO_LIMIT,
            )
        except OSError as error:
            if reason := getattr(error, "verify_message", None):
                raise TLSError(
                    f"the certificate of {self._origin} is not trusted ({reason}): check the host's name, "
                    "or give the certificate's authority as `ca`"
                ) from None
            raise TLSError(
                f"the handshake with {self._origin} failed ({str(error) or 'the connection was closed'}): "
                "check that this port speaks TLS"
            ) from None
        # The transport is None if the connection was lost right after the handshake, which the connection
        # already knows.
        if transport is not None:
            connection.transport = transport


def timed(operation: Operation | None, step: str) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext() if operation is None else operation.step(step)


def _leave_headroom() -> None:
    """Raise an OSError if few file descriptors are left.

    A new descriptor gets the lowest free number, so that number shows how many are in use.
    """
    os.close(lowest := os.open(os.devnull, os.O_RDONLY))
    if 0 <= os.sysconf("SC_OPEN_MAX") <= lowest + _HEADROOM:
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
