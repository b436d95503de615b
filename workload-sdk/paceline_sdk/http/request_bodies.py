"""Turns `Request`'s `body`, `form`, `bodyFile` or `multipart` into options of `Client.prepare`."""

from typing import Any

from paceline_sdk.http.bodies import form_fields
from paceline_sdk.http.client_arguments import REFERENCE, is_found_later, typed
from paceline_sdk.http.files import File
from paceline_sdk.http.writing import checked_fields, content_type
from paceline_sdk.shared.field_order import ordered_fields

BODIES = ("body", "form", "bodyFile", "multipart")
_FILE_KEYS = ("file", "filename", "contentType")


def body_options(arguments: dict[str, Any], *, substituted: bool = True) -> dict[str, Any]:
    """Raises ValueError. Until references are `substituted`, a file that only a worker can find is empty."""
    given = [name for name in BODIES if arguments.get(name) is not None]
    if not given:
        return {}
    if len(given) > 1:
        raise ValueError(f"a request has one body: give only one of {' and '.join(given)}")
    name, value = given[0], arguments[given[0]]
    if name == "body":
        typed(name, value, (str, dict, list), "text, a mapping or a list")
        is_declared = content_type(checked_fields(arguments.get("headers") or {}))
        return {"body" if isinstance(value, str) or is_declared else "json": value}
    if name == "bodyFile":
        return {"body": _file(name, {"file": typed(name, value, str, "a file's path")}, substituted)}
    if isinstance(value, list) and not substituted:
        value = [item for item in value if not (isinstance(item, str) and REFERENCE.fullmatch(item))]
    try:
        fields = ordered_fields(value)
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None
    if name == "multipart":
        fields = {key: _part(f"{name}[{key!r:.60}]", item, substituted) for key, item in fields.items()}
    return {name: [*form_fields(fields, name)]}


def _part(place: str, value: object, substituted: bool) -> object:
    if isinstance(value, list):
        return [_part(place, item, substituted) for item in value]
    return _file(place, value, substituted) if isinstance(value, dict) else value


def _file(place: str, given: dict[str, Any], substituted: bool) -> File:
    if "file" not in given or not all(key in _FILE_KEYS and isinstance(given[key], str) for key in given):
        raise ValueError(f"{place} must be text, or {{file: PATH}} with an optional filename and contentType")
    source = given["file"] if substituted or not is_found_later(given["file"]) else b""
    try:
        return File(source, filename=given.get("filename"), content_type=given.get("contentType"))
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
