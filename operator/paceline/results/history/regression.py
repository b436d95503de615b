"""Testing whether one figure of the newest run is worse than in the last stable stretch before it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from paceline.results.compare.significance import student
from paceline.results.history.change_points import Step
from paceline.results.history.scales import Scaled, Values, median, robust_deviation

FALSE_ALARMS = 0.01
"""The chance of a false alarm that all figures share, if their noise is normal."""
FEWEST_RUNS = 5
"""How many earlier runs a figure needs."""
STABLE_RUNS = 20
"""For how many runs a worse level counts as a regression. After those it is the stable stretch."""
_LONGEST_BASELINE = 100
_OUTLIER = 6.0
# If more of a stretch's runs than this start an excursion, those are the figure's noise.
_RARE, _RARE_SHARE = 2, 0.05


@dataclass(frozen=True)
class Worsening:
    """A figure's regression, which lasts up to its newest value."""

    index: int
    """The position of the first worse value."""
    baseline: float
    """The median of the stable stretch before it."""


def worsening(figure: Scaled, sign: int, steps: Sequence[Step], figures: int) -> Worsening | None:
    """The earliest recent regression that still lasts. `sign` is 1 if higher values are worse, or else -1.

    One starts with a change point, or with a run beyond the limit of the runs before it. It lasts while the
    runs stay beyond the limit or nearer to the worse level, so it does not join the baseline.
    """
    values, cuts = sign * figure.values, [0, *(step.index for step in steps)]
    ends = dict(zip(cuts, [*cuts[1:], len(values)], strict=True))
    for index in range(max(FEWEST_RUNS, len(values) - STABLE_RUNS), len(values)):
        stretch = _stretch_before(index, cuts)
        usual = median(values[stretch])
        # The first runs of a level that has become stable must not be held to the level before it.
        if values[-1] <= usual or stretch.stop < min(index, len(values) - STABLE_RUNS):
            continue
        if index in ends:
            halfway = (usual + median(values[index : ends[index]])) / 2
            if usual < halfway < min(values[-1], median(values[cuts[-1] :])):
                return Worsening(index, median(figure.raw[stretch]))
        if (least := values[index:].min()) > usual:
            limit = _limit(values[stretch], figure.least_noise, FALSE_ALARMS / figures)
            halfway = min(limit, (usual + median(values[index:])) / 2)
            if values[index] > limit and least > halfway:
                while index > stretch.start + FEWEST_RUNS and values[index - 1] > halfway:
                    index -= 1
                baseline = figure.raw[stretch.start : min(stretch.stop, index)]
                return Worsening(index, median(baseline))
    return None


def _stretch_before(index: int, cuts: Sequence[int]) -> slice:
    """The last stretch without a change point that is long enough, or else all earlier runs."""
    end = index
    for start in reversed([cut for cut in cuts if cut < index]):
        if end - start >= FEWEST_RUNS:
            return slice(max(start, end - _LONGEST_BASELINE), end)
        end = start
    return slice(max(0, index - _LONGEST_BASELINE), index)


def _limit(baseline: Values, least_noise: float, chance: float) -> float:
    """The value that one more run exceeds with this chance.

    It is the highest of three: Student's prediction limit, that of an exponential tail fitted to the worst
    third of the runs, since latencies are skewed, and that of the least noise that any figure has.
    """
    baseline = _without_rare_outliers(baseline, least_noise, chance)
    count, mean = len(baseline), float(baseline.mean())
    normal = mean + _student_quantile(chance, count - 1) * float(baseline.std(ddof=1)) * math.sqrt(
        1 + 1 / count
    )
    tail = np.sort(baseline)[-(count // 3) - 1 :]
    skewed = float(tail[0] + (tail[1:].mean() - tail[0]) * math.log(1 / 3 / chance))
    return max(normal, skewed, mean - NormalDist().inv_cdf(chance) * least_noise)


def _without_rare_outliers(baseline: Values, least_noise: float, chance: float) -> Values:
    """An earlier regression that was soon fixed must not widen the limit for the next one."""
    deviations = baseline - median(baseline)
    if len(baseline) <= FEWEST_RUNS:
        return baseline
    # The deviation of a few runs is uncertain, so among those an outlier must lie further out.
    reach = max(_OUTLIER, 2 * _student_quantile(chance, len(baseline) - 2))
    far = np.abs(deviations) > reach * max(robust_deviation(deviations), least_noise)
    excursions = int(far[0]) + int((far[1:] & ~far[:-1]).sum())
    rare = excursions <= max(_RARE, _RARE_SHARE * len(baseline)) and (~far).sum() >= FEWEST_RUNS
    return baseline[~far] if rare else baseline


@lru_cache(maxsize=1024)
def _student_quantile(chance: float, freedom: int) -> float:
    """The value that Student's t exceeds with this chance, by bisection."""
    low, high = 0.0, 1e4
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (middle, high) if student(middle, freedom) > 2 * chance else (low, middle)
    return high
