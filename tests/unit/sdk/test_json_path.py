"""Paths into a JSON body."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk.shared.json_path import JsonPath, JsonPathError, MissingValueError, parse_json_path

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

PIECES = st.sampled_from([*".[]\"'\\$*- ", "0", "-1", "a", "é", "٣"])
TEXTS = st.lists(PIECES | st.text(max_size=2), max_size=8).map("".join)
KEYS = st.lists(TEXTS | st.integers(-3, 3), max_size=5).map(tuple)
BODY = {"cart": {"id": 7, "note": None}, "items": [{"name": "tea"}], "name": "s3cret"}


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("cart.id", ("cart", "id")),
        ("$.cart.id", ("cart", "id")),
        ("items[0].name", ("items", 0, "name")),
        ("[-1][2]", (-1, 2)),
        ("$", ()),
        ("$ref.@id.x-y.2024", ("$ref", "@id", "x-y", "2024")),
        ('prices["a.b"]', ("prices", "a.b")),
        ("prices['a \"b']", ("prices", 'a "b')),
        ('"a.b"."c\\u00e9"', ("a.b", "cé")),
    ],
)
def test_a_path_is_keys_and_indexes(text, keys):
    assert parse_json_path(text).keys == keys


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "from character 1 on"),
        ("cart.", "from character 5 on"),
        ("items[0", "from character 6 on"),
        ("$.items[a]", "from character 8 on"),
        ("a b", "from character 2 on"),
        ('a["\\q"]', "from character 2 on"),
        ("items[*].name", "no wildcard"),
        ("$..name", "no wildcard"),
        ("a" * 1001, "at most 1,000 characters"),
    ],
)
def test_what_is_no_path_is_refused_with_the_place(text, message):
    with pytest.raises(JsonPathError, match=message):
        parse_json_path(text)


def test_null_is_a_value():
    assert parse_json_path("cart.note").get(BODY) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("card.id", "the body has no key 'card'"),
        ("items[1].name", "items has too few items"),
        ("items.0", "items is a list, not an object"),
        ("name[0]", "name is text, not a list"),
        ("cart.id.x", "cart.id is a number, not an object"),
        ("cart.note.x", "cart.note is null, not an object"),
    ],
)
def test_a_missing_value_is_explained_without_quoting_the_body(text, cause):
    with pytest.raises(MissingValueError) as raised:
        parse_json_path(text).get(BODY)
    assert str(raised.value) == f"there is no {text}: {cause}"


@seeded
@given(KEYS)
def test_any_path_can_be_written_and_finds_its_value(keys):
    document = found = object()
    for key in reversed(keys):
        if isinstance(key, str):
            document = {key: document}
        else:
            inner, document = document, [None] * 4
            document[key] = inner
    path = parse_json_path(str(JsonPath(keys)))
    assert path.keys == keys
    assert path.get(document) is found


@seeded
@given(TEXTS)
def test_any_text_is_a_path_or_is_refused(text):
    try:
        path = parse_json_path(text)
    except JsonPathError:
        return
    assert parse_json_path(str(path)) == path
