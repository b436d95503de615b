"""The arguments that say how a built-in workload connects, which are a `Client`'s in camel case."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from paceline_sdk.http.client import Client
from paceline_sdk.http.tls import tls_context

REFERENCE = re.compile(r"\$\([A-Za-z_]\w*\.[-\w.]+\)")


def typed(name: str, value: Any, kinds: type | tuple[type, ...], expected: str) -> Any:
    if not isinstance(value, kinds):
        raise ValueError(f"{name} must be {expected}, not of the type {type(value).__name__}")
    return value


def _switch(name: str) -> Callable[[Any], object]:
    return lambda value: typed(name, value, bool, "true or false")


CLIENT_CHECKS: dict[str, Callable[[Any], object]] = {
    "ca": lambda value: tls_context(typed("ca", value, str, "a file's path or PEM text"), verify=True),
    **{name: _switch(name) for name in ("insecureSkipVerify", "cookies", "followRedirects")},
}
"""The check of each argument, by its name."""


def check_client_arguments(arguments: Mapping[str, Any], *, substituted: bool) -> None:
    """Raise a ValueError that names the first invalid one of these arguments, and ignore all others.

    Until references are `substituted`, this leaves out what only a round's worker can know.
    """
    if arguments.get("ca") is not None and arguments.get("insecureSkipVerify") is True:
        raise ValueError("ca has no effect with insecureSkipVerify: give only one of them")
    for name, check in CLIENT_CHECKS.items():
        value = arguments.get(name)
        if value is not None and (substituted or not _is_known_later(name, value)):
            check(value)


def make_client(arguments: Mapping[str, Any]) -> Client:
    """Create the client that checked arguments describe."""
    return Client(
        ca=arguments.get("ca"),
        verify=not arguments.get("insecureSkipVerify"),
        cookies=bool(arguments.get("cookies")),
        follow_redirects=bool(arguments.get("followRedirects")),
    )


def _is_known_later(name: str, value: object) -> bool:
    # An absolute path may be on a volume that only the round's pods mount.
    return isinstance(value, str) and (
        REFERENCE.search(value) is not None or (name == "ca" and value.startswith("/"))
    )
