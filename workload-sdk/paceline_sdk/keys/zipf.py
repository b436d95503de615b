"""Draws from Zipf's distribution exactly, with no table and no sum over the keys.

The method is rejection-inversion (Hörmann and Derflinger, 1996). It draws a point under the curve x^-theta,
whose integral can be inverted, and rounds it to a rank. Each rank accepts just as much of its strip under the
curve as its weight, which is nearly all of it.
"""

from math import exp, expm1, log, log1p
from random import Random

_STEEPEST = 10


class Zipf:
    """Ranks from 1 to n, where rank k has the weight k^-theta. Each draw may have another n."""

    def __init__(self, theta: float) -> None:
        if not 0 <= theta <= _STEEPEST:
            raise ValueError(f"theta must be from 0 to {_STEEPEST}, not {theta!r}")
        self._theta = theta
        # At theta = 1 the integral is a logarithm, which is also the formula's limit for a tiny exponent.
        self._exponent = 1 - theta or 1e-30
        self._lowest = self._area_to(1.5) - 1
        # A point that is at most this far below its rank is accepted at every rank.
        self._sure = 2 - exp(log1p(self._exponent * (self._area_to(2.5) - 2**-theta)) / self._exponent)

    def area(self, n: int) -> float:
        """What `rank` needs to know of n."""
        return self._area_to(n + 0.5) - self._lowest

    def rank(self, random: Random, n: int, area: float) -> int:
        exponent = self._exponent
        while True:
            drawn = self._lowest + area * random.random()
            point = exp(log1p(exponent * drawn) / exponent)
            rank = int(point + 0.5) or 1
            if rank <= n and (
                rank - point <= self._sure or drawn >= self._area_to(rank + 0.5) - rank**-self._theta
            ):
                return rank

    def _area_to(self, x: float) -> float:
        return expm1(self._exponent * log(x)) / self._exponent
