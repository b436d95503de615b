"""Checks values in a JSON body against those that `expect` lists, and explains an unexpected status."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paceline_sdk.http.escaping import as_text
from paceline_sdk.http.redirects import REDIRECTS
from paceline_sdk.shared.json_path import MissingValueError, kind_of, parse_json_path
from paceline_sdk.shared.templates import Reference, Template, map_texts, references_in, whole_reference

_Matcher = Callable[[Any, Sequence[Any]], bool]

_scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


class NotJson(ValueError):
    """A response's body is not JSON. The message quotes nothing of it."""


def parse_body(body: bytes) -> Any:
    try:
        # Nearly every body is UTF-8 that starts with its value, and this way takes half the time.
        text = body.decode()
        document, end = _scan(text, 0)
        if end == len(text) or not text[end:].strip(" \t\r\n"):
            return document
    except (StopIteration, ValueError, RecursionError):
        pass
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        kind = "empty" if not body else "HTML or XML" if body.lstrip().startswith(b"<") else "malformed"
        raise NotJson(f"the body is not JSON: it is {kind}") from None


def status_failure(status: int, expected: frozenset[int], redirects: Sequence[str]) -> tuple[str, str]:
    """The kind and the message of a failure for a status that is not in `expectStatus`."""
    message = "the status is not in expectStatus"
    if redirects:
        message += f", after following {len(redirects)} redirect{'s' if len(redirects) > 1 else ''}"
        if not expected.isdisjoint(REDIRECTS):
            message += ": to check a redirect's own status, set followRedirects: false"
    return f"HTTP {status}", message


class Expectations:
    """The values that a body must have, by their paths. Raises ValueError if a path is invalid.

    `positions` says where `failure` finds the value of each reference in its `values`.
    """

    def __init__(self, expected: Mapping[str, Any], positions: Mapping[str, int] | None = None) -> None:
        self._checks = [
            (parse_json_path(path), _matcher(value, positions or {}), _written(value))
            for path, value in expected.items()
        ]

    def failure(self, document: Any, values: Sequence[Any] = ()) -> tuple[str, str] | None:
        """The kind and the message of the first expectation that the document misses."""
        for path, matches, written in self._checks:
            try:
                actual = path.get(document)
            except MissingValueError as error:
                return "ExpectFailed", str(error)
            if not matches(actual, values):
                return "ExpectFailed", f"{path} is not {written:.100}: it is {_found(actual, written)}"
        return None


def _found(actual: Any, written: str) -> str:
    """A text is not shown, since it may be a token. Nor is what a reference is compared with."""
    if isinstance(actual, str):
        return "other text" if written.startswith('"') else "text"
    return kind_of(actual) if isinstance(actual, dict | list) or "$(" in written else json.dumps(actual)


def _written(value: Any) -> str:
    as_written = map_texts(value, lambda text: "".join(map(str, getattr(text, "parts", [text]))))
    return json.dumps(as_written, ensure_ascii=False)


def _matcher(expected: Any, positions: Mapping[str, int]) -> _Matcher:
    if isinstance(expected, Template) and references_in(expected):
        return _template_matcher(expected, positions)
    if isinstance(expected, dict):
        fields = {key: _matcher(item, positions) for key, item in expected.items()}
        return lambda actual, values: (
            isinstance(actual, dict)
            and actual.keys() == fields.keys()
            and all(matches(actual[key], values) for key, matches in fields.items())
        )
    if isinstance(expected, list):
        items = [_matcher(item, positions) for item in expected]
        return lambda actual, values: (
            isinstance(actual, list)
            and len(actual) == len(items)
            and all(matches(item, values) for matches, item in zip(items, actual, strict=True))
        )
    is_boolean = isinstance(expected, bool)
    # In Python, True equals 1.
    return lambda actual, _: actual == expected and isinstance(actual, bool) is is_boolean


def _template_matcher(expected: Template, positions: Mapping[str, int]) -> _Matcher:
    """A column and an environment variable are always text, so they match any value that is spelled so."""

    def text_of(part: str | Reference, values: Sequence[Any]) -> str:
        if isinstance(part, str):
            return part
        return as_text(values[positions[part.name]]) if part.value is None else part.value

    def is_spelled(actual: Any, values: Sequence[Any]) -> bool:
        try:
            return as_text(actual) == "".join([text_of(part, values) for part in expected.parts])
        except ValueError:
            return False

    whole = whole_reference(expected)
    if whole is None or whole.kind in ("env", "data"):
        return is_spelled
    return lambda actual, values: _matcher(values[positions[whole.name]], positions)(actual, values)
