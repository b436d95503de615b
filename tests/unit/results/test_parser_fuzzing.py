import contextlib
import copy
import json
import math

from hypothesis import example, given, settings
from hypothesis import strategies as st

from paceline.api.protocol.measurement import MalformedMeasurement
from paceline.api.protocol.report import Report
from paceline.api.references import bind_text, bind_value, fill_value, references
from paceline.api.results.round import RoundResult
from paceline.api.spec.thresholds import parse_threshold
from paceline.api.units import parse_duration, parse_size
from paceline.coordinator.caller import Refused
from paceline.coordinator.report_parser import parse_report
from paceline.results.aggregate.live import recent_latency, recent_rate
from tests.unit.results.sample_measurements import measurement, merge

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def spelled(*words):
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=10).map("".join)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
NUMBERS = ("0", "1", "99.9", ".5", "1e999", "-1", "1e-999", "9" * 40, "٣", "1_0", "nan", "inf", " ")


@st.composite
def mutated(draw, sound):
    broken = holder = copy.deepcopy(sound)
    while True:
        key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 4))):
            holder[key] = draw(VALUES)
            return broken
        holder = holder[key]


REPORT = {
    "state": "failed",
    "progress": {"succeeded": 1, "done": 1, "recent": {"seconds": 1, "succeeded": 1, "histogram": "x"}},
    "error": {"reason": "Why", "message": "m", "traceback": "t"},
    "result": {},
    "seen": "wait",
    "wait": 1,
}


@seeded
@given(
    mutated(REPORT).map(lambda report: json.dumps(report).encode())
    | st.binary()
    | spelled(*'{}[]",:').map(str.encode)
)
def test_a_body_is_a_report_that_can_be_shown_or_is_refused_with_400(body):
    try:
        report = parse_report(body, Report)
    except Refused as refusal:
        assert refusal.status == 400
        return
    assert 0 <= report.wait < math.inf
    if report.error:
        (report.error.message + report.error.traceback).encode()
    if report.progress and (recent := report.progress.recent):
        assert math.isfinite(recent_rate([recent])) and recent_latency([recent]) is None


SOUND = measurement([1, 2], 1, behind=[1], late=0, scheduled={"operations": 9, "seconds": 1}, startAt=5)


@seeded
@given(mutated(SOUND))
def test_a_measurement_gives_a_result_that_can_be_stored_or_is_malformed(sent):
    with contextlib.suppress(MalformedMeasurement):
        result = merge(SOUND, sent, thresholds=["p99 < 1", "errorRate < 1%"])
        assert RoundResult.model_validate_json(json.dumps(result.dump(), allow_nan=False)).succeeded >= 2


DURATIONS = spelled(*NUMBERS, "ns", "µs", "ms", "s", "m", "h", "d")


@seeded
@given(DURATIONS | VALUES)
@example("1s" * 31 + "!")
@example(10**5000)
def test_a_duration_is_in_range_or_a_value_error(value):
    with contextlib.suppress(ValueError):
        assert 0 <= parse_duration(value) <= 3650 * 86400


@seeded
@given(spelled(*NUMBERS, "Gi", "k", "Mi") | VALUES)
def test_a_size_is_positive_or_a_value_error(value):
    with contextlib.suppress(ValueError):
        assert parse_size(value) > 0


SUBJECTS = st.sampled_from(["p99", "a.b.p99.9", "errorRate", "failed", "x", "p" + "9" * 200]) | spelled(
    "p", "."
)


@seeded
@given(
    st.tuples(
        SUBJECTS, st.sampled_from(["<", " >= ", "!=", "=", "<<"]), DURATIONS, st.sampled_from(["", "%"])
    )
)
@example(("a." * 120, "<", "1", ""))
def test_a_threshold_can_be_judged_or_is_a_value_error(parts):
    try:
        threshold = parse_threshold("".join(parts))
    except ValueError as error:
        assert "threshold" in str(error)
        return
    assert math.isfinite(threshold.value)
    assert len(merge(SOUND, thresholds=[threshold.text]).thresholds) == 1


@seeded
@given(spelled("$", "$(", "$$(", ")", "a", "a.b", ".", "$(a.b)", "$(A)"))
def test_each_reference_is_replaced_once_and_other_text_stays(text):
    asked = []

    def lookup(name):
        asked.append(name)
        return "$(a.b)"

    bound = bind_text(text, lookup, environment=False).fill(str)
    assert asked == [name for _, name in references(text)]
    assert fill_value(bind_value([text], lambda name: "$(a.b)"), str) == [bound]
    assert bind_text(text.replace("$(", "$$("), lookup).fill(str) == text


def test_substitution_takes_linear_time():
    """Any of these would take hours otherwise."""
    for text in ("$(" * 500_000, "$(a" + "." * 10**6, "$(" + "a" * 10**6, "$" * 10**6):
        assert bind_value(text, str) == text
