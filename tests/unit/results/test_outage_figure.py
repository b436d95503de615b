"""`longestOutage` wherever a figure can be named."""

import pytest

from paceline.api.protocol.report import Report
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from paceline.results.aggregate.scenarios import merge_loads
from paceline.results.compare.comparison import compare
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.thresholds import judge_round
from tests.support.manifests import round_
from tests.unit.reports.sample_events import failover
from tests.unit.reports.sample_results import command, load, result, watched
from tests.unit.results.scenario_rounds import mixed, scenario
from tests.unit.results.test_abort_conditions import watching
from tests.unit.sdk.virtual_round import measure_virtual, taking

TOOL = {"label": "tool", "command": ["tool"]}
LOGS = {"latencies": {"files": "log", "format": "k6"}}


def spec_of(written, **fields):
    return validate(BenchmarkSpec, {"rounds": [written], **fields})


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (round_(txDuration=1, thresholds=["longestOutage < 5%"]), "is a time"),
        (
            round_(txDuration=1, thresholds=["read.longestOutage < 1s"]),
            "belongs to a whole round or scenario",
        ),
        (round_(txDuration=1, thresholds=["longestOutge < 1s"]), "did you mean longestOutage"),
        (TOOL | LOGS | {"thresholds": ["longestOutage < 1s"]}, "only a workload's round measures outages"),
    ],
)
def test_a_threshold_that_could_never_be_judged_is_refused_at_its_place(written, words):
    with pytest.raises(Invalid, match=rf"thresholds\[0\].*{words}"):
        spec_of(written)


def test_a_commands_metric_or_a_monitor_of_that_name_keeps_its_meaning():
    own = {"metrics": [{"name": "longestOutage", "regex": r"(\d+)", "unit": "%"}]}
    assert spec_of(TOOL | LOGS | own | {"thresholds": ["longestOutage < 5%"]})
    monitors = {"url": "http://localhost:9090", "queries": [{"name": "longestOutage", "query": "up"}]}
    assert spec_of(round_(txDuration=1, thresholds=["longestOutage.max < 5"]), monitors=monitors)
    assert resolve(command(longestOutage=7), "longestOutage").value == 7
    assert resolve(watched(failover().model_copy(), "longestOutage", 9.0), "longestOutage").value == 9


def test_an_own_metric_of_that_name_keeps_its_figures():
    spec = spec_of(round_(txDuration=1, thresholds=["longestOutage.max > 6", "longestOutage < 1s"]))

    async def submit(self, operation):
        self.context.metrics.gauge("longestOutage").set(7)

    sent = dict(enumerate(measure_virtual(submit, txNumber=3)))
    merged = merge_loads("r", spec.loads_of(spec.rounds[0]), sent, spec.rounds[0].thresholds)
    assert [(each.passed, each.actual) for each in merged.thresholds] == [(True, 7), (True, 0)]


def test_a_scenario_has_its_own_outage_and_one_that_starts_later_causes_none():
    spec = spec_of(mixed(scenario("slow"), scenario("quick"), scenario("late"), txDuration=20))
    sent = [
        *measure_virtual(taking(lambda _: 2), txDuration=4),
        *measure_virtual(taking(lambda _: 0.02), txDuration=4),
        *measure_virtual(
            taking(lambda _: 0.02), txDuration=1, scenario={"startAfter": 15, "roundWorkers": 3}
        ),
    ]
    thresholds = [f"{name}longestOutage < 1s" for name in ("", "slow/", "quick/", "late/")]
    merged = merge_loads("r", spec.loads_of(spec.rounds[0]), dict(enumerate(sent)), thresholds)
    assert [each.passed for each in merged.thresholds] == [True, False, True, True]


def test_an_upper_bound_meets_only_what_holds_for_all_that_the_outage_could_be():
    bounded = failover().model_copy(update={"outage_resolution": 0.5})
    verdicts = judge_round(
        bounded, [f"longestOutage {each}" for each in ("< 5s", "< 3.5s", "> 3.5s", "> 2s")]
    )
    assert [each.passed for each in verdicts] == [True, False, False, True]
    assert verdicts[0].message == "longestOutage was 4 s at most"


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (4, 4.2, "passed"),
        (4, 5, "exceeded"),
        (0, 0.04, "passed"),
        (0, 1, "exceeded"),
        (None, 1, "unevaluated"),
    ],
)
def test_a_limit_on_regression_judges_the_outage_despite_its_failures(before, after, outcome):
    base = load("virtual").model_copy(update={"longest_outage": before})
    new = failover().model_copy(update={"longest_outage": after})
    [verdict] = compare([result(base), result(new)], ["longestOutage=10%"]).verdicts
    assert verdict.outcome == outcome


def test_a_comparison_lists_the_outage_only_if_a_run_had_a_noticeable_one():
    for each, listed in ((failover(), True), (load().model_copy(update={"longest_outage": 0.1}), False)):
        [compared] = compare([result(each), result(each)]).rounds
        assert ("longestOutage" in [metric.metric for metric in compared.metrics]) == listed


def test_a_round_is_aborted_once_no_worker_has_had_a_success_for_so_long():
    running = watching("longestOutage > 5s")
    one, other = running.workers
    one.make(1000, 0.1), other.make(1000, 0.1)
    one.make(80, 0.1, failure="Refused")
    assert running.aborted() is None, "the other's report is older, so it may have had a success since"
    other.make(40, 0.1).make(40, 0.1, failure="Refused")
    assert running.aborted() is None
    one.make(20, 0.1, failure="Refused"), other.make(20, 0.1, failure="Refused")
    assert "longestOutage was 5.99 s" in running.aborted()


def test_a_worker_that_ended_without_reporting_progress_does_not_keep_a_round_from_aborting():
    running = watching("longestOutage > 5s")
    running.workers[0].make(60, 0.1, failure="Refused")
    running.workers[1].report = lambda: Report(state="done")
    assert "longestOutage was 6 s" in running.aborted()
