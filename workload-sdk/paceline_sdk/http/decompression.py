"""Decompresses gzip and deflate bodies in small pieces, and stops at the limit on a body's size."""

import io
import re
import zlib
from collections.abc import Iterator

from paceline_sdk.http.errors import BodyTooLarge, DecompressionError
from paceline_sdk.http.redaction import known_codings
from paceline_sdk.http.response import Response

ACCEPT_ENCODING = {"accept-encoding": "Accept-Encoding: gzip, deflate\r\n"}

_PIECE = 64 * 1024
# zlib copies the unread input at every step, so it gets little at a time.
_INPUT = 16 * 1024
_CONTENT_ENCODING = re.compile(rb"\n(?i:content-encoding):([^\r\n]*)")


class Inflater:
    """Decompresses one body."""

    def __init__(self, gzip: bool, limit: int) -> None:
        self._gzip = gzip
        self._limit = limit
        self._size = 0
        self._start = b""
        self._stream: zlib._Decompress | None = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), _INPUT):
            try:
                yield from self._inflate(data[start : start + _INPUT])
            except zlib.error as error:
                raise DecompressionError(f"the response's compressed body is damaged ({error})") from None

    def finish(self) -> None:
        if self._start or (self._stream is not None and not self._stream.eof):
            raise DecompressionError("the response's compressed body ends too early")

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        data, self._start = self._start + data, b""
        while True:
            if self._stream is None or self._stream.eof:
                if self._stream is not None and data and not self._gzip:
                    raise zlib.error("there are bytes after its end")
                if len(data) < 2:
                    self._start = data
                    return
                # A gzip body may have several members.
                self._stream = zlib.decompressobj(self._window_bits(data))
            piece = self._stream.decompress(data, min(_PIECE, self._limit - self._size + 1))
            self._size += len(piece)
            if self._size > self._limit:
                raise BodyTooLarge(f"the body decompresses to over {self._limit} bytes: raise max_body")
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if piece:
                yield piece
            elif not data:
                return

    def _window_bits(self, start: bytes) -> int:
        if self._gzip:
            return 16 + zlib.MAX_WBITS
        # Some servers send deflate without the zlib header that it should have.
        has_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
        return zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS


def inflater_for(head: bytes, limit: int) -> Inflater | None:
    """Return None if the response is not compressed."""
    named = b",".join(_CONTENT_ENCODING.findall(head)).lower().replace(b",", b" ").split()
    codings = [coding for coding in named if coding != b"identity"]
    if not codings:
        return None
    if len(codings) > 1 or codings[0] not in (b"gzip", b"x-gzip", b"deflate"):
        raise DecompressionError(
            f"the response's Content-Encoding is {known_codings(codings)}, but the "
            "client decompresses only gzip or deflate: change Accept-Encoding, or turn decompress off"
        )
    return Inflater(codings[0] != b"deflate", limit)


def decompressed(response: Response, limit: int) -> Response:
    inflater = inflater_for(response.head, limit)
    if inflater is None:
        return response
    # BytesIO hands over its buffer without a copy, which joining the pieces would not.
    body = io.BytesIO()
    body.writelines(inflater.feed(response.body))
    inflater.finish()
    return Response(response.status, response.head, body.getvalue())
