"""HTTP load. `Request` is a workload that needs no code, and `Client` is an HTTP client for your own
workloads."""

from paceline_sdk.http.client import Client
from paceline_sdk.http.cookies import CookieJar
from paceline_sdk.http.errors import (
    BodyTooLarge,
    ConnectFailed,
    ConnectionClosed,
    ConnectionRefused,
    ConnectionReset,
    HttpError,
    NameNotResolved,
    OutOfSockets,
    ProtocolError,
    RedirectRefused,
    Timeout,
    TLSError,
    TooManyRedirects,
)
from paceline_sdk.http.prepared import Prepared
from paceline_sdk.http.response import Headers, Response
from paceline_sdk.http.workload import Request

__all__ = [
    "BodyTooLarge",
    "Client",
    "ConnectFailed",
    "ConnectionClosed",
    "ConnectionRefused",
    "ConnectionReset",
    "CookieJar",
    "Headers",
    "HttpError",
    "NameNotResolved",
    "OutOfSockets",
    "Prepared",
    "ProtocolError",
    "RedirectRefused",
    "Request",
    "Response",
    "TLSError",
    "Timeout",
    "TooManyRedirects",
]
