"""A workload's own metrics in suites, comparisons, reports and Prometheus."""

import csv
import io
import math
from xml.etree import ElementTree

import pytest

from paceline.api.results.suite import SuiteResult
from paceline.api.status.common import Progress
from paceline.cli.live_view import LiveView
from paceline.engine.core.state import Resource
from paceline.kube.manager.status_metrics import StatusCollector
from paceline.reports.html.own_metric_charts import own_metric_panels
from paceline.reports.html.suite_charts import curves_of
from paceline.reports.junit import result_junit
from paceline.reports.markdown import result_markdown
from paceline.reports.spreadsheet import result_csv
from paceline.reports.terminal import print_result
from paceline.results.compare.comparison import compare
from tests.support.manifests import round_, suite
from tests.unit.engine import stand_in_nodes
from tests.unit.engine.test_suite_steps import played
from tests.unit.engine.test_suite_steps import result as suite_json
from tests.unit.reports.sample_results import result
from tests.unit.results.sample_measurements import merge
from tests.unit.results.sample_metrics import Recording, exported, recorded


def ran(monkeypatch, measured, *thresholds, **spec):
    """A suite in simulation, whose stand-in worker sends `measured(n)` in the variant or at the setting n."""
    monkeypatch.setattr(stand_in_nodes, "measurement", lambda samples, _: measured(samples[0]))
    only = round_(arguments={"milliseconds": "$(matrix.n)"}, thresholds=list(thresholds))
    spec = spec if "search" in spec else {"matrix": {"n": [1, 2, 3]}, **spec}
    return SuiteResult.model_validate(suite_json(played(suite(only, **spec))))


@pytest.mark.parametrize(
    ("kind", "options", "rank_by", "medians", "unit"),
    [
        ("gauge", {"unit": "ms", "better": "higher"}, {"metric": "x.max"}, [3, 2, 1], "ms"),
        ("distribution", {"better": "lower"}, {"metric": "x.p75"}, [1, 2, 3], None),
        ("counter", {"unit": "rows", "better": "lower"}, {"metric": "x.rate"}, [0.1, 0.2, 0.3], "rows/s"),
        ("counter", {"better": "lower"}, {"metric": "x.total", "better": "higher"}, [3, 2, 1], None),
    ],
)
def test_a_suite_ranks_in_the_unit_and_direction_that_the_workload_gives(
    monkeypatch, kind, options, rank_by, medians, unit
):
    found = ran(monkeypatch, lambda n: recorded(kind, "x", [n], **options), rankBy=rank_by)
    assert ([each.median for each in found.variants], found.measure.unit) == (medians, unit)


@pytest.mark.parametrize(
    ("options", "failed", "cause"),
    [
        (lambda n: {}, 3, "nothing says whether a higher value is good: set rankBy.better"),
        (lambda n: {"better": "lower", "unit": "s" if n < 3 else "ms"}, 1, "differs from an earlier step's"),
    ],
)
def test_a_variant_is_not_ranked_without_a_direction_or_in_another_unit(monkeypatch, options, failed, cause):
    found = ran(monkeypatch, lambda n: recorded("gauge", "x", [n], **options(n)), rankBy={"metric": "x.max"})
    unranked = [each for each in found.variants if each.rank is None]
    assert len(unranked) == failed and all(cause in each.message for each in unranked)


def test_a_search_goes_by_an_own_metric_and_its_curves_show_it(monkeypatch):
    search = {"axis": "n", "min": 1, "max": 9, "tolerance": 1}
    found = ran(
        monkeypatch,
        lambda n: recorded("gauge", "lag", [n * 100], unit="ms"),
        "lag.max < 0.65s",
        search=search,
    )
    assert found.variants[0].median == 6
    described = [chart.description for each in curves_of(found) for row in each.rows for chart in row]
    assert "lag.mean of only: default from 100 ms to 900 ms" in "\n".join(described)


def test_a_regression_of_an_own_metric_fails_its_limit_and_an_incomplete_one_cannot_pass():
    recording = Recording()
    recording.metrics.gauge("lag", unit="s", better="lower").set(1)
    with pytest.raises(ValueError):
        recording.metrics.gauge("lag").set(math.inf)
    runs = [recorded("gauge", "lag", [value], unit="s", better="lower") for value in (2, 2.1, 3)]
    comparison = compare([result(merge(each)) for each in (*runs, recording.measurement())], ["lag.max=10%"])
    assert [each.outcome for each in comparison.verdicts] == ["passed", "exceeded", "unevaluated"]
    assert "incomplete: 1 of its samples was dropped" in comparison.verdicts[2].message
    compared = {each.metric: each.values for each in comparison.rounds[0].metrics}
    assert compared["lag.last"] == [2, 2.1, 3, 1]


def test_every_format_has_the_figures():
    run, table = result(merge(exported())), io.StringIO()
    print_result(run, table)
    for text in (table.getvalue(), result_markdown(run), result_junit(run)):
        assert "counter rows: total 5,000, rate 500/s" in text
        assert "gauge lag: min 100 ms, mean 550 ms, max 1 s, last 1 s" in text
        assert "distribution batch: count 100, min -50 rows, mean -0.5 rows, max 49 rows, p50 -1 rows" in text
        assert "gauge unset: no value (nothing was recorded after the warm-up)" in text
    (row,) = csv.DictReader(io.StringIO(result_csv(run)))
    columns = ("metric.rows.rate", "metric.batch.min", "metric.unset.max")
    assert [row[each] for each in columns] == ["500.0", "-50.0", ""]
    properties = {
        each.get("name"): each.get("value") for each in ElementTree.fromstring(result_junit(run)).iter()
    }
    assert (properties["lag.mean"], properties["batch.p99"], "unset.max" in properties) == (
        "0.55",
        "48",
        False,
    )


def test_a_counter_is_charted_as_its_rate_and_the_others_as_their_values():
    round_ = merge(exported() | {"startAt": 1, "ended": 10})
    assert {metric.name: chart and chart.description for metric, _, chart in own_metric_panels(round_)} == {
        "rows": "rows: rate from 500/s to 500/s",
        "lag": "lag: mean from 100 ms to 1 s",
        "batch": "batch: mean from -45.5 rows to 44.5 rows; max from -41 rows to 49 rows; "
        "min from -50 rows to 40 rows",
        "unset": None,
    }


def test_the_terminals_view_shows_one_figure_of_each_metric(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    terminal = type("StandInTerminal", (io.StringIO,), {"isatty": lambda _: True})()
    view = LiveView(terminal)
    view.show("a: running", Progress(summary="", own_metrics=merge(exported()).summary().own_metrics))
    view.clear()
    assert "batch.p99 48 rows  lag.last 1 s  rows.total 5,000" in terminal.getvalue()


def test_prometheus_gets_each_figure_of_a_running_and_of_an_ended_round():
    summary = merge(recorded("counter", "rows", [5], unit="rows")).summary().dump()
    status = {
        "rounds": [summary],
        "progress": {"activity": "Measuring", "round": "next", "ownMetrics": summary["ownMetrics"]},
    }
    families = StatusCollector(lambda: [Resource("Benchmark", "name", "uid", {}, status)]).collect()
    samples = [sample for each in families for sample in each.samples if sample.name.endswith("own_metric")]
    assert [(each.name, each.labels["round"], each.labels["statistic"], each.value) for each in samples] == [
        ("paceline_live_own_metric", "next", "total", 5),
        ("paceline_live_own_metric", "next", "rate", 0.5),
        ("paceline_round_own_metric", "round", "total", 5),
        ("paceline_round_own_metric", "round", "rate", 0.5),
    ]
    assert {(each.labels["metric"], each.labels["unit"]) for each in samples} == {("rows", "rows")}
