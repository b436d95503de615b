"""Welch's t-test. SciPy is too large to ship for one function, so the tests check this against it."""

import math
import statistics
from collections.abc import Sequence

_TINY = 1e-300


def welch(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value for equal means, with no assumption of equal variances."""
    scale = max(map(abs, (*first, *second))) or 1.0
    one, other = [value / scale for value in first], [value / scale for value in second]
    difference = statistics.fmean(one) - statistics.fmean(other)
    errors = [statistics.variance(sample) / len(sample) for sample in (one, other)]
    if not sum(errors):
        return 0.0 if difference else 1.0
    share = errors[0] / sum(errors)
    freedom = 1 / (share**2 / (len(one) - 1) + (1 - share) ** 2 / (len(other) - 1))
    return student(difference / math.sqrt(sum(errors)), freedom)


def student(t: float, freedom: float) -> float:
    """The two-sided p-value of Student's t."""
    return _incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t))


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """The regularized incomplete beta function, from its continued fraction by Lentz's method."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        # The fraction converges slowly in this range, so the function's symmetry is used.
        return 1 - _incomplete_beta(b, a, 1 - x)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, 1000):
        m = term // 2
        numerator = (-(a + m) * (a + b + m) if term % 2 else m * (b - m)) * x / ((a + term - 1) * (a + term))
        lower = 1 / (1 + numerator * lower or _TINY)
        upper = 1 + numerator / upper or _TINY
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
