"""Splits a streamed body into lines, and lines into server-sent events as the HTML standard defines them."""

from dataclasses import dataclass
from json import loads
from typing import Any

from paceline_sdk.http.errors import BodyTooLarge

_BOM = "\ufeff".encode()


@dataclass(frozen=True, slots=True)
class Event:
    """A server-sent event."""

    data: str
    """The event's `data` lines, joined by line feeds."""
    event: str = "message"
    """The event's type."""
    id: str = ""
    """The last `id` that the server sent, in this event or an earlier one."""

    def json(self) -> Any:
        """The data, parsed as JSON."""
        return loads(self.data)


class LineSplitter:
    """Lines end with CRLF, LF or CR. A line is returned as soon as its end has arrived."""

    def __init__(self, limit: int) -> None:
        self.unfinished = bytearray()
        self._limit = limit
        self._after_cr = False

    def feed(self, data: bytes) -> list[bytes]:
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        lines = data.splitlines()
        rest = lines.pop() if lines and not data.endswith((b"\r", b"\n")) else b""
        if lines and self.unfinished:
            lines[0] = bytes(self.unfinished) + lines[0]
            self.unfinished.clear()
        self.unfinished += rest
        if max(len(self.unfinished), max(map(len, lines), default=0)) > self._limit:
            raise BodyTooLarge(f"a line of the response is over {self._limit} bytes: raise max_body")
        return lines


class EventParser:
    """Collects lines into events. An event that the stream's end cuts off is never returned."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._data = bytearray()
        self._type = self._id = ""
        self._is_first = True

    def feed(self, line: bytes) -> Event | None:
        if self._is_first:
            line, self._is_first = line.removeprefix(_BOM), False
        if not line:
            data, kind = self._data, self._type or "message"
            self._data, self._type = bytearray(), ""
            return Event(data[:-1].decode(errors="replace"), kind, self._id) if data else None
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            if len(self._data) + len(value) > self._limit:
                raise BodyTooLarge(f"an event of the response is over {self._limit} bytes: raise max_body")
            self._data += value + b"\n"
        elif name == b"event":
            self._type = value.decode(errors="replace")
        elif name == b"id" and b"\0" not in value:
            self._id = value.decode(errors="replace")
        return None
