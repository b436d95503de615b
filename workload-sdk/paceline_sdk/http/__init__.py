"""HTTP load. `Request` and `Journey` are workloads that need no code, and `Client` is an HTTP client for
your own workloads."""

from typing import TYPE_CHECKING

from paceline_sdk.http.client import Client
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.errors import (
    BodyTooLarge,
    ConnectFailed,
    ConnectionClosed,
    ConnectionRefused,
    ConnectionReset,
    DecompressionError,
    FileUnreadable,
    HttpError,
    NameNotResolved,
    OutOfSockets,
    ProtocolError,
    ProxyError,
    RedirectRefused,
    Timeout,
    TLSError,
    TooManyRedirects,
)
from paceline_sdk.http.events import Event
from paceline_sdk.http.files import File
from paceline_sdk.http.prepared import Prepared
from paceline_sdk.http.response import Headers, Response
from paceline_sdk.http.streams import Stream
from paceline_sdk.http.workload import Request

if TYPE_CHECKING:
    from paceline_sdk.http.journey import Journey
else:

    def __getattr__(name: str) -> object:
        """`Journey` is no plain member, so that `module: paceline_sdk.http` names just one workload."""
        if name != "Journey":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from paceline_sdk.http.journey import Journey

        return Journey


__all__ = [
    "BodyTooLarge",
    "Client",
    "ConnectFailed",
    "ConnectionClosed",
    "ConnectionRefused",
    "ConnectionReset",
    "CookieJar",
    "DecompressionError",
    "Event",
    "File",
    "FileUnreadable",
    "Headers",
    "HttpError",
    "Journey",
    "NameNotResolved",
    "OutOfSockets",
    "Prepared",
    "ProtocolError",
    "ProxyError",
    "RedirectRefused",
    "Request",
    "Response",
    "Stream",
    "TLSError",
    "Timeout",
    "TooManyRedirects",
]
