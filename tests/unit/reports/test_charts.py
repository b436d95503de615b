import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.api.results.monitors import MonitorFigures, MonitorSeries
from paceline.api.results.round import Interval, Latency
from paceline.reports.html import round_charts
from paceline.reports.html.axes import linear_axis, time_axis, wide_axis
from paceline.reports.html.charts import Bar, Series, bar_chart, line_chart
from paceline.reports.html.report import result_page
from paceline.reports.html.usage_charts import monitor_chart
from tests.unit.reports.sample_results import START, cache, load, result

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
numbers = st.floats(allow_nan=False, allow_infinity=False)


def lasting(seconds):
    return Latency(**dict.fromkeys(Latency.model_fields, seconds))


@seeded
@given(st.lists(numbers, max_size=5), st.sampled_from([linear_axis, wide_axis]))
def test_an_axis_keeps_any_values_in_order_and_within_the_plot(values, make):
    axis = make(values, str)
    positions = [axis.position(value) for value in sorted(values)]
    assert positions == sorted(positions)
    assert all(0 <= place <= 1 for place in positions)
    assert 2 <= len(axis.ticks) <= 9
    assert axis.log or axis.low <= 0 <= axis.high


@pytest.mark.parametrize(
    ("seconds", "labels"),
    [
        (5, "0,1 s,2 s,3 s,4 s,5 s"),
        (600, "0,2 min,4 min,6 min,8 min,10 min"),
        (9000, "0,30 min,60 min,90 min,120 min,150 min"),
    ],
)
def test_time_is_marked_in_a_clocks_steps(seconds, labels):
    assert ",".join(label for _, label in time_axis(seconds).ticks) == labels


def test_an_interval_without_samples_breaks_the_line():
    series = Series("p50", [(0, 1), (1, 1), (2, None), (3, 1), (4, 1)])
    (line,) = line_chart("", [series], time_axis(4), linear_axis([1], str)).lines
    assert line.path.count("M") == 2


def test_bars_grow_from_zero_in_proportion():
    marks = bar_chart("", [Bar("a", 100), Bar("b", 50), Bar("c", None)], str).marks
    assert [(mark.start, mark.end, mark.shown) for mark in marks] == [
        (0, 1, "100"),
        (0, 0.5, "50"),
        (0, 0, "no value"),
    ]


@pytest.mark.parametrize("seconds", [10, 1000])
def test_a_steady_rate_is_drawn_level_to_its_end(seconds):
    round_ = load(seconds=seconds + 1, rate=4)
    assert {rate for _, rate in round_charts.rates(round_, round_.timeline)} == {4}


@pytest.mark.parametrize(("took", "points"), [(0.001, 10), (3.0, 11)])
def test_a_last_sliver_makes_no_cliff_and_hides_no_straggler(took, points):
    round_ = load(rate=100)
    round_.duration = 10.01
    round_.timeline.append(Interval(start=10, succeeded=1, latency=lasting(took)))
    assert [rate for _, rate in round_charts.rates(round_, round_.timeline)] == pytest.approx([100] * 10)
    assert len(round_charts.latencies(round_, "max")) == points


def test_timeouts_after_the_measured_time_are_drawn():
    round_ = load()
    round_.timeline += [Interval(start=10), Interval(start=11, failed=30)]
    round_.ended_at = START + 12
    assert round_charts.rates(round_, round_.timeline, "failed")[-1] == (11.5, 30)


def test_a_monitors_series_are_named_by_what_tells_them_apart():
    series = [MonitorSeries(labels={"job": "db", "pod": pod}, points=[(1, 2.5e6)]) for pod in "ab"]
    chart = monitor_chart(load(), MonitorFigures(name="heap", query="q", unit="bytes", series=series))
    assert chart.tooltips[0].rows == [("c0", "pod=a", "2.5 MB"), ("c1", "pod=b", "2.5 MB")]


def test_a_rounds_heading_has_its_controllers_whole_numbers_too_and_no_flag():
    control = {"type": "fixed-load", "opts": {"transactionLoad": 1200, "startTps": 2.5, "logChange": True}}
    page = result_page(result(load(), plan={"rounds": [{"label": "read", "rateControl": control}]}))
    assert "fixed-load, transactionLoad 1,200, startTps 2.5<" in page


def test_a_whole_number_that_no_float_holds_is_shown_exactly():
    control = {"type": "own:Pace", "opts": {"modulus": 10**399 + 1}}
    page = result_page(result(load(), plan={"rounds": [{"label": "read", "rateControl": control}]}))
    assert f"modulus 1{',000' * 132},001<" in page


def test_a_curve_goes_no_further_than_its_samples():
    chart = round_charts.round_percentiles(load(rate=100))
    assert (chart.tooltips[0].heading, chart.tooltips[-1].heading) == ("p0", "p99.9")


@seeded
@given(st.data())
def test_a_result_edited_by_hand_still_gets_a_page(data):
    round_, entry = load(seconds=3, rate=2, workers=2), cache()
    for name in data.draw(
        st.sets(st.sampled_from(["interval", "duration", "started_at", "ended_at", "target_rate"]))
    ):
        setattr(round_, name, data.draw(numbers))
    round_.workers = data.draw(st.sampled_from([-1, 0, 2, 10**12]))
    round_.histogram = data.draw(st.sampled_from([None, "junk", round_.histogram]))
    points = data.draw(st.lists(st.tuples(numbers, numbers), max_size=3))
    round_.monitors = [MonitorFigures(name="m", query="q", series=[MonitorSeries(points=points)])]
    odd = data.draw(st.sampled_from([None, 1, "text", [1], {"opts": 1}]))
    entry.manifest = dict.fromkeys(("parameters", "identifying", "content", "createdAt", "seconds"), odd)
    plan = {
        "rounds": [odd, {"label": "read"} | dict.fromkeys(("workload", "rateControl", "description"), odd)]
    }
    page = result_page(result(round_, caches=[entry], plan=plan))
    assert 'id="round-1"' in page
    assert not re.search(r'="-?(nan|inf)', page)
