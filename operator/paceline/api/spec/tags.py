"""Tags: the texts by which users say what a run measured, such as a commit."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from paceline.api import limits
from paceline.api.fields import json_of_at_most, refuse

_KEY = re.compile(rf"[A-Za-z0-9][-A-Za-z0-9_./]{{0,{limits.TAG_KEY - 1}}}")
# Control characters, line separators and lone surrogates. XML cannot hold the last two either.
_NOT_ON_A_LINE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def _check_key(key: str) -> None:
    if not _KEY.fullmatch(key):
        rule = f"use up to {limits.TAG_KEY} letters, digits, -, _, . and /, and start with a letter or digit"
        raise ValueError(f"{key!r:.80} is not a tag's key: {rule}")


def _check_value(value: object) -> None:
    """A number is not turned back into text: YAML has already made 42798 of 0123456."""
    if isinstance(value, bool | int | float):
        kind = "true or false" if isinstance(value, bool) else "a number"
        raise ValueError(f"YAML reads this as {kind}, which can change it: put it in quotes")
    if value is None or value == "":
        raise ValueError("has no value: give it one, or leave the tag out")
    if not isinstance(value, str):
        raise ValueError(f"must be text, not {value!r:.60}")
    if len(value) > limits.TAG_VALUE:
        raise ValueError(f"has {len(value)} characters, and the limit is {limits.TAG_VALUE}")
    if found := _NOT_ON_A_LINE.search(value):
        raise ValueError(f"must be one line of text, but holds {found[0]!a}")


def _checked(tags: object) -> object:
    if isinstance(tags, dict) and len(tags) > limits.TAGS:
        raise ValueError(f"has {len(tags)} tags, and the limit is {limits.TAGS}")
    for key, value in tags.items() if isinstance(tags, dict) else ():
        _check_key(str(key))
        try:
            _check_value(value)
        except ValueError as error:
            refuse(str(error), key)
    return tags


def _by_key(tags: dict[str, str]) -> dict[str, str]:
    """The API server keeps no other order, and both backends must show the same."""
    return dict(sorted(tags.items()))


Tags = Annotated[
    dict[str, Annotated[str, Field(min_length=1, max_length=limits.TAG_VALUE)]],
    Field(max_length=limits.TAGS),
    BeforeValidator(_checked),
    AfterValidator(_by_key),
    json_of_at_most(limits.TAG_BYTES),
]


def parse_tag(text: str) -> tuple[str, str]:
    """The key and the value of `KEY=VALUE`. The value is text, just as it was typed. Raises ValueError."""
    key, equals, value = text.partition("=")
    if not equals:
        raise ValueError("write KEY=VALUE, such as commit=3f2a91c")
    _check_key(key)
    _check_value(value)
    return key, value


def tags_in_words(tags: Mapping[str, str] | None) -> str:
    """Tags as one line, such as `branch=main, commit=3f2a91c`. The caller escapes it for its format."""
    return ", ".join(f"{key}={value}" for key, value in sorted((tags or {}).items()))
