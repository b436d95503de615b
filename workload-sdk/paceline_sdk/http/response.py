"""A response, whose headers and text are decoded only when they are asked for."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

_CHARSET = re.compile(r';\s*charset="?([\w.:-]+)', re.IGNORECASE)


class Headers(Mapping[str, str]):
    """A response's headers. Names are case-insensitive, and the values of a repeated header are joined by
    commas."""

    def __init__(self, head: bytes) -> None:
        self._values: dict[str, list[str]] = {}
        for line in head.decode("latin-1").split("\r\n")[1:-2]:
            name, _, value = line.partition(":")
            self._values.setdefault(name.lower(), []).append(value.strip(" \t"))

    def get_all(self, name: str) -> list[str]:
        """The values of a repeated header as a list. Use this for Set-Cookie, whose values may hold
        commas."""
        return list(self._values.get(name.lower(), ()))

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._values[name.lower()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Headers({dict(self)})"


class Response:
    """A complete HTTP response. Do not change it, since identical responses may share one object."""

    __slots__ = ("_headers", "body", "head", "status")

    def __init__(self, status: int, head: bytes, body: bytes) -> None:
        self.status = status
        """The status code, such as 200."""
        self.head = head
        """The status line and the headers, as they were sent."""
        self.body = body
        """The body's bytes. Empty if the request was made with `discard_body=True`."""
        self._headers: Headers | None = None

    @property
    def ok(self) -> bool:
        """Whether the status is from 200 to 299."""
        return 200 <= self.status < 300

    @property
    def redirects(self) -> tuple[str, ...]:
        """The URLs that the request was redirected to, in order. This response is from the last one."""
        return ()

    @property
    def headers(self) -> Headers:
        """The headers, which are parsed when they are first read."""
        if self._headers is None:
            self._headers = Headers(self.head)
        return self._headers

    @property
    def text(self) -> str:
        """The body, decoded with its declared charset or else as UTF-8. Invalid bytes become U+FFFD."""
        declared = _CHARSET.search(self.headers.get("content-type", ""))
        try:
            return self.body.decode(declared[1] if declared else "utf-8", "replace")
        except (LookupError, UnicodeError):
            return self.body.decode("utf-8", "replace")

    def json(self) -> Any:
        """The body, parsed as JSON."""
        return json.loads(self.body)

    def __repr__(self) -> str:
        return f"<Response {self.status}, {len(self.body)} bytes>"


class Redirected(Response):
    """The response at the end of a chain of redirects."""

    __slots__ = ("_redirects",)

    def __init__(self, last: Response, redirects: tuple[str, ...]) -> None:
        super().__init__(last.status, last.head, last.body)
        self._redirects = redirects

    @property
    def redirects(self) -> tuple[str, ...]:
        return self._redirects
