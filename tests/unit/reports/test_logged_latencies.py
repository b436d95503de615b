"""A command round with latency logs has its operations beside its command's metrics, wherever figures go."""

import csv
import io
import json

import pytest

from paceline.api.protocol.measurement import MalformedMeasurement
from paceline.api.results.records import RunResult
from paceline.api.spec.round import Round
from paceline.api.validation import validate
from paceline.kube.manager.status_metrics import _ended
from paceline.reports.formats import COMPARISON_FORMATS, RESULT_FORMATS
from paceline.results.aggregate.commands import command_result
from paceline.results.aggregate.logged import with_logged_operations
from paceline.results.compare.comparison import compare
from tests.support.latency_logs import START, read
from tests.unit.reports.sample_results import result

ROUND = {
    "label": "shop",
    "command": ["load"],
    "latencies": {"files": "*.log", "regex": r"^(?P<time>\S+) (?P<name>\w+) (?P<value>\d+)", "unit": "ms"},
    "metrics": [{"name": "orders", "regex": r"(\d+)", "better": "higher"}],
    "thresholds": ["login.max < 1s", "orders > 1"],
}


def logged(folder, milliseconds=73, late=(0,), printed=4242.0):
    round_ = validate(Round, ROUND)
    lines = [
        f"{START + 2 + at / 10} {name} {milliseconds}\n" for at in range(50) for name in ("login", "item")
    ]
    (folder / "a.log").write_text("".join(["time name ms\n", *lines]))
    sent = dict(enumerate(read(folder, ROUND["latencies"]) | {"late": seconds} for seconds in late))
    command = command_result(round_, len(sent), dict.fromkeys(sent, (printed,)), 12.0)
    return with_logged_operations(command, round_, sent)


def written(name, run):
    RESULT_FORMATS[name](RunResult.model_validate(json.loads(run.text())), stream := io.StringIO())
    return stream.getvalue()


@pytest.mark.parametrize("name", ["table", "markdown", "html"])
def test_people_see_the_operations_the_metrics_and_the_skipped_lines(tmp_path, name):
    text = written(name, result(logged(tmp_path)))
    assert all(part in text for part in ("item", "73", "4,242", "1 file", "1 line"))
    assert ("Latency by percentile" in text and "operations per second" in text) == (name == "html")


def test_machines_get_the_operations_and_the_metrics(tmp_path):
    run = result(logged(tmp_path))
    whole, item, login = csv.DictReader(io.StringIO(written("csv", run)))
    assert (whole["succeeded"], float(whole["p99"]), float(whole["metric.orders"])) == ("100", 0.073, 4242)
    assert (item["operation"], login["succeeded"]) == ("item", "50")
    assert all(each in written("junit", run) for each in ('"p99" value="0.073"', '"orders" value="4242'))
    assert "Tag=shop/login," in written("hdr", run)


def test_prometheus_gets_the_throughput_and_the_latency(tmp_path):
    figures = logged(tmp_path)
    readings = [(name, value) for name, _, value in _ended(figures.summary().dump())]
    assert {("round_throughput", figures.throughput), ("round_latency_seconds", 0.073)} <= set(readings)


def test_a_regression_limit_judges_logged_percentiles_and_the_commands_metrics(tmp_path):
    runs = [result(logged(tmp_path)), result(logged(tmp_path, milliseconds=90), run=2)]
    comparison = compare(runs, ["p99=10%", "login.p95=50%", "orders=1%"])
    assert [each.outcome for each in comparison.verdicts] == ["exceeded", "passed", "passed"]
    for write in COMPARISON_FORMATS.values():
        write(comparison, runs, stream := io.StringIO())
        assert all(name in stream.getvalue() for name in ("login.p99", "orders"))


def test_a_metric_that_was_not_printed_still_warns_and_misses_its_threshold(tmp_path):
    figures = logged(tmp_path, printed=None)
    assert [each.reason for each in figures.warnings] == ["MetricNotFound"]
    assert [each.passed for each in figures.thresholds] == [True, False]


@pytest.mark.parametrize(("late", "reasons"), [(1.5, []), (3, ["StartSkew"])])
def test_only_an_unusual_skew_between_commands_is_a_warning(tmp_path, late, reasons):
    assert [each.reason for each in logged(tmp_path, late=(0, late)).warnings] == reasons


def of_values(folder, values, unit):
    """The figures of a command that ran for 10 s."""
    latencies = {"files": "*.log", "regex": r"^(?P<value>[0-9.]+)$", "unit": unit}
    round_ = validate(Round, {"label": "a", "command": ["load"], "latencies": latencies})
    (folder / "a.log").write_text("".join(f"{value}\n" for value in values))
    command = command_result(round_, 1, {0: ()}, 12.0)
    return with_logged_operations(command, round_, {0: read(folder, latencies)})


def test_skipped_operations_lower_no_figure_and_are_not_said_to_take_no_time(tmp_path):
    figures = of_values(tmp_path, [*range(1, 101), *["skipped"] * 30], "ms")
    judged = figures.judged_latency
    assert (judged.mean, judged.p90, judged.p99) == (figures.latency.mean, 0.1, 0.1)
    (message,) = [each.message for each in figures.warnings if each.reason == "OperationsTimedOut"]
    assert "30 of 130 operations timed out or were skipped, so their latency is unknown" in message


@pytest.mark.parametrize(
    ("values", "unit", "words"),
    [
        ([900] * 999 + [24_900], "ms", ["took 24.9 s", "unit is ms, and the log's is probably smaller"]),
        ([900] * 999 + [24_900], "ns", ["unit is ns, and the log's is probably larger"]),
        ([5] * 2000, "us", ["unit is us, and the log's is probably larger"]),
        ([START * 1000 // 10], "ns", ["something other than this command's latencies"]),
        ([900] * 999 + [24_900], "us", []),
        ([10.5], "s", []),
        ([0, 0, 1], "ms", []),
        ([15] * 40_000, "us", []),
    ],
    ids=["us as ms", "us as ns", "ms as us", "no latency", "right", "whole run", "rounded", "quick and busy"],
)
def test_latencies_that_suggest_a_wrong_unit_are_a_warning(tmp_path, values, unit, words):
    warnings = of_values(tmp_path, values, unit).warnings
    assert [each.reason for each in warnings] == ["ImplausibleLatency"] * bool(words)
    assert all(each in warnings[0].message for each in words)


def test_a_worker_that_sent_no_samples_gives_the_round_no_figures(tmp_path):
    round_ = validate(Round, ROUND)
    (tmp_path / "a.log").write_text("1 login 1\n")
    command = command_result(round_, 2, {0: (1.0,), 1: (1.0,)}, 1.0)
    with pytest.raises(MalformedMeasurement, match="worker 1 "):
        with_logged_operations(command, round_, {0: read(tmp_path, ROUND["latencies"]), 1: {}})
