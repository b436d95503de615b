"""Paths into a JSON body, such as `cart.id`, `items[0].name` or `prices["a.b"]`.

A path names one value. It may start with `$`, as in JSONPath, but has no wildcards, slices or filters.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

MAX_JSON_PATH_LENGTH = 1000

_NAME = r"[\w@$][-\w@$:]*"
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
_SINGLE_QUOTED = r"'[^']*'"
_QUOTED = f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}"
_KEY = re.compile(
    rf"\.(?P<name>{_NAME})|\.(?P<dotted>{_QUOTED})|\[(?:(?P<index>-?[0-9]{{1,18}})|(?P<quoted>{_QUOTED}))\]"
)
_PLAIN_NAME = re.compile(_NAME)
_EXAMPLES = 'write it like cart.id, items[0].name or prices["a.b"]'
_KINDS = {dict: "an object", list: "a list", str: "text", bool: "a boolean", type(None): "null"}


class JsonPathError(ValueError):
    """A text is not a path."""


class MissingValueError(LookupError):
    """A document has nothing at a path. The message quotes the path, and nothing of the document."""


@dataclass(frozen=True, slots=True)
class JsonPath:
    """The keys and list indexes that lead to a value. With none, it is the whole document."""

    keys: tuple[str | int, ...]

    def get(self, document: Any) -> Any:
        """Return the value at this path in what `json.loads` gave, or raise `MissingValueError`."""
        value = document
        try:
            for key in self.keys:
                if value.__class__ is str:  # Text can be indexed in Python, but not in JSON.
                    raise TypeError
                value = value[key]
        except (LookupError, TypeError):
            raise MissingValueError(self._why_missing(document)) from None
        return value

    def _why_missing(self, value: Any) -> str:
        for depth, key in enumerate(self.keys):
            parent = JsonPath(self.keys[:depth]) if depth else "the body"
            kind, wanted = kind_of(value), "a list" if isinstance(key, int) else "an object"
            if kind != wanted:
                return f"there is no {self}: {parent} is {kind}, not {wanted}"
            try:
                value = value[key]
            except IndexError:
                return f"there is no {self}: {parent} has too few items"
            except KeyError:
                return f"there is no {self}: {parent} has no key {key!r}"
        raise AssertionError("the value is there")

    def __str__(self) -> str:
        text = "".join(map(_written, self.keys)).removeprefix(".")
        return f"$.{text}" if self.keys[:1] == ("$",) else text or "$"


def kind_of(value: object) -> str:
    """The type of a JSON value, for a message."""
    return _KINDS.get(type(value), "a number")


def _written(key: str | int) -> str:
    if isinstance(key, str) and _PLAIN_NAME.fullmatch(key):
        return f".{key}"
    return f"[{json.dumps(key, ensure_ascii=False)}]"


def parse_json_path(text: str) -> JsonPath:
    """Parse a path, or raise `JsonPathError` with the place of the mistake."""
    if len(text) > MAX_JSON_PATH_LENGTH:
        raise JsonPathError(f"a JSON path may have at most {MAX_JSON_PATH_LENGTH:,} characters")
    if text == "$" or text.startswith(("$.", "$[")):
        rest = text[1:]
    else:
        rest = text if text.startswith("[") else f".{text}"
    keys: list[str | int] = []
    position = 0
    while position < len(rest):
        match = _KEY.match(rest, position)
        key = _key_of(match) if match else None
        if match is None or key is None:
            column = max(1, position + len(text) - len(rest) + 1)
            raise JsonPathError(f"{text!r} is not a JSON path from character {column} on: {_hint(text)}")
        keys.append(key)
        position = match.end()
    return JsonPath(tuple(keys))


def _key_of(match: re.Match[str]) -> str | int | None:
    if match["index"]:
        return int(match["index"])
    quoted = match["quoted"] or match["dotted"]
    if quoted is None:
        return match["name"]
    try:
        return quoted[1:-1] if quoted[0] == "'" else str(json.loads(quoted))
    except ValueError:
        return None


def _hint(text: str) -> str:
    if re.search(r"\*|\.\.|\[\?|\[-?\d*:", text):
        return f"a path names one value, with no wildcard, slice or filter; {_EXAMPLES}"
    return _EXAMPLES
