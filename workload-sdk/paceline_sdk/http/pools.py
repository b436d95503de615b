"""A client's pools, one for each origin, and the settings that their connections get."""

from typing import TYPE_CHECKING

from paceline_sdk.http.pool import Pool
from paceline_sdk.http.proxies import Proxy
from paceline_sdk.http.tls import TlsSettings
from paceline_sdk.http.urls import Origin
from paceline_sdk.user_code.descriptors import RESERVE

if TYPE_CHECKING:
    from ssl import SSLContext


class Pools:
    """Creates each pool when it is first needed."""

    def __init__(self, tls: TlsSettings, proxy: Proxy | None) -> None:
        self.proxy = proxy
        self.by_origin: dict[tuple[Origin, bool], Pool] = {}
        self._tls = tls
        self._kind = http2_pool() if tls.http2 else Pool
        self._contexts: dict[bool, SSLContext] = {}
        self._closed = False
        if tls.ca is not None or tls.cert is not None:
            self._context(anonymous=False)

    def get(self, origin: Origin, foreign: bool = False) -> Pool:
        """An origin is `foreign` if a redirect has led to it. It then gets neither the client certificate nor
        the server name, and so needs connections of its own."""
        if self._closed:
            raise RuntimeError("this HTTP client is closed: make a new one")
        anonymous = foreign and origin.tls and bool(self._tls.cert or self._tls.server_name)
        if (pool := self.by_origin.get((origin, anonymous))) is None:
            if self._tls.http2 and self.proxy is not None and not origin.tls:
                raise ValueError("http2 works through a proxy only for https:// URLs: change one of them")
            context = self._context(anonymous) if origin.tls else None
            name = None if anonymous else self._tls.server_name
            pool = self.by_origin[origin, anonymous] = self._kind(origin, context, name, self.proxy)
        return pool

    def close(self) -> None:
        self._closed = True
        for pool in self.by_origin.values():
            pool.close()

    def _context(self, anonymous: bool) -> "SSLContext":
        if anonymous not in self._contexts:
            settings = self._tls._replace(cert=None, key=None) if anonymous else self._tls
            # Without a free file descriptor, OpenSSL would silently load no CA certificates.
            with RESERVE.borrowed():
                self._contexts[anonymous] = settings.context()
        return self._contexts[anonymous]


def http2_pool() -> type[Pool]:
    try:
        from paceline_sdk.http.http2_pool import Http2Pool
    except ModuleNotFoundError as error:
        raise ValueError(
            f"http2 needs the package h2 ({error}). Paceline's own image has it. Elsewhere, run "
            "`pip install h2` or add h2 to `requirements`"
        ) from None
    return Http2Pool
