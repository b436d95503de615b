"""The figures, verdicts and warnings of rounds of scenarios."""

import asyncio
import json

import pytest

from paceline.api.results.round import RoundResult
from paceline.results.evaluate.failures import share_behind
from paceline.results.evaluate.figures import resolve
from tests.unit.results.scenario_rounds import mixed, run_scenarios, scenario
from tests.unit.sdk.virtual_round import Target, rate, reasons, taking

FAST, SLOW = taking(lambda _: 0.01), taking(lambda _: 1)
ORDERS = scenario("orders", requiredWorkers=3, rateControl=rate(100))


def named(name, seconds, fails=lambda index: False):
    async def submit(_, operation):
        operation.name = name
        await asyncio.sleep(seconds)
        if fails(operation.index):
            operation.fail("Refused")

    return submit


def test_each_scenario_has_its_own_figures_and_the_round_has_them_together():
    result = run_scenarios(
        mixed(ORDERS, scenario("reports", users=2), txDuration=10), orders=FAST, reports=SLOW
    )
    orders, reports = result.scenarios
    assert (orders.name, orders.workers, orders.succeeded, orders.target_rate) == ("orders", 3, 1000, 100)
    assert (reports.name, reports.workers, reports.succeeded, reports.target_rate) == ("reports", 1, 20, None)
    assert (orders.latency.max, reports.latency.min) == pytest.approx((0.01, 1), abs=0.002)
    assert (result.workers, result.succeeded, result.target_rate, result.warnings) == (4, 1020, None, [])
    assert (result.latency.p50, result.latency.p99) == pytest.approx((0.01, 1), abs=0.002)
    assert [each.index for each in reports.worker_figures] == [3]
    assert RoundResult.model_validate(json.loads(result.model_dump_json())) == result


def test_a_scenarios_threshold_judges_only_it_and_is_among_the_rounds_verdicts():
    scenarios = (ORDERS | {"thresholds": ["max < 20ms"]}, scenario("reports", thresholds=["scan.p50 < 20ms"]))
    round_ = mixed(*scenarios, txDuration=10, thresholds=["max < 20ms", "orders/failed == 0"])
    result = run_scenarios(round_, orders=FAST, reports=named("scan", 1))
    assert [(each.threshold, each.passed) for each in result.thresholds] == [
        ("orders/max < 20ms", True),
        ("reports/scan.p50 < 20ms", False),
        ("max < 20ms", False),
        ("orders/failed == 0", True),
    ]
    assert result.thresholds[1].message == "reports/scan.p50 was 1 s"
    assert [each.threshold for each in result.scenarios[0].thresholds] == ["max < 20ms", "failed == 0"]


def test_a_name_of_another_scenario_has_no_value():
    round_ = mixed(
        ORDERS, scenario("reports"), txDuration=2, thresholds=["orders/scan.p50 < 5s", "scan.p50 < 5s"]
    )
    missed, met = run_scenarios(round_, orders=FAST, reports=named("scan", 1)).thresholds
    assert (missed.passed, met.passed) == (False, True)
    assert missed.message == "in the scenario orders, no operation is named scan (there are: default)"


def test_a_summary_has_each_scenarios_main_figures():
    summary = run_scenarios(mixed(ORDERS, scenario("b"), txDuration=1), orders=FAST, b=SLOW).summary()
    assert resolve(summary, "orders/succeeded").value == 100
    assert "no scenario is named order (there are: orders, b)" in resolve(summary, "order/p99").why_missing
    assert "timeline" not in summary.dump()["scenarios"][0]


@pytest.mark.parametrize(("length", "end"), [({}, 10), ({"txDuration": 2}, 6), ({"txDuration": 60}, 10)])
@pytest.mark.parametrize("pacing", [{"rateControl": rate(10)}, {"users": 1, "thinkTime": 0.099}, {}])
def test_a_scenario_starts_late_and_ends_by_the_rounds_end(pacing, length, end):
    target = Target(0.001 if pacing else 0.1)
    round_ = mixed(ORDERS, scenario("late", startAfter="4s", **length, **pacing), txDuration=10, trim=1)
    result = run_scenarios(round_, orders=FAST, late=target.submit)
    late = result.scenarios[1]
    assert (min(target.starts.values()), max(target.starts.values())) == pytest.approx(
        (4, end - 0.1), abs=0.1
    )
    assert late.measured_from - late.started_at == pytest.approx(5)
    assert (late.duration, late.throughput) == pytest.approx((end - 5, 10), rel=0.1)
    assert [each.succeeded for each in late.timeline[:4]] == [0] * 4
    assert result.warnings == []


def test_a_counted_scenario_inherits_the_warm_up_as_a_time_unless_it_has_its_own():
    counted = {"txNumber": 50, "rateControl": rate(10)}
    round_ = mixed(scenario("a", **counted), scenario("b", trim=5, **counted), txDuration=60, trim="2s")
    result = run_scenarios(round_, a=FAST, b=FAST)
    assert [each.succeeded for each in result.scenarios] == [30, 45]
    assert (result.ended_at - result.started_at, result.warnings) == (pytest.approx(5, abs=0.1), [])


def test_a_counted_scenario_that_the_rounds_end_cuts_off_says_so():
    result = run_scenarios(mixed(scenario("scans", txNumber=100), txDuration=4.5), scans=SLOW)
    assert result.succeeded == 5
    assert result.warnings[0].reason == "ScenarioUnfinished"
    assert result.warnings[0].message.startswith("in the scenario scans, only 5 of its 100 operations")


def test_a_scenario_inherits_the_operation_timeout_unless_it_has_its_own():
    round_ = mixed(
        scenario("a", txNumber=1), scenario("b", txNumber=1, operationTimeout=5), operationTimeout=0.5
    )
    assert [each.timed_out for each in run_scenarios(round_, a=SLOW, b=SLOW).scenarios] == [1, 0]


def test_a_lost_worker_lets_no_threshold_of_any_scenario_pass():
    round_ = mixed(ORDERS, scenario("b", thresholds=["failed == 0"]), txDuration=1)
    result = run_scenarios(round_, lose=[0], orders=FAST, b=FAST)
    assert result.partial and result.scenarios[1].partial
    assert not result.thresholds[0].passed and not result.scenarios[1].thresholds[0].passed


@pytest.mark.parametrize(
    ("thresholds", "excused"),
    [
        ([], False),
        (["orders/errorRate < 1%"], False),
        (["b/errorRate < 60%"], True),
        (["errorRate < 9%"], False),
        (["errorRate < 60%"], True),
    ],
)
def test_a_small_scenarios_failures_are_not_hidden_by_a_large_one(thresholds, excused):
    round_ = mixed(
        ORDERS | {"rateControl": rate(500)}, scenario("b", txNumber=30), txDuration=5, thresholds=thresholds
    )
    result = run_scenarios(round_, orders=FAST, b=named("scan", 0.01, lambda index: index % 2))
    assert ("OperationsFailed" not in reasons(result)) == excused
    for name in ("p99", "orders/p99", "b/p99"):
        assert (share_behind(result, resolve(result, name)) == 0) == excused


def test_operations_that_were_never_sent_count_only_against_their_own_scenarios_names():
    behind = scenario("behind", rateControl=rate(100), maxInFlight=1)
    result = run_scenarios(
        mixed(ORDERS, behind, txDuration=5), orders=named("buy", 0.01), behind=named("scan", 1)
    )
    assert result.unsent == result.scenarios[1].unsent > 400
    assert resolve(result, "buy.max").value == pytest.approx(0.01, abs=0.002)
    assert resolve(result, "scan.p50").value == resolve(result, "behind/scan.p50").value > 2
    assert "in the scenario behind, the round asked for 100" in result.warnings[0].message
