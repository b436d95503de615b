"""Scenarios in every report format, in comparisons, in progress and in Prometheus."""

import csv
import io
import json
import re
from types import SimpleNamespace

import pytest
from junitparser import JUnitXml

from paceline.api.protocol.report import Report
from paceline.api.results.artifacts import Artifact
from paceline.api.results.records import RunResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.cli.live_view import LiveView
from paceline.cli.progress import ProgressDisplay
from paceline.engine.benchmark.progress import measuring
from paceline.kube.manager.status_metrics import StatusCollector
from paceline.reports.formats import RESULT_FORMATS
from paceline.reports.html import round_charts
from paceline.results.compare.comparison import compare
from tests.unit.reports.sample_scenarios import MIXED, shop
from tests.unit.results.scenario_rounds import mixed, scenario


def written(format_, result=None):
    RESULT_FORMATS[format_](result or shop(), stream := io.StringIO())
    return stream.getvalue()


def test_the_table_nests_operations_and_steps_below_their_scenario():
    rows = re.findall(r"^( *)([a-z]+)  ", written("table"), re.MULTILINE)
    assert [(len(indent) // 2, name) for indent, name in rows[1:]] == [
        (0, "mixed"),
        (1, "orders"),
        (2, "buy"),
        (3, "pay"),
        (2, "look"),
        (1, "reports"),
    ]


@pytest.mark.parametrize("format_", ["table", "markdown", "junit", "html"])
def test_a_scenarios_verdict_and_errors_say_whose_they_are(format_):
    text = written(format_)
    assert "reports/p50 was 1 s" in text
    if format_ == "html":
        assert "Canceled" in text.partition("<h3>reports")[2]
    else:
        assert "in the scenario reports, 1 failed with Canceled" in text


def test_the_csv_has_a_row_for_each_scenario_and_its_operations():
    rows = list(csv.DictReader(io.StringIO(written("csv"))))
    assert [(row["round"], row["scenario"], row["operation"], row["thresholdsMissed"]) for row in rows] == [
        ("mixed", "", "", "1"),
        ("mixed", "orders", "", "0"),
        ("mixed", "orders", "buy", ""),
        ("mixed", "orders", "look", ""),
        ("mixed", "reports", "", "1"),
    ]
    assert int(rows[0]["succeeded"]) == int(rows[1]["succeeded"]) + int(rows[4]["succeeded"])


@pytest.mark.parametrize("label", ["mixed", "orders"])
def test_the_csv_counts_artifacts_only_in_their_rounds_row(label):
    file = Artifact(round=label, worker=0, name="log.txt", size=7, sha256="0" * 64, record="artifact-0")
    whole, *others = csv.DictReader(
        io.StringIO(written("csv", shop().model_copy(update={"artifacts": [file]})))
    )
    assert (whole["artifacts.files"], whole["artifacts.bytes"]) == (
        ("1", "7") if label == "mixed" else ("0", "0")
    )
    assert {(row["artifacts.files"], row["artifacts.bytes"]) for row in others} == {("", "")}


def test_junit_has_a_case_for_each_scenarios_threshold_and_its_figures():
    _, suite = JUnitXml.fromstring(written("junit").encode())
    assert {case.name: case.is_passed for case in suite}.items() >= {
        ("orders/p99 < 100ms", True),
        ("reports/p50 < 100ms", False),
    }
    assert {each.name: each.value for each in suite.properties()}["orders/succeeded"] == "1800"


def test_junit_counts_an_aborted_run_as_a_failure_and_not_as_an_error():
    aborted = shop().model_copy(update={"reason": "Aborted"})
    run, _ = JUnitXml.fromstring(written("junit", aborted).encode())
    assert (run.failures, run.errors) == (1, 0)


def test_the_histogram_log_tags_each_scenario():
    assert re.findall(r"^Tag=([^,]+)", written("hdr"), re.MULTILINE) == [
        *("mixed", "mixed/orders", "mixed/orders/buy", "mixed/orders/look", "mixed/reports")
    ]


def test_the_json_reads_back_whole():
    assert RunResult.model_validate(json.loads(written("json"))).rounds == shop().rounds


def test_charts_over_time_are_split_by_scenario_and_within_one_by_operation():
    def lines(round_):
        return {
            chart.title: [line.name for line in chart.lines] for chart in round_charts.time_charts(round_)
        }

    (round_,) = shop().rounds
    orders, reports = round_.scenarios
    assert (
        lines(round_)["Latency p99 by scenario"] == lines(round_)["Throughput"][1:3] == ["orders", "reports"]
    )
    assert lines(orders)["Latency p99 by operation"] == ["look", "buy"]
    assert round_charts.spans(reports)[0][0] == pytest.approx(8, abs=0.01)
    assert round_charts.warm_up(round_) == 2


def test_a_comparison_shows_and_limits_each_scenarios_figures():
    compared = compare([shop(), shop(scan=2)], ["orders/buy.p99=5%", "mixed:reports/p50=5%"])
    assert [(each.metric, each.outcome) for each in compared.verdicts] == [
        ("orders/buy.p99", "passed"),
        ("reports/p50", "exceeded"),
    ]
    assert {"orders/p99", "orders/look.throughput", "reports/max"} <= {
        m.metric for m in compared.rounds[0].metrics
    }


def progress_of(round_, elapsed, *reports):
    spec = BenchmarkSpec.model_validate({"rounds": [round_]})
    task = SimpleNamespace(
        builder=SimpleNamespace(observed=SimpleNamespace(now=elapsed)),
        task_status=SimpleNamespace(started_at=0),
        reports=dict(enumerate(map(Report.model_validate, reports))),
    )
    return measuring("round 1/1 mixed", spec.rounds[0], spec.loads_of(spec.rounds[0]), task)


def running(succeeded, state="running", **fields):
    recent = {"seconds": 2, "succeeded": succeeded}
    return {"state": state, "progress": {"succeeded": succeeded, "recent": recent, **fields}}


def test_progress_has_a_line_for_each_scenario(capsys):
    waiting = progress_of(MIXED, 5, running(100), running(300, failed=1), running(0, users=0))
    ProgressDisplay().show(waiting.summary, waiting)
    assert capsys.readouterr().err.splitlines() == [
        "round 1/1 mixed: 25%, 400 succeeded, 1 failed, 0 users, 200/s, 15s left",
        "  orders: 400 succeeded, 1 failed, 200/s",
        "  reports: waiting",
    ]
    view = LiveView(terminal := io.StringIO())
    view.show(
        waiting.summary, progress_of(MIXED, 19, running(9, "done"), running(9, "done"), running(6, users=3))
    )
    view._console.print(view)
    assert (
        "  orders: 18 succeeded, 0 failed, ended\n  reports: 6 succeeded, 0 failed, 3 users, 3/s"
        in terminal.getvalue()
    )


def test_a_round_without_a_length_is_as_far_as_its_slowest_scenario():
    round_ = mixed(scenario("a", txNumber=100), scenario("b", txDuration=10))
    assert progress_of(round_, 5, running(20), running(7)).summary.startswith("round 1/1 mixed: 20%")
    assert progress_of(round_, 5, running(100, "done"), running(7)).seconds_left == 5


def test_prometheus_has_each_scenario_apart_from_its_round():
    live = progress_of(MIXED, 10, running(100), running(300), running(6, users=3))
    status = {"progress": live.dump(), "rounds": [shop().rounds[0].summary().dump()]}
    resource = SimpleNamespace(kind="Benchmark", namespace="n", name="shop", status=status)
    values = {
        (sample.name, sample.labels.get("scenario"), sample.labels.get("outcome")): sample.value
        for family in StatusCollector(lambda: [resource]).collect()
        for sample in family.samples
    }
    assert values["paceline_live_operations", None, "succeeded"] == 406
    assert values["paceline_live_scenario_operations", "orders", "succeeded"] == 400
    assert values["paceline_live_scenario_users", "reports", None] == 3
    assert values["paceline_scenario_operations", "orders", "succeeded"] == 1800
    assert values["paceline_round_missed_thresholds", None, None] == 1
