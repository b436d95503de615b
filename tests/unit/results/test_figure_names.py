import pytest

from paceline.api.results.monitors import MonitorFigures
from paceline.api.results.round import MetricInfo, RoundResult
from paceline.results.evaluate.figures import resolve
from tests.unit.results.sample_measurements import measurement, merge

NAMES = ["p0", "p50", "p99.9", "p100", "min", "mean", "max", "throughput", "errorRate", "succeeded", "failed"]


def figure(round_, name):
    return resolve(round_, name).value


def better(round_, name):
    return resolve(round_, name).better


def show(round_, name, value):
    return resolve(round_, name).format(value)


@pytest.mark.parametrize("operation", ["", "read.", "a.b.", "broken.", "absent."])
def test_a_figure_is_what_its_threshold_was_judged_by(operation):
    round_ = merge(
        measurement(range(1, 3001), failed=7, name="read"),
        measurement([0.2, 5], name="a.b"),
        measurement(failed=2, name="broken"),
        thresholds=[f"{operation}{name} >= 0" for name in NAMES],
    )
    assert [figure(round_, operation + name) for name in NAMES] == [each.actual for each in round_.thresholds]


@pytest.mark.parametrize("metric", ["througput", "p101", "", "p99 < 1", "tps"])
def test_an_unknown_name_has_no_figure_and_no_direction(metric):
    round_ = merge(measurement([1]))
    assert (figure(round_, metric), better(round_, metric)) == (None, None)


@pytest.mark.parametrize("name", ["GET /?page=1", " a", "a.p99", "<b>\n"])
def test_an_operation_of_any_name_has_figures(name):
    round_ = merge(measurement([4], name=name), measurement([9], name="a"))
    assert figure(round_, f"{name}.p99.9") == 0.004


def test_built_in_metrics_know_their_direction_and_unit():
    round_ = merge(measurement([1]))
    assert [name for name in NAMES if better(round_, name) == "higher"] == ["throughput", "succeeded"]
    shown = [show(round_, name, 0.0125) for name in ("default.p99.9", "errorRate", "throughput")]
    assert shown == ["12.5 ms", "1.25%", "0.013/s"]


def test_a_command_has_only_its_own_metrics_and_its_monitors():
    round_ = RoundResult(
        label="bench",
        workers=1,
        command=True,
        metrics={"p99": 4.5},
        metric_info={"p99": MetricInfo(unit="ms", better="lower")},
        monitors=[MonitorFigures(name="cpu", query="up", unit="cores", mean=0.5, max=0.9)],
    )
    assert [figure(round_, name) for name in ("p99", "cpu", "cpu.max", "failed")] == [4.5, 0.5, 0.9, None]
    assert [better(round_, name) for name in ("p99", "cpu", "cpu.max")] == ["lower", None, None]
    assert [show(round_, name, 4.5) for name in ("p99", "cpu.max")] == ["4.5 ms", "4.5 cores"]


def test_a_monitor_hides_only_its_own_statistics_of_an_operation_with_its_name():
    round_ = merge(measurement([4], name="cpu"))
    round_.monitors = [MonitorFigures(name="cpu", query="up", max=0.9)]
    assert [figure(round_, f"cpu.{metric}") for metric in ("max", "mean", "p99")] == [0.9, None, 0.004]


@pytest.mark.parametrize(
    ("name", "exists", "why"),
    [
        ("read.p99", True, "read.p99 has no samples"),
        ("cpu.max", True, "cpu has no value: no series"),
        ("write.p99", False, "no operation is named write (there are: read)"),
        ("tps", False, "tps is not a metric of this round (there are: cpu, p50, p90, p99, min, "),
    ],
)
def test_a_figure_without_a_value_says_why(name, exists, why):
    round_ = merge(measurement(failed=1, name="read"))
    round_.monitors = [MonitorFigures(name="cpu", query="up", error="no series")]
    found = resolve(round_, name)
    assert (found.value, found.exists, found.why_missing[: len(why)]) == (None, exists, why)
