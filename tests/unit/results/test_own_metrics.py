"""Merging the workers' own metrics, and judging them."""

import base64
import copy
import math
import random
import struct
import zlib

import pytest

from paceline.api.protocol.measurement import MalformedMeasurement, read_measurement
from paceline.api.results.round import RoundResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from paceline.results.aggregate import own_metrics
from paceline.results.aggregate.aggregator import RoundAggregator
from paceline.results.aggregate.own_metrics import ROUND_METRICS, live_own_metrics
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.truncate import abridged
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_buckets import decode_buckets, encode_buckets
from tests.unit.results.sample_measurements import measurement, merge
from tests.unit.results.sample_metrics import Recording, recorded


def verdict(threshold, *measurements):
    (only,) = merge(*measurements, thresholds=[threshold]).thresholds
    return only.passed, only.message


def spec_with(threshold):
    round_ = {"label": "a", "txNumber": 1, "workload": {"module": "a"}, "thresholds": [threshold]}
    return validate(BenchmarkSpec, {"rounds": [round_]}, "spec")


def test_counters_add_up_and_a_gauges_last_value_is_the_latest_of_any_worker():
    (rows,) = merge(
        recorded("counter", "rows", [5] * 10), recorded("counter", "rows", [0.1] * 1000)
    ).own_metrics
    assert rows.figures == {"total": 150, "rate": 15}
    assert [(item.start, round(item.sum, 9)) for item in rows.timeline] == [(at, 15) for at in range(10)]
    early, late = recorded("gauge", "lag", [9, 1]), recorded("gauge", "lag", [-4, 3, 2, 7])
    for order in ((early, late), (late, early)):
        assert merge(*order).own_metrics[0].figures == {"min": -4, "mean": 3, "max": 9, "last": 7}


@pytest.mark.parametrize("seed", range(12))
def test_any_percentile_of_any_numbers_is_at_most_a_thousandth_above_the_true_one(seed):
    draw = random.Random(seed)
    scale = 10.0 ** draw.randint(-25, 25)
    values = [draw.choice([0, -1, 1, 1]) * draw.lognormvariate(0, 2) * scale for _ in range(1000)]
    merged = merge(*(recorded("distribution", "x", values[at::3]) for at in range(3)))
    stored, values = RoundResult.model_validate(merged.dump()), sorted(values)
    for thousandths in (0, 1, 100, 250, 400, 500, 900, 990, 999, 1000):
        true = values[max(thousandths - 1, 0)]
        assert true <= resolve(stored, f"x.p{thousandths / 10:g}").value <= true + abs(true) / 1000
    assert resolve(stored, "x.mean").value == pytest.approx(math.fsum(values) / 1000, rel=1e-9, abs=0)


def test_timelines_of_different_intervals_are_merged_without_losing_a_sample():
    slow = Recording()
    for slow.seconds in range(0, 1000, 5):
        slow.metrics.counter("rows").add()
    (rows,) = merge(recorded("counter", "rows", [1] * 10), slow.measurement()).own_metrics
    assert rows.interval == 8 and rows.timeline[0].sum == 8 + 2
    assert sum(item.sum for item in rows.timeline) == rows.figures["total"] == 210


@pytest.mark.parametrize(
    ("kind", "unit", "threshold", "passed", "message"),
    [
        ("gauge", "s", "x.max < 2s", False, "x.max was 40 s"),
        ("gauge", "ms", "x.max < 41ms", True, "x.max was 40 ms"),
        ("gauge", "ms", "x.max < 0.04s", False, "x.max was 40 ms"),
        ("gauge", "ms", "x.last == 40", True, "x.last was 40 ms"),
        ("gauge", "%", "x.mean <= 20%", True, "x.mean was 20 %"),
        ("gauge", "ratio", "x.mean <= 20%", False, "x.mean was 20 ratio"),
        ("gauge", "ms", "x.min > -5ms", True, "x.min was 0 ms"),
        ("gauge", None, "x.min > -1", True, "x.min was 0"),
        ("counter", "us", "x.total < 1ms", True, "x.total was 60 us"),
        ("counter", None, "x.rate > 5", True, "x.rate was 6/s"),
        ("counter", "rows", "x.rate > 6", False, "x.rate was 6 rows/s"),
        ("distribution", "%", "x.p50 <= 20%", True, "x.p50 was 20 %"),
        ("distribution", "s", "x.count == 3", True, "x.count was 3"),
        ("distribution", None, "x.p10 > -0.5", True, "x.p10 was 0"),
        ("gauge", None, "x.max < 1h", False, "x.max has no unit, so it cannot be compared with a time"),
        ("gauge", "rows", "x.max != 1s", False, "x.max is in rows, so it cannot be compared with a time"),
        ("distribution", "s", "x.p99 > 1%", False, "cannot be compared with a percentage: write a plain"),
        ("gauge", None, "x.p99 > 0", False, "x is a gauge (there are: x.min, x.mean, x.max, x.last)"),
        ("counter", None, "y.total >= 0", False, "the workload has no metric y (there are: x)"),
        (
            "gauge",
            None,
            "y.max >= 0",
            False,
            "no operation, step or metric is named y (there are: default, x)",
        ),
        ("gauge", None, "default.p99 < 5%", False, "p99 is a time: write one such as 20ms"),
        ("gauge", None, "default.max > -1", False, "max is a time"),
    ],
)
def test_a_threshold_is_judged_in_the_metrics_unit_or_says_why_it_cannot_be(
    kind, unit, threshold, passed, message
):
    spec_with(threshold)
    outcome, said = verdict(threshold, recorded(kind, "x", [0, 20, 40], unit=unit))
    assert outcome is passed and message in said


@pytest.mark.parametrize(
    ("threshold", "problem"),
    [
        ("rows.rate > 5s", "rate takes a plain number"),
        ("batch.count > 5%", "count takes a plain number"),
        ("p99 > -5ms", "p99 is a time"),
        ("rows.totl > 5", "did you mean total?"),
        ("total > 5", "'total' is not a metric"),
        ("GET /a.total > 5", "'total' is not a metric"),
        ("GET /a.p99 < 5%", "p99 is a time"),
        ("batch.p101 < 5", "p101 is not a percentile"),
    ],
)
def test_a_threshold_that_no_metric_could_meet_is_refused_before_the_run(threshold, problem):
    with pytest.raises(Invalid) as refused:
        spec_with(threshold)
    assert "thresholds[0]" in str(refused.value) and problem in str(refused.value)


def test_a_metric_that_only_some_workers_have_is_complete():
    result = merge(measurement([1]), recorded("gauge", "lag", [1]), thresholds=["lag.max < 2"])
    assert result.thresholds[0].passed and not result.warnings


@pytest.mark.parametrize(
    ("kind", "figure"), [("counter", "total"), ("gauge", "max"), ("distribution", "p75")]
)
def test_a_metric_that_was_never_recorded_meets_no_threshold(kind, figure):
    passed, message = verdict(f"x.{figure} < 5", recorded(kind, "x", []))
    assert not passed and "nothing was recorded after the warm-up" in message


def test_one_refused_sample_misses_the_threshold_with_a_warning():
    recording = Recording()
    recording.metrics.gauge("lag").set(1)
    with pytest.raises(ValueError):
        recording.metrics.gauge("lag").set(math.nan)
    result = merge(recording.measurement(), thresholds=["lag.max < 2"])
    assert not result.thresholds[0].passed
    assert result.thresholds[0].message == "lag.max was 1, but 1 of its samples was dropped"
    assert [each.reason for each in result.warnings] == ["MetricIncomplete"]


@pytest.mark.parametrize(
    ("kind", "options", "problem"),
    [
        ("counter", {"unit": "s"}, "its kind, which is counter and gauge"),
        ("gauge", {"unit": "ms"}, "its unit, which is ms and s"),
        ("gauge", {}, "its unit, which is none and s"),
        ("gauge", {"unit": "s", "better": "higher"}, "its better, which is higher and lower"),
    ],
)
def test_a_name_that_means_two_things_has_no_figures(kind, options, problem):
    one, other = recorded("gauge", "x", [1], unit="s", better="lower"), recorded(kind, "x", [1], **options)
    for order in ((one, other), (other, one)):
        assert verdict("x.max < 2", *order) == (False, f"x.max has no value: workers disagree on {problem}")


def with_gauges(names):
    recording = Recording()
    for name in names:
        recording.metrics.gauge(name).set(1)
    return recording


def test_a_name_that_a_full_worker_refused_cannot_pass_on_another_workers_samples():
    full = with_gauges(f"g{number}" for number in range(limits.METRICS))
    with pytest.raises(ValueError, match="a worker has at most 32 metrics, and lag would be one more"):
        full.metrics.gauge("lag")
    result = merge(
        full.measurement(), recorded("gauge", "lag", [1]), thresholds=["lag.max < 2", "g0.max < 2"]
    )
    assert [each.passed for each in result.thresholds] == [False, True]
    assert "passed the limit on metrics" in result.warnings[0].message


def test_a_round_keeps_a_limited_number_of_metrics_and_its_summary_still_fits_a_status():
    workers = [with_gauges(f"w{at}_{number}" for number in range(30)).measurement() for at in range(3)]
    result = merge(*workers, thresholds=["w2_29.max < 2"])
    assert len(result.own_metrics) == ROUND_METRICS and not result.thresholds[0].passed
    assert result.warnings[0].reason == "MetricIncomplete"
    whole, short = abridged(result.summary(), 1), abridged(result.summary(), 200)
    assert len(whole.own_metrics) == ROUND_METRICS and "timeline" not in whole.dump()["ownMetrics"][0]
    assert short.abridged and not short.own_metrics and short.thresholds == result.thresholds


def test_a_distribution_past_the_limit_on_buckets_meets_no_threshold(monkeypatch):
    monkeypatch.setattr(own_metrics, "ROUND_BUCKETS", 150)
    halves = [recorded("distribution", "x", range(at, at + 100)) for at in (0, 100)]
    passed, message = verdict("x.p99 < 150", *halves)
    assert not passed and "fill more than 150 buckets" in message
    monkeypatch.setattr(limits, "METRIC_BUCKETS", 100)
    assert verdict("x.max < 100", recorded("distribution", "x", [*range(300), 5])) == (
        False,
        "x.max was 99, but 200 of its samples were dropped",
    )


def test_an_operation_hides_a_gauge_of_its_name_and_the_round_says_so():
    result = merge(recorded("gauge", "default", [7]))
    assert resolve(result, "default.max").value == 0.001 and resolve(result, "default.last").value == 7
    assert [each.reason for each in result.warnings] == ["MetricNameTaken"]


def test_progress_gives_the_same_figures_with_percentiles_only_where_histograms_are_sent():
    workers = [Recording(), Recording()]
    for value, each in zip((10, 30), workers, strict=True):
        each.metrics.counter("rows").add(value)
        each.metrics.distribution("asked").record(value)
        each.metrics.distribution("other").record(value)
        each.seconds = 4
    live = live_own_metrics([None, *(each.progress(["asked"]) for each in workers)])
    round_ = RoundResult(label="a", workers=3, own_metrics=live)
    names = ("rows.rate", "asked.p75", "other.max", "other.p99")
    assert [resolve(round_, name).value for name in names] == [10, 30, 30, None]


def packed(*numbers):
    return base64.b64encode(zlib.compress(struct.pack(f"<{len(numbers)}q", *numbers))).decode()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"name": "a b"}, "name: String should match"),
        ({"kind": "timer"}, "kind: Input should be"),
        ({"unit": "\x1b[2J"}, "must be printable"),
        ({"max": math.nan}, "max: Input should be a finite number"),
        ({"max": None}, "needs sum, min and max"),
        ({"sum": 100.0}, "do not fit together"),
        ({"count": 4}, "its count does not match its histogram"),
        ({"max": 2.5}, "minimum or maximum does not match its histogram"),
        ({"histogram": None}, "needs a histogram"),
        ({"histogram": "?"}, "not base64"),
        ({"histogram": packed(5, 0, 1, 2)}, "buckets must ascend"),
        ({"histogram": packed(2**62, 3)}, "holds a value beyond"),
        ({"histogram": packed(*[1] * 300_000)}, "more than 131,072 buckets"),
        ({"kind": "counter"}, "only a distribution with samples has a histogram"),
        ({"kind": "gauge", "histogram": None}, "has last and lastAt"),
        ({"kind": "gauge", "histogram": None, "last": 9.0, "lastAt": 1.0}, "last must lie between"),
        ({"kind": "counter", "histogram": None, "min": -1.0}, "a counter cannot fall"),
        ({"interval": 3}, "power of two"),
        ({"timeline": [[0, 0, 0.0, 0.0, 0.0]]}, "do not fit together"),
        ({"timeline": [[128, 1, 0.0, 0.0, 0.0]]}, "less than 128"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_metric_is_refused_and_adds_nothing(change, problem):
    sent, aggregator = recorded("counter", "fine", [1]), RoundAggregator()
    sent["ownMetrics"]["metrics"].append(
        recorded("distribution", "x", [1, 2, 3])["ownMetrics"]["metrics"][0] | change
    )
    with pytest.raises(MalformedMeasurement) as refused:
        aggregator.add(0, read_measurement(0, sent), [])
    assert "ownMetrics" in str(refused.value) and problem in str(refused.value)
    assert aggregator.own_metrics.figures() == []


def test_one_measurement_can_be_added_to_several_rounds():
    read = read_measurement(0, recorded("distribution", "x", [1, 2, 3]))
    before, aggregators = copy.deepcopy(read), [RoundAggregator(), RoundAggregator()]
    for aggregator in aggregators * 2:
        assert aggregator.add(0, read, [])[0].rest.own_metrics is None
    assert read == before
    assert [each.own_metrics.figures()[0].figures["count"] for each in aggregators] == [6, 6]


def test_a_damaged_histogram_is_refused_or_read_but_never_raises_another_error():
    draw = random.Random(1)
    for _ in range(500):
        counts = {draw.randint(-(10**6), 10**6): draw.randint(1, 2**40) for _ in range(draw.randint(1, 9))}
        text = encode_buckets(counts)
        assert decode_buckets(text) == counts
        raw = bytearray(zlib.decompress(base64.b64decode(text)))
        raw[draw.randrange(len(raw))] = draw.randrange(256)
        compressed = zlib.compress(raw[: draw.choice([None, draw.randrange(len(raw))])])
        try:
            read = decode_buckets(base64.b64encode(compressed[: draw.choice([None, None, -3])]).decode())
        except ValueError as error:
            assert "histogram" in str(error)
        else:
            assert min(read.values()) > 0


@pytest.mark.parametrize(("samples", "warned"), [(499, True), (500, False)])
def test_a_distributions_percentile_on_few_samples_is_warned_of(samples, warned):
    result = merge(recorded("distribution", "batch", range(samples)), thresholds=["batch.p99 < 1000"])
    assert any("needs 500 samples and had 499" in each.message for each in result.warnings) == warned
    assert ("TooFewSamples" in [each.reason for each in result.warnings]) == warned
