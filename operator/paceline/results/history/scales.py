"""Putting a figure's values on a scale on which their noise is about the same at every level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# Histograms keep three digits, so a latency that never varies is known no better than this.
_RESOLUTION = 0.002
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Scaled:
    """A figure's values in the order of their runs."""

    raw: Values
    values: Values
    least_noise: float
    """The standard deviation that `values` are taken to have, however little they vary."""


def scaled(raw: Values, operations: float | None = None) -> Scaled:
    """Take square roots of counts that can be zero, and logarithms of other positive figures.

    For an error rate, `operations` is how many a run usually has, which makes a count of the rate.
    """
    countable = float(np.abs(raw).max()) < 2**53
    whole = countable and bool((raw == np.round(raw)).all())
    if countable and raw.min() >= 0 and (operations or (whole and raw.min() == 0)):
        # Anscombe's transform gives a count of rare events a standard deviation of 1.
        return Scaled(raw, 2 * np.sqrt(raw + 0.375 / (operations or 1)) * (operations or 1) ** 0.5, 1.0)
    # A figure in whole numbers may move by one through rounding alone.
    rounding = 0.5 * whole
    if raw.min() > 0:
        return Scaled(raw, np.log(raw), max(_RESOLUTION, rounding / median(raw)))
    size = float(np.abs(raw).max()) or 1.0
    return Scaled(raw, raw / size, max(_RESOLUTION, rounding / size))


def median(values: Values) -> float:
    """Several times quicker than NumPy's on short series, and it cannot overflow."""
    ordered = np.sort(values)
    low, high = float(ordered[(len(ordered) - 1) // 2]), float(ordered[len(ordered) // 2])
    return low if low == high else low / 2 + high / 2


def robust_deviation(deviations: Values) -> float:
    """The standard deviation of normal noise with these deviations. A few outliers do not affect it."""
    return _MAD_TO_DEVIATION * median(np.abs(deviations))
