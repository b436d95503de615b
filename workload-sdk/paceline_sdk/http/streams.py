"""A response whose body is read as it arrives.

A task of its own sends the request as usual, with an `Inbox` that takes the body. The `Stream` reads from
that.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, Self

from paceline_sdk.http.channel import Channel
from paceline_sdk.http.decompression import inflater_for
from paceline_sdk.http.errors import ConnectionClosed
from paceline_sdk.http.events import Event, EventParser, LineSplitter
from paceline_sdk.http.response import Headers, Response

# With this many unread bytes, the server is made to wait.
_UNREAD = 256 * 1024


class Inbox:
    """Holds what has arrived of a response and has not been read."""

    def __init__(self) -> None:
        self.response: Response | None = None
        self.is_final: Callable[[Response], bool] = bool
        """Is given each head, and says whether it is the answer rather than a redirect to follow."""
        self.redirects: tuple[str, ...] = ()
        self.changed = asyncio.Event()
        self._pieces: deque[bytes] = deque()
        self._unread = 0
        self._channel: Channel | None = None
        self._is_paused = False

    def attach(self, channel: Channel | None) -> None:
        self._resume()
        self._channel = channel

    def start(self, status: int, head: bytes) -> None:
        if self.is_final(response := Response(status, head, b"")):
            self.response = response
            self.changed.set()

    def write(self, data: bytes) -> None:
        if self.response is None or not data:
            return
        self._pieces.append(data)
        self._unread += len(data)
        self.changed.set()
        if self._unread > _UNREAD and not self._is_paused and self._channel is not None:
            self._is_paused = True
            self._channel.pause()

    def take(self) -> bytes:
        if not self._pieces:
            return b""
        self._unread -= len(piece := self._pieces.popleft())
        if not self._pieces:
            self._resume()
        return piece

    def _resume(self) -> None:
        if self._is_paused and self._channel is not None:
            self._is_paused = False
            self._channel.resume()


class Stream:
    """A streamed response, as returned by `Client.stream`. `async with` sends the request and waits for the
    headers. Inside it, `async for` gives the body's bytes as they arrive. Leaving the block before the body
    has ended cancels the request."""

    _task: asyncio.Task[Response]
    _response: Response

    def __init__(
        self, send: Callable[[Inbox], Coroutine[Any, Any, Response]], limit: int, decompress: bool
    ) -> None:
        self._send = send
        self._limit = limit
        self._decompress = decompress
        self._inbox = Inbox()
        self._chunks = self._read()

    @property
    def status(self) -> int:
        """The status code, such as 200."""
        return self._response.status

    @property
    def ok(self) -> bool:
        """Whether the status is from 200 to 299."""
        return self._response.ok

    @property
    def headers(self) -> Headers:
        """The headers, by case-insensitive name."""
        return self._response.headers

    @property
    def redirects(self) -> tuple[str, ...]:
        """The URLs that the request was redirected to, in order."""
        return self._inbox.redirects

    async def lines(self) -> AsyncIterator[str]:
        """The body's lines as UTF-8 text, without their line ends."""
        splitter = LineSplitter(self._limit)
        async for chunk in self:
            for line in splitter.feed(chunk):
                yield line.decode(errors="replace")
        if splitter.unfinished:
            yield splitter.unfinished.decode(errors="replace")

    async def events(self) -> AsyncIterator[Event]:
        """The body's server-sent events. The client does not reconnect when the stream ends."""
        splitter, parser = LineSplitter(self._limit), EventParser(self._limit)
        async for chunk in self:
            for line in splitter.feed(chunk):
                if (event := parser.feed(line)) is not None:
                    yield event

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks

    async def __aenter__(self) -> Self:
        if hasattr(self, "_task"):
            raise RuntimeError("a stream can be opened only once: call stream() again")
        inbox = self._inbox
        self._task = asyncio.create_task(self._send(inbox))
        self._task.add_done_callback(self._on_done)
        try:
            while inbox.response is None:
                await self._wait()
        except BaseException:
            self._task.cancel()
            raise
        self._response = inbox.response
        return self

    async def __aexit__(self, *_: object) -> None:
        if not self._task.done():
            # If the response is complete, this lets the task give its connection back.
            try:
                await asyncio.sleep(0)
            finally:
                self._task.cancel()

    async def _read(self) -> AsyncIterator[bytes]:
        if not hasattr(self, "_response"):
            raise RuntimeError("this stream is not open: read it inside `async with`")
        inflater = inflater_for(self._response.head, self._limit) if self._decompress else None
        while (piece := self._inbox.take()) or await self._wait():
            if piece:
                for chunk in (piece,) if inflater is None else inflater.feed(piece):
                    yield chunk
        if inflater is not None:
            inflater.finish()

    async def _wait(self) -> bool:
        """Wait for a change. Return False if the response is complete, and raise if it failed."""
        if self._task.cancelled():
            raise ConnectionClosed("the stream was closed before its end: read it inside `async with`")
        if self._task.done():
            self._task.result()
            return False
        self._inbox.changed.clear()
        await self._inbox.changed.wait()
        return True

    def _on_done(self, task: asyncio.Task[Response]) -> None:
        if not task.cancelled():
            # Otherwise asyncio would log a failure that comes after the last read.
            task.exception()
        self._inbox.changed.set()
