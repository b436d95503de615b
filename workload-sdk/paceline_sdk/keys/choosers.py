"""The choosers. None has state that a pick changes, so threads and coroutines may share one."""

from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate
from math import isfinite
from random import Random
from typing import Generic, TypeVar

from paceline_sdk.keys.inserts import KeySpace
from paceline_sdk.keys.zipf import Zipf

T = TypeVar("T")

_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 1099511628211
_SIGN, _WORD, _MASK = 2**63, 2**64, 2**64 - 1
# Hashing a zero byte only multiplies by the prime, so the zeros of a small number take no steps of their own.
_FNV_PRIME_4, _FNV_PRIME_6 = pow(_FNV_PRIME, 4, 2**64), pow(_FNV_PRIME, 6, 2**64)
_SCRAMBLED_RANKS = 10**10


def fnv_hash(number: int) -> int:
    """YCSB's hash of a key's number: the 64-bit FNV-1a of its eight bytes, lowest first, read as a signed
    integer and made positive."""
    a, b, c, d, e, f, g, h = number.to_bytes(8, "little")
    prime = _FNV_PRIME
    hashed = ((_FNV_OFFSET ^ a) * prime ^ b) * prime ^ c
    if number < 2**24:
        hashed = hashed * _FNV_PRIME_6 & _MASK
    elif number < 2**40:
        hashed = ((hashed * prime ^ d) * prime ^ e) * _FNV_PRIME_4 & _MASK
    else:
        hashed = (((((hashed * prime ^ d) * prime ^ e) * prime ^ f) * prime ^ g) * prime ^ h) * prime & _MASK
    return hashed if hashed < _SIGN else _WORD - hashed


class Uniform:
    """Picks each of the keys 0 to `count` - 1 equally often."""

    def __init__(self, count: int) -> None:
        self._count = _checked_count(count)

    def pick(self, random: Random) -> int:
        """The next key."""
        return random.randrange(self._count)


class Zipfian:
    """Picks key k, of 0 to `count` - 1, in proportion to `1 / (k + 1) ** theta`. The popular keys are
    neighbours."""

    def __init__(self, count: int, theta: float = 0.99) -> None:
        self._count, self._zipf = _checked_count(count), Zipf(theta)
        self._area = self._zipf.area(self._count)

    def pick(self, random: Random) -> int:
        """The next key."""
        return self._zipf.rank(random, self._count, self._area) - 1


class ScrambledZipfian:
    """YCSB's `zipfian`, whose popular keys are spread over 0 to `count` - 1. It picks a `Zipfian` key among
    ten billion, and takes its `fnv_hash` modulo `count`."""

    def __init__(self, count: int, theta: float = 0.99) -> None:
        self._count, self._zipf = _checked_count(count), Zipf(theta)
        self._area = self._zipf.area(_SCRAMBLED_RANKS)

    def pick(self, random: Random) -> int:
        """The next key."""
        return fnv_hash(self._zipf.rank(random, _SCRAMBLED_RANKS, self._area) - 1) % self._count


class Hotspot:
    """Gives the share `hot_picks` of the picks to the first `hot_keys` of the keys 0 to `count` - 1. Within
    the hot keys, and within the others, each is equally likely."""

    def __init__(self, count: int, hot_keys: float = 0.2, hot_picks: float = 0.8) -> None:
        for name, share in (("hot_keys", hot_keys), ("hot_picks", hot_picks)):
            if not 0 <= share <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {share!r}")
        self._count = _checked_count(count)
        self._hot = min(int(self._count * hot_keys), self._count)
        # If one of the two sets is empty, the other gets every pick.
        self._hot_picks = hot_picks if 0 < self._hot < self._count else float(self._hot > 0)

    def pick(self, random: Random) -> int:
        """The next key."""
        if random.random() < self._hot_picks:
            return random.randrange(self._hot)
        return random.randrange(self._hot, self._count)


class Latest:
    """Picks the kth newest key of a `KeySpace` in proportion to `1 / k ** theta`. It never picks a key whose
    insert has not been acknowledged."""

    def __init__(self, keys: KeySpace, theta: float = 0.99) -> None:
        self._keys, self._zipf = keys, Zipf(theta)

    def pick(self, random: Random) -> int:
        """The next key. Raises LookupError while there is none."""
        if not (count := len(self._keys)):
            raise LookupError("there is no key to pick: none was loaded, and no insert is acknowledged yet")
        return self._keys[count - self._zipf.rank(random, count, self._zipf.area(count))]


class Mix(Generic[T]):
    """Picks among choices in proportion to their weights, as in `Mix({"read": 95, "update": 5})`."""

    def __init__(self, weights: Mapping[T, float]) -> None:
        for choice, weight in weights.items():
            if not (weight >= 0 and isfinite(weight)):
                raise ValueError(f"the weight of {choice!r} must be a number from 0 up, not {weight!r}")
        self._choices = [choice for choice, weight in weights.items() if weight]
        if not self._choices:
            raise ValueError("a mix needs a choice with a weight above 0")
        *self._bounds, self._total = accumulate(weights[choice] for choice in self._choices)

    def pick(self, random: Random) -> T:
        """The next choice."""
        return self._choices[bisect(self._bounds, random.random() * self._total)]


def _checked_count(count: float) -> int:
    """A manifest's 1e6 is a float."""
    if not isinstance(count, int | float) or not 1 <= count < _SIGN or count % 1:
        raise ValueError(f"count must be a whole number from 1 to 2**63 - 1, not {count!r}")
    return int(count)
