"""The fast path for parsing a response: httptools, for a valid response that arrived in one piece."""

import httptools

from paceline_sdk.http.parsing import HEAD_BYTES, Parsed, Wanted
from paceline_sdk.http.response import Response


class WholeParser:
    """Parses a complete, valid response and declines anything else.

    The plain parser handles what is declined, so limits and errors are the same with or without httptools.
    """

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._begun = 0
        self._reusable: bool | None = None
        self.on_body = self._pieces.append
        self._parser = httptools.HttpResponseParser(self)  # type: ignore[arg-type, unused-ignore]

    def parse(self, data: bytes, wanted: Wanted) -> Parsed | None:
        """Return None to decline. The parser's state is then unknown, so it must not be used again."""
        if wanted.bodiless or len(data) > HEAD_BYTES or not data.startswith(b"HTTP/1.1 "):
            return None
        self._begun, self._reusable = 0, None
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            return None
        status = self._parser.get_status_code()
        body = b"".join(self._pieces)
        self._pieces.clear()
        if self._reusable is None or self._begun != 1 or status < 200:
            return None
        head = data[: data.find(b"\r\n\r\n") + 4]
        size = len(data) if len(head) + len(body) == len(data) else None
        if size is None and not data.endswith(b"\r\n0\r\n\r\n"):
            # llhttp silently skips line breaks after a response, so those are left to the plain parser.
            return None
        if wanted.limit is None:
            body = b""
        elif len(body) > wanted.limit:
            return None
        return Response(status, head, body), self._reusable, size

    def on_message_begin(self) -> None:
        self._begun += 1

    def on_message_complete(self) -> None:
        self._reusable = self._parser.should_keep_alive()
