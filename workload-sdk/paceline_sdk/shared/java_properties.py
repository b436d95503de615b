"""Reads the syntax of Java's .properties files, in which YCSB's workloads are written."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

MOST_BYTES = 1024 * 1024

_BLANK = " \t\f"
_ENTRY = re.compile(r"((?:[^\\=: \t\f]|\\.)*+)[ \t\f]*[=:]?[ \t\f]*(.*)", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class Entry(NamedTuple):
    value: str
    line: int


def read_properties(content: bytes) -> dict[str, Entry]:
    """The entries by name, where the last of a name wins. Raises ValueError."""
    if len(content) > MOST_BYTES:
        raise ValueError(f"is larger than the limit of {MOST_BYTES} bytes")
    # Java reads Latin-1, and editors save Unicode. Names and numbers are ASCII in both.
    text = content.decode(json.detect_encoding(content), errors="replace")
    entries = {}
    for number, line in _logical_lines(text):
        match = _ENTRY.match(line)
        assert match
        entries[_unescaped(match[1], number)] = Entry(_unescaped(match[2], number), number)
    return entries


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each entry with the number of its first line. An odd number of backslashes continues a line."""
    parts: list[str] = []
    first = 0
    for number, written in enumerate([*re.split(r"\r\n|\r|\n", text), ""], 1):
        line = written.lstrip(_BLANK)
        if not parts:
            if line[:1] in ("", "#", "!"):
                continue
            first = number
        if (len(line) - len(line.rstrip("\\"))) % 2:
            parts += filter(None, [line[:-1]])
        else:
            yield first, "".join([*parts, line])
            parts = []


def _unescaped(text: str, line: int) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[1] == "u":
            raise ValueError(f"line {line}: \\u needs four hex digits; for a backslash, write two")
        return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else _CONTROLS.get(match[1], match[1])

    # Java writes a character above U+FFFF as two escapes.
    return _ESCAPE.sub(replace, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
