"""Describing what a server sent without quoting it.

A server may echo a request's credentials anywhere in its answer, cut short or re-encoded, so masking cannot
find them all. An error therefore holds only numbers, and words from the lists here.
"""

import ipaddress
import re

from paceline_sdk.http.errors import HttpError

_PROTOCOLS = (
    (re.compile(rb"[\x15\x16]\x03"), "TLS"),
    (re.compile(rb"HTTP/1\.[01] "), "an HTTP/1 response"),
    (re.compile(rb"\x00..[\x04\x07]\x00\x00\x00\x00\x00", re.DOTALL), "HTTP/2"),
    (re.compile(rb"SSH-"), "SSH"),
    (re.compile(rb"\s*<"), "HTML or XML"),
    (re.compile(rb"[\t\r\n\x20-\x7e]*\Z"), "text"),
)
_CODINGS = (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd", b"compress")


def kind_of_data(data: bytes) -> str:
    """What these bytes seem to be the start of."""
    return next((name for start, name in _PROTOCOLS if start.match(data[:40])), "binary data")


def known_codings(codings: list[bytes]) -> str:
    return b", ".join(codings[:5]).decode() if set(codings).issubset(_CODINGS) else "an unknown one"


def without_host(error: HttpError, host: str) -> HttpError:
    """The same error, without the name of a host that a redirect led to. An IP address stays."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        name = rf"(?<![\w.-]){re.escape(host)}(?![\w-])"
        return type(error)(re.sub(name, "<the redirect's host>", str(error)))
    return error
