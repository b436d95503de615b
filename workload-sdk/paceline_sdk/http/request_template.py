"""A request with references, compiled once so that sending it only escapes values and joins bytes.

Each reference is replaced with a unique word, and the client encodes that request by its usual rules. The
encoded target, headers and body are then split at those words.
"""

import re
from collections.abc import Coroutine
from functools import partial
from typing import Any

from paceline_sdk.http import escaping
from paceline_sdk.http.client import Client
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.prepared import Prepared
from paceline_sdk.http.request_parts import (
    Encoded,
    Marks,
    Positions,
    Values,
    compile_content,
    compile_headers,
    compile_target,
    link_escape,
    with_one_query,
)
from paceline_sdk.http.response import Response
from paceline_sdk.http.streams import Inbox, Stream
from paceline_sdk.http.urls import parse_url
from paceline_sdk.operation import Operation
from paceline_sdk.shared.templates import (
    Reference,
    is_open,
    map_texts,
    parts_of,
    references_in,
    texts_in,
)

# The client acts on these headers, so a request in which one varies is prepared anew each time.
_INTERPRETED = ("host", "cookie", "connection", "user-agent", "accept-encoding")
_BODIES = ("body", "json", "form")
_TARGET = re.compile(r"^([^/]*//[^/?#]*).*", re.DOTALL)


class RequestTemplate:
    """The options are those of `Client.prepare`, and their texts may be templates. Raises ValueError."""

    def __init__(
        self, client: Client, method: str, url: str, positions: Positions, base_url: str = "", **options: Any
    ) -> None:
        marks, first = Marks(), parts_of(url)[0]
        self._is_link = isinstance(first, Reference) and first.varies
        url = escaping.url_with_values(url, marks.mark)
        if self._is_link or url.startswith("/"):
            url = f"{base_url}{'/' if self._is_link else ''}{url}"
        parsed = parse_url(url, map_texts(options.pop("params", None), marks.in_text))
        target = compile_target(
            parsed.target, marks, positions, link_escape(base_url) if self._is_link else None
        )
        given = options.pop("headers", None) or {}
        headers, lines = compile_headers(given, positions)
        content = Encoded(positions)
        if isinstance(pairs := options.get("form"), list):
            options["form"] = {name: [value for key, value in pairs if key == name] for name in dict(pairs)}
        if any(map(references_in, (text for name in _BODIES for _, text in texts_in(options.get(name))))):
            content, headers = compile_content(
                [options.pop(name, None) for name in _BODIES], headers, marks, positions
            )
            options["body"] = b"" if content.gaps else content.fill(())
        if marks.missing:
            raise ValueError(
                "a reference that varies cannot be in the host, and a body with one must be UTF-8"
            )
        url = _TARGET.sub(r"\1", url) + ("/" if target.gaps else target.fill(()).decode())
        self._headers, self._prepare = headers, partial(client.prepare, method, url, **options)
        self._prepares_anew = any(name.lower() in _INTERPRETED for name in given if is_open(given[name]))
        self._target, self._lines, self._content = (
            each if each.gaps else None for each in (target, lines, content)
        )
        self.prepared: Prepared = self._prepare(headers=headers)
        """The request itself, if nothing in it varies."""
        self.varies = bool(self._target or self._lines or self._content)

    def send(
        self,
        values: Values,
        jar: CookieJar | None,
        timings: Operation | None = None,
        inbox: Inbox | None = None,
    ) -> Coroutine[Any, Any, Response]:
        """Raises `InvalidValue` before anything is sent."""
        prepared, target, lines, content = self.prepared, None, b"", None
        if self._target is not None:
            target = self._target.fill(values).decode()
            if self._is_link:
                target = with_one_query(target)
        if self._lines is not None:
            lines = self._lines.fill(values)
            if self._prepares_anew:
                more = dict(line.split(": ", 1) for line in lines.decode().split("\r\n")[:-1])
                prepared, lines = self._prepare(headers=self._headers | more), b""
        if self._content is not None:
            content = self._content.fill(values)
        return prepared._send_changed(target, lines, content, jar, timings, inbox)

    def stream(self, values: Values, jar: CookieJar | None, timings: Operation | None) -> Stream:
        policy = self.prepared._policy
        return Stream(partial(self.send, values, jar, timings), policy.max_body, policy.decompress)
