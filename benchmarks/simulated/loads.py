"""What simulated pods report: made by the SDK's own pacer, recorder and merge, on a clock that jumps."""

import contextlib
import functools
import io
import json
import random
from collections.abc import Sequence
from typing import NamedTuple

from paceline.api.base import Json
from paceline.api.spec.rates import RateControl
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.operation import Source
from paceline_sdk.pod.merge import merge_measurements


class Load(NamedTuple):
    """What one pod reports. Many pods send the same load, since recording it takes long."""

    progress: Sequence[Json]
    """That of each worker."""
    measurement: bytes
    succeeded: int
    failed: int
    workers: Sequence[Json] = ()
    """The `workers` of a merged measurement. They are kept out of it, since each pod has its own indexes."""


def record_pod(per_pod: int, seconds: int, rate: int, workers: int) -> Load:
    """A pod with several workers, each of which has a seed of its own."""
    loads = [record(seed, seconds, rate, workers, per_pod) for seed in range(per_pod)]
    merged = merge_measurements(dict(enumerate(json.loads(load.measurement) for load in loads)), workers)
    listed = merged.pop("workers")
    counts = sum(load.succeeded for load in loads), sum(load.failed for load in loads)
    return Load([load.progress[0] for load in loads], json.dumps(merged).encode(), *counts, listed)


@functools.cache
def record(seed: int, seconds: int, rate: int, workers: int = 1, per_pod: int = 1) -> Load:
    """One worker of a paced round. Service times are log-normal around 2 ms, and 1% are 20 times that."""
    draw, now = random.Random(seed), 0
    control = RateControl.model_validate({"type": "fixed-rate", "opts": {"tps": rate * workers}}).dump()
    round_ = {"txDuration": seconds, "rateControl": control, "workersPerPod": per_pod}
    share = share_of(round_, 0, workers, threads=False, seed="", caches=None)
    pacer = Pacer(share, Source("", lambda: now))
    pacer.begin(0)
    progress: Json = {}
    with contextlib.redirect_stderr(io.StringIO()):  # a worker logs its first failure
        for number in range(seconds * rate):
            now = pacer.due + int(draw.lognormvariate(10, 0.7))
            if operation := pacer.take(now):
                if draw.random() < 0.001:
                    operation.fail("Refused")
                slow = 20 if draw.random() < 0.01 else 1
                pacer.outcomes.finish(operation, now + int(slow * draw.lognormvariate(14.5, 0.6)))
            if number % rate == rate - 1 and number < 5 * rate:
                progress = pacer.progress()
    now = (seconds + 1) * 10**9
    usage = {"seconds": seconds, "cpu": draw.uniform(0.05, 0.1) * seconds, "peakRss": draw.getrandbits(25)}
    measurement = {**(pacer.measurement() or {}), "usage": usage, "outputs": {"seed": seed}}
    return Load([progress], json.dumps(measurement).encode(), pacer.outcomes.succeeded, pacer.outcomes.failed)
