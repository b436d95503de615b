"""A request whose bytes are built once, and what happens around its exchanges: cookies and redirects."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from paceline_sdk.http.cookies import CookieJar, Site
from paceline_sdk.http.errors import TooManyRedirects
from paceline_sdk.http.parsing import Wanted
from paceline_sdk.http.pool import Pool
from paceline_sdk.http.redirects import MAX_REDIRECTS, REDIRECTS, is_redirect, redirected
from paceline_sdk.http.response import Redirected, Response
from paceline_sdk.http.sender import Sender
from paceline_sdk.http.urls import Origin
from paceline_sdk.http.writing import Message, cookie_host, fixed_lines, value_of, with_lines

_EXPECT_A_BODY = frozenset({"POST", "PUT", "PATCH"})


class Policy(NamedTuple):
    """How a request is sent, and any that its redirects lead to."""

    pool_for: Callable[[Origin, bool], Pool]
    timeout: float | None
    limit: int | None
    cookies: CookieJar | None
    follow_redirects: bool


class Prepared:
    """An encoded request, as returned by `Client.prepare`. Any number of tasks may send it at the same
    time."""

    __slots__ = (
        "_bytes",
        "_cookie",
        "_lines",
        "_message",
        "_plain",
        "_policy",
        "_rest",
        "_sender",
        "_site",
        "_start",
    )

    def __init__(self, message: Message, policy: Policy) -> None:
        method, fields = message.method, message.fields
        pool = policy.pool_for(message.origin, message.foreign)
        closes = "close" in fields.get("connection", "").lower()
        self._message = message
        self._policy = policy
        self._sender = Sender(pool, method, Wanted(method == "HEAD", policy.limit), closes)
        self._start = f"{method} ".encode()
        self._lines, self._rest = fixed_lines(message)
        self._cookie = value_of(fields, "cookie").encode() if "cookie" in fields else b""
        self._site: Site | None = None
        self._plain = policy.timeout is None and policy.cookies is None and not policy.follow_redirects
        self._bytes = self._encode(message.target, b"", self._cookie, message.content) if self._plain else b""

    async def send(self, *, cookies: CookieJar | None = None) -> Response:
        """Send the request and return the response, whatever its status. Raises an `HttpError` if no complete
        response arrives. `cookies` is a jar to use instead of the client's."""
        if self._plain and cookies is None:
            return await self._sender.exchange(self._bytes)
        return await self._send_changed(None, b"", None, cookies)

    async def _send_changed(
        self, target: str | None, lines: bytes, content: bytes | None, jar: CookieJar | None
    ) -> Response:
        """Send the request with another target, more header lines or another body. This is for the package's
        own workloads, since nothing here is checked or escaped."""
        policy, request = self._policy, self
        if jar is None:
            jar = policy.cookies
        deadline = None if policy.timeout is None else asyncio.get_running_loop().time() + policy.timeout
        if target is None:
            target = self._message.target
        if content is None:
            content = self._message.content
        visited: tuple[str, ...] = ()
        while True:
            cookie = request._cookie
            if jar is not None:
                site = request._site or request._find_site()
                if stored := jar._value_for(site, target):
                    cookie = b"%b; %b" % (cookie, stored) if cookie else stored
            response = await request._sender.exchange(
                request._encode(target, lines, cookie, content), deadline
            )
            if jar is not None and b"\nset-cookie:" in response.head.lower():
                jar._store(site, target, response.head)
            if response.status not in REDIRECTS or not policy.follow_redirects or not is_redirect(response):
                return Redirected(response, visited) if visited else response
            if len(visited) == MAX_REDIRECTS:
                raise TooManyRedirects(
                    f"{self._message.origin} led to over {MAX_REDIRECTS} redirects: look for a loop, such as "
                    "a login that needs cookies"
                )
            sent = with_lines(request._message, lines)._replace(target=target, content=content)
            message = redirected(sent, response)
            visited += (message.origin.url + message.target,)
            request, target, lines, content = Prepared(message, policy), message.target, b"", message.content

    def _encode(self, target: str, lines: bytes, cookie: bytes, content: bytes | None) -> bytes:
        if cookie:
            lines = b"%bCookie: %b\r\n" % (lines, cookie)
        if content is None:
            if self._message.method not in _EXPECT_A_BODY:
                return b"".join((self._start, target.encode(), self._lines, self._rest, lines, b"\r\n"))
            content = b""
        parts = (self._start, target.encode(), self._lines, len(content), self._rest, lines, content)
        return b"%b%b%bContent-Length: %d\r\n%b%b\r\n%b" % parts

    def _find_site(self) -> Site:
        self._site = Site(cookie_host(self._message), self._message.origin.tls)
        return self._site
