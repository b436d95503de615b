"""Checks the `Request` workload's arguments, before and after their references are replaced."""

import re
from collections.abc import Callable
from typing import Any

from paceline_sdk.http.bodies import encode_content
from paceline_sdk.http.client_arguments import CLIENT_CHECKS, REFERENCE, check_client_arguments, typed
from paceline_sdk.http.expectations import Expectations
from paceline_sdk.http.request_bodies import BODIES, body_options
from paceline_sdk.http.urls import parse_url, refuse_breaks
from paceline_sdk.http.writing import checked_fields, checked_method, content_type
from paceline_sdk.shared.json_path import JsonPathError

_SCHEME_AND_AUTHORITY = re.compile(r"([^/]*)(?://[^/?#]*)?")


def check_arguments(arguments: dict[str, Any]) -> None:
    """Raise a ValueError that names the first invalid argument."""
    _check(arguments, arguments)
    check_client_arguments(arguments, substituted=True)


def check_before_substitution(arguments: dict[str, Any]) -> None:
    """Check what can be checked while references such as `$(a.b)` are still text. A worker checks the
    rest."""
    known = {name: value for name, value in arguments.items() if not _is_reference(value)}
    if isinstance(url := known.get("url"), str) and (start := _SCHEME_AND_AUTHORITY.match(url)):
        refuse_breaks(url)
        if REFERENCE.search(start[0]):
            scheme_is_open = REFERENCE.match(url) or (REFERENCE.search(start[1]) and "://" in url)
            known["url"] = "http://host" if scheme_is_open else f"{start[1]}//host"
    if isinstance(statuses := known.get("expectStatus"), list):
        known["expectStatus"] = [200 if _is_reference(item) else item for item in statuses]
    if isinstance(known.get("method"), str) and REFERENCE.search(known["method"]):
        del known["method"]
    _check(arguments, known)
    check_client_arguments(arguments, substituted=False)


def expected_statuses(value: object) -> frozenset[int]:
    if value is None:
        return frozenset(range(200, 300))
    statuses: list[Any] = value if isinstance(value, list) else [value]
    if not statuses or not all(type(item) is int and 200 <= item <= 999 for item in statuses):
        raise ValueError(
            f"expectStatus must be a number from 200 to 999, or a list of them, not {value!r:.60}"
        )
    return frozenset(statuses)


def _check(arguments: dict[str, Any], known: dict[str, Any]) -> None:
    for name in arguments:
        if name not in _NAMES:
            from difflib import get_close_matches

            close = get_close_matches(name, _NAMES, 1)
            advice = f"did you mean {close[0]}?" if close else f"it takes {', '.join(_NAMES)}"
            raise ValueError(f"Request has no argument {name!r:.60}: {advice}")
    if arguments.get("url") is None:
        raise ValueError("Request needs the argument url, such as http://host:8080/path")
    for name, value in known.items():
        if value is not None and name in _CHECKS:
            _CHECKS[name](value)
    body = body_options(known, substituted=known is arguments)
    declared = content_type(checked_fields(known.get("headers") or {}))
    encode_content(body.get("body"), None, body.get("form"), declared, False, body.get("multipart"))


def _check_expect(value: object) -> None:
    try:
        Expectations(
            typed("expect", value, dict, "a mapping of JSON paths to values, such as {cart.total: 1}")
        )
    except JsonPathError as error:
        raise ValueError(f"expect: {error}") from None


def _check_events(value: object) -> None:
    if not isinstance(value, bool) and (type(value) is not int or value < 1):
        raise ValueError(f"events must be true, false or a number of events from 1 up, not {value!r:.60}")


def _is_reference(value: object) -> bool:
    return isinstance(value, str) and REFERENCE.fullmatch(value) is not None


_CHECKS: dict[str, Callable[[Any], object]] = {
    "url": lambda value: parse_url(typed("url", value, str, "text")),
    "method": checked_method,
    "headers": checked_fields,
    "expectStatus": expected_statuses,
    "expect": _check_expect,
    "events": _check_events,
}
_NAMES = [*_CHECKS, *BODIES, *CLIENT_CHECKS]
