"""A cookie jar that follows RFC 6265.

`http.cookiejar` is not used. It follows the older Netscape rules, needs urllib's request objects, and sorts
and judges every cookie anew for each request, which costs more than all the rest of a request. The tests
compare this jar with it. Dates are parsed by the standard library.
"""

import functools
import ipaddress
import math
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

# Browsers have the same limits, which exceed the RFC's minimums.
COOKIE_BYTES = 4096
PER_DOMAIN = 180
PER_JAR = 3000

_SET_COOKIE = re.compile(rb"\n(?i:set-cookie):([^\r\n;=]*)=([^\r\n;]*)([^\r\n]*)")
find_cookie = re.compile(rb"\n(?i:set-cookie):").search
"""Whether a response's head has a cookie to store."""
_SECONDS = re.compile(r"-?[0-9]+")
_BLANK = b" \t"


class Site(NamedTuple):
    """What decides which cookies a request gets, apart from its path. The port plays no part."""

    host: str
    tls: bool


class _Attributes(NamedTuple):
    domain: str
    path: str
    secure: bool
    max_age: float | None
    expires: float


class CookieJar:
    """The cookies of one user. Pass it to a `Client`, or to single requests, as `cookies`.

    A jar is small, so each virtual user can have its own while all of them share a client's connections.
    """

    __slots__ = ("_by_path", "_cookies", "_fresh_until", "_header", "_site")

    def __init__(self) -> None:
        """Create an empty jar."""
        # (domain, path, name) -> (name=value, host only, secure, expiry), in order of creation.
        self._cookies: dict[tuple[str, str, bytes], tuple[bytes, bool, bool, float]] = {}
        # The rest is the selection for the site that was asked last. It lasts until a cookie changes.
        self._site: Site | None = None
        self._fresh_until = math.inf
        self._header = b""
        self._by_path: list[tuple[str, bytes]] | None = None

    def get(self, name: str) -> str | None:
        """The value of the oldest cookie with this name, whatever its domain and path, or None."""
        return next((value for each, value in self if each == name), None)

    def clear(self) -> None:
        """Forget every cookie."""
        self._cookies.clear()
        self._site = None

    def __iter__(self) -> Iterator[tuple[str, str]]:
        self._drop_expired()
        for pair, *_ in tuple(self._cookies.values()):
            name, _, value = pair.decode("latin-1").partition("=")
            yield name, value

    def __repr__(self) -> str:
        return f"<CookieJar, {len(self._cookies)} cookies>"

    def _value_for(self, site: Site, target: str) -> bytes:
        """The value of a request's Cookie header, which is empty if no cookie applies."""
        if site != self._site or (self._fresh_until != math.inf and time.time() >= self._fresh_until):
            self._select(site)
        if self._by_path is None:
            return self._header
        path = target.partition("?")[0]
        return b"; ".join([pair for prefix, pair in self._by_path if _is_below(path, prefix)])

    def _store(self, site: Site, target: str, head: bytes) -> None:
        """Take in the Set-Cookie headers of a response."""
        for name, value, rest in _SET_COOKIE.findall(head):
            name, value = name.strip(_BLANK), value.strip(_BLANK)
            if not name or len(name) + len(value) > COOKIE_BYTES:
                continue
            domain, path, secure, max_age, expires = _attributes(rest)
            if domain and not _may_set(site.host, domain):
                continue
            if max_age is not None:
                expires = time.time() + max_age
            key = (domain or site.host, path or _default_path(target), name)
            # A name without a dot is a top-level domain, or a host that has no claim on the names below it.
            cookie = (b"%b=%b" % (name, value), "." not in domain, secure, expires)
            if expires != math.inf and expires <= time.time():
                self._cookies.pop(key, None)
            elif self._cookies.get(key) == cookie:
                continue
            else:
                self._cookies[key] = cookie
                if len(self._cookies) > PER_DOMAIN:
                    self._evict(key[0])
            self._site = None

    def _select(self, site: Site) -> None:
        now, until, chosen, has_paths = time.time(), math.inf, [], False
        for (domain, path, _), (pair, host_only, secure, expires) in self._cookies.items():
            in_domain = domain == site.host or (not host_only and _is_within(site.host, domain))
            if in_domain and expires > now and (site.tls or not secure):
                chosen.append((path, pair))
                has_paths = has_paths or path != "/"
                if expires < until:
                    until = expires
        self._site, self._fresh_until = site, until
        if has_paths:
            self._by_path = sorted(chosen, key=lambda item: -len(item[0]))
        else:
            self._by_path, self._header = None, b"; ".join([pair for _, pair in chosen])

    def _drop_expired(self) -> None:
        now = time.time()
        self._cookies = {key: cookie for key, cookie in self._cookies.items() if cookie[3] > now}

    def _evict(self, domain: str) -> None:
        self._drop_expired()
        siblings = [key for key in self._cookies if key[0] == domain]
        if len(siblings) > PER_DOMAIN:
            del self._cookies[siblings[0]]
        elif len(self._cookies) > PER_JAR:
            del self._cookies[next(iter(self._cookies))]


@functools.lru_cache(64)
def _attributes(text: bytes) -> _Attributes:
    """Parse what follows a cookie's value. A server sends the same text to all its users, hence the cache."""
    domain, path, secure, max_age, expires = "", "", False, None, math.inf
    for item in text.decode("latin-1").split(";"):
        name, _, value = item.partition("=")
        name, value = name.strip(" \t").lower(), value.strip(" \t")
        if name == "domain" and value:
            domain = value.removeprefix(".").lower()
        elif name == "path":
            path = value if value.startswith("/") else ""
        elif name == "secure":
            secure = True
        elif name == "max-age" and _SECONDS.fullmatch(value):
            max_age = float(value)
        elif name == "expires" and (instant := _parse_date(value)) is not None:
            expires = instant
    return _Attributes(domain, path, secure, max_age, expires)


def _parse_date(text: str) -> float | None:
    from datetime import UTC
    from email.utils import parsedate_to_datetime

    try:
        # A cookie's date is in UTC, whichever zone it names.
        return parsedate_to_datetime(text).replace(tzinfo=UTC).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None


def _may_set(host: str, domain: str) -> bool:
    return domain == host or ("." in domain.strip(".") and _is_within(host, domain))


@functools.lru_cache(64)
def _is_within(host: str, domain: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host.endswith(f".{domain}")
    return False


def _default_path(target: str) -> str:
    return target.partition("?")[0].rpartition("/")[0] or "/"


def _is_below(path: str, prefix: str) -> bool:
    return path.startswith(prefix) and (prefix[-1] == "/" or path[len(prefix) : len(prefix) + 1] in ("", "/"))
