"""The choosers pick as their formulas say, and `Latest` only what exists."""

import asyncio
import sys
import time
from collections import Counter
from random import Random

import numpy as np
import pytest
from scipy.stats import chisquare

from paceline_sdk import Workload
from paceline_sdk.keys import Hotspot, Latest, Mix, ScrambledZipfian, Uniform, Zipfian, fnv_hash, key_space
from paceline_sdk.testing import Scenario, run_scenarios, run_workload

DRAWS = 40_000
# The sum of k^-0.99 up to ten billion, which YCSB has as a constant.
ZETA = 26.46902820178302


def picks(chooser, draws=DRAWS):
    random = Random(1)
    return Counter(chooser.pick(random) for _ in range(draws))


def assert_frequencies(counts, weights):
    assert counts.keys() <= weights.keys()
    expected = np.array([*weights.values()]) / sum(weights.values()) * counts.total()
    assert chisquare([counts[key] for key in weights], expected).pvalue > 0.001


def in_a_round(use):
    """What `use` returns for a worker's context."""
    returned = []

    class Probe(Workload):
        def submit(self, operation):
            returned.append(use(self.context))

    run_workload(Probe)
    return returned[0]


def test_the_hash_is_fnv_1a_for_numbers_of_every_size():
    for number in (*(2**bits - less for bits in range(63) for less in (0, 1)), 0x0123456789ABCDEF):
        hashed = 0xCBF29CE484222325
        for byte in number.to_bytes(8, "little"):
            hashed = (hashed ^ byte) * 0x100000001B3 % 2**64
        assert fnv_hash(number) == abs(int.from_bytes(hashed.to_bytes(8), signed=True))


def test_uniform_picks_every_key_equally_often():
    assert_frequencies(picks(Uniform(50)), dict.fromkeys(range(50), 1))


@pytest.mark.parametrize(("count", "theta"), [(200, 0.99), (2, 0.99), (30, 0), (30, 0.5), (30, 1), (12, 2.5)])
def test_zipfian_frequencies_fall_with_a_power_of_the_rank(count, theta):
    assert_frequencies(picks(Zipfian(count, theta)), {key: (key + 1) ** -theta for key in range(count)})


def test_zipfian_holds_in_every_decade_of_ten_billion_keys():
    decades = Counter()
    for key, count in picks(Zipfian(10**10)).items():
        decades[len(str(key + 1))] += count
    weights = {digits: (np.arange(10 ** (digits - 1), 10**digits) ** -0.99).sum() for digits in range(1, 5)}
    weights |= {digits: 100 * (10 ** (digits / 100) - 10 ** ((digits - 1) / 100)) for digits in range(5, 11)}
    assert sum(weights.values()) == pytest.approx(ZETA, rel=1e-5)
    assert_frequencies(decades, weights)


def test_scrambled_zipfian_gives_each_key_the_weight_of_the_ranks_that_hash_to_it():
    weights = Counter()
    for rank in range(20_000):
        weights[fnv_hash(rank) % 101] += (rank + 1) ** -0.99
    tail = (ZETA - weights.total()) / 101
    assert_frequencies(picks(ScrambledZipfian(101)), {key: weights[key] + tail for key in range(101)})


def test_hotspot_gives_its_share_of_picks_to_its_share_of_keys():
    assert_frequencies(picks(Hotspot(50)), {key: 0.8 / 10 if key < 10 else 0.2 / 40 for key in range(50)})


@pytest.mark.parametrize("hot_keys", [0, 0.01, 1])
def test_hotspot_with_no_hot_or_no_cold_key_is_uniform(hot_keys):
    assert_frequencies(picks(Hotspot(10, hot_keys), 2000), dict.fromkeys(range(10), 1))


def test_a_mix_follows_its_weights_and_never_picks_a_weight_of_zero():
    mix = Mix({"never": 0, "read": 90, "nor": 0, "scan": 9.5, "insert": 0.5, "last": 0})
    assert_frequencies(picks(mix), {"read": 90, "scan": 9.5, "insert": 0.5})


def test_latest_is_zipfian_in_the_age_of_a_key_also_after_inserts():
    keys = in_a_round(lambda context: key_space(context, 30))
    latest = Latest(keys)
    assert_frequencies(picks(latest), {key: (30 - key) ** -0.99 for key in range(30)})
    for _ in range(20):
        keys.acknowledge(keys.reserve())
    assert_frequencies(picks(latest), {key: (50 - key) ** -0.99 for key in range(50)})


@pytest.mark.parametrize("count", [1, 10**9, 1e9, 10**18])
def test_a_chooser_is_ready_after_a_few_lines_whatever_the_number_of_keys(count):
    keys, events = in_a_round(lambda context: key_space(context, count)), []

    def trace(_frame, event, _argument):
        events.append(event)
        assert len(events) < 1000
        return trace

    previous, random = sys.gettrace(), Random(1)
    sys.settrace(trace)
    try:
        choosers = [Uniform(count), Zipfian(count), ScrambledZipfian(count), Hotspot(count), Latest(keys)]
        picked = [chooser.pick(random) for chooser in choosers]
    finally:
        sys.settrace(previous)
    assert events and all(0 <= key < count for key in picked)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Uniform(0), "count must be a whole number from 1"),
        (lambda: Zipfian(2.5), "count must be a whole number from 1"),
        (lambda: Hotspot("10"), "count must be a whole number from 1"),
        (lambda: ScrambledZipfian(5, float("nan")), "theta must be from 0 to 10"),
        (lambda: Hotspot(5, hot_picks=80), "hot_picks must be from 0 to 1"),
        (lambda: Mix({"read": -1}), "the weight of 'read'"),
        (lambda: Mix({"read": 0}), "a weight above 0"),
        (lambda: in_a_round(lambda context: key_space(context, -1)), "loaded must be"),
        (lambda: in_a_round(lambda context: key_space(context, 5).acknowledge(5)), "was not reserved"),
        (lambda: in_a_round(lambda context: [key_space(context, n) for n in (1, 2)]), "other loaded keys"),
    ],
)
def test_a_bad_value_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_latest_says_so_while_there_is_no_key():
    keys = in_a_round(lambda context: key_space(context, 0))
    keys.reserve()
    with pytest.raises(LookupError, match="no key to pick"):
        Latest(keys).pick(Random(1))


class Table:
    """A stand-in for a database. A third of its inserts fail, and all take a while."""

    def __init__(self):
        self.keys, self.tried, self.picked = set(range(5)), [], []

    def workload(self, kind):
        table = self

        def steps(context, operation):
            keys = key_space(context, 5)
            table.tried.append(key := keys.reserve())
            yield operation.random.random() / 2000
            if operation.random.random() > 1 / 3:
                table.keys.add(key)
                keys.acknowledge(key)
            table.picked.append(picked := Latest(keys).pick(operation.random))
            assert picked in table.keys

        class Threads(Workload):
            def submit(self, operation):
                for pause in steps(self.context, operation):
                    time.sleep(pause)

        class Coroutines(Workload):
            async def submit(self, operation):
                for pause in steps(self.context, operation):
                    await asyncio.sleep(pause)

        return {"threads": Threads, "coroutines": Coroutines}[kind]


@pytest.mark.parametrize("kind", ["threads", "coroutines"])
def test_latest_picks_only_inserted_keys_and_no_key_is_inserted_twice_in_a_run(kind):
    table, outputs = Table(), {}
    workload = table.workload(kind)
    for number, workers in enumerate((1, 5, 2)):
        result = run_workload(workload, tx_number=200, workers=workers, users=11, outputs=outputs)
        outputs[f"round-{number}"] = result.outputs
    for number in range(2):
        scenarios = {name: Scenario(workload, tx_number=100, workers=2, users=5) for name in ("a", "b")}
        results = run_scenarios(scenarios, outputs=outputs)
        outputs[f"mixed-{number}"] = [each for result in results.values() for each in result.outputs]
    assert sorted(table.tried[:200]) == list(range(5, 205))
    assert len(set(table.tried)) == len(table.picked) == 1000
    assert sum(key >= 5 for key in table.picked) > 500
