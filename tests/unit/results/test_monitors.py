"""What users may write about monitors, when their queries are evaluated, and the verdicts."""

import pytest

from paceline.api.results.round import RoundResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from paceline.engine.benchmark.monitoring import evaluations
from paceline.results.aggregate.monitors import add_monitors
from tests.support.manifests import round_

CPU = {"name": "cpu", "query": "x"}
COMMAND = {"label": "only", "command": ["true"], "metrics": [{"name": "tps", "regex": "(.)"}]}
ANSWER = {"min": -1, "mean": 7, "max": 57, "last": 3}


def spec(only=None, **monitors):
    monitors = {"url": "http://prometheus:9090", "queries": [CPU], **monitors}
    return validate(BenchmarkSpec, {"rounds": [only or round_()], "monitors": monitors})


def judged(threshold, answer=ANSWER, duration=60, **query):
    read = spec(round_(thresholds=[threshold]), queries=[CPU | query])
    result = RoundResult(label="only", workers=1, duration=duration)
    add_monitors(result, read.rounds[0], read.monitors, {"answers": [answer]})
    return result


@pytest.mark.parametrize(
    ("only", "monitors", "problem"),
    [
        (round_(thresholds=["cpuu < 1"]), {}, "thresholds[0]: 'cpuu' is not a metric; did you mean cpu?"),
        (round_(thresholds=["cpuu.lst < 1"]), {}, "'cpuu' is not a monitor; did you mean cpu?"),
        (round_(thresholds=["cpu.p99 < 1"]), {}, "cpu is a monitor, which has min, mean, max, last"),
        (round_(thresholds=["cpu < 80%"]), {}, "unit to be % or ratio"),
        (round_(thresholds=["cpu.max < 1ms"]), {}, "unit to be ns or us or ms or s"),
        (round_(thresholds=["GET /a.max < 5%"]), {}, "max is a time"),
        (COMMAND | {"thresholds": ["cpuu.max < 1"]}, {}, "did you mean cpu?"),
        (COMMAND, {"queries": [CPU | {"name": "tps"}]}, "metrics[0].name: 'tps' is the name of a monitor"),
        (None, {"queries": [CPU | {"name": "p95"}]}, "queries[0].name: 'p95' is a built-in metric"),
        (None, {"queries": [CPU, CPU]}, "queries[1].name: 'cpu' is the name of an earlier item"),
        (None, {"queries": [CPU | {"query": "x[$(round.duraton)]"}]}, "did you mean round.duration?"),
        (None, {"url": "http://$(systems.prom.host)"}, "monitors.url: $(systems.prom.host) is not known"),
        (None, {"url": "prometheus:9090"}, "such as http://prometheus:9090"),
        (None, {"url": "http://prometheus:port"}, "such as http://prometheus:9090"),
        (None, {"url": "http://me:secret@prometheus"}, "use monitors.auth"),
        (None, {"headers": {"authorization": "Bearer x"}}, "use monitors.auth"),
        (None, {"headers": {"X-Tenant": "a\r\nb: c"}}, "one line of ASCII"),
        (None, {"auth": {"username": "me"}}, "username and passwordEnv"),
        (None, {"ca": "ca.pem"}, "the text of PEM certificates"),
        (None, {"url": "http://host", "ca": "-----BEGIN CERTIFICATE-----"}, "monitors.ca: has no effect"),
        (None, {"scrapeInterval": "1h"}, "10m or less"),
    ],
)
def test_what_cannot_work_is_refused_with_its_place(only, monitors, problem):
    with pytest.raises(Invalid) as refused:
        spec(only, **monitors)
    assert problem in str(refused.value)


def test_each_rounds_bad_threshold_is_shown_at_once():
    with pytest.raises(Invalid) as refused:
        validate(BenchmarkSpec, {"rounds": [round_(label, thresholds=["cpu < 1"]) for label in "ab"]})
    assert [each.place for each in refused.value.problems] == [("rounds", n, "thresholds", 0) for n in (0, 1)]


@pytest.mark.parametrize(
    ("subject", "value", "unit"),
    [
        ("cpu", "7", None),
        ("cpu.mean", "7", None),
        ("cpu.min", "-1", None),
        ("cpu.last", "3", None),
        ("cpu.max", "57%", "%"),
        ("cpu.max", "57", "%"),
        ("cpu.max", "5700%", "ratio"),
        ("cpu.max", "0.057s", "ms"),
    ],
)
def test_a_threshold_reads_the_figure_that_it_names_in_its_unit(subject, value, unit):
    assert judged(f"{subject} == {value}", unit=unit).thresholds[0].passed
    assert not judged(f"{subject} < {value}", unit=unit).thresholds[0].passed


def test_the_result_says_how_to_read_a_figure():
    (figures,) = judged("cpu < 1", unit="cores", better="lower").monitors
    assert (figures.query, figures.unit, figures.better) == ("x", "cores", "lower")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"error": "it is down"}, "it is down"),
        ({"mean": float("nan")}, "malformed"),
        (ANSWER | {"series": [{"labels": {}, "points": [[0, 0]] * 121}]}, "malformed"),
    ],
)
def test_a_monitor_with_no_value_fails_its_threshold_and_warns(answer, cause):
    result = judged("cpu != 1", answer)
    assert not result.thresholds[0].passed
    assert cause in result.thresholds[0].message
    assert [(each.reason, cause in each.message) for each in result.warnings] == [("MonitorFailed", True)]


def test_a_value_that_is_in_doubt_has_a_warning():
    assert judged("cpu < 9").warnings == []
    assert [each.reason for each in judged("cpu < 9", duration=14).warnings] == ["TooFewScrapes"]
    assert [each.reason for each in judged("cpu < 9", ANSWER | {"warning": "x"}).warnings] == [
        "MonitorWarned"
    ]


@pytest.mark.parametrize(
    ("fields", "seconds", "first", "step"),
    [({}, 70, 25, 15), ({"step": 2}, 70, 16, 2), ({}, 4, 4, 15), ({}, 100_015, 15, 100)],
)
def test_queries_are_evaluated_from_the_first_scrape_to_the_very_end(fields, seconds, first, step):
    found = evaluations(spec(**fields).monitors, 1000, 1000 + seconds)
    assert found == {"start": 1000 + first, "end": 1000 + seconds, "step": step}
