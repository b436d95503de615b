import asyncio

import pytest

from paceline.coordinator.result_intake import ResultIntake
from paceline.results.aggregate.aggregator import FILLED_BUCKETS
from paceline_sdk.shared.histogram import Histogram
from tests.unit.results.sample_measurements import measurement

BUCKETS = 25_000
STEPS = 30


def full_timings():
    histogram = Histogram()
    histogram.counts = dict.fromkeys(range(BUCKETS), 1)
    most = histogram.bounds(BUCKETS - 1)[1] / 1e9
    return {"histogram": histogram.encode(), "min": 0, "max": most, "sum": most}


def with_steps(name, timings):
    sent = measurement([1], name=name)
    sent["operations"][0]["steps"] = {f"step-{number}": timings for number in range(STEPS)}
    return sent


def test_a_result_past_the_limit_of_filled_buckets_is_refused_and_leaves_no_trace():
    results, timings, fitting = ResultIntake(), full_timings(), FILLED_BUCKETS // (BUCKETS * STEPS)

    async def send(workers):
        return {it: (await results.aggregate([it], with_steps(f"name-{it}", timings)))[it] for it in workers}

    kept = asyncio.run(send(range(fitting)))
    with pytest.raises(ValueError, match="more than 3,000,000 buckets: use fewer names"):
        asyncio.run(send([fitting]))
    assert list(kept[0].aggregator.pools()) == [f"name-{each}" for each in kept]
