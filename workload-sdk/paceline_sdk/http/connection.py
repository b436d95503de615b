"""One connection, which carries one request at a time."""

import asyncio
import select
from collections.abc import Callable, Iterator
from typing import cast

from paceline_sdk.http.channel import Hooks
from paceline_sdk.http.errors import (
    ConnectionClosed,
    ConnectionReset,
    HttpError,
    ProtocolError,
    Timeout,
    TLSError,
)
from paceline_sdk.http.parsing import Wanted
from paceline_sdk.http.reading import Reader
from paceline_sdk.http.redaction import kind_of_data
from paceline_sdk.http.response import Response
from paceline_sdk.http.urls import Origin


class Connection(asyncio.Protocol):
    """A `Channel` to one address. It sends a request's bytes, and completes a future with the response."""

    transport: asyncio.Transport
    _wanted: Wanted

    def __init__(self, origin: Origin, address: str, connections: set["Connection"]) -> None:
        self.address = address
        self.failure: HttpError | None = None
        self.unanswered = self.refused = False
        self.origin = origin
        self._connections = connections
        self._loop = asyncio.get_running_loop()
        self._create_future = self._loop.create_future
        self._reader = Reader()
        self._feed: Callable[[bytes, Wanted], Response | None] = self._reader.feed
        self._upload: Iterator[bytes] | None = None
        self._is_full = False
        self._waiter: asyncio.Future[Response] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = 0.0
        self._descriptor = -1
        self._poll: select.poll | None = None

    def exchange(self, message: bytes, wanted: Wanted) -> asyncio.Future[Response]:
        self._waiter = waiter = self._create_future()
        self._wanted = wanted
        try:
            self.transport.write(message)
        # uvloop has closed the socket, but has not called `connection_lost` yet.
        except RuntimeError as error:
            self.connection_lost(error)
        return waiter

    def exchange_with(self, message: bytes, wanted: Wanted, hooks: Hooks) -> asyncio.Future[Response]:
        def feed_first(data: bytes, wanted: Wanted) -> Response | None:
            self._feed = self._reader.feed
            if hooks.on_first_byte is not None:
                hooks.on_first_byte()
            if hooks.sink is None:
                return self._reader.feed(data, wanted)
            return self._reader.begin_stream(data, wanted, hooks.sink)

        self._feed, self._upload = feed_first, hooks.upload
        waiter = self.exchange(message, wanted)
        self._continue_upload()
        return waiter

    async def ask_proxy(self, message: bytes) -> Response:
        """Send a CONNECT. Its answer has its own reader, since even one in HTTP/1.0 leaves a tunnel."""
        if self.failure is not None:
            raise self.failure
        self._feed = Reader().feed
        response = await self.exchange(message, Wanted(bodiless=True, limit=None))
        self._feed = self._reader.feed
        return response

    def pause(self) -> None:
        if self.failure is None:
            self.transport.pause_reading()

    def resume(self) -> None:
        if self.failure is None and not self.transport.is_closing():
            self.transport.resume_reading()

    def expire_at(self, deadline: float) -> None:
        """Set the current request's deadline.

        A timer for each request would cost too much, so one timer serves many and is rescheduled when it
        fires.
        """
        self._deadline = deadline
        if self._timer is None:
            self._timer = self._loop.call_at(deadline, self._check_deadline, deadline)

    def is_quiet(self) -> bool:
        """Whether all bytes have been sent, and no data or close is waiting that the event loop has yet to
        see."""
        if self.transport.is_closing() or self.transport.get_write_buffer_size():
            return False
        if self._poll is None:
            self._poll = select.poll()
            self._poll.register(self._descriptor, select.POLLIN)
        return not self._poll.poll(0)

    def close(self, failure: HttpError | None = None) -> None:
        """Close the connection at once, and fail the request in progress if there is one."""
        if self.failure is not None:
            return
        self.failure = failure or ConnectionClosed(f"the client closed its connection to {self.origin}")
        self._connections.discard(self)
        if self._timer is not None:
            self._timer.cancel()
        waiter, self._waiter = self._waiter, None
        if waiter is not None and not waiter.done():
            waiter.set_exception(self.failure)
        self._reader.steps = self._upload = None
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._descriptor = transport.get_extra_info("socket").fileno()
        self._connections.add(self)

    def data_received(self, data: bytes) -> None:
        waiter = self._waiter
        if waiter is None:
            sent = kind_of_data(data)
            self.close(ProtocolError(f"{self.origin} sent {sent} unasked: check the scheme and port"))
            return
        try:
            response = self._feed(data, self._wanted)
        except HttpError as error:
            self.close(type(error)(f"{self.origin}: {error}"))
            return
        if response is not None:
            self._waiter = None
            try:  # noqa: SIM105, since only `try` costs nothing
                waiter.set_result(response)
            except asyncio.InvalidStateError:
                # The request was cancelled.
                pass
            # After an answer to half an upload, the server would take the next request for the rest of it.
            if not self._reader.reusable or self._upload is not None:
                self.close()

    def pause_writing(self) -> None:
        self._is_full = True

    def resume_writing(self) -> None:
        self._is_full = False
        if self._upload is not None:
            self._loop.call_soon(self._continue_upload)

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self.failure is not None:
            return
        self.unanswered = self._reader.steps is None
        if exc is None and not self.unanswered:
            # Empty data completes a body that is delimited by the close, and fails any other.
            self.data_received(b"")
        elif exc is None:
            self.close(ConnectionClosed(f"{self.origin} closed the connection without a response"))
        else:
            kind = TLSError if type(exc).__module__ == "ssl" else ConnectionReset
            self.close(kind(f"the connection to {self.origin} broke: {exc}"))

    def _continue_upload(self) -> None:
        """Send one piece in each iteration of the loop, so that other requests are not held up."""
        if self._upload is None or self._is_full:
            return
        try:
            piece = next(self._upload, None)
        except HttpError as error:
            self.close(error)
            return
        if piece is None:
            self._upload = None
            return
        self._write(piece)
        if not self._is_full:
            self._loop.call_soon(self._continue_upload)

    def _write(self, data: bytes) -> None:
        try:
            self.transport.write(data)
        except RuntimeError as error:
            self.connection_lost(error)

    def _check_deadline(self, deadline: float) -> None:
        self._timer = None
        if self._waiter is None:
            return
        if self._deadline > deadline:
            self.expire_at(self._deadline)
        else:
            self.close(Timeout(f"{self.origin} did not finish its response within the client's timeout"))
