"""A pod merges its workers' measurements, and the round's figures do not depend on that."""

import asyncio
import json
import random

import pytest

from paceline.api.protocol.measurement import MalformedMeasurement
from paceline.results.aggregate.merge import merge_round
from paceline_sdk.pod.merge import Unmergeable, merge_measurements
from paceline_sdk.shared import limits
from paceline_sdk.shared.packing import Packing
from tests.unit.sdk.virtual_round import control, measure_virtual


def merged(measurements, workers, round_workers):
    """As a pod does it: workers that cannot be merged are sent in halves."""
    try:
        own = merge_measurements({worker: measurements[worker] for worker in workers}, round_workers)
        return {workers[0]: json.loads(json.dumps(own))}
    except Unmergeable:
        halves = workers[: len(workers) // 2], workers[len(workers) // 2 :]
        return {key: own for half in halves for key, own in merged(measurements, half, round_workers).items()}


def in_pods(measurements, per_pod):
    packing = Packing(len(measurements), per_pod)
    pods = (merged(measurements, packing.workers_in(pod), packing.workers) for pod in range(packing.pods))
    return {worker: own for pod in pods for worker, own in pod.items()}


def figures(workers, measurements):
    result = merge_round("virtual", workers, measurements, ["p99 < 1s"])
    # Steps are listed as they first appear, which also differs with the order of the workers' reports.
    for each in (result, *result.operations):
        each.steps.sort(key=lambda step: step.name)
    return _rounded(result.model_dump())


def _rounded(value):
    """Sums of floats depend on their order."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.10g}") if isinstance(value, float) else value


def varied(draw):
    names, steps, kinds = draw.choice([1, 3, 8]), draw.choice([0, 2, 5]), draw.choice([1, 3])
    failing, with_metrics = draw.choice([0, 0.05, 0.6]), draw.random() < 0.6

    async def submit(self, operation):
        own = operation.random
        operation.name = f"name {own.randrange(names)}"
        if steps and own.random() < 0.3:
            with operation.step(f"step {own.randrange(steps)}"):
                await asyncio.sleep(own.lognormvariate(-5, 2))
        await asyncio.sleep(own.lognormvariate(-5, 1))
        if with_metrics:
            self.context.metrics.counter("rows").add(own.randrange(9))
            self.context.metrics.distribution("size", unit="B").record(own.lognormvariate(5, 2))
            if self.context.worker_index % 2:
                self.context.metrics.gauge("lag").set(own.random())
        if own.random() < failing:
            operation.fail(f"Kind{own.randrange(kinds)}")

    return submit


@pytest.mark.parametrize("seed", range(16))
def test_any_packing_gives_the_figures_of_unpacked_workers(seed):
    draw = random.Random(seed)
    workers = draw.randint(2, 9)
    round_ = draw.choice([{"txNumber": draw.randint(1, 250)}, {"txDuration": 5, "trim": draw.choice([0, 1])}])
    if "txDuration" in round_ or draw.random() < 0.5:
        round_["rateControl"] = control("fixed-rate", tps=40)
    round_ |= {"operationTimeout": 0.1, "fineSeconds": [2, 1]}
    measurements = measure_virtual(varied(draw), workers, seed=str(seed), **round_)
    unpacked = figures(workers, dict(enumerate(measurements)))
    assert unpacked["succeeded"] + unpacked["failed"]
    for per_pod in {2, draw.randint(2, workers), workers}:
        sent = in_pods(measurements, per_pod)
        assert len(sent) < workers or unpacked["steps"]
        assert figures(workers, sent) == unpacked


def own_names(self, operation):
    operation.name = f"{self.context.worker_index} {operation.index % 80}"


def own_errors(self, operation):
    operation.fail(f"Kind{self.context.worker_index}x{operation.index % 20}")


def own_metrics(self, operation):
    self.context.metrics.counter(f"m{self.context.worker_index}x{operation.index % 40}").add(1)


def conflicting_metrics(self, operation):
    self.context.metrics.gauge("lag", unit=f"u{self.context.worker_index}").set(1)


@pytest.mark.parametrize("act", [own_names, own_errors, own_metrics, conflicting_metrics])
def test_workers_that_would_exceed_a_limit_together_are_sent_apart(act):
    async def submit(self, operation):
        await asyncio.sleep(0.001)
        act(self, operation)

    measurements = measure_virtual(submit, 4, txNumber=160)
    sent = in_pods(measurements, 4)
    assert len(sent) > 1
    assert figures(4, sent) == figures(4, dict(enumerate(measurements)))


async def steady(self, operation):
    await asyncio.sleep(operation.random.lognormvariate(-6, 1))


def test_a_merged_timeline_is_coarsened_to_its_share_of_the_round_and_loses_no_operation():
    paced = {"txDuration": 40, "rateControl": control("fixed-rate", tps=100)}
    measurements = dict(enumerate(measure_virtual(steady, 2, **paced)))
    roomy, tight = (merge_measurements(measurements, workers) for workers in (2, 10_000))
    assert roomy["interval"] == 1 < tight["interval"]
    (timeline,) = (each["timeline"] for each in tight["operations"])
    assert sum(len(item["histogram"]) for item in timeline) <= 2 * limits.ROUND_TIMELINE_BYTES // 10_000
    assert sum(item.succeeded for item in merge_round("a", 2, {0: tight}, []).timeline) == 4000


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"operations": 1}, "do not add up"),
        ({"index": 1}, "a worker twice"),
        ({"window": None}, "window: it is missing"),
        ({"window": {"begin": 2, "sendingEnd": 1, "end": 3}}, "out of order"),
    ],
)
def test_a_merged_measurement_that_contradicts_itself_is_refused(change, problem):
    sent = merge_measurements(dict(enumerate(measure_virtual(steady, 2, txNumber=10))), 2)
    sent["workers"][0] |= change
    with pytest.raises(MalformedMeasurement, match=problem):
        merge_round("a", 2, {0: sent}, [])


@pytest.mark.parametrize("seed", range(20))
def test_a_pods_log_is_divided_into_exactly_what_each_worker_wrote(seed):
    draw, packing = random.Random(seed), Packing(7, 4)
    words = ["[worker 4] ", "[worker 5] ", "\r", "\x0b", "é", "text ", ""]
    lines = [(draw.randrange(4, 7), "".join(draw.choices(words, k=3)) + "\n") for _ in range(12)]
    log = (
        "the end of a line\n" + "".join(f"[worker {worker}] {line}" for worker, line in lines) + "the pod's\n"
    )
    assert packing.logs_by_worker(1, log) == {
        worker: "".join(line for own, line in lines if own == worker) + "the pod's\n" for worker in (4, 5, 6)
    }
