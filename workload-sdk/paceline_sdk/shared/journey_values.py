"""The rule for each single value in a journey's arguments. A rule raises a ValueError that names no place."""

import re
from collections.abc import Callable
from typing import Any

from paceline_sdk.shared import limits
from paceline_sdk.shared.durations import parse_duration
from paceline_sdk.shared.field_order import ordered_fields
from paceline_sdk.shared.json_path import JsonPathError, kind_of, parse_json_path
from paceline_sdk.shared.templates import (
    WORKER_KINDS,
    ArgumentError,
    is_open,
    references_in,
    whole_reference,
)

MAX_THINK = 86_400

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_VARIABLE = re.compile(r"[-\w.]{1,100}")


def is_unknown(value: object) -> bool:
    """Whether this is a reference to a value of any type that the run has yet to put in."""
    reference = whole_reference(value)
    return reference is not None and reference.kind not in WORKER_KINDS


def check_text(value: object) -> None:
    if not isinstance(value, str) or not value:
        raise ValueError("is empty" if value == "" else f"must be text, not {kind_of(value)}")


def check_headers(headers: Any) -> None:
    seen = set()
    for name, value in _mapping(headers, "{Accept: text/html}").items():
        key, problem = name.lower(), None
        if not _TOKEN.fullmatch(name):
            problem = "is not a header's name: use letters, digits and hyphens"
        elif key in seen:
            problem = "is given twice: join its values with a comma"
        elif key in ("content-length", "transfer-encoding"):
            problem = "follows from the body: leave it out"
        elif isinstance(value, bool) or not isinstance(value, str | int):
            problem = "must be text or a whole number: put it in quotes"
        elif _CONTROL.search(str(value)):
            problem = "holds a line break or another control character"
            for reference in references_in(value):
                if _CONTROL.search(reference.value or ""):
                    problem = (
                        f"{reference} {problem}: if a Secret was made from a file, remove its last newline"
                    )
        elif key == "content-type" and any(reference.varies for reference in references_in(value)):
            problem = "cannot differ between operations, since it decides how the body is written"
        if problem:
            raise ArgumentError(problem, name)
        seen.add(key)


def statuses_of(value: object) -> frozenset[int]:
    """The statuses that `expectStatus` accepts."""
    if value is None:
        return frozenset(range(200, 300))
    listed: list[Any] = value if isinstance(value, list) else [value]
    given = [200 if is_unknown(each) else each for each in listed]
    if not given or not all(type(each) is int and 200 <= each <= 999 for each in given):
        raise ValueError("must be a number from 200 to 999, or a list of them")
    return frozenset(given)


def think_of(value: Any) -> tuple[float, float]:
    """The shortest and the longest pause that `think` allows, in seconds."""
    if isinstance(value, dict) and value.keys() != {"min", "max"}:
        raise ValueError("must be a duration such as 2s, or a range such as {min: 1s, max: 3s}")
    bounds = (value["min"], value["max"]) if isinstance(value, dict) else (value, value)
    shortest, longest = (0.0 if each is None or is_open(each) else parse_duration(each) for each in bounds)
    if longest < shortest and not is_open(bounds[1]):
        raise ArgumentError("must not be shorter than min", "max")
    if longest > MAX_THINK:
        raise ValueError("may be at most 24h")
    return shortest, longest


def _mapping(value: object, example: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"must be a mapping, such as {example}, not {kind_of(value)}")
    return value


def _check_name(name: Any) -> None:
    check_text(name)
    if any(reference.kind == "env" for reference in references_in(name)):
        raise ValueError("is shown in results, so it cannot come from the environment")
    if len(name) > limits.NAME_LENGTH or _CONTROL.search(name):
        raise ValueError(f"must be one line of at most {limits.NAME_LENGTH} characters")


def _check_method(method: Any) -> None:
    check_text(method)
    if not is_open(method) and (not _TOKEN.fullmatch(method) or method.upper() == "CONNECT"):
        raise ValueError("must be a method such as GET or POST")


def _check_url(url: Any) -> None:
    check_text(url)
    if any(
        mark in part for part in getattr(url, "parts", [url]) if isinstance(part, str) for mark in "\r\n\0"
    ):
        raise ValueError("holds CR, LF or NUL: remove it, or percent-encode it")


def _check_fields(fields: object) -> None:
    known = [each for each in fields if not is_unknown(each)] if isinstance(fields, list) else fields
    for name, value in ordered_fields(known).items():
        if any(isinstance(each, dict | list) for each in (value if isinstance(value, list) else [value])):
            items = enumerate(fields if isinstance(fields, list) else ())
            position = [at for at, item in items if isinstance(item, dict) and name in item]
            problem = "is nested, but a query or a form is flat: write the value as text"
            raise ArgumentError(problem, *position, name)


def _check_body(body: object) -> None:
    if not isinstance(body, str | dict | list):
        raise ValueError(f"must be text, a mapping or a list, not {kind_of(body)}")


def _check_path(path: object, key: str) -> None:
    if not isinstance(path, str):
        raise ArgumentError(f"must be a JSON path, such as cart.id, not {kind_of(path)}", key)
    try:
        if not is_open(path):
            parse_json_path(path)
    except JsonPathError as error:
        raise ArgumentError(str(error), key) from None


def _check_extract(extract: object) -> None:
    for name, path in _mapping(extract, "{cart: cart.id}").items():
        if not _VARIABLE.fullmatch(name):
            raise ArgumentError("is not a variable's name: use letters, digits, -, _ and .", name)
        _check_path(path, name)


def _check_expect(expect: object) -> None:
    for path in _mapping(expect, "{cart.total: 1}"):
        _check_path(path, path)


def _check_switch(value: object) -> None:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, not {kind_of(value)}")


def _check_bytes(value: object) -> None:
    if type(value) is not int or value < 0:
        raise ValueError("must be a whole number of bytes")


Rules = dict[str, Callable[[Any], object]]

STEP_VALUES: Rules = {
    "name": _check_name,
    "url": _check_url,
    "method": _check_method,
    "headers": check_headers,
    "query": _check_fields,
    "form": _check_fields,
    "body": _check_body,
    "extract": _check_extract,
    "expect": _check_expect,
    "expectStatus": statuses_of,
    "followRedirects": _check_switch,
    "think": think_of,
}
CLIENT_OPTIONS: Rules = {
    **dict.fromkeys(("ca", "cert", "key", "serverName", "proxy"), check_text),
    "maxBody": _check_bytes,
    **dict.fromkeys(("insecureSkipVerify", "cookies", "followRedirects"), _check_switch),
    **dict.fromkeys(("decompress", "http2", "timings"), _check_switch),
}
"""Only their types. The client checks the rest in the prepare task, since that needs files and `ssl`."""
