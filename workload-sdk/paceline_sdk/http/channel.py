"""What a pool hands out, and what an exchange can have beyond a message and its response."""

import asyncio
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from paceline_sdk.http.errors import HttpError
from paceline_sdk.http.parsing import Sink, Wanted
from paceline_sdk.http.response import Response


class Hooks(NamedTuple):
    """The optional parts of one exchange."""

    on_first_byte: Callable[[], None] | None = None
    upload: Iterator[bytes] | None = None
    """The request's body, if it is too large to be in the message."""
    sink: Sink | None = None
    """Takes the response as it arrives."""


class Channel(Protocol):
    """Carries one request at a time. It is an HTTP/1 connection, or one stream after another of HTTP/2."""

    address: str
    unanswered: bool
    """Whether the server closed the connection without sending a byte of the response."""
    refused: bool
    """Whether the server said that it did not process the request, which only HTTP/2 can."""

    @property
    def failure(self) -> HttpError | None:
        """Why the channel cannot be used any more, or None while it can."""

    def exchange(self, message: bytes, wanted: Wanted) -> asyncio.Future[Response]: ...

    def exchange_with(self, message: bytes, wanted: Wanted, hooks: Hooks) -> asyncio.Future[Response]: ...

    def expire_at(self, deadline: float) -> None: ...

    def is_quiet(self) -> bool: ...

    def pause(self) -> None:
        """Hold back the rest of the response."""

    def resume(self) -> None: ...

    def close(self, failure: HttpError | None = None) -> None: ...
