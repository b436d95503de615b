"""What a workload's counters, gauges and distributions record, on the worker's real code."""

import asyncio
import math
import sys
import threading
import time
from decimal import Decimal
from fractions import Fraction

import pytest

from paceline_sdk import Workload
from paceline_sdk.metrics.samples import BATCH
from paceline_sdk.shared import limits
from paceline_sdk.testing import run_workload
from paceline_sdk.user_code.masking import environment_secrets
from tests.unit.results.sample_metrics import Recording
from tests.unit.sdk.virtual_round import load, measure_virtual, now, rate, run_virtual


def figures(result):
    return {each.name: each.figures for each in result.own_metrics}


class Orders(Workload):
    def initialize(self):
        self.rows = self.context.metrics.counter("rows", unit="rows", better="higher")
        self.rows.add(1_000_000)

    def submit(self, operation):
        self.rows.add(operation.index)
        self.context.metrics.gauge("lag", unit="s").set(operation.index / 10)
        self.context.metrics.distribution("batch").record(operation.index - 50)

    def cleanup(self):
        self.rows.add(1_000_000)
        self.context.metrics.gauge("lag").set(1_000_000)


def test_a_unit_test_gets_all_workers_metrics_without_the_warm_up_initialize_or_cleanup():
    metrics = run_workload(Orders, tx_number=110, trim=10, workers=3, rate_control=load(9, 1e9)).metrics
    rows, lag, batch = metrics["rows"], metrics["lag"], metrics["batch"]
    assert (rows.total, rows.unit, rows.better, rows.max) == (sum(range(10, 110)), "rows", "higher", None)
    assert rows.rate > 0
    assert (lag.min, lag.mean, lag.max) == (1, 5.95, 10.9)
    assert (batch.count, batch.min, batch.mean, batch.max) == (100, -40, 9.5, 59)
    assert [batch.percentile(each) for each in (0, 10, 41, 99, 100)] == [-40, -31, 0, 58, 59]


def test_no_update_is_lost_between_threads_while_progress_is_read():
    recording, threads, each = Recording(time.monotonic_ns), 6, 20_000
    metrics, earlier = recording.metrics, sys.getswitchinterval()

    def record():
        for number in range(each):
            metrics.counter("rows").add()
            metrics.gauge("level").set(number)
            metrics.distribution("size").record(number % 100)

    running = [threading.Thread(target=record) for _ in range(threads)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in running:
            thread.start()
        while any(thread.is_alive() for thread in running):
            recording.progress(["size"])
    finally:
        sys.setswitchinterval(earlier)
    sent = {metric.name: metric for metric in recording.progress().metrics}
    assert {metric.count for metric in sent.values()} == {threads * each}
    assert [sent[name].sum for name in ("rows", "size")] == [threads * each, threads * each * 49.5]


@pytest.mark.parametrize(
    "round_",
    [
        {"txNumber": 300, "trim": 77, "rateControl": load(12, 1e9)},
        {"txNumber": 300, "trim": 77, "rateControl": rate(100)},
        {"txNumber": 300, "trim": 77, "users": 7},
        {"txDuration": 6, "trim": 2.5, "rateControl": load(12, 1e9)},
        {"txDuration": 6, "trim": 2.5, "rateControl": rate(100)},
        {"txDuration": 6, "trim": 2.5, "users": 7},
    ],
)
def test_a_sample_counts_exactly_if_its_operation_does_though_the_warm_up_overlaps(round_):
    async def submit(self, operation):
        async def child():
            self.context.metrics.counter("in_a_task").add()

        self.context.metrics.counter("before").add()
        await asyncio.sleep(0.01 + operation.index % 7 / 10)
        self.context.metrics.counter("after").add()
        await asyncio.create_task(child())

    result = run_virtual(submit, 2, **round_)
    assert {each.figures["total"] for each in result.own_metrics} == {result.succeeded}
    assert figures(result)["after"]["rate"] == pytest.approx(result.throughput)
    charted = sum(item.count for item in result.own_metrics[0].timeline)
    assert charted == sum(item.succeeded for item in result.timeline) > result.succeeded


@pytest.mark.parametrize("round_", [{"txDuration": 10, "trim": 4}, {"txNumber": 100, "trim": 40}])
def test_a_background_task_counts_from_the_end_of_the_warm_up_even_if_a_warm_up_operation_started_it(round_):
    async def poll(gauge):
        await asyncio.sleep(0.25)
        while True:
            gauge.set(round(now(), 2))
            await asyncio.sleep(0.5)

    async def submit(self, operation):
        if operation.index == 0:
            self.poller = asyncio.create_task(poll(self.context.metrics.gauge("clock")))

    async def cleanup(self):
        await asyncio.sleep(3)
        self.poller.cancel()

    result = run_virtual(submit, cleanup=cleanup, rateControl=rate(10), **round_)
    assert figures(result) == {"clock": {"min": 4.25, "mean": 7, "max": 9.75, "last": 9.75}}


def test_a_workload_without_metrics_sends_nothing_about_them():
    async def submit(self, operation):
        pass

    assert "ownMetrics" not in measure_virtual(submit, txNumber=5, trim=2)[0]
    assert Recording().registry.snapshot() == {}


def test_what_is_kept_does_not_grow_with_the_round():
    recording = Recording()
    size = recording.metrics.distribution("size")
    for step in range(40_000):
        recording.seconds = step / 4
        size.record(step % 1000)
    kept = size._samples
    assert len(kept.pending) <= BATCH and len(kept._buckets) == 1000
    assert len(kept._timeline.slots) <= limits.INTERVALS
    (sent,) = recording.registry.measurement(640)["ownMetrics"]["metrics"]
    assert len(sent["timeline"]) <= 10 and sum(item[1] for item in sent["timeline"]) == 40_000


def test_any_kind_of_number_is_taken():
    recording = Recording()
    for value in (Decimal("0.5"), Fraction(1, 4), True, 2):
        recording.metrics.counter("rows").add(value)
    assert recording.progress().metrics[0].sum == 3.75


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda it: it.gauge("x").set(math.nan), "the gauge x takes a number from -1e+30 to 1e+30, not nan"),
        (lambda it: it.distribution("x").record(-math.inf), "not -inf"),
        (lambda it: it.distribution("x").record(10**400), "cannot convert this int to a float"),
        (lambda it: it.counter("x").add(-1), "the counter x takes a number from 0 to 1e+30, not -1"),
        (lambda it: it.gauge("x").set(None), "the gauge x takes a number, not NoneType"),
        (lambda it: it.gauge("x").set("1"), "takes a number, not str"),
        (lambda it: (it.gauge("x"), it.counter("x")), "the gauge x cannot also be a counter"),
        (lambda it: (it.gauge("x", unit="s"), it.gauge("x", unit="ms")), "already has unit='s'"),
        (lambda it: (it.gauge("x", better="lower"), it.gauge("x", better="higher")), "already has better"),
        (lambda it: it.gauge("x", better="up"), 'takes better="higher" or better="lower"'),
        (lambda it: it.gauge("x", unit="a\nb"), "needs a unit of 1 to 20 printable characters"),
        (lambda it: it.gauge("x", unit="u" * 21), "needs a unit of 1 to 20"),
    ],
)
def test_a_refused_call_raises_and_counts_as_a_dropped_sample(call, problem):
    recording = Recording()
    with pytest.raises((TypeError, ValueError)) as refused:
        call(recording.metrics)
    assert problem in str(refused.value)
    assert [(each.count, each.dropped) for each in recording.progress().metrics] == [(0, 1)]


@pytest.mark.parametrize("name", ["", "9lives", "a b", "a/b", "é", "a\n", "n" * 64, None, 7])
def test_a_name_that_a_threshold_could_not_spell_is_refused(name):
    with pytest.raises(ValueError, match="cannot name a metric: use up to 63 letters"):
        Recording().metrics.counter(name)


def test_a_secret_is_refused_as_a_name_or_a_unit_and_is_not_repeated(monkeypatch, request):
    monkeypatch.setenv("SHOP_TOKEN", "k7Qw9ZpL2x")
    environment_secrets.cache_clear()
    request.addfinalizer(environment_secrets.cache_clear)
    recording = Recording()
    for name, unit in (("user_k7Qw9ZpL2x", None), ("user", "k7Qw9ZpL2x")):
        with pytest.raises(ValueError, match="no secret") as refused:
            recording.metrics.gauge(name, unit=unit)
        assert "k7Qw9ZpL2x" not in str(refused.value) + str(recording.registry.snapshot())


def test_a_unit_test_fails_if_workers_disagree_about_a_metric():
    class Disagreeing(Workload):
        def submit(self, operation):
            self.context.metrics.gauge("lag", unit=("s", "ms")[self.context.worker_index]).set(1)

    with pytest.raises(
        ValueError, match="lag has no figures: workers disagree on its unit, which is ms and s"
    ):
        run_workload(Disagreeing, workers=2)
