"""Outages against a count of every millisecond, and the sets of spans against sets of numbers."""

import base64
import zlib
from contextlib import suppress
from itertools import groupby, pairwise
from random import Random

import pytest

from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.operation import Source
from paceline_sdk.shared import limits
from paceline_sdk.shared.outages import ActivitySum, read_activity
from paceline_sdk.shared.spans import Spans, union

MS = 10**6


def activity_of(operations, length, random, room=limits.TIMELINE_BYTES):
    """`operations` are a start, an end and whether it succeeded, in ms. They end slightly out of order."""
    clock = [0]
    share = share_of({"txDuration": length / 1000}, 0, 1, threads=False)._replace(timeline_bytes=room)
    pacer = Pacer(share, Source("seed", lambda: clock[0]))
    pacer.outcomes._show_failure = lambda *_: None
    pacer.begin(0)
    for start, end, succeeded in sorted(operations, key=lambda each: each[1] + random.uniform(0, 8)):
        operation = pacer.take(start * MS)
        if not succeeded:
            operation.fail("Refused")
        pacer.outcomes.finish(operation, end * MS)
    clock[0] = length * MS
    return pacer.measurement()["activity"]


def found_in(activities):
    total = ActivitySum()
    for activity in activities:
        total.add(read_activity(activity))
    return total.outages()


def oracle(operations, length):
    successes = sorted({0, length, *(end for _, end, succeeded in operations if succeeded)})
    down = {ms for start, end, _ in operations for ms in range(start, end)}
    for before, after in pairwise(successes):
        failures = {end for _, end, succeeded in operations if not succeeded and before < end < after}
        if len(failures) > 1:
            down.update(range(min(failures), after))
    down.difference_update(successes)
    runs = (len(list(run)) for is_down, run in groupby(range(length), down.__contains__) if is_down)
    return max(runs, default=0) / 1000


def random_workers(random, length):
    """Instants are 67 ms apart, so that none is too near another to tell which came first."""
    failing = random.choice([0, 0.1, 0.6, 1])
    instants = range(67, length - 67, 67)
    succeeds = {end: random.random() >= failing for end in instants}
    return [
        [
            (max(end - random.choice([1, 67, 67 * random.randint(1, 40)]), 1), end, succeeds[end])
            for end in random.choices(instants, k=random.choice([0, 3, 10, 60]))
        ]
        for _ in range(random.randint(1, 5))
    ]


def test_the_longest_outage_of_any_workers_is_true_to_50_ms():
    for seed in range(150):
        random = Random(seed)
        workers = random_workers(random, 8000)
        found = found_in(activity_of(each, 8000, random) for each in workers)
        expected = oracle([each for operations in workers for each in operations], 8000)
        assert (found.longest, found.resolution) == (pytest.approx(expected, abs=0.05), None), seed


def test_workers_short_of_room_never_give_too_short_an_outage_and_say_if_it_is_too_long():
    bounded = 0
    for seed in range(80):
        random = Random(seed)
        workers = random_workers(random, 8000)
        found = found_in(activity_of(each, 8000, random, random.choice([150, 10_000])) for each in workers)
        expected = oracle([each for operations in workers for each in operations], 8000)
        assert found.longest >= expected - 0.05, seed
        assert found.resolution or found.longest <= expected + 0.05, seed
        bounded += found.resolution is not None
    assert bounded > 10


def test_a_day_at_a_slow_rate_fits_the_room_of_one_of_a_thousand_workers_and_keeps_its_outage():
    random, room, day = Random(1), limits.ROUND_TIMELINE_BYTES // 1000, 86_400_000
    starts = [
        start for start in random.sample(range(day - 9), 20_000) if not 10**6 <= start <= 10**6 + 45_000
    ]
    operations = [(start, start + 2, True) for start in starts]
    activity = activity_of(operations, day, random, room)
    assert sum(len(part["spans"]) for part in activity.values() if isinstance(part, dict)) <= room
    assert found_in([activity])[1:] == (0, None)
    hung = activity_of([*operations, (10**6, 10**6 + 45_000, True)], day, random, room)
    assert found_in([hung])[1:] == (pytest.approx(45, abs=0.05), None)


def ticks(spans):
    return {tick for start, end in spans for tick in range(start, end)}


def test_spans_behave_like_sets_of_ticks_and_survive_encoding():
    random = Random(2)
    for _ in range(300):
        sets = [Spans(), Spans()], [set(), set()]
        for spans, plain in zip(*sets, strict=True):
            for start in random.choices(range(60), k=random.randrange(12)):
                spans.add(start, end := start + random.randint(1, 6))
                plain.update(range(start, end))
            assert all(one < other for one, other in pairwise(spans.edges))
            assert ticks(Spans.decode(spans.as_json()["spans"])) == plain
        assert ticks(union(sets[0])) == sets[1][0] | sets[1][1]
        assert ticks(sets[0][0].without(sets[0][1])) == sets[1][0] - sets[1][1]


def test_any_text_is_decoded_or_refused_with_a_value_error():
    random = Random(3)
    for _ in range(500):
        packed = zlib.compress(random.randbytes(random.randrange(40)))
        text = base64.b64encode(packed[: random.choice([None, -2])]).decode()[random.choice([0, 0, 1, 4]) :]
        with suppress(ValueError):
            assert all(start < end for start, end in Spans.decode(text))
    with pytest.raises(ValueError, match="more than 65,536 spans"):
        Spans.decode(base64.b64encode(zlib.compress(b"\1" * 10**7)).decode())
