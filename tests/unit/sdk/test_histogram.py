"""The histogram against the hdrhistogram package and exact percentiles, and the recorder's bounds."""

import base64
import json
import random
import struct
import tracemalloc
import zlib

import pytest
from hdrh.histogram import HdrHistogram
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.results.aggregate.merge import merge_round
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.recorder import Recorder
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.operation import Source
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import HIGHEST, Histogram

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=25)
SAMPLES = st.lists(st.integers(0, 50).flatmap(lambda bits: st.integers(0, 2**bits - 1)), min_size=1)


def histogram_of(values, digits=3):
    histogram = Histogram(digits)
    for value in values:
        histogram.record(value)
    return histogram


@QUICK
@given(SAMPLES, st.sampled_from([2, 3]))
def test_the_package_and_the_sdk_read_each_others_encoding(values, digits):
    ours, theirs = histogram_of(values, digits), HdrHistogram(1, HIGHEST, digits)
    for value in values:
        theirs.record_value(value)
    assert list(HdrHistogram.decode(ours.encode()).counts) == list(theirs.counts)
    assert Histogram.decode(theirs.encode().decode(), digits).counts == ours.counts


@QUICK
@given(SAMPLES, st.integers(0, 1000))
def test_a_percentile_is_right_to_three_digits_and_never_above_the_maximum(values, permille):
    exact = sorted(values)[max(-(-len(values) * permille // 1000) - 1, 0)]
    assert exact <= histogram_of(values).percentile(permille / 10) <= min(exact * 1.001, max(values))


@QUICK
@given(SAMPLES, st.sampled_from([0, -5, HIGHEST + 9]))
def test_recording_a_batch_equals_recording_one_by_one(values, odd):
    fine, coarse = Histogram(3), Histogram(2)
    fine.record_all([*values, *values, odd], coarse)
    for ours in (fine, coarse):
        single = histogram_of([*values, *values, odd], ours.digits)
        assert (ours.counts, ours.min, ours.max, ours.sum) == (
            single.counts,
            single.min,
            single.max,
            single.sum,
        )


def test_a_ten_minute_round_takes_hardly_more_memory_than_one_of_a_minute():
    def held(seconds):
        tracemalloc.start()
        recorder = Recorder(seconds * 10**9)
        series = recorder.series_for("default")
        for second in range(seconds):
            recorder.move_on(series, second * 10**9, 0)
            series.batch += [10**6 + (second % 8 + step * 8) * 9000 for step in range(16)]
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    assert held(600) - held(60) < 128 * 1024


def test_floating_point_does_not_move_a_percentile_to_the_next_sample():
    assert histogram_of([1] * 999 + [1000]).percentile(99.9) == 1


def packed(payload, digits=3):
    body = zlib.compress(
        struct.pack(">IIiiqqd", 0x1C849313, len(payload), 0, digits, 1, HIGHEST, 1) + payload
    )
    return base64.b64encode(struct.pack(">II", 0x1C849314, len(body)) + body).decode()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("", "not in HdrHistogram's", id="empty"),
        pytest.param("é", "not in HdrHistogram's", id="not base64"),
        pytest.param(packed(bytes(5_000_000)), "too large", id="inflates"),
        pytest.param(packed(b"\x80"), "cut off", id="cut off"),
        pytest.param(packed(b"\xff" * 20), "too large", id="endless count"),
        pytest.param(packed(b"\xff\xff\x7f\x02"), "13 days", id="beyond the last bucket"),
        pytest.param(packed(b"\x02", digits=5), "significant digits", id="other precision"),
    ],
)
def test_an_unfit_encoding_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        Histogram.decode(text)


@pytest.mark.parametrize("names", [pytest.param(1, marks=pytest.mark.slow), 200])
def test_a_long_round_with_many_names_keeps_to_its_budgets_and_loses_no_count(names):
    recorder, chance = Recorder(), random.Random(1)
    for number in range(40_000):
        series = recorder.series_for(f"name {number % names} \ud800" + "x" * 200)
        recorder.interval_at(series, number * 10**8).latency.record(int(2 ** chance.uniform(10, 36)))
        series.count_error(f"kind {number % 101}", "why " * 200)
        recorder.record_step(series, f"step {number % 53}", 1)
    window = {"begin": 0, "sendingEnd": 4000, "end": 4000}
    sent = json.loads(json.dumps({"version": 1, "window": window, **recorder.as_json()}))
    result = merge_round("long", 1, {0: sent}, [])
    assert sum(len(json.dumps(item["timeline"])) for item in sent["operations"]) <= limits.TIMELINE_BYTES
    assert len(result.operations) == min(names, limits.OPERATION_NAMES + 1)
    assert result.failed == sum(item.succeeded for item in result.timeline) == 40_000
    assert sum(step.count for item in result.operations for step in item.steps) == 40_000


@pytest.mark.parametrize("workers", [100, 5000])
def test_the_timelines_of_a_large_round_share_one_budget_and_lose_no_count(workers):
    now, chance = 0, random.Random(1)
    pacer = Pacer(share_of({"txDuration": 600}, 0, workers, threads=False), Source("", lambda: now))
    pacer.begin(0)
    while operation := pacer.take(now):
        now += int(chance.lognormvariate(17, 1))
        pacer.outcomes.finish(operation, now)
    sent = json.loads(json.dumps(pacer.measurement()))
    result = merge_round("large", 1, {0: sent}, [])
    assert workers * len(json.dumps(sent["operations"][0]["timeline"])) <= limits.ROUND_TIMELINE_BYTES
    assert (result.interval == 8) == (workers == 100)
    assert sum(item.succeeded for item in result.timeline) == result.succeeded > 10_000
