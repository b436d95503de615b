"""A request whose bytes are built once, and what happens around its exchanges: cookies, redirects and
decompression."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from paceline_sdk.http.cookies import CookieJar, Site, find_cookie
from paceline_sdk.http.decompression import decompressed
from paceline_sdk.http.errors import HttpError, RedirectRefused, TooManyRedirects
from paceline_sdk.http.extras import Extras
from paceline_sdk.http.files import Upload
from paceline_sdk.http.parsing import Wanted
from paceline_sdk.http.pools import Pools
from paceline_sdk.http.redaction import without_host
from paceline_sdk.http.redirects import MAX_REDIRECTS, REDIRECTS, is_redirect, redirected
from paceline_sdk.http.response import Redirected, Response
from paceline_sdk.http.sender import Sender
from paceline_sdk.http.streams import Inbox, Stream
from paceline_sdk.http.writing import Message, cookie_host, fixed_lines, value_of, with_lines
from paceline_sdk.operation import Operation

_EXPECT_A_BODY = frozenset({"POST", "PUT", "PATCH"})


class Policy(NamedTuple):
    """How a request is sent, and any that its redirects lead to."""

    pools: Pools
    timeout: float | None
    max_body: int
    discard_body: bool
    cookies: CookieJar | None
    follow_redirects: bool
    decompress: bool


class Prepared:
    """An encoded request, as returned by `Client.prepare`. Any number of tasks may send it at the same
    time."""

    __slots__ = ("_bytes", "_cookie", "_lines", "_message", "_policy", "_rest", "_sender", "_site", "_start")

    def __init__(self, message: Message, policy: Policy) -> None:
        method, origin, target, fields, content, foreign = message
        pools, timeout, max_body, discard_body, cookies, follow_redirects, decompress = policy
        wanted = Wanted(method == "HEAD", None if discard_body else max_body)
        closes = "close" in fields.get("connection", "").lower()
        self._message = message
        self._policy = policy
        self._sender = Sender(pools.get(origin, foreign), method, wanted, closes)
        self._start = f"{method} ".encode()
        self._lines, self._rest = fixed_lines(message)
        if pools.proxy is not None and not origin.tls:
            self._start += origin.url.encode()
            self._rest += pools.proxy.authorization.encode()
        self._cookie = value_of(fields, "cookie").encode() if "cookie" in fields else b""
        self._site: Site | None = None
        # Only a request that is always the same single exchange has its bytes ready.
        is_plain = not (timeout or cookies or follow_redirects or decompress or type(content) is Upload)
        self._bytes = self._encode(target, b"", self._cookie, content) if is_plain else b""

    async def send(self, *, cookies: CookieJar | None = None, timings: Operation | None = None) -> Response:
        """Send the request and return the response, whatever its status. Raises an `HttpError` if no complete
        response arrives. `cookies` is a jar to use instead of the client's. `timings` is an operation that
        gets the steps `connect`, `tls` and `firstByte`."""
        if self._bytes and cookies is None and timings is None:
            return await self._sender.exchange(self._bytes)
        return await self._send_changed(None, b"", None, cookies, timings)

    def stream(self, *, cookies: CookieJar | None = None, timings: Operation | None = None) -> Stream:
        """Like `send`, but for a response that is read as it arrives, inside `async with`."""
        send = partial(self._send_changed, None, b"", None, cookies, timings)
        return Stream(send, self._policy.max_body, self._policy.decompress)

    def _fastest_send(self) -> Callable[[], Awaitable[Response]]:
        """A function that does what `send()` does, with one coroutine less."""
        if self._bytes:
            return partial(self._sender.exchange, self._bytes)
        return partial(self._send_changed, None, b"", None, None)

    async def _send_changed(
        self,
        target: str | None,
        lines: bytes,
        content: bytes | Upload | None,
        jar: CookieJar | None,
        operation: Operation | None = None,
        inbox: Inbox | None = None,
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
        try:
            while True:
                cookie = request._cookie
                if jar is not None:
                    site = request._site or request._find_site()
                    if stored := jar._value_for(site, target):
                        cookie = b"%b; %b" % (cookie, stored) if cookie else stored
                data = request._encode(target, lines, cookie, content)
                upload = content if type(content) is Upload else None
                if operation is None and inbox is None and upload is None:
                    response = await request._sender.exchange(data, deadline)
                else:
                    if inbox is not None:
                        inbox.is_final, inbox.redirects = partial(request._on_head, jar, target), visited
                    with (extras := Extras(operation, upload, inbox)):
                        response = await request._sender.exchange(data, deadline, extras)
                if jar is not None and inbox is None and find_cookie(response.head):
                    jar._store(site, target, response.head)
                if (
                    response.status not in REDIRECTS
                    or not policy.follow_redirects
                    or not is_redirect(response)
                ):
                    if policy.decompress and response.body:
                        response = decompressed(response, policy.max_body)
                    return Redirected(response, visited) if visited else response
                if len(visited) == MAX_REDIRECTS:
                    raise TooManyRedirects(
                        f"{self._message.origin} led to over {MAX_REDIRECTS} redirects: look for a loop, "
                        "such as a login that needs cookies"
                    )
                request = request._follow(response, target, lines, content)
                target, lines, content = request._message.target, b"", request._message.content
                visited += (request._message.origin.url + target,)
        except HttpError as error:
            if (host := request._message.origin.host) == self._message.origin.host:
                raise
            raise without_host(error, host) from None

    def _follow(
        self, response: Response, target: str, lines: bytes, content: bytes | Upload | None
    ) -> "Prepared":
        sent = with_lines(self._message, lines)._replace(target=target, content=content)
        try:
            return Prepared(redirected(sent, response), self._policy)
        except ValueError as error:
            raise RedirectRefused(
                f"{sent.origin} sent a Location that cannot be followed ({error})"
            ) from None

    def _on_head(self, jar: CookieJar | None, target: str, response: Response) -> bool:
        """A stream may never end, so its cookies are stored as soon as its head has arrived."""
        if jar is not None:
            jar._store(self._site or self._find_site(), target, response.head)
        return not (self._policy.follow_redirects and is_redirect(response))

    def _encode(self, target: str, lines: bytes, cookie: bytes, content: bytes | Upload | None) -> bytes:
        if cookie:
            lines = b"".join((lines, b"Cookie: ", cookie, b"\r\n"))
        if content is None:
            if self._message.method not in _EXPECT_A_BODY:
                return b"".join((self._start, target.encode(), self._lines, self._rest, lines, b"\r\n"))
            content = b""
        body = content if isinstance(content, bytes) else b""
        length = b"Content-Length: %d\r\n" % len(content)
        return b"".join((self._start, target.encode(), self._lines, length, self._rest, lines, b"\r\n", body))

    def _find_site(self) -> Site:
        self._site = Site(cookie_host(self._message), self._message.origin.tls)
        return self._site
