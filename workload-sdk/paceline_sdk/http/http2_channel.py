"""Carries one request at a time on a stream of an HTTP/2 connection.

It takes a request as HTTP/1 bytes and gives the response a head in HTTP/1's form, so that cookies, redirects
and the rest are written once for both protocols.
"""

import asyncio
import contextlib
import functools
from collections.abc import Iterable, Iterator

from h2 import events
from h2.errors import ErrorCodes
from h2.exceptions import H2Error

from paceline_sdk.http.channel import Hooks
from paceline_sdk.http.errors import ConnectionClosed, ConnectionReset, HttpError, ProtocolError, Timeout
from paceline_sdk.http.http2_connection import Http2Connection
from paceline_sdk.http.parsing import Wanted, too_large
from paceline_sdk.http.response import Response

_NO_HOOKS = Hooks()


class Http2Channel:
    """One of the streams that a connection may have open at once. Each request gets a new stream id."""

    _wanted: Wanted
    _chunks: Iterator[bytes]
    _unacknowledged: int
    _waiter: asyncio.Future[Response]

    def __init__(self, connection: Http2Connection) -> None:
        self.address = connection.address
        self.unanswered = self.refused = False
        self._connection = connection
        self._failure: HttpError | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._reset()
        connection.channels += 1

    @property
    def failure(self) -> HttpError | None:
        return self._failure or self._connection.ending

    def exchange(self, message: bytes, wanted: Wanted) -> asyncio.Future[Response]:
        return self.exchange_with(message, wanted, _NO_HOOKS)

    def exchange_with(self, message: bytes, wanted: Wanted, hooks: Hooks) -> asyncio.Future[Response]:
        connection, h2 = self._connection, self._connection.h2
        self._waiter, self._wanted, self._hooks = asyncio.get_running_loop().create_future(), wanted, hooks
        if connection.ending or len(connection.streams) >= h2.remote_settings.max_concurrent_streams:
            error = connection.ending or ConnectionClosed(f"{connection.origin} allows no further stream")
            self._waiter.set_exception(error)
            self.refuse(error)
            return self._waiter
        end = message.index(b"\r\n\r\n")
        self._unsent = memoryview(message)[end + 4 :]
        self._chunks = hooks.upload or iter(())
        has_body = bool(self._unsent) or hooks.upload is not None
        self._stream = connection.open_stream(self)
        try:
            h2.send_headers(self._stream, _fields(message[:end], connection.origin.tls), not has_body)
        except H2Error:
            # h2's message may quote a header.
            advice = "look for one that only HTTP/1 has, such as a TE other than trailers"
            connection.close(ProtocolError(f"HTTP/2 cannot carry this request's headers: {advice}"))
            return self._waiter
        if has_body:
            connection.uploading[self._stream] = self
            self.upload()
        connection.flush_soon()
        return self._waiter

    def expire_at(self, deadline: float) -> None:
        self._timer = asyncio.get_running_loop().call_at(deadline, self._expire)

    def is_quiet(self) -> bool:
        # Other streams' frames may be waiting, so the socket tells nothing. A server that closes an idle
        # connection sends GOAWAY first.
        return True

    def pause(self) -> None:
        self._is_paused = True

    def resume(self) -> None:
        self._is_paused = False
        self._acknowledge()

    def close(self, failure: HttpError | None = None) -> None:
        """Cancel the request in progress, if there is one. The connection stays open."""
        if self._failure is not None:
            return
        origin = self._connection.origin
        self._failure = failure or ConnectionClosed(f"the client cancelled its request to {origin}")
        self._connection.channels -= 1
        if self._stream and not self._waiter.done():
            self._waiter.set_exception(self._failure)
        self._end_stream(cancel=True)

    def lose(self, by_server: bool) -> None:
        self.unanswered = by_server and not self._head
        self.close(self._connection.failure)

    def refuse(self, failure: HttpError) -> None:
        self.refused = not self._head
        self.close(failure)

    def upload(self) -> None:
        """Send as much of the request's body as flow control allows."""
        connection, h2 = self._connection, self._connection.h2
        try:
            while self._stream in connection.uploading and not connection.is_full:
                if not self._unsent:
                    if (chunk := next(self._chunks, None)) is None:
                        del connection.uploading[self._stream]
                        h2.end_stream(self._stream)
                        connection.flush_soon()
                        return
                    self._unsent = memoryview(chunk)
                count = min(h2.local_flow_control_window(self._stream), h2.max_outbound_frame_size)
                if count <= 0:
                    return
                h2.send_data(self._stream, bytes(self._unsent[:count]))
                self._unsent = self._unsent[count:]
                connection.flush()
        except HttpError as error:
            self.close(error)

    def handle(self, event: events.Event) -> None:
        try:
            if isinstance(event, events.DataReceived):
                self._on_data(event.data, event.flow_controlled_length)
            elif isinstance(event, events.ResponseReceived):
                self._on_head(event.headers)
            elif isinstance(event, events.StreamEnded):
                self._on_end()
            elif isinstance(event, events.StreamReset):
                self.refused = event.error_code == ErrorCodes.REFUSED_STREAM and not self._head
                code = getattr(event.error_code, "name", event.error_code)
                raise ConnectionReset(f"the request's stream was reset ({code})")
        except HttpError as error:
            self.close(type(error)(f"{self._connection.origin}: {error}"))

    def _on_head(self, fields: Iterable[tuple[bytes, bytes]]) -> None:
        # h2 has checked that the status comes first, and that no field holds a line break.
        (_, status), *rest = fields
        if len(status) != 3 or not status.isdigit() or status < b"200":
            raise ProtocolError("the response's status is not a number from 200 to 999")
        self._status = int(status)
        self._head = b"HTTP/2 %b\r\n%b\r\n" % (status, b"".join([b"%b: %b\r\n" % field for field in rest]))
        if self._hooks.on_first_byte is not None:
            self._hooks.on_first_byte()
        if self._hooks.sink is not None:
            self._hooks.sink.start(self._status, self._head)

    def _on_data(self, data: bytes, counted: int) -> None:
        self._unacknowledged += counted
        if self._hooks.sink is not None:
            self._hooks.sink.write(data)
        elif (limit := self._wanted.limit) is not None:
            if len(self._body) + len(data) > limit:
                raise too_large(limit)
            self._body += data
        if not self._is_paused:
            self._acknowledge()

    def _on_end(self) -> None:
        if not self._head:
            raise ProtocolError("the response ended without a status")
        if not self._waiter.done():
            self._waiter.set_result(Response(self._status, self._head, bytes(self._body)))
        self._end_stream(cancel=self._stream in self._connection.uploading)

    def _acknowledge(self) -> None:
        if self._unacknowledged and self._connection.failure is None:
            self._connection.h2.acknowledge_received_data(self._unacknowledged, self._stream)
            self._connection.flush_soon()
        self._unacknowledged = 0

    def _end_stream(self, cancel: bool) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if stream := self._stream:
            self._acknowledge()
            if cancel and self._connection.failure is None:
                # The server may have closed the stream already.
                with contextlib.suppress(H2Error):
                    self._connection.h2.reset_stream(stream, ErrorCodes.CANCEL)
                self._connection.flush_soon()
            self._reset()
            self._connection.forget_stream(stream)

    def _reset(self) -> None:
        self._stream = self._status = self._unacknowledged = 0
        self._head, self._body = b"", bytearray()
        self._hooks, self._is_paused = _NO_HOOKS, False
        self._unsent = memoryview(b"")
        self._chunks = iter(())

    def _expire(self) -> None:
        origin = self._connection.origin
        self.close(Timeout(f"{origin} did not finish its response within the client's timeout"))


@functools.lru_cache(64)
def _fields(head: bytes, tls: bool) -> tuple[tuple[bytes, bytes], ...]:
    """h2 puts the names in lower case, and drops the headers that are about an HTTP/1 connection."""
    start, *lines = head.split(b"\r\n")
    method, target, _ = start.split(b" ")
    # Host is always the first header.
    (_, host), *rest = [(name, value) for name, _, value in (line.partition(b": ") for line in lines)]
    scheme = b"https" if tls else b"http"
    return (b":method", method), (b":scheme", scheme), (b":authority", host), (b":path", target), *rest
