"""The HTTP client that async workloads use.

`Client.prepare` encodes a request (`urls.py`, `bodies.py`, `writing.py`) into a `Prepared`, which applies
cookies and redirects. Its `Sender` takes a `Connection` from the origin's `Pool`, and `reading.py` turns the
answer into a `Response`. For HTTP/2, `http2_pool.py` stands in for the pool.
"""

import asyncio
import os
from collections.abc import Awaitable
from typing import Self, TypedDict, Unpack

from paceline_sdk.http.bodies import Body, encode_content
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.decompression import ACCEPT_ENCODING
from paceline_sdk.http.pools import Pools
from paceline_sdk.http.prepared import Policy, Prepared
from paceline_sdk.http.proxies import parse_proxy
from paceline_sdk.http.response import Response
from paceline_sdk.http.streams import Stream
from paceline_sdk.http.tls import TlsSettings, check_server_name
from paceline_sdk.http.urls import Params, parse_url
from paceline_sdk.http.writing import HeaderValues, checked_fields, checked_method, content_type, make_message
from paceline_sdk.operation import Operation

MAX_BODY = 64 * 1024 * 1024


class _PrepareOptions(TypedDict, total=False):
    params: Params | None
    headers: HeaderValues | None
    body: Body | None
    json: object
    form: Params | None
    multipart: Params | None
    discard_body: bool
    cookies: CookieJar | None
    follow_redirects: bool | None


class Options(_PrepareOptions, total=False):
    """The keyword arguments of `Client.prepare`, and the operation that gets the request's timings."""

    timings: Operation | None


class Client:
    """An HTTP client for async workloads. Use each client on one event loop only.

    It keeps connections open, and opens another whenever all are busy. A URL that starts with `/` is appended
    to `base_url`, and `headers` are sent with every request. `timeout` limits a whole request, in seconds,
    and `max_body` limits a response's body, in bytes. `ca` is a file's path or PEM text with the certificate
    authorities to trust instead of the operating system's. `verify=False` turns the check of certificates
    off.

    The rest is off by default. `cookies` is True or a `CookieJar`. `decompress` asks for gzip or deflate and
    decodes it. `cert` and `key` are a client certificate and its private key, as paths or PEM text.
    `server_name` is the name to ask for and verify in a TLS handshake. `proxy` is an `http://` URL. `http2`
    needs the package h2.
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
        decompress: bool = False,
        cert: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
        server_name: str | None = None,
        proxy: str | None = None,
        http2: bool = False,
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
        if key is not None and cert is None:
            raise ValueError("key has no effect without cert: give the client certificate too")
        if server_name is not None:
            check_server_name("server_name", server_name)
        self._cookies = CookieJar() if cookies is True else cookies or None
        self._base_url = base_url.rstrip("/")
        self._fields = {} if headers is None else checked_fields(headers)
        if decompress:
            self._fields = ACCEPT_ENCODING | self._fields
        tls = TlsSettings(ca, verify, cert, key, server_name, http2)
        self._pools = Pools(tls, None if proxy is None else parse_proxy(proxy))
        self._policy = Policy(
            self._pools, timeout, max_body, False, self._cookies, follow_redirects, decompress
        )
        if base_url:
            # This loads the CA certificates now, so that it does not happen during a measured request.
            self._pools.get(parse_url(base_url).origin)

    @property
    def cookies(self) -> CookieJar | None:
        """The client's cookie jar, or None if it keeps no cookies."""
        return self._cookies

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
        multipart: Params | None = None,
        discard_body: bool = False,
        cookies: CookieJar | None = None,
        follow_redirects: bool | None = None,
    ) -> Prepared:
        """Check and encode a request once, so that you can `send()` it many times. Raises ValueError if it is
        invalid. Give at most one of `body`, `json`, `form` and `multipart`."""
        method = checked_method(method)
        parsed = parse_url(self._base_url + url if url.startswith("/") else url, params)
        own = None if headers is None else checked_fields(headers)
        fields = self._fields | own if own else self._fields
        declared = content_type(fields) if "content-type" in fields else ""
        inherited = not own or "content-type" not in own
        content, media = encode_content(body, json, form, declared, inherited, multipart)
        if "proxy-authorization" in fields and self._pools.proxy is not None:
            # Inside a tunnel, it would go to the server instead.
            raise ValueError("give the proxy's credentials as user:password@ in its URL, not in headers")
        policy = self._policy
        if discard_body or cookies is not None or follow_redirects is not None:
            if not isinstance(cookies, CookieJar | None):
                raise ValueError("a request's cookies must be a CookieJar: send a fixed cookie in headers")
            follows = policy.follow_redirects if follow_redirects is None else follow_redirects
            jar = cookies or self._cookies
            policy = policy._replace(discard_body=discard_body, cookies=jar, follow_redirects=follows)
        return Prepared(make_message(method, parsed, fields, content, media), policy)

    async def request(self, method: str, url: str, **options: Unpack[Options]) -> Response:
        """Send a request and return the response, whatever its status. Raises an `HttpError` if no complete
        response arrives."""
        return await self._send(method, url, **options)

    async def get(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method GET."""
        return await self._send("GET", url, **options)

    async def head(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method HEAD."""
        return await self._send("HEAD", url, **options)

    async def post(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method POST."""
        return await self._send("POST", url, **options)

    async def put(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method PUT."""
        return await self._send("PUT", url, **options)

    async def patch(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method PATCH."""
        return await self._send("PATCH", url, **options)

    async def delete(self, url: str, **options: Unpack[Options]) -> Response:
        """Like `request`, with the method DELETE."""
        return await self._send("DELETE", url, **options)

    def stream(self, method: str, url: str, **options: Unpack[Options]) -> Stream:
        """Like `request`, but for a response that is read as it arrives, inside `async with`."""
        return self._stream(method, url, **options)

    async def close(self) -> None:
        """Close every connection. Requests that are in progress fail."""
        self._pools.close()
        # The event loop releases the sockets in its next iteration.
        await asyncio.sleep(0)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _send(
        self, method: str, url: str, timings: Operation | None = None, **options: Unpack[_PrepareOptions]
    ) -> Awaitable[Response]:
        return self.prepare(method, url, **options).send(timings=timings)

    def _stream(
        self, method: str, url: str, timings: Operation | None = None, **options: Unpack[_PrepareOptions]
    ) -> Stream:
        return self.prepare(method, url, **options).stream(timings=timings)
