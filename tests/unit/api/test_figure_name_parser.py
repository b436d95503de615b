"""Taking a figure's name apart: `[scenario/][name.]metric`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.api.figure_names import METRICS, FigureName, parse_figure_name
from paceline.api.spec.thresholds import parse_threshold

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

PIECES = st.sampled_from([*"./ -_\n", "p99", "9", "max", "orders", "GET ", "?a=1", "é", "٣"])
TEXTS = st.lists(PIECES | st.text(max_size=2), max_size=8).map("".join)
ANY_METRIC = st.sampled_from([*METRICS, "p0", "p99.9", "last", "rows_read", "cache-hits"])


@pytest.mark.parametrize(
    ("text", "scenarios", "parts"),
    [
        ("p99.9", [], FigureName("p99.9")),
        ("a.p99.p99.9", [], FigureName("p99.9", "a.p99")),
        ("GET /users/1.json.p99", [], FigureName("p99", "GET /users/1.json")),
        ("GET /users/1.json.p99", ["users"], FigureName("p99", "GET /users/1.json")),
        ("orders/read.p99", [], FigureName("p99", "orders/read")),
        ("orders/read.p99", ["orders"], FigureName("p99", "read", "orders")),
        ("orders/p99", ["orders"], FigureName("p99", None, "orders")),
        ("orders/p99.9", [], FigureName("p99.9", None, "orders")),
        ("orders.p99", ["orders.p99"], FigureName("p99", "orders")),
    ],
)
def test_a_scenario_is_split_off_if_it_is_known_or_no_operation_can_be_meant(text, scenarios, parts):
    assert parse_figure_name(text, scenarios) == parts


@pytest.mark.parametrize("text", ["", "read.", "read.99", "a/b/p99", "/p99", "p99 ", "p99 < 1", "p٩٩"])
def test_what_is_no_name_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"is not a figure's name: .* read\.errorRate"):
        parse_figure_name(text)


@seeded
@given(ANY_METRIC, st.none() | TEXTS, st.sampled_from([None, "orders"]))
def test_a_name_is_read_back_from_its_text(metric, name, scenario):
    figure = FigureName(metric, name, scenario)
    assert parse_figure_name(str(figure), [scenario] if scenario else []) == figure


@seeded
@given(TEXTS, st.sampled_from([(), ("orders",)]))
def test_any_text_is_refused_or_is_its_own_canonical_text(text, scenarios):
    try:
        outcome = str(parse_figure_name(text, scenarios))
    except ValueError as error:
        outcome = text if "is not a figure's name" in str(error) else None
    assert outcome == text


@seeded
@given(st.sampled_from(METRICS), st.text("ab9./ -é", min_size=1).filter(lambda name: name[0] != " "))
def test_a_threshold_names_the_same_figure(metric, name):
    assert parse_threshold(f" {name}.{metric} >= 0").figure == FigureName(metric, name)
