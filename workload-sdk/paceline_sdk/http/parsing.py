"""Parses one response in plain Python, from pieces of any size."""

import re
from collections.abc import Generator
from typing import NamedTuple, Protocol, TypeVar

from paceline_sdk.http.errors import BodyTooLarge, ConnectionClosed, ProtocolError
from paceline_sdk.http.redaction import kind_of_data
from paceline_sdk.http.response import Response

HEAD_BYTES = 64 * 1024

T = TypeVar("T")
Steps = Generator[None, bytes, T]
"""A parser that yields when it needs more data. It is sent the next bytes, or empty bytes at the end of the
stream."""

_FIELD = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+:[\t\x20-\x7e\x80-\xff]*\r\n"
_HEAD = re.compile(rb"HTTP/1\.([01]) ([1-9][0-9][0-9])(?: [^\r\n]*)?\r\n(?:%b)*\r\n" % _FIELD)
_TRAILER = re.compile(_FIELD)
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding|connection):([^\r]*)")
_CHUNK = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]*)?\r\n")


class Wanted(NamedTuple):
    """What the request implies about the response's body."""

    bodiless: bool
    """The request is a HEAD, so the response has no body whatever its headers say."""
    limit: int | None
    """The largest body to accept, in bytes. With None, a body of any size is read and discarded."""


class Sink(Protocol):
    """Takes a streamed response."""

    def start(self, status: int, head: bytes) -> None: ...

    def write(self, data: bytes) -> None: ...


def too_large(limit: int) -> BodyTooLarge:
    return BodyTooLarge(f"the body is over {limit} bytes: raise max_body, or pass discard_body=True")


def _malformed_part(head: bytes) -> str:
    for number, line in enumerate(head.split(b"\r\n")[1:-2], start=1):
        if not _TRAILER.fullmatch(line + b"\r\n"):
            return f"header number {number}"
    return "status line"


Parsed = tuple[Response, bool, int | None]
"""A complete response, whether its connection can carry another request, and the length of the head and the
body together if the head alone determines it. A named tuple would take a tenth of the time of parsing."""


class Parser:
    """Parses one HTTP/1 response incrementally, and enforces the limits on its size."""

    def __init__(self, data: bytes, wanted: Wanted, sink: Sink | None = None) -> None:
        self._data = data
        self._at = 0
        self._wanted = wanted if sink is None else wanted._replace(limit=None)
        self._sink = sink
        self._body = bytearray()

    def parse(self) -> Steps[Parsed]:
        head, status, modern = yield from self._final_head()
        fields: dict[bytes, list[bytes]] = {}
        for name, value in _FRAMING.findall(head.lower()):
            fields.setdefault(name, []).extend(item.strip() for item in value.split(b","))
        options = fields.get(b"connection", ())
        reusable = b"close" not in options and (modern or b"keep-alive" in options)
        codings, lengths = fields.get(b"transfer-encoding"), fields.get(b"content-length")
        size = None
        if self._sink is not None:
            self._sink.start(status, head)
        if self._wanted.bodiless or status in (204, 304):
            size = len(head)
        elif codings and lengths:
            raise ProtocolError("the response has both Content-Length and Transfer-Encoding")
        elif lengths:
            if len(set(lengths)) > 1 or not lengths[0].isdigit() or len(lengths[0]) > 19:
                raise ProtocolError("the response's Content-Length is not one number of up to 19 digits")
            size = len(head) + int(lengths[0])
            yield from self._content(int(lengths[0]))
        elif codings and codings[-1] == b"chunked":
            yield from self._chunks()
        else:
            yield from self._until_closed()
            reusable = False
        # Bytes after the response belong to no request, so the connection cannot be reused safely.
        reusable = reusable and self._at == len(self._data)
        return Response(status, head, bytes(self._body)), reusable, size

    def _final_head(self) -> Steps[tuple[bytes, int, bool]]:
        # Interim (1xx) responses count against the same limit, or they could go on forever.
        room = HEAD_BYTES
        while True:
            # The prefix is checked first, since a server of another protocol may never send an empty line.
            while not self._data.startswith(b"HTTP/1.", self._at):
                if not b"HTTP/1.".startswith(start := self._data[self._at : self._at + 40]):
                    raise ProtocolError(
                        f"the response starts with {kind_of_data(start)}, not with an HTTP/1 status line: "
                        "check the scheme and port"
                    )
                yield from self._more("head")
            head = yield from self._through(b"\r\n\r\n", room, "head")
            match = _HEAD.fullmatch(head)
            if match is None:
                raise ProtocolError(f"the response's {_malformed_part(head)} is malformed")
            status = int(match[2])
            if status >= 200:
                return head, status, match[1] == b"1"
            if status == 101:
                raise ProtocolError("the server switched protocols: send no Upgrade header")
            room -= len(head)

    def _chunks(self) -> Steps[None]:
        while True:
            line = yield from self._through(b"\n", HEAD_BYTES, "chunk size")
            match = _CHUNK.fullmatch(line)
            if match is None:
                raise ProtocolError("the response has a malformed chunk size")
            if not (length := int(match[1], 16)):
                break
            yield from self._content(length)
            while len(self._data) - self._at < 2:
                yield from self._more("body")
            if not self._data.startswith(b"\r\n", self._at):
                raise ProtocolError("a chunk of the response is longer than its stated size")
            self._at += 2
        room = HEAD_BYTES
        while (line := (yield from self._through(b"\n", room, "trailer"))) != b"\r\n":
            if not _TRAILER.fullmatch(line):
                raise ProtocolError("the response's trailer is malformed")
            room -= len(line)

    def _content(self, length: int) -> Steps[None]:
        self._admit(length)
        while length := length - self._take(length):
            yield from self._more("body")

    def _until_closed(self) -> Steps[None]:
        while True:
            self._admit(len(self._data) - self._at)
            self._take(len(self._data))
            self._data, self._at = (yield), 0
            if not self._data:
                return

    def _admit(self, length: int) -> None:
        limit = self._wanted.limit
        if limit is not None and len(self._body) + length > limit:
            raise too_large(limit)

    def _take(self, most: int) -> int:
        count = min(most, len(self._data) - self._at)
        if self._wanted.limit is not None:
            self._body += self._data[self._at : self._at + count]
        elif self._sink is not None:
            self._sink.write(self._data[self._at : self._at + count])
        self._at += count
        return count

    def _through(self, end: bytes, room: int, part: str) -> Steps[bytes]:
        searched = 0
        while (found := self._data.find(end, self._at + searched, self._at + room)) < 0:
            waiting = len(self._data) - self._at
            if waiting >= room:
                raise ProtocolError(f"the response's {part} is longer than {HEAD_BYTES} bytes")
            if self._data.find(b"\n\n", self._at + searched) >= 0:
                raise ProtocolError("the response's lines end with LF in place of CRLF")
            searched = max(waiting - len(end), 0)
            yield from self._more(part)
        start, self._at = self._at, found + len(end)
        return self._data[start : self._at]

    def _more(self, part: str) -> Steps[None]:
        data = yield
        if not data:
            raise ConnectionClosed(f"the connection was closed in the middle of the response's {part}")
        self._data, self._at = self._data[self._at :] + data, 0
