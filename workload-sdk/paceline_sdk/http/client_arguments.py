"""The arguments that say how a built-in workload connects, which are a `Client`'s in camel case."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from paceline_sdk.http.client import MAX_BODY, Client
from paceline_sdk.http.pools import http2_pool
from paceline_sdk.http.proxies import parse_proxy
from paceline_sdk.http.tls import check_server_name, load_certificate, tls_context

REFERENCE = re.compile(r"\$\([A-Za-z_]\w*\.[-\w.]+\)")


def typed(name: str, value: Any, kinds: type | tuple[type, ...], expected: str) -> Any:
    if not isinstance(value, kinds):
        raise ValueError(f"{name} must be {expected}, not of the type {type(value).__name__}")
    return value


def _pem(name: str, value: Any) -> str:
    return str(typed(name, value, str, "a file's path or PEM text"))


def _check_max_body(value: Any) -> None:
    if type(value) is not int or value < 0:
        raise ValueError(f"maxBody must be a whole number of bytes, not {value!r:.60}")


_SWITCHES = ("insecureSkipVerify", "cookies", "followRedirects", "decompress", "http2", "timings")
CLIENT_CHECKS: dict[str, Callable[[Any], object]] = {
    "ca": lambda value: tls_context(_pem("ca", value), verify=True),
    "cert": partial(_pem, "cert"),
    "key": partial(_pem, "key"),
    "serverName": partial(check_server_name, "serverName"),
    "proxy": lambda value: parse_proxy(typed("proxy", value, str, "text")),
    "maxBody": _check_max_body,
    **{name: partial(typed, name, kinds=bool, expected="true or false") for name in _SWITCHES},
}
"""The check of each argument, by its name. `timings` is for the workload to pass on with each request."""


def check_client_arguments(arguments: Mapping[str, Any], *, substituted: bool) -> None:
    """Raise a ValueError that names the first invalid one of these arguments, and ignore all others.

    Until references are `substituted`, this leaves out what only a round's worker can know.
    """
    given = {name: arguments[name] for name in CLIENT_CHECKS if arguments.get(name) is not None}
    if "ca" in given and given.get("insecureSkipVerify") is True:
        raise ValueError("ca has no effect with insecureSkipVerify: give only one of them")
    if "key" in given and "cert" not in given:
        raise ValueError("key has no effect without cert: give the client certificate too")
    known = {name: value for name, value in given.items() if substituted or not _is_known_later(name, value)}
    for name, value in known.items():
        CLIENT_CHECKS[name](value)
    if "cert" in known and ("key" in known or "key" not in given):
        load_certificate(tls_context(None, verify=False), known["cert"], known.get("key"))
    if substituted and given.get("http2"):
        # Only now, since the prepare task's image and requirements may not be the round's.
        http2_pool()


def make_client(arguments: Mapping[str, Any]) -> Client:
    """Create the client that checked arguments describe."""
    return Client(
        max_body=MAX_BODY if arguments.get("maxBody") is None else arguments["maxBody"],
        ca=arguments.get("ca"),
        verify=not arguments.get("insecureSkipVerify"),
        cookies=bool(arguments.get("cookies")),
        follow_redirects=bool(arguments.get("followRedirects")),
        decompress=bool(arguments.get("decompress")),
        cert=arguments.get("cert"),
        key=arguments.get("key"),
        server_name=arguments.get("serverName"),
        proxy=arguments.get("proxy"),
        http2=bool(arguments.get("http2")),
    )


def is_found_later(path: str) -> bool:
    """Whether only a round's worker can find this file. An absolute path may be on a volume of its pod."""
    return path.startswith("/") or REFERENCE.search(path) is not None


def _is_known_later(name: str, value: object) -> bool:
    if not isinstance(value, str):
        return False
    return is_found_later(value) if name in ("ca", "cert", "key") else REFERENCE.search(value) is not None
