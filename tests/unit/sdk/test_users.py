"""Virtual users and think time. Async rounds run on a virtual clock."""

import asyncio
import itertools
import threading
import time
from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk import Workload
from paceline_sdk.load.worker_share import MOST_THREADS, share_of
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.testing import Scenario, run_scenarios, run_workload
from tests.unit.sdk.virtual_round import now, rate, reasons, run_virtual


def thinking(shortest, longest=None):
    return {"min": shortest, "max": longest or shortest}


class Visits:
    """Notes when each user starts which operation."""

    def __init__(self, seconds=0.01):
        self.by_user = defaultdict(list)

        async def submit(_, operation):
            state = operation.user.state
            assert not state.get("busy")
            assert state.get("made", 0) == len(self.by_user[operation.user.index])
            self.by_user[operation.user.index].append((operation.index, now()))
            state["busy"] = True
            await asyncio.sleep(seconds)
            state.update(busy=False, made=state.get("made", 0) + 1)

        self.submit = submit

    def starts(self, user):
        return [start for _, start in self.by_user[user]]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.integers(1, 60), st.integers(1, 20), st.integers(1, 7))
def test_each_user_makes_the_same_operations_whatever_the_number_of_workers(count, users, workers):
    visits = Visits()
    result = run_virtual(visits.submit, workers, txNumber=count, users=users, thinkTime=thinking(0, 1))
    assert (result.succeeded, result.failed, result.partial) == (count, 0, False)
    made = {user: [index for index, _ in own] for user, own in visits.by_user.items()}
    assert made == {user: list(range(user, count, users)) for user in range(min(users, count))}


@pytest.mark.parametrize("workers", [1, 3])
def test_ramp_up_starts_the_users_evenly(workers):
    visits = Visits()
    run_virtual(visits.submit, workers, txNumber=10, users=10, rampUp=5)
    assert [visits.starts(user) for user in range(10)] == [
        [pytest.approx(user / 2, abs=0.002)] for user in range(10)
    ]


def test_think_time_passes_between_operations_and_is_in_no_latency():
    visits = Visits(0.25)
    result = run_virtual(visits.submit, 2, txDuration=10, users=4, thinkTime=thinking(1))
    assert visits.starts(3) == pytest.approx([1.25 * turn for turn in range(8)], abs=0.01)
    assert (result.succeeded, result.duration, result.throughput) == (32, 10, 3.2)
    assert result.latency.max == pytest.approx(0.25)
    assert (result.service_time, result.target_rate, result.warnings) == (None, None, [])


def test_a_range_of_think_times_is_drawn_evenly_and_repeats_with_the_seed():
    def pauses(seed, workers):
        visits = Visits(0)
        run_virtual(visits.submit, workers, seed=seed, txNumber=1000, users=2, thinkTime=thinking(1, 3))
        starts = visits.starts(1)
        return [later - earlier for earlier, later in itertools.pairwise(starts)]

    drawn = pauses("a", 1)
    quarters = Counter(int((pause - 1) * 2 / 1.001) for pause in drawn)
    assert sorted(quarters) == [0, 1, 2, 3]
    assert min(quarters.values()) > 100
    assert pauses("a", 2) == pytest.approx(drawn, abs=0.002)
    assert pauses("b", 1) != pytest.approx(drawn, abs=0.002)


@pytest.mark.parametrize("pacing", [{"users": 2}, {"rateControl": rate(1)}, {}])
def test_thinking_inside_an_operation_is_in_no_latency_no_step_and_no_timeout(pacing):
    async def submit(_, operation):
        with operation.step("browse"):
            await asyncio.sleep(0.1)
            await operation.think(30)
            await asyncio.sleep(0.1)
        await asyncio.gather(operation.think(2), operation.think(3))
        await asyncio.sleep(0.3)

    result = run_virtual(submit, txNumber=4, operationTimeout=1, **pacing)
    assert (result.succeeded, result.failed) == (4, 0)
    assert (result.latency.min, result.latency.max) == pytest.approx((0.5, 0.5), abs=0.002)
    assert result.steps[0].latency.max == pytest.approx(0.2)
    assert result.timeline[-1].latency.max == pytest.approx(0.5, rel=0.02)


def test_an_operation_that_hangs_after_thinking_times_out_and_its_user_goes_on():
    async def submit(_, operation):
        await operation.think(5)
        with operation.step("wait"):
            await asyncio.sleep(100 if operation.index == 0 else 0.1)

    result = run_virtual(submit, txNumber=3, users=1, operationTimeout=2)
    assert (result.succeeded, result.timed_out, result.timeout) == (2, 1, pytest.approx(2))
    assert result.steps[0].timeout == pytest.approx(2)
    assert "OperationsTimedOut" in reasons(result)


def test_a_slow_users_warm_up_operation_stays_out_of_the_figures():
    async def submit(_, operation):
        await asyncio.sleep(5 if operation.index in (0, 2) else 0.01)

    result = run_virtual(submit, txNumber=100, users=2, trim=4)
    assert (result.succeeded, result.latency.max) == (96, pytest.approx(0.01))


def test_an_operation_has_no_user_in_a_round_without_users():
    users = []

    async def submit(_, operation):
        users.append(operation.user)

    run_virtual(submit, txNumber=2)
    assert users == [None, None]


@pytest.mark.parametrize("seconds", [-1, float("nan"), 1e9])
def test_an_impossible_pause_fails_the_operation(seconds):
    async def submit(_, operation):
        await operation.think(seconds)

    assert "think takes 0 to 86,400 seconds" in run_virtual(submit, txNumber=1).errors[0].message


def test_plain_users_run_at_the_same_time_and_keep_their_state():
    together, seen = threading.Barrier(6, timeout=30), defaultdict(list)

    class Shop(Workload):
        def submit(self, operation):
            cart = operation.user.state.setdefault("cart", seen[operation.user.index])
            cart.append(operation.index)
            together.wait()

    result = run_workload(Shop, workers=2, users=6, tx_number=18, ramp_up=0.01, think_time=(0, 0.01))
    assert result.succeeded == 18
    assert seen == {user: [user, user + 6, user + 12] for user in range(6)}


def test_a_plain_operation_thinks_outside_its_latency():
    class Reader(Workload):
        def submit(self, operation):
            operation.think(0.3)

    began = time.monotonic()
    latency = run_workload(Reader, users=1).percentile(100)
    assert latency + 0.3 <= time.monotonic() - began


def test_stopping_a_round_ends_a_plain_operations_thinking():
    woken = threading.Event()

    class Stopped(Workload):
        def submit(self, operation):
            if operation.index:
                raise LookupError
            try:
                operation.think(3600)
            finally:
                woken.set()

    with pytest.raises(LookupError):
        run_workload(Stopped, users=2)
    assert woken.wait(30)


def test_more_plain_users_than_threads_are_refused():
    with pytest.raises(TaskError, match="add workers, or make the workload async"):
        share_of({"txDuration": 1, "users": 2 * MOST_THREADS + 1}, 0, 2, threads=True)


def test_a_unit_tests_scenarios_run_together_with_shared_parameters_and_their_own_indexes():
    together, drawn = threading.Barrier(3, timeout=30), {}

    class Meets(Workload):
        def prepare_worker_parameters(self, parameters):
            parameters.setdefault("order", []).append(self.arguments["name"])

        def submit(self, operation):
            together.wait()
            drawn[self.arguments["name"], operation.index] = operation.random.random()

    first, second = (
        Scenario(Meets, {"name": "a"}, workers=2),
        Scenario(Meets, {"name": "b"}, start_after=0.05),
    )
    results = run_scenarios({"a": first, "b": second})
    assert {name: each.succeeded for name, each in results.items()} == {"a": 2, "b": 1}
    assert results["b"].worker_parameters == {"order": ["a", "b"]}
    assert sorted(drawn) == [("a", 0), ("a", 1), ("b", 0)] and len(set(drawn.values())) == 3
