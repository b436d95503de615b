"""Escaping a reference's value for the place in a request where it lands. No message quotes a value."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, quote_plus

from paceline_sdk.shared.templates import Reference, parts_of

Escape = Callable[[Any], str]

_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_is_unreserved = re.compile(r"[-.~\w]*", re.ASCII).fullmatch
_has_control = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]").search
_is_json_literal = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false|null").fullmatch
_PAST_THE_HOST = re.compile(r"(?:https?://[^/?#]*)?[/?#]", re.IGNORECASE)
_BEFORE_AN_AT = re.compile(r"[^/?#]*@")
_XML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


def as_text(value: Any) -> str:
    """A text as it is, and any other value as JSON spells it."""
    if isinstance(value, str):
        return value
    return str(value) if value.__class__ is int else _to_json(value)


def in_query(value: Any) -> str:
    if value.__class__ is str and value.isascii() and value.isalnum():
        return value
    text = as_text(value)
    return text if _is_unreserved(text) else quote(text, safe="")


def in_path(value: Any) -> str:
    if value.__class__ is str and value.isascii() and value.isalnum():
        return value
    text = in_query(value)
    # Servers resolve these even when they are percent-encoded.
    if text in (".", ".."):
        raise ValueError("is only dots, which would lead to another path")
    return text


def in_header(value: Any) -> str:
    text = as_text(value)
    if _has_control(text):
        raise ValueError("holds a line break or another control character, which no header can carry")
    return text


def in_cookie(value: Any) -> str:
    text = in_header(value)
    if ";" in text:
        raise ValueError("holds a semicolon, which would start another cookie")
    return text


def in_form(charset: str) -> Escape:
    def escape(value: Any) -> str:
        text = as_text(value)
        return text if _is_unreserved(text) else quote_plus(text, encoding=charset)

    return escape


def in_xml(value: Any) -> str:
    return as_text(value).translate(_XML)


def in_json_string(value: Any) -> str:
    return _to_json(as_text(value))[1:-1]


def as_json(value: Any) -> str:
    return str(value) if value.__class__ is int else _to_json(value)


def as_json_literal(value: Any) -> str:
    """Outside quotes, a text that spells a number, true, false or null is written bare."""
    return value if isinstance(value, str) and _is_json_literal(value) else as_json(value)


def url_with_values(url: str, mark: Callable[[Reference], str] = str) -> str:
    """Put the environment's values into a URL, and `mark` where a value varies.

    A value that gives the scheme, the host or the port is not escaped, so a variable can hold a whole URL.
    """
    text, parts = "", parts_of(url)
    for position, part in enumerate(parts):
        if isinstance(part, str):
            text += part
        elif part.value is None:
            text += mark(part)
        elif _PAST_THE_HOST.match(text):
            try:
                text += in_query(part.value) if "?" in text else in_path(part.value)
            except ValueError as error:
                raise ValueError(f"{part} {cause_of(error)}") from None
        else:
            rest = "".join(each for each in parts[position:] if isinstance(each, str))
            text += in_query(part.value) if "://" in text and _BEFORE_AN_AT.match(rest) else part.value
    return text


def cause_of(error: ValueError) -> str:
    """Why a value could not be escaped. Python's own message would quote a part of it."""
    return "has a character that cannot be encoded" if isinstance(error, UnicodeError) else str(error)
