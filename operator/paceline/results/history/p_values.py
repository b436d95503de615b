"""Two tests of whether the runs `inside` a part of a series are at another level than the others."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from paceline.results.compare.significance import student
from paceline.results.history.scales import Values

Mask = NDArray[np.bool_]

# Below this many standard errors no test passes, so the costly one is not made.
_PLAINLY_NOISE = 2.5
_NEWTON_STEPS = 40


def normal_scores(values: Values) -> Values:
    """Replace each value by the normal quantile of its rank. Equal values share their mean score."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    means: Values = np.add.reduceat(_quantiles(len(values)), np.cumsum(sizes) - sizes) / sizes
    return means[group]


@lru_cache(maxsize=256)
def _quantiles(count: int) -> Values:
    return np.array([*map(NormalDist().inv_cdf, (np.arange(1, count + 1) / (count + 1)).tolist())])


def by_rank(scores: Values, inside: Mask) -> float:
    """The two-sided p-value of a permutation test, which holds for noise of any distribution.

    The p-values that matter are too small to find by shuffling. So this is Skovgaard's saddlepoint
    approximation, or Chernoff's bound where that is lower, as it is when the two sides hardly overlap.
    """
    count, size = len(scores), int(inside.sum())
    share, total = size / count, float(scores[inside].sum())
    variance = count * share * (1 - share)
    if abs(total) <= _PLAINLY_NOISE * math.sqrt(variance * float(scores.var())) + 1e-9:
        return 1.0
    log_likelihood, slope, information = _logistic_fit(scores, inside)
    log_orders = math.lgamma(count + 1) - math.lgamma(size + 1) - math.lgamma(count - size + 1)
    bound = math.exp(min(-log_likelihood - log_orders, 0))
    gain = log_likelihood - size * math.log(share) - (count - size) * math.log1p(-share)
    spread = abs(slope) * math.sqrt(2 * math.pi * information / variance)
    return min(1.0, 2 * bound, 2 * math.exp(-gain) / spread if spread else 1.0)


def _logistic_fit(scores: Values, inside: Mask) -> tuple[float, float, float]:
    """The saddlepoint is a logistic regression of the side on the score, which Newton's method solves.

    Returns its log-likelihood, its slope, and the determinant of its information.
    """
    design = np.stack([np.ones(len(scores)), scores])

    def log_likelihood(point: Values) -> float:
        odds = point @ design
        return float(odds[inside].sum() - np.logaddexp(0, odds).sum())

    point = np.array([math.log(inside.sum() / (~inside).sum()), 0.0])
    best, determinant = log_likelihood(point), 0.0
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(point @ design / 2)) / 2
        information = (design * (chances * (1 - chances))) @ design.T
        if (determinant := float(np.linalg.det(information))) < 1e-12:
            return best, float(point[1]), 0.0
        step = np.linalg.solve(information, design @ (inside - chances))
        while (reached := log_likelihood(point + step)) < best - 1e-9:
            step /= 2
        point, gained, best = point + step, reached - best, reached
        if gained < 1e-4:
            break
    return best, float(point[1]), determinant


def by_distance(values: Values, inside: Mask, least_noise: float) -> float:
    """Student's two-sided p-value for the gap between the two sides, or 1 if they overlap.

    Ranks cannot tell a large step from a small one, so in a few runs they find neither. This test finds the
    large one. It assumes normal noise, so it takes the gap, which outliers and skew widen less than means.
    """
    one, other = values[inside], values[~inside]
    if (gap := float(max(one.min() - other.max(), other.min() - one.max()))) <= 0:
        return 1.0
    freedom = len(values) - 2
    noise = math.sqrt(float(one.var() * len(one) + other.var() * len(other)) / freedom)
    distance = gap / math.sqrt(1 / len(one) + 1 / len(other))
    return max(
        student(distance / noise, freedom) if noise else 0.0, math.erfc(distance / least_noise / 2**0.5)
    )
