"""Judging abortOn on what real recorders report, without a backend."""

import json
from types import SimpleNamespace

import pytest

from paceline.api.protocol.report import Report
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.engine.benchmark.abort_conditions import abort_if_needed, abort_if_true_in_the_end, watch_for
from paceline.engine.core.errors import Failure
from paceline.results.evaluate.abort_conditions import unjudged_conditions
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.operation import Source
from tests.support.manifests import round_
from tests.unit.results.scenario_rounds import mixed, scenario
from tests.unit.sdk.virtual_round import run_virtual, taking


class Worker:
    """A real pacer, with a clock that the test moves."""

    def __init__(self, spec, load, index):
        self.now, watch = 0, watch_for(spec.rounds[0], load)
        part = {name: value for name, value in load.pacing.get("scenario", {}).items() if value is not None}
        pacing = load.pacing | {"watch": watch and watch.wire_fields(), "scenario": part}
        self._pacer = Pacer(
            share_of(pacing, index, len(load.workers), threads=False), Source("", lambda: self.now)
        )
        self._pacer.begin(0)

    def make(self, count, seconds, name="default", failure=None, step=None):
        for _ in range(count):
            self.now = max(self.now, self._pacer.due)
            operation = self._pacer.take(self.now)
            operation.name = name
            with operation.step(step or "all"):
                self.now += round(seconds * 1e9)
                if failure:
                    operation.fail(failure)
            self._pacer.outcomes.finish(operation, self.now)
        return self

    def report(self):
        return Report.model_validate(
            json.loads(json.dumps({"state": "running", "progress": self._pacer.progress()}))
        )


class Watched:
    def __init__(self, written):
        self._spec = BenchmarkSpec.model_validate({"rounds": [written | {"txDuration": 1000}]})
        self._loads = self._spec.loads_of(self._spec.rounds[0])
        self.workers = [
            Worker(self._spec, load, at) for load in self._loads for at in range(len(load.workers))
        ]

    def aborted(self, silent=()):
        task = SimpleNamespace(
            reports={at: each.report() for at, each in enumerate(self.workers) if at not in silent},
            spec=SimpleNamespace(workers=len(self.workers), role="the round"),
            task_status=SimpleNamespace(started_at=0),
            builder=SimpleNamespace(requeue_after=lambda _: None, observed=SimpleNamespace(now=9)),
        )
        try:
            abort_if_needed(self._spec.rounds[0], self._loads, task)
        except Failure as failure:
            assert failure.reason == "Aborted"
            return failure.message
        return None


def watching(*conditions, **fields):
    return Watched(round_(txDuration=1, requiredWorkers=2, abortOn=list(conditions), **fields))


def test_a_condition_is_judged_on_all_workers_together():
    watched = watching("errorRate > 20%")
    watched.workers[0].make(90, 0.1)
    watched.workers[1].make(10, 0.1, failure="Refused")
    assert watched.aborted() is None
    watched.workers[1].make(20, 0.1, failure="Refused")
    assert watched.aborted() == "the round was aborted after 9s, since errorRate > 20% (errorRate was 25%)"


def test_nothing_is_judged_while_a_workers_report_is_missing():
    watched = watching("errorRate > 20%")
    watched.workers[0].make(900, 0.01)
    watched.workers[1].make(10, 1, failure="Refused")
    assert watched.aborted(silent=[0]) is None


@pytest.mark.parametrize(("fields", "first"), [({}, 5), ({"abortAfter": "2s"}, 2), ({"trim": "10s"}, 15)])
def test_judging_begins_when_abort_after_has_been_measured(fields, first):
    watched = watching("failed > 0", **fields)
    watched.workers[0].make(first - 1, 1, failure="Refused")
    assert watched.aborted() is None
    watched.workers[0].make(1, 1, failure="Refused")
    assert watched.aborted()


def test_failures_of_the_warm_up_abort_nothing():
    watched = watching("failed > 0", trim="10s")
    watched.workers[0].make(10, 1, failure="Refused").make(10, 1)
    assert watched.aborted() is None


@pytest.mark.parametrize(
    ("condition", "true"),
    [
        ("p99 > 900ms", True),
        ("p90 > 900ms", False),
        ("p99.9 < 2s", True),
        ("mean > 50ms", False),
        ("read.max > 900ms", False),
        ("scan.min > 900ms", True),
        ("sort.p50 > 900ms", True),
        ("sort.errorRate > 0", False),
        ("absent.p99 > 0", False),
    ],
)
def test_latencies_are_judged_by_operation_and_by_step(condition, true):
    watched = watching(condition)
    watched.workers[0].make(600, 0.01, "read")
    watched.workers[1].make(10, 1, "scan", step="sort")
    assert bool(watched.aborted()) == true


def test_operations_that_time_out_raise_a_latency():
    watched = watching("p50 > 500ms", operationTimeout=1)
    watched.workers[0].make(2, 0.01).make(5, 2)
    assert "p50 was at least 1 s: 5 of 7 timed out" in watched.aborted()


def test_an_older_report_does_not_lower_the_throughput():
    watched = watching("throughput < 199")
    watched.workers[0].make(600, 0.01)
    watched.workers[1].make(500, 0.01)
    assert watched.aborted() is None
    watched.workers[1].now = 6 * 10**9
    assert "throughput was 183.333 per second" in watched.aborted()


@pytest.mark.parametrize("condition", ["throughput < 1", "read.succeeded == 0"])
def test_a_system_that_answers_nothing_can_abort_the_round(condition):
    watched = watching(condition)
    watched.workers[0].now = 6 * 10**9
    assert "no such operation has ended" in watched.aborted()


def test_a_scenarios_condition_looks_only_at_it_and_waits_for_its_start():
    watched = Watched(
        mixed(scenario("a"), scenario("b", startAfter=100), abortOn=["b/errorRate > 0", "b/throughput < 1"])
    )
    watched.workers[0].make(50, 1, failure="Refused")
    watched.workers[1].now = 50 * 10**9
    assert watched.aborted() is None
    assert watched.workers[0].report().progress.so_far is None
    watched.workers[1].make(60, 0.1).make(1, 0.1, failure="Refused")
    assert "since b/errorRate > 0" in watched.aborted()


def test_histograms_are_sent_only_for_a_condition_on_latency():
    for condition, sent in (("errorRate > 1%", False), ("p99 > 1s", True)):
        report = watching(condition).workers[0].make(3, 0.1).report()
        assert bool(report.progress.so_far.whole.histogram) == sent


def ended(*conditions):
    (written,) = BenchmarkSpec.model_validate({"rounds": [round_(abortOn=list(conditions))]}).rounds
    return written, run_virtual(taking(lambda _: 0.2), txNumber=3)


def test_a_condition_that_is_true_of_the_final_figures_aborts_the_run():
    abort_if_true_in_the_end(*ended("max > 1s"))
    with pytest.raises(Failure, match=r'round "only" ended with max > 100ms \(max was 200 ms\)'):
        abort_if_true_in_the_end(*ended("max > 1s", "max > 100ms"))


def test_a_condition_that_names_nothing_is_warned_of():
    written, result = ended("max > 1s", "pya.errorRate > 1%", "default.max > 5%")
    (warning,) = unjudged_conditions(result, written.abort_conditions)
    assert warning.message.startswith("abortOn could not judge pya.errorRate > 1% (no operation is named pya")
    assert "default.max > 5% (" in warning.message and "max > 1s" not in warning.message
