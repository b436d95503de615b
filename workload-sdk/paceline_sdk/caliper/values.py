"""JSON that passes between Python and JavaScript unchanged. `host/values.cjs` is the other side."""

import json
import os
from typing import Any

from paceline_sdk.shared.templates import map_texts

MARK = os.urandom(16).hex()
"""An integer that a double would round travels as a text of this and its digits."""
_LARGEST_EXACT = 2**53 - 1


def encode(value: object) -> str:
    return json.dumps(_marked(value))


def decode(text: str) -> Any:
    return map_texts(json.loads(text), lambda each: int(each[len(MARK) :]) if each.startswith(MARK) else each)


def _marked(value: object) -> object:
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_marked, value))
    return f"{MARK}{value}" if isinstance(value, int) and abs(value) > _LARGEST_EXACT else value


def with_floats_of(before: Any, after: Any) -> Any:
    """JavaScript cannot tell 1.0 from 1, so a number that it did not change gets its earlier type back."""
    if isinstance(before, dict) and isinstance(after, dict):
        return {key: with_floats_of(before.get(key), item) for key, item in after.items()}
    if isinstance(before, list) and isinstance(after, list):
        return [*map(with_floats_of, before, after), *after[len(before) :]]
    is_same = type(before) is float and type(after) is int and abs(after) < 1e21 and before == float(after)
    return before if is_same else after
