"""The generator that YCSB's operations draw from."""

import copy
from collections import Counter
from itertools import pairwise

import pytest
from scipy.stats import chisquare

from paceline_sdk.ycsb.split_mix import SplitMix


def test_it_gives_the_numbers_of_javas_splittable_random():
    random = SplitMix()
    random.setstate((0, 1234567, None))
    assert [random.random(), random.random()] == [0.3500795420214081, 0.17364409667091263]


@pytest.mark.parametrize("workers", [1, 64])
def test_draws_are_independent_within_an_operation_and_between_operations(workers):
    random, draws = SplitMix(1), []
    for index in range(0, 20_000 * workers, workers):
        random.move_to(index)
        draws.append((int(random.random() * 10), random.randrange(10)))
    for pairs in (draws, list(pairwise(first for first, _ in draws))):
        counts = Counter(pairs)
        assert len(counts) == 100 and chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("bits", [0, 1, 53, 54, 64, 100])
def test_every_bit_is_drawn(bits):
    random = SplitMix(1)
    drawn = [random.getrandbits(bits) for _ in range(400)]
    assert max(drawn).bit_length() == bits
    assert all(150 < sum(each >> bit & 1 for each in drawn) < 250 for bit in range(bits))


def test_a_copy_draws_the_same():
    random = SplitMix(1)
    random.move_to(7)
    assert copy.copy(random).randbytes(9) == random.randbytes(9)
