"""One HTTP/2 connection. The h2 library keeps the protocol's state, and this moves its bytes and events."""

import asyncio
from typing import TYPE_CHECKING

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import H2Error
from h2.settings import SettingCodes, Settings

from paceline_sdk.http.connection import Connection
from paceline_sdk.http.errors import ConnectionClosed, HttpError, ProtocolError
from paceline_sdk.http.parsing import HEAD_BYTES
from paceline_sdk.http.redaction import kind_of_data
from paceline_sdk.http.urls import Origin

if TYPE_CHECKING:
    from paceline_sdk.http.http2_channel import Http2Channel

_STREAM_WINDOW = 1024 * 1024
# This is so large that streams whose readers are slow do not hold up the others.
_CONNECTION_WINDOW = 2**30
_FRAME_HEAD, _FRAME_BYTES, _GOAWAY = 9, 2**14, 7
# Stream ids have 31 bits.
_LAST_STREAM = 2**31 - 3


class Http2Connection(Connection):
    """A connection whose streams carry the requests of several channels at once."""

    def __init__(self, origin: Origin, address: str, connections: set[Connection]) -> None:
        super().__init__(origin, address, connections)
        self.h2 = H2Connection(H2Configuration(client_side=True))
        self.channels = 0
        self.streams: dict[int, Http2Channel] = {}
        self.uploading: dict[int, Http2Channel] = {}
        self.ending: HttpError | None = None
        """Why the connection takes no new request, or None while it does."""
        self._unread = bytearray()
        self._greeting: asyncio.Future[None] | None = None
        self._flush_is_due = False

    @property
    def has_room(self) -> bool:
        is_ready = self.ending is None and self._greeting is not None and self._greeting.done()
        return is_ready and self.channels < self.h2.remote_settings.max_concurrent_streams

    @property
    def is_full(self) -> bool:
        """Whether the transport has as many bytes to send as it should hold."""
        return self._is_full

    async def start(self) -> None:
        """Greet the server and wait for its settings, which say how many streams it allows."""
        settings = {
            SettingCodes.ENABLE_PUSH: 0,
            SettingCodes.INITIAL_WINDOW_SIZE: _STREAM_WINDOW,
            SettingCodes.MAX_HEADER_LIST_SIZE: HEAD_BYTES,
        }
        self.h2.local_settings = Settings(client=True, initial_values=settings)
        self.h2.initiate_connection()
        self.h2.increment_flow_control_window(_CONNECTION_WINDOW)
        self._greeting = self._create_future()
        self.flush()
        self.data_received(b"")
        await self._greeting
        if self.failure is not None:
            raise self.failure

    def open_stream(self, channel: "Http2Channel") -> int:
        stream: int = self.h2.get_next_available_stream_id()
        self.streams[stream] = channel
        if stream >= _LAST_STREAM:
            self.ending = ConnectionClosed(f"the connection to {self.origin} has used up its streams")
        return stream

    def forget_stream(self, stream: int) -> None:
        self.streams.pop(stream, None)
        self.uploading.pop(stream, None)
        if self.ending is not None and not self.streams:
            self.close(self.ending)

    def flush_soon(self) -> None:
        """Send what is pending together with what other requests add in this iteration of the loop."""
        if not self._flush_is_due:
            self._flush_is_due = True
            self._loop.call_soon(self.flush)

    def flush(self) -> None:
        self._flush_is_due = False
        if self.failure is None and (data := self.h2.data_to_send()):
            self._write(data)

    def data_received(self, data: bytes) -> None:
        if self._waiter is not None:
            # This is a proxy's answer to CONNECT.
            super().data_received(data)
            return
        self._unread += data
        if self._greeting is None:
            return
        try:
            while self.failure is None and (frame := self._next_frame()):
                # h2 refuses every frame after a GOAWAY, though the server still owes the earlier answers.
                if frame[3] == _GOAWAY:
                    self._go_away(int.from_bytes(frame[9:13]) % 2**31, int.from_bytes(frame[13:17]))
                else:
                    for event in self.h2.receive_data(frame):
                        self._handle(event)
        except H2Error as error:
            # h2's message may quote a header.
            self.close(ProtocolError(f"{self.origin} sent invalid HTTP/2 (h2's {type(error).__name__})"))
        self.flush_soon()

    def resume_writing(self) -> None:
        self._is_full = False
        self._loop.call_soon(self._continue_uploads)

    def close(self, failure: HttpError | None = None) -> None:
        if self.failure is not None:
            return
        super().close(failure)
        self.ending = self.failure
        if self._greeting is not None and not self._greeting.done():
            self._greeting.set_result(None)
        for channel in tuple(self.streams.values()):
            channel.lose(self.unanswered)

    def _next_frame(self) -> bytes | None:
        unread = self._unread
        if len(unread) < _FRAME_HEAD:
            return None
        if (size := _FRAME_HEAD + int.from_bytes(unread[:3])) > _FRAME_HEAD + _FRAME_BYTES:
            sent = kind_of_data(bytes(unread[:40]))
            self.close(ProtocolError(f"{self.origin} sent {sent}, which is not HTTP/2: turn http2 off"))
        elif len(unread) >= size:
            frame = bytes(unread[:size])
            del unread[:size]
            return frame
        return None

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.RemoteSettingsChanged | events.WindowUpdated):
            is_greeting = isinstance(event, events.RemoteSettingsChanged)
            if is_greeting and self._greeting is not None and not self._greeting.done():
                self._greeting.set_result(None)
            self._continue_uploads()
        elif (channel := self.streams.get(getattr(event, "stream_id", 0))) is not None:
            channel.handle(event)

    def _continue_uploads(self) -> None:
        for channel in tuple(self.uploading.values()):
            channel.upload()

    def _go_away(self, last_stream: int, code: int) -> None:
        self.ending = ConnectionClosed(f"{self.origin} ended the connection (GOAWAY with the code {code})")
        for stream, channel in tuple(self.streams.items()):
            if stream > last_stream:
                channel.refuse(self.ending)
        if not self.streams:
            self.close(self.ending)
