"""An HTTP proxy. It is given `http://` requests to forward, and opens a tunnel for `https://`."""

from typing import NamedTuple

from paceline_sdk.http.connection import Connection
from paceline_sdk.http.errors import ProxyError
from paceline_sdk.http.urls import Origin, parse_url


class Proxy(NamedTuple):
    origin: Origin
    authorization: str
    """The Proxy-Authorization line, or an empty text."""


def parse_proxy(url: str) -> Proxy:
    if not url.lower().startswith("http://"):
        raise ValueError("proxy must start with http://, also for https:// requests: write http://host:3128")
    try:
        origin, target, credentials = parse_url(url)
    except ValueError as error:
        raise ValueError(f"proxy: {error}") from None
    if target != "/":
        raise ValueError("proxy cannot have a path or a query: write http://host:3128")
    return Proxy(origin, f"Proxy-Authorization: {credentials}\r\n" if credentials else "")


async def open_tunnel(connection: Connection, proxy: Proxy, origin: Origin) -> None:
    message = f"CONNECT {origin} HTTP/1.1\r\nHost: {origin}\r\n{proxy.authorization}\r\n"
    response = await connection.ask_proxy(message.encode())
    if not response.ok:
        advice = "put user:password@ in the proxy's URL" if response.status == 407 else "see the proxy's log"
        raise ProxyError(f"the proxy {proxy.origin} answered {response.status} to CONNECT {origin}: {advice}")
