"""The target, the header lines and the body of a request, as bytes with gaps for references' values."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paceline_sdk.http import escaping
from paceline_sdk.http.bodies import _charset, _media, encode_content
from paceline_sdk.http.escaping import Escape
from paceline_sdk.http.files import Upload
from paceline_sdk.http.urls import parse_url
from paceline_sdk.http.writing import checked_fields, content_type
from paceline_sdk.shared.templates import Reference, is_open, map_texts, parts_of, whole_reference
from paceline_sdk.shared.values import Json

Values = Sequence[Any]
"""One operation's values. `Positions` says where each reference's value is."""
Positions = Mapping[str, int]

_JSON_ESCAPE = re.compile(rb"\\.", re.DOTALL)


class InvalidValue(ValueError):
    """A reference's value cannot be written at its place in the request."""


class Encoded:
    """Encoded bytes with gaps. A gap whose value is known already is filled at once."""

    def __init__(self, positions: Positions, charset: str = "utf-8") -> None:
        self.gaps: list[Reference] = []
        self._positions = positions
        self._charset = charset
        self._start = b""
        self._rest: list[tuple[int, Escape, bytes]] = []
        """Each gap's position and escape, and the bytes that follow it."""

    def add(self, literal: bytes) -> None:
        if self._rest:
            at, escape, before = self._rest.pop()
            self._rest.append((at, escape, before + literal))
        else:
            self._start += literal

    def add_gap(self, reference: Reference, escape: Escape) -> None:
        if reference.value is not None:
            self.add(self._escaped(reference, escape, reference.value))
        else:
            self.gaps.append(reference)
            self._rest.append((self._positions[reference.name], escape, b""))

    def fill(self, values: Values) -> bytes:
        encoded = self._start
        try:
            for at, escape, literal in self._rest:
                encoded += escape(values[at]).encode(self._charset) + literal
        except ValueError:
            for reference, (at, escape, _) in zip(self.gaps, self._rest, strict=True):
                self._escaped(reference, escape, values[at])
            raise
        return encoded

    def _escaped(self, reference: Reference, escape: Escape, value: Any) -> bytes:
        try:
            return escape(value).encode(self._charset)
        except ValueError as error:
            raise InvalidValue(f"{reference} {escaping.cause_of(error)}") from None


class Marks:
    """Gives each use of a reference a word that no encoding changes, and finds those words again."""

    def __init__(self) -> None:
        self._word = f"m{os.urandom(12).hex()}"
        self._pattern = re.compile(f"{self._word}([0-9]+)x".encode())
        self._marked: list[tuple[Reference, bool]] = []
        self.missing = 0
        """How many words have been given out, but not found again."""

    def mark(self, reference: Reference, *, whole: bool = False) -> str:
        self._marked.append((reference, whole))
        self.missing += 1
        return f"{self._word}{len(self._marked) - 1}x"

    def in_text(self, text: str) -> str:
        whole = whole_reference(text) is not None
        parts = parts_of(text)
        return "".join(part if isinstance(part, str) else self.mark(part, whole=whole) for part in parts)

    def split(self, encoded: bytes) -> tuple[list[bytes], list[tuple[Reference, bool]]]:
        """The literal pieces, and between them each reference with whether it was a whole text."""
        pieces = self._pattern.split(encoded)
        self.missing -= len(pieces) // 2
        return pieces[::2], [self._marked[int(number)] for number in pieces[1::2]]


def compile_target(target: str, marks: Marks, positions: Positions, link: Escape | None) -> Encoded:
    literals, references = marks.split(target.encode())
    text, in_query = Encoded(positions), False
    for number, (reference, _) in enumerate(references):
        in_query = in_query or b"?" in literals[number]
        if link and number == 0:
            text.add_gap(reference, link)
        else:
            text.add(literals[number])
            text.add_gap(reference, escaping.in_query if in_query else escaping.in_path)
    text.add(literals[-1])
    return text


def link_escape(base_url: str) -> Escape:
    """For a reference that starts a URL, and so gives the path itself."""
    origin = parse_url(base_url).origin

    def escape(value: Any) -> str:
        text = escaping.as_text(value)
        try:
            url = parse_url(base_url + text if text.startswith("/") else text)
        except ValueError:
            url = None
        # The step's headers may hold secrets, so no response can send them elsewhere.
        if url is None or url.origin != origin:
            raise ValueError("starts the url, so it must be a path, or a URL with the origin of baseUrl")
        return url.target.replace("?", _OWN_QUERY, 1)

    return escape


# Stands for the `?` of a link while the step's own query is added. No escaped target holds it.
_OWN_QUERY = "#"


def with_one_query(target: str) -> str:
    path, mark, query = target.partition(_OWN_QUERY)
    return f"{path}?{query.replace('?', '&')}" if mark else target


def compile_headers(headers: Json, positions: Positions) -> tuple[Json, Encoded]:
    """The headers that never change, and the lines of the others."""
    checked_fields(headers)
    lines = Encoded(positions)
    for name, value in headers.items():
        if is_open(value):
            before = ""
            lines.add(f"{name}: ".encode())
            for part in parts_of(value):
                if isinstance(part, str):
                    lines.add((before := part).encode())
                else:
                    one_cookie = name.lower() == "cookie" and before.endswith("=")
                    lines.add_gap(part, escaping.in_cookie if one_cookie else escaping.in_header)
            lines.add(b"\r\n")
    return {name: value for name, value in headers.items() if not is_open(value)}, lines


def compile_content(
    bodies: list[Any], headers: Json, marks: Marks, positions: Positions
) -> tuple[Encoded, Json]:
    """The body, and the headers with its Content-Type."""
    body, json, form = map_texts(bodies, marks.in_text)
    declared = content_type(checked_fields(headers))
    content, chosen = encode_content(body, json, form, declared, inherited=False)
    assert not isinstance(content, Upload), "a body with references holds no file"
    if chosen:
        headers = {name: value for name, value in headers.items() if name.lower() != "content-type"}
        headers["Content-Type"] = chosen
    return _body(content or b"", chosen or declared, marks, positions, is_text=isinstance(body, str)), headers


def _body(content: bytes, declared: str, marks: Marks, positions: Positions, *, is_text: bool) -> Encoded:
    media, charset = _media(declared), _charset(declared)
    literals, references = marks.split(content)
    text = Encoded(positions, charset)
    escape: Callable[[Any], str] = escaping.as_text
    if media == "application/x-www-form-urlencoded":
        escape = escaping.in_form(charset)
    elif media.endswith(("/xml", "+xml")):
        escape = escaping.in_xml
    elif not media.startswith("multipart/") and ("json" in media or not is_text):
        return _json(text, literals, references, is_text=is_text)
    for literal, (reference, _) in zip(literals, references, strict=False):
        text.add(literal)
        text.add_gap(reference, escape)
    text.add(literals[-1])
    return text


def _json(
    text: Encoded, literals: list[bytes], references: list[tuple[Reference, bool]], *, is_text: bool
) -> Encoded:
    in_string = False
    for number, (reference, whole) in enumerate(references):
        literal = literals[number]
        if whole and not is_text:
            # The value keeps its type, so the quotes around its word go.
            text.add(literal[:-1])
            text.add_gap(reference, escaping.as_json)
            literals[number + 1], in_string = literals[number + 1][1:], False
            continue
        in_string ^= _JSON_ESCAPE.sub(b"", literal).count(b'"') % 2 == 1
        text.add(literal)
        if whole:
            text.add_gap(reference, escaping.as_text)
        else:
            text.add_gap(reference, escaping.in_json_string if in_string else escaping.as_json_literal)
    text.add(literals[-1])
    return text
