"""What counts as an outage, in whole rounds on a virtual clock."""

import asyncio
import json
import time

import pytest

from paceline.api.protocol.measurement import MalformedMeasurement
from paceline.engine.benchmark.fine_seconds import fine_seconds
from paceline.results.aggregate.merge import merge_round
from paceline_sdk import Workload
from paceline_sdk.shared import limits
from paceline_sdk.testing import run_workload
from tests.unit.sdk.virtual_round import control, load, measure_virtual, now, rate, run_virtual, taking


def about(seconds):
    return pytest.approx(seconds, abs=0.05)


def paused(begin, end, seconds=0.02):
    async def submit(_, operation):
        await asyncio.sleep(seconds)
        if begin <= now() < end:
            await asyncio.sleep(end - now())

    return submit


def refusing(begin, end):
    async def submit(_, operation):
        await asyncio.sleep(0.001)
        if begin <= now() < end:
            operation.fail("Refused")

    return submit


@pytest.mark.parametrize("workers", [1, 5])
@pytest.mark.parametrize(
    "pacing",
    [
        {"rateControl": load(5, 1000)},
        {"rateControl": rate(100)},
        {"rateControl": rate(100), "operationTimeout": 0.4},
        {"users": 5},
    ],
)
def test_a_pause_is_an_outage_of_its_length(workers, pacing):
    result = run_virtual(paused(1.3, 3.7), workers, txDuration=5, thresholds=["longestOutage < 2s"], **pacing)
    assert result.longest_outage == about(2.4)
    assert [(each.start, each.end) for each in result.outages] == [(about(1.3), about(3.7))]
    assert [each.outage for each in result.timeline] == [
        None,
        about(0.7),
        about(1.7),
        about(2.4),
        None,
        None,
    ][: len(result.timeline)]
    assert not result.thresholds[0].passed


def test_one_workers_gap_is_filled_by_anothers_successes():
    async def submit(self, operation):
        is_stuck = self.context.worker_index == 0 and operation.index == 10
        await asyncio.sleep(1 if is_stuck else 0.02)

    assert run_virtual(submit, 1, txDuration=3).longest_outage == about(1)
    assert run_virtual(submit, 2, txDuration=3).longest_outage == about(0)


@pytest.mark.parametrize("workers", [1, 7])
@pytest.mark.parametrize(("until", "expected"), [(15, 5), (99, 10)])
def test_quick_failures_in_a_row_are_one_outage_until_the_next_success_or_the_end(workers, until, expected):
    result = run_virtual(refusing(10, until), workers, txDuration=20, rateControl=rate(1))
    assert result.longest_outage == about(expected)


def test_a_lone_failure_at_a_slow_rate_is_no_outage():
    result = run_virtual(refusing(10, 11), txDuration=30, rateControl=rate(0.2))
    assert (result.failed, result.longest_outage) == (1, about(0))


def test_zero_rate_is_no_outage_even_between_failures():
    stages = [rate(10), {"type": "zero-rate"}, rate(10)]
    pacing = control("composite-rate", weights=[2, 10, 2], rateControllers=stages)
    assert run_virtual(refusing(0, 0), 2, txDuration=14, rateControl=pacing).longest_outage == about(0)
    assert run_virtual(refusing(1, 13), 2, txDuration=14, rateControl=pacing).longest_outage == about(1)


def test_think_time_is_no_outage():
    async def submit(_, operation):
        await asyncio.sleep(0.01)
        await operation.think(4)
        await asyncio.sleep(0.01)

    result = run_virtual(submit, 2, txDuration=30, users=2, thinkTime={"min": 3, "max": 3})
    assert result.longest_outage == about(0)


def test_users_who_think_last_do_not_hide_the_start_of_an_outage():
    async def submit(self, operation):
        await paused(5, 8)(self, operation)
        await operation.think(2)

    assert run_virtual(submit, txDuration=12, rateControl=rate(50)).longest_outage == about(3)


def test_a_backlog_that_was_never_sent_is_an_outage():
    async def submit(_, operation):
        if operation.index == 10:
            loop = asyncio.get_running_loop()
            loop.call_later(0.01, loop.block, 9)

    result = run_virtual(submit, txDuration=4, rateControl=rate(10))
    assert result.unsent
    assert result.longest_outage == about(2.9)


def test_the_warm_ups_part_of_an_outage_is_listed_but_not_in_the_figure():
    result = run_virtual(paused(1, 4), txDuration=5, trim=3)
    assert (result.longest_outage, result.outages[0].seconds) == (about(1), about(3))


def test_a_round_that_sent_nothing_cannot_meet_a_threshold():
    result = run_virtual(
        refusing(0, 0), txDuration=2, rateControl=control("zero-rate"), thresholds=["longestOutage < 1s"]
    )
    assert (result.longest_outage, result.thresholds[0].passed) == (0, False)


def test_one_worker_without_activity_keeps_a_threshold_from_passing():
    sent = measure_virtual(refusing(0, 0), 2, txDuration=1, rateControl=rate(10))
    assert merge_round("r", 2, dict(enumerate(sent)), ["longestOutage < 1s"]).thresholds[0].passed
    del sent[1]["activity"]
    [verdict] = merge_round("r", 2, dict(enumerate(sent)), ["longestOutage < 1s"]).thresholds
    assert not verdict.passed
    assert "was not measured" in verdict.message


def test_malformed_activity_is_refused_with_its_place():
    [sent] = measure_virtual(refusing(0, 0), txDuration=1, rateControl=rate(10))
    sent["activity"]["succeeded"]["spans"] = "AAAA"
    with pytest.raises(MalformedMeasurement, match=r"worker 0 .* activity\.succeeded: "):
        merge_round("r", 1, {0: sent}, [])


def test_a_long_round_has_single_seconds_around_its_events():
    async def submit(self, operation):
        operation.name = f"name-{operation.index % 3}"
        await paused(200, 204, 0.001)(self, operation)

    pacing = {"txDuration": 300, "rateControl": rate(4), "operationTimeout": 3.1}
    result = run_virtual(submit, 2, fineSeconds=fine_seconds([(200, 4), (298, None)]), **pacing)
    seconds = {each.start: each for each in result.fine_timeline}
    assert (result.interval, list(seconds)) == (4, [*range(195, 220), *range(293, 300)])
    assert [seconds[at].succeeded for at in range(199, 206)] == [4, 0, 0, 0, 0, 16, 4]
    assert [seconds[at].outage for at in range(199, 204)] == [None, *map(about, (1, 2, 3, 4))]
    assert (seconds[203].timed_out, seconds[204].latency.max) == (4, pytest.approx(3, rel=0.02))
    assert result.timeline == run_virtual(submit, 2, **pacing).timeline


def test_single_seconds_stay_right_while_the_timeline_is_coarsened():
    result = run_virtual(taking(lambda _: 0.25), txNumber=600, fineSeconds=list(range(120, 135)))
    assert (result.interval, [each.succeeded for each in result.fine_timeline]) == (2, [4] * 15)


def test_a_worker_short_of_room_keeps_the_seconds_nearest_to_the_events(monkeypatch):
    monkeypatch.setattr(limits, "TIMELINE_BYTES", 2000)
    [sent] = measure_virtual(taking(lambda _: 0.5), txDuration=200, fineSeconds=fine_seconds([(50, 100)]))
    assert {50, 51, 150, 151} <= {each["slot"] for each in sent["fineTimeline"]}
    assert len(json.dumps([sent["fineTimeline"], sent["operations"][0]["timeline"]])) < 2000


def test_the_seconds_around_many_long_events_are_limited():
    seconds = fine_seconds([(at, 900) for at in range(1000, 21000, 1000)])
    assert len(seconds) == limits.FINE_SECONDS
    assert {999, 1000, 1003, 20900, 20903} <= set(seconds)
    assert fine_seconds([]) is None


def test_a_unit_test_of_a_workload_gets_the_figure():
    class Slow(Workload):
        def submit(self, operation):
            time.sleep(0.2)

    assert run_workload(Slow).longest_outage >= 0.15
