"""The HTTP/1.1 client that async workloads use.

`Client.prepare` encodes a request (`urls.py`, `bodies.py`, `writing.py`) into a `Prepared`. Sending that
takes a `Connection` from the origin's `Pool`, and `reading.py` turns the answer into a `Response`.
"""

import asyncio
import os
from typing import TYPE_CHECKING, Self, TypedDict, Unpack

from paceline_sdk.http.bodies import Body, encode_content
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.pool import Pool
from paceline_sdk.http.prepared import Policy, Prepared
from paceline_sdk.http.response import Response
from paceline_sdk.http.tls import tls_context
from paceline_sdk.http.urls import Origin, Params, parse_url
from paceline_sdk.http.writing import (
    HeaderValues,
    checked_fields,
    checked_method,
    content_type,
    make_message,
)
from paceline_sdk.user_code.descriptors import RESERVE

if TYPE_CHECKING:
    from ssl import SSLContext

MAX_BODY = 64 * 1024 * 1024


class Options(TypedDict, total=False):
    """The keyword arguments of `Client.prepare`."""

    params: Params | None
    headers: HeaderValues | None
    body: Body | None
    json: object
    form: Params | None
    discard_body: bool
    cookies: CookieJar | None
    follow_redirects: bool | None


class Client:
    """An HTTP/1.1 client for async workloads. Use each client on one event loop only.

    It keeps connections open, and opens another whenever all are busy. A URL that starts with `/` is appended
    to `base_url`, and `headers` are sent with every request. `timeout` limits a whole request, in seconds,
    and `max_body` limits a response's body, in bytes. `ca` is a file's path or PEM text with the certificate
    authorities to trust instead of the operating system's. `verify=False` turns the check of certificates
    off.
    """

    def __init__(
        self,
        base_url: str = "",
        *,
        headers: HeaderValues | None = None,
        timeout: float | None = None,
        max_body: int = MAX_BODY,
        ca: str | os.PathLike[str] | None = None,
        verify: bool = True,
        cookies: bool | CookieJar = False,
        follow_redirects: bool = False,
    ) -> None:
        """Create a client. Connections are opened when requests need them."""
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout must be a number of seconds above 0, or None, not {timeout}")
        if max_body < 0:
            raise ValueError(f"max_body must be a number of bytes, not {max_body}")
        if not isinstance(verify, bool):
            raise ValueError("verify must be True or False: give an authority's certificate as ca")
        if ca is not None and not verify:
            raise ValueError("ca has no effect with verify=False: give only one of them")
        if "?" in base_url or "#" in base_url:
            raise ValueError("base_url cannot have a query or a fragment: pass params with each request")
        if not isinstance(cookies, bool | CookieJar):
            raise ValueError("cookies must be True, False or a CookieJar: send a fixed cookie in headers")
        self.cookies = CookieJar() if cookies is True else cookies or None
        """The client's cookie jar, or None if it keeps no cookies."""
        self._follow_redirects = follow_redirects
        self._base_url = base_url.rstrip("/")
        self._fields = {} if headers is None else checked_fields(headers)
        self._timeout = timeout
        self._max_body = max_body
        self._verify = verify
        self._tls: SSLContext | None = None if ca is None else tls_context(ca, verify)
        self._pools: dict[Origin, Pool] = {}
        self._closed = False
        if base_url:
            # This loads the CA certificates now, so that it does not happen during a measured request.
            self._pool_for(parse_url(base_url).origin)

    def prepare(
        self,
        method: str,
        url: str,
        *,
        params: Params | None = None,
        headers: HeaderValues | None = None,
        body: Body | None = None,
        json: object = None,
        form: Params | None = None,
        discard_body: bool = False,
        cookies: CookieJar | None = None,
        follow_redirects: bool | None = None,
    ) -> Prepared:
        """Check and encode a request once, so that you can `send()` it many times. Raises ValueError if it is
        invalid. Give at most one of `body`, `json` and `form`."""
        method = checked_method(method)
        parsed = parse_url(self._base_url + url if url.startswith("/") else url, params)
        own = None if headers is None else checked_fields(headers)
        fields = self._fields | own if own else self._fields
        declared = content_type(fields) if "content-type" in fields else ""
        content, media = encode_content(body, json, form, declared, not own or "content-type" not in own)
        policy = Policy(
            self._pool_for,
            self._timeout,
            None if discard_body else self._max_body,
            cookies or self.cookies,
            self._follow_redirects if follow_redirects is None else follow_redirects,
        )
        return Prepared(make_message(method, parsed, fields, content, media), policy)

    async def request(self, method: str, url: str, **options: Unpack[Options]) -> Response:
        """Send a request and return the response, whatever its status. Raises an `HttpError` if no complete
        response arrives."""
        return await self.prepare(method, url, **options).send()

    async def get(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method GET."""
        return await self.prepare("GET", url, **options).send()

    async def head(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method HEAD."""
        return await self.prepare("HEAD", url, **options).send()

    async def post(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method POST."""
        return await self.prepare("POST", url, **options).send()

    async def put(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method PUT."""
        return await self.prepare("PUT", url, **options).send()

    async def patch(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method PATCH."""
        return await self.prepare("PATCH", url, **options).send()

    async def delete(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method DELETE."""
        return await self.prepare("DELETE", url, **options).send()

    async def close(self) -> None:
        """Close every connection. Requests that are in progress fail."""
        self._closed = True
        for pool in self._pools.values():
            pool.close()
        # The event loop releases the sockets in its next iteration.
        await asyncio.sleep(0)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _pool_for(self, origin: Origin, foreign: bool = False) -> Pool:
        if self._closed:
            raise RuntimeError("this HTTP client is closed: make a new one")
        if origin not in self._pools:
            if origin.tls and self._tls is None:
                # Without a free file descriptor, OpenSSL would silently load no CA certificates.
                with RESERVE.borrowed():
                    self._tls = tls_context(None, self._verify)
            self._pools[origin] = Pool(origin, self._tls if origin.tls else None)
        return self._pools[origin]
