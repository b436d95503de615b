"""Splitting a URL into its origin, its request target and its credentials."""

import base64
import functools
import ipaddress
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes, urlencode

Params = Mapping[str, object] | Sequence[tuple[str, object]]

# `urllib.parse.urlsplit` is avoided, because it silently drops tabs and line breaks. No error message in this
# module quotes a URL, since it may hold a password.
_URL = re.compile(r"(https?)://([^/?#]*)([^#]*)", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([^:\[\]]+))(?::([0-9]{0,5}))?")
_NAME = re.compile(r"[a-z0-9_.-]{1,254}")
_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9\-._~!$&'()*+,;=:@/?\[\]%]+|%(?![0-9A-Fa-f]{2})")
_BREAKS = re.compile(r"[\r\n\0]")
# Python's codec is IDNA 2003, which turns a name with one of these into a different host's name.
_AMBIGUOUS = re.compile("[ßẞς\u200c\u200d]")


class Origin(NamedTuple):
    """The scheme, host and port of a URL. Requests with the same origin share connections."""

    tls: bool
    host: str
    port: int

    @property
    def authority(self) -> str:
        """The host and port as the Host header has them, without a default port."""
        return str(self).removesuffix(":443" if self.tls else ":80")

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.authority}"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Url(NamedTuple):
    """A parsed URL. `authorization` is the header's value for any credentials that the URL holds."""

    origin: Origin
    target: str
    authorization: str | None


def parse_url(url: str, params: Params | None = None) -> Url:
    refuse_breaks(url)
    match = _URL.match(url)
    if match is None:
        raise ValueError("url must start with http:// or https://")
    origin, authorization = _parse_authority(match[1], match[2])
    try:
        target = _NEEDS_ESCAPE.sub(lambda found: quote(found[0], safe=""), match[3])
    except UnicodeError:
        raise ValueError("url holds a lone surrogate: percent-encode the bytes that you mean") from None
    if not target.startswith("/"):
        target = f"/{target}"
    if params:
        target += ("&" if "?" in target else "?") + urlencode(params, doseq=True, quote_via=quote)
    return Url(origin, target, authorization)


def refuse_breaks(url: str) -> None:
    if _BREAKS.search(url):
        raise ValueError("url holds CR, LF or NUL: remove it, or percent-encode it")


@functools.lru_cache(256)
def _parse_authority(scheme: str, authority: str) -> tuple[Origin, str | None]:
    tls = scheme.lower() == "https"
    credentials, _, address = authority.rpartition("@")
    match = _HOST_AND_PORT.fullmatch(address)
    if match is None:
        raise ValueError(
            "url has no valid host and port: write host, host:8080 or [::1]:8080, and percent-encode "
            "any / ? or # in a password"
        )
    port = int(match[3] or (443 if tls else 80))
    if not 0 < port < 65536:
        raise ValueError(f"url has the port {port}: it must be from 1 to 65535")
    origin = Origin(tls, _ipv6(match[1]) if match[1] else _ascii_name(match[2]), port)
    if not credentials:
        return origin, None
    user, _, password = credentials.partition(":")
    return origin, f"Basic {base64.b64encode(unquote_to_bytes(f'{user}:{password}')).decode()}"


def _ipv6(text: str) -> str:
    try:
        return str(ipaddress.IPv6Address(text))
    except ValueError:
        raise ValueError(f"url has [{text:.60}], which is not an IPv6 address: correct it") from None


def _ascii_name(host: str) -> str:
    if _AMBIGUOUS.search(host):
        raise ValueError(f"url has the host {host!r:.100}, which has two encodings: write its xn-- form")
    try:
        name = host.encode("idna").decode().lower()
    except UnicodeError:
        name = ""
    if not _NAME.fullmatch(name):
        raise ValueError(f"url has the host {host!r:.100}, which is not a valid name: correct it")
    return name
