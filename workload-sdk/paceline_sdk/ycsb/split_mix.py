"""The `operation.random` of YCSB's workloads, which needs no seeding for each operation.

Seeding Python's generator fills 624 words, which took longer than all else that a workload adds to a read.
SplitMix64 (Steele, Lea and Flood, 2014) is a counter and a hash, so it can jump to an operation's own part of
the sequence. Other workloads keep Python's generator, so that replays of their runs draw the same numbers.
"""

from hashlib import shake_128
from random import Random
from typing import Any

_GAMMA, _MASK = 0x9E3779B97F4A7C15, 2**64 - 1
# Each operation has about a million draws to itself. An even number would leave the counter's low bits equal.
_STRIDE = 1_000_003 * _GAMMA & _MASK


class SplitMix(Random):
    """One thread's generator."""

    def seed(self, a: Any = None, version: int = 2) -> None:
        self._start = self._counter = Random(a).getrandbits(64)

    def move_to(self, operation: int) -> None:
        self._counter = self._start + operation * _STRIDE
        self.gauss_next = None

    def random(self) -> float:
        self._counter = mixed = self._counter + _GAMMA & _MASK
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _MASK
        return ((mixed ^ mixed >> 31) >> 11) * 2.0**-53

    def getrandbits(self, k: int, /) -> int:
        if k <= 53:
            return int(self.random() * (1 << k))
        return int.from_bytes(self.randbytes((k + 7) // 8)) >> -k % 8

    def randbytes(self, n: int) -> bytes:
        self._counter = self._counter + _GAMMA & _MASK
        return shake_128(self._counter.to_bytes(8)).digest(n)

    def getstate(self) -> tuple[Any, ...]:
        return self._start, self._counter, self.gauss_next

    def setstate(self, state: tuple[Any, ...]) -> None:
        self._start, self._counter, self.gauss_next = state
