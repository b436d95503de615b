"""Encodes a request's body as its Content-Type says."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote_plus, urlencode

from paceline_sdk.http.files import File, Upload, body_of
from paceline_sdk.http.urls import Params

_JSON, _FORM, _MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
_JSON_LINES = ("application/x-ndjson", "application/ndjson", "application/jsonl")
# Browsers escape the names of a form's fields like this.
_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode

Body = str | bytes | File | os.PathLike[str] | Mapping[str, Any] | list[Any]
Content = tuple[bytes | Upload | None, str | None]
"""A body's bytes, and the Content-Type to send if it differs from the one in the headers."""


def encode_content(
    body: object,
    json: object,
    form: Params | None,
    declared: str,
    inherited: bool,
    multipart: Params | None = None,
) -> Content:
    """Encode whichever of `body`, `json`, `form` and `multipart` is given.

    `declared` is the Content-Type in the headers, or empty. `inherited` is true if it comes from the client's
    default headers rather than from this request's.
    """
    if (body is not None) + (json is not None) + (form is not None) + (multipart is not None) > 1:
        raise ValueError("a request has one body: give only one of body, json and form, or multipart")
    if multipart is not None:
        if declared and not inherited and _media(declared) != _MULTIPART:
            raise ValueError("multipart sets its own Content-Type: leave that header out")
        return _encode_form(_with_files(multipart), declared if declared and not inherited else _MULTIPART)
    if json is not None:
        unfit = not declared or (inherited and _is_form(declared))
        return _to_json(json).encode(), _JSON if unfit else None
    if form is not None:
        if not declared or (inherited and not _is_form(declared)):
            return urlencode(_without_files(form), doseq=True).encode(), _FORM
        return _encode_form(form, declared)
    if body is None:
        return None, None
    if isinstance(body, str):
        return _encode_text(body, declared), None if declared else "text/plain; charset=utf-8"
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body), None
    if isinstance(body, File | os.PathLike):
        file = body if isinstance(body, File) else File(body)
        return body_of([file]), None if declared else file._content_type
    if declared and isinstance(body, Mapping | list):
        return _encode_structure(body, declared)
    raise ValueError(f"body must be text or bytes, not {type(body).__name__}: use json= or form=")


def _encode_structure(body: Mapping[Any, Any] | list[Any], declared: str) -> Content:
    media, value = _media(declared), body if isinstance(body, list) else dict(body)
    if _is_form(declared):
        if isinstance(value, list):
            raise ValueError(f"body is a list, but {media} needs names: write a mapping")
        return _encode_form([*form_fields(value)], declared)
    if media in _JSON_LINES:
        items = value if isinstance(value, list) else [value]
        return "".join(f"{_to_json(item)}\n" for item in items).encode(), None
    if media.endswith(("/xml", "+xml")):
        raise ValueError(f"body is a mapping or a list, which has no form in {media:.60}: write it as text")
    # Any other type is taken to carry JSON. Too many do to list them, even text/plain and
    # application/csp-report.
    return _to_json(value).encode(), None


def form_fields(body: dict[Any, Any], argument: str = "body") -> Iterator[tuple[str, object]]:
    """Flatten a mapping into form fields, spelling values as a manifest does: `true`, not Python's `True`."""
    for name, value in body.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping | list | tuple):
                raise ValueError(
                    f"{argument}[{name!r:.60}] is nested, but a form is flat: write that value as text"
                )
            yield name, "" if item is None else _to_json(item) if isinstance(item, bool) else item


def _encode_form(form: Params, declared: str) -> Content:
    def encoded(value: object) -> bytes:
        return value if isinstance(value, bytes) else _encode_text(str(value), declared)

    if _media(declared) != _MULTIPART:
        return urlencode(
            _without_files(form), doseq=True, quote_via=lambda text, *_: quote_plus(encoded(text))
        ).encode(), None
    given = _parameter("boundary", declared)
    boundary = given or os.urandom(16).hex()
    parts: list[bytes | File] = []
    for name, item in _pairs(form):
        head = b'Content-Disposition: form-data; name="%b"' % encoded(str(name).translate(_NAME_ESCAPES))
        if isinstance(item, File):
            filename = encoded(item._filename.translate(_NAME_ESCAPES))
            head += b'; filename="%b"\r\nContent-Type: %b' % (filename, item._content_type.encode())
        value = item if isinstance(item, File) else encoded(item)
        # A random boundary is in no file. One that the user chose could be, and files are not searched.
        if given and (isinstance(value, File) or f"\r\n--{boundary}".encode() in b"\r\n" + value):
            held = "a file, which may hold " if isinstance(value, File) else ""
            raise ValueError(f"the form holds {held}the boundary of its Content-Type: leave the boundary out")
        parts += [b"--%b\r\n%b\r\n\r\n" % (boundary.encode(), head), value, b"\r\n"]
    content = body_of([*parts, f"--{boundary}--\r\n".encode()])
    return content, None if given else f"{declared.rstrip('; ')}; boundary={boundary}"


def _pairs(form: Params) -> Iterator[tuple[str, object]]:
    for name, value in form.items() if isinstance(form, Mapping) else form:
        for item in value if isinstance(value, list | tuple) else [value]:
            yield name, item


def _with_files(form: Params) -> Params:
    return [(name, File(item) if isinstance(item, os.PathLike) else item) for name, item in _pairs(form)]


def _without_files(form: Params) -> Params:
    if not isinstance(form, str | bytes) and any(isinstance(item, File) for _, item in _pairs(form)):
        raise ValueError("a URL-encoded form cannot hold a file: use multipart")
    return form


def _encode_text(text: str, declared: str) -> bytes:
    charset = _charset(declared)
    try:
        return text.encode(charset)
    except UnicodeError:
        raise ValueError(f"body has a character that {charset} lacks: change it, or the charset") from None


def _charset(declared: str) -> str:
    """The declared charset. One that Python does not know, such as MySQL's utf8mb4, is taken to be UTF-8."""
    charset = _parameter("charset", declared) or "utf-8"
    try:
        "a".encode(charset)
    except (LookupError, UnicodeError):
        return "utf-8"
    return charset


def _parameter(name: str, declared: str) -> str | None:
    found = ";" in declared and re.search(rf';\s*{name}=(?:"([^"]+)"|([^;\s"]+))', declared, re.IGNORECASE)
    return (found[1] or found[2]) if found else None


def _media(declared: str) -> str:
    return declared.partition(";")[0].strip().lower()


def _is_form(declared: str) -> bool:
    return _media(declared) in (_FORM, _MULTIPART)
