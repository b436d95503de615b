"""No threshold or verdict passes on a latency that leaves out the operations which went badly."""

import asyncio
import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.api.protocol.report import Recent
from paceline.api.results.round import RoundResult
from paceline.results.aggregate.live import recent_latency
from paceline.results.aggregate.merge import merge_round
from paceline.results.compare.comparison import compare
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.latencies import Latencies
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.operation import Source
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts, is_timeout
from tests.unit.reports.sample_results import result
from tests.unit.sdk.virtual_round import control, measure_virtual, rate, reasons, run_virtual, taking

PACED = {"txNumber": 100, "rateControl": rate(20), "operationTimeout": 1}
EVERY_SECOND_HANGS = taking(lambda index: 3 if index % 2 else 0.004)
QUICK = taking(lambda _: 0.004)


def verdicts(round_):
    return {each.threshold: each.passed for each in round_.thresholds}


def failing(error, seconds, every=2):
    return taking(
        lambda index: 0.004 if index % every else seconds, lambda index: None if index % every else error
    )


@pytest.mark.parametrize("workers", [1, 3])
def test_a_figure_among_timeouts_misses_every_upper_bound(workers):
    expected = {
        "p90 < 500ms": False,
        "p90 < 2s": False,
        "p99.9 <= 1h": False,
        "mean < 1h": False,
        "max < 1h": False,
        "default.p51 < 1h": False,
        "p90 != 5s": False,
        "p90 >= 1s": True,
        "p90 > 2s": False,
        "p50 < 500ms": True,
        "min < 5ms": True,
    }
    round_ = run_virtual(EVERY_SECOND_HANGS, workers, thresholds=list(expected), **PACED)
    assert verdicts(round_) == expected
    first = round_.thresholds[0]
    assert (first.at_least, first.message) == (True, "p90 was at least 1 s: 50 of 100 timed out")
    assert first.actual == pytest.approx(1, abs=0.001)
    assert round_.latency.max == pytest.approx(0.004, abs=0.001)
    assert (round_.timed_out, round_.judged_latency.at_least) == (50, ["mean", "p90", "p99", "max"])
    assert "OperationsTimedOut" in reasons(round_)


def test_a_few_timeouts_move_a_percentile_that_does_not_fall_among_them():
    submit = taking(lambda index: 5 if index < 10 else index / 1000)
    round_ = run_virtual(submit, thresholds=["p50 < 57ms"], **PACED)
    assert round_.latency.p50 == pytest.approx(0.054, abs=0.001)
    assert (round_.thresholds[0].passed, round_.thresholds[0].at_least) == (False, None)
    assert round_.thresholds[0].actual == pytest.approx(0.059, abs=0.001)


class ReadTimeout(OSError):
    """As HTTP libraries name theirs."""


class GaveUp(TimeoutError):
    pass


@pytest.mark.parametrize("error", [TimeoutError(), ReadTimeout(), GaveUp()])
def test_a_clients_own_timeout_counts_as_one(error):
    round_ = run_virtual(failing(error, 0.2), thresholds=["p90 < 1h"], **PACED)
    assert round_.thresholds[0].message == "p90 was at least 200 ms: 50 of 100 timed out"
    assert not round_.thresholds[0].passed


def test_only_kinds_that_say_so_are_timeouts():
    kinds = ["Timeout", "ETIMEDOUT", "timed out", "DEADLINE_EXCEEDED", "RuntimeOutOfMemory", "HTTP 503"]
    assert [is_timeout(kind) for kind in kinds] == [True] * 4 + [False] * 2


def test_slow_failures_count_with_their_time_and_quick_ones_improve_nothing():
    slow = run_virtual(failing(OSError(), 0.8), thresholds=["p90 < 500ms", "p90 < 1s"], **PACED)
    assert verdicts(slow) == {"p90 < 500ms": False, "p90 < 1s": True}
    assert slow.thresholds[0].actual == pytest.approx(0.8, rel=0.01)
    submit = taking(lambda index: 0 if index % 10 else 0.3, lambda index: index % 10 and OSError())
    quick = run_virtual(submit, thresholds=["p50 < 100ms"], **PACED)
    assert (quick.judged_latency, quick.thresholds[0].message) == (None, "p50 was 300 ms, with 90 failed")


@pytest.mark.parametrize(
    "schedule",
    [rate(100), control("composite-rate", weights=[7, 3], rateControllers=[rate(100), rate(100)])],
    ids=["one stage", "two stages"],
)
def test_a_stall_counts_in_the_operations_that_it_kept_from_being_sent(schedule):
    submit = taking(lambda index: 0.001 if index < 500 else 20)
    options = {"txDuration": 10, "rateControl": schedule, "maxInFlight": 8}
    round_ = run_virtual(submit, thresholds=["p90 < 500ms", "default.p90 < 500ms", "p50 < 5ms"], **options)
    assert (round_.succeeded, round_.unsent, round_.latency.p90 < 0.005) == (508, 492, True)
    assert list(verdicts(round_).values()) == [False, False, True]
    assert "with 492 never sent" in round_.thresholds[0].message
    if schedule["type"] == "fixed-rate":
        assert round_.thresholds[0].actual == pytest.approx(4, rel=0.03)


def test_a_controller_that_does_not_catch_up_leaves_nothing_unsent():
    schedule = control("fixed-feedback-rate", tps=100, transactionLoad=2)
    round_ = run_virtual(taking(lambda _: 0.5), txDuration=5, rateControl=schedule)
    assert (round_.unsent, round_.judged_latency) == (0, None)


def test_an_operation_that_times_out_costs_no_less_throughput_than_one_that_answers():
    def throughput(last):
        return run_virtual(taking(lambda index: last if index == 99 else 0.004), **PACED).throughput

    assert throughput(5) < throughput(0.99) < throughput(0.004)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(st.integers(1, 2000), min_size=1, max_size=40),
    st.lists(st.integers(1, 2000), max_size=20),
    st.integers(0, 20),
    st.integers(0, 100),
)
def test_no_failure_makes_a_figure_better_and_none_among_timeouts_is_exact(times, failed, timed_out, percent):
    successes, failures = Histogram(), Histogram()
    for histogram, values in ((successes, times), (failures, failed)):
        for value in values:
            histogram.record(value)
    found = Latencies(successes, Timeouts(timed_out, 2001), failures).percentile(percent)
    rank = -(-(len(times) + timed_out) * percent // 100)
    assert found.at_least == (rank > len(times))
    assert found.value >= sorted([*times, *[2001] * timed_out])[max(rank - 1, 0)] / 1e9


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.integers(1, 2000), min_size=1, max_size=40), st.integers(1, 40), st.integers(0, 3000))
def test_no_timeout_is_so_short_that_it_lowers_a_figure_or_disorders_the_percentiles(times, count, waited):
    (successes := Histogram()).record_all(times, Histogram())
    alone, judged = Latencies(successes), Latencies(successes, Timeouts(count, waited))
    values = [judged.percentile(percent).value for percent in range(0, 101, 5)]
    assert values == sorted(values)
    assert all(value >= alone.percentile(5 * step).value for step, value in enumerate(values))
    assert judged.mean().value >= max(
        alone.mean().value, (sum(times) + count * waited) / (len(times) + count) / 1e9
    )


def test_a_workloads_quick_timeouts_lower_no_figure_of_the_round_or_its_timeline():
    submit = taking(lambda index: index % 2 * index / 200, lambda index: None if index % 2 else ReadTimeout())
    round_ = run_virtual(submit, **PACED)
    for figures in (round_, *round_.timeline[:5]):
        for name in ("min", "mean", "p50", "p90", "p99", "max"):
            assert getattr(figures.judged_latency, name) >= getattr(figures.latency, name)


def test_the_timeline_has_the_timeouts_where_they_ended():
    round_ = run_virtual(taking(lambda index: 3 if 40 <= index < 50 else 0.004), **PACED)
    assert [item.timed_out for item in round_.timeline] == [0, 0, 0, 10, 0]
    judged = round_.timeline[3].judged_latency
    assert (judged.p90 >= 1, "p90" in judged.at_least, judged.p50 < 0.01) == (True, True, True)


def test_live_latency_counts_the_timeouts_of_the_last_seconds():
    now = 0
    share = share_of({"txNumber": 100, "operationTimeout": 1}, 0, 1, threads=False)
    pacer = Pacer(share, Source("seed", lambda: now))
    pacer.begin(0)
    for took in (10**6, 10**6, 2 * 10**9):
        operation = pacer.take(now)
        pacer.outcomes.finish(operation, now := now + took)
    latency = recent_latency([Recent.model_validate(pacer.progress()["recent"])])
    assert (latency.p50 < 0.002, round(latency.p99, 1), "p99" in latency.at_least) == (True, 1, True)
    now += 3 * 10**9
    assert "timeouts" not in pacer.progress()["recent"]


def test_a_measurement_and_a_result_that_only_count_their_timeouts_are_judged_alike():
    """As release 0.1.0 wrote them."""
    (sent,) = measure_virtual(EVERY_SECOND_HANGS, **PACED)
    del sent["operations"][0]["timeouts"]
    merged = merge_round("old", 1, {0: sent}, ["p90 < 2s"])
    assert merged.thresholds[0].message == "p90 was at least 1 s: 50 of 100 timed out"

    def without_later_fields(fields):
        return {name: value for name, value in fields.items() if "time" not in name and "judged" not in name}

    stored = RoundResult.model_validate(
        json.loads(json.dumps(merged.dump()), object_hook=without_later_fields)
    )
    assert stored.judged_latency is None
    for metric in ("p90", "p95", "default.max"):
        figure = resolve(stored, metric)
        assert (figure.value, figure.at_least) == (pytest.approx(1, abs=0.001), True)


@pytest.mark.parametrize(
    ("base", "new", "outcome", "words"),
    [
        (taking(lambda _: 0.9), EVERY_SECOND_HANGS, "exceeded", "900 ms → at least 1 s"),
        (EVERY_SECOND_HANGS, taking(lambda _: 0.9), "passed", "at least 1 s → 900 ms"),
        (EVERY_SECOND_HANGS, EVERY_SECOND_HANGS, "unevaluated", "in both runs"),
        (QUICK, failing(OSError(), 0), "unevaluated", "50% of the new run's operations failed"),
        (failing(OSError(), 0), failing(OSError(), 0), "passed", "0%"),
    ],
)
def test_a_limit_never_lets_a_run_pass_on_its_survivors(base, new, outcome, words):
    results = [result(run_virtual(submit, **PACED)) for submit in (base, new)]
    (verdict,) = compare(results, ["p90=500%"]).verdicts
    assert (verdict.outcome, words in verdict.message) == (outcome, True), verdict.message


@pytest.mark.parametrize("limit", ["throughput=99%", "p50=5%", "succeeded=99%"])
def test_no_limit_passes_on_a_figure_that_new_failures_paid_for(limit):
    runs = [run_virtual(submit, **PACED) for submit in (taking(lambda _: 0.05), failing(OSError(), 0, 10))]
    (verdict,) = compare([result(each) for each in runs], [limit]).verdicts
    assert (verdict.outcome, "10% of the new run's operations failed" in verdict.message) == (
        "unevaluated",
        True,
    )


def test_an_operation_that_hangs_from_the_warm_up_into_the_measured_time_counts():
    options = {"txDuration": 4, "trim": 1, "operationTimeout": 2, "thresholds": ["max < 500ms"]}
    round_ = run_virtual(taking(lambda index: 9 if index == 3 else 0.1), **options)
    assert (round_.timed_out, round_.thresholds[0].passed) == (1, False)


@pytest.mark.parametrize("length", [{"txDuration": 4, "trim": 2}, {"txNumber": 20, "trim": 5}])
def test_a_timeout_within_the_warm_up_is_only_a_warning(length):
    round_ = run_virtual(taking(lambda index: 9 if index == 3 else 0.1), operationTimeout=1, **length)
    assert (round_.failed, reasons(round_)) == (0, ["OperationsTimedOut"])


def test_a_step_that_times_out_is_a_warning_even_if_its_operation_goes_on():
    async def submit(_, operation):
        with contextlib.suppress(TimeoutError), operation.step("db"):
            await gives_up(operation)

    (warning,) = run_virtual(submit, txNumber=10).warnings
    assert "5 of 10 steps named db timed out" in warning.message


def test_a_limit_accepts_the_failures_that_a_threshold_bounds():
    new = run_virtual(failing(OSError(), 0), thresholds=["errorRate < 60%"], **PACED)
    assert compare([result(run_virtual(QUICK, **PACED)), result(new)], ["p90=5%"]).passed


def test_a_partial_round_meets_no_threshold():
    sent = measure_virtual(QUICK, 2, **PACED)
    (verdict,) = merge_round("round", 2, {0: sent[0]}, ["failed == 0"]).thresholds
    assert (verdict.passed, verdict.message) == (False, "failed was 0, but the round is partial")


def journey(login=lambda operation: asyncio.sleep(0.1)):
    async def submit(_, operation):
        operation.name = "buy" if operation.index % 4 < 2 else "browse"
        with operation.step("login"):
            await login(operation)
        with operation.step("browse"):
            await asyncio.sleep(0.3)

    return submit


def test_a_step_is_judged_over_all_operation_names_and_an_operation_of_its_name_comes_first():
    thresholds = ["login.p95 < 500ms", "login.p95 < 50ms", "login.succeeded == 100", "browse.min > 390ms"]
    round_ = run_virtual(journey(), 2, thresholds=[*thresholds, "logn.p95 < 1s"], **PACED)
    assert list(verdicts(round_).values()) == [True, False, True, True, False]
    assert round_.thresholds[0].actual == pytest.approx(0.1, rel=0.01) == resolve(round_, "login.p95").value
    assert (
        "no operation or step is named logn (there are: browse, buy, login" in round_.thresholds[-1].message
    )


async def hangs(operation):
    await asyncio.sleep(3 if operation.index % 2 else 0.1)


async def gives_up(operation):
    await asyncio.wait_for(hangs(operation), 0.5)


async def raises(operation):
    if operation.index % 2:
        raise OSError


async def fails(operation):
    if operation.index % 2:
        operation.fail("HTTP 500")


@pytest.mark.parametrize(("login", "timed_out"), [(hangs, 50), (gives_up, 50), (raises, 0), (fails, 0)])
def test_a_step_that_goes_badly_counts_against_it(login, timed_out):
    thresholds = ["login.errorRate == 50%", "login.p95 < 1h"]
    round_ = run_virtual(journey(login), thresholds=thresholds, **PACED)
    assert list(verdicts(round_).values()) == [True, not timed_out]
    assert [(each.name, each.failed, each.timed_out) for each in round_.steps] == [
        ("login", 50, timed_out),
        ("browse", 0, 0),
    ]
