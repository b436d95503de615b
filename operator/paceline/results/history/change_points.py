"""Finding the runs at which one figure moved to another level.

This is circular binary segmentation. A stretch is cut where a step fits it best, or else around the part that
differs most from the rest, provided that a test rules out noise. Each piece is then searched in the same way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from paceline.results.history.p_values import by_distance, by_rank, normal_scores
from paceline.results.history.scales import Scaled, Values, median, robust_deviation

FALSE_ALARMS = 0.05
"""The most that the chance may be of any change point among all figures of a history that has only noise."""
SMALLEST_CHANGE = 0.01
SHORTEST_LEVEL = 3
# Outliers can meet anywhere in a series, and seldom at its ends, so a level between two others needs more.
_SHORTEST_INNER_LEVEL = 4
# How the chance of a false alarm is shared among the tests: by rank, and by distance.
_OF_A_STEP, _OF_A_PART, _OF_A_WINDOW = (0.6, 0.1), (0.15, 0.05), (0.05, 0.05)
_HALF_WINDOWS = (6, 16)
# These three are in standard deviations.
_OUTLIER, _CLIPPED, _DISTINCT = 5.0, 2.5, 3.5


@dataclass(frozen=True)
class Step:
    """A move from one level to another. A level is the median of its runs."""

    index: int
    """The position of the first value at the new level."""
    before: float
    after: float
    gradual: bool = False
    """Whether a slope fits better than a step, so that no single run is the cause."""


def find_steps(figures: Sequence[Scaled]) -> list[list[Step]]:
    """Each figure's steps. The figures that vary share the chance of a false alarm, as Bonferroni has it."""
    tested = [len(each.raw) >= 2 * SHORTEST_LEVEL and each.raw.min() < each.raw.max() for each in figures]
    chance = FALSE_ALARMS / max(sum(tested), 1)
    return [_steps(each, chance) if test else [] for each, test in zip(figures, tested, strict=True)]


def _steps(figure: Scaled, chance: float) -> list[Step]:
    noise = robust_deviation(np.diff(figure.values)) / math.sqrt(2)
    kept = _without_outliers(figure.values, noise and max(noise, figure.least_noise))
    raw, values = figure.raw[kept], figure.values[kept]
    cuts: list[int] = []
    stretches = [(0, len(values))]
    while stretches:
        start, end = stretches.pop()
        if found := [start + cut for cut in _cuts(values[start:end], figure.least_noise, chance)]:
            cuts += found
            stretches += pairwise([start, *found, end])
    if not cuts:
        return []
    edges = [0, *sorted(cuts), len(values)]
    for at in range(1, len(edges) - 1):
        edges[at] = _placed(values, *edges[at - 1 : at + 2])
    while needless := _needless_edge(values, edges):
        del edges[needless]
    steps = [
        Step(
            int(kept[edges[(first + last) // 2]]),
            median(raw[edges[first - 1] : edges[first]]),
            median(raw[edges[last] : edges[last + 1]]),
            gradual,
        )
        for first, last, gradual in _slopes_joined(values, edges)
    ]
    return [_with_means(each, figure.raw, kept[edges[1:-1]]) for each in steps if _is_notable(each)]


def _is_notable(step: Step) -> bool:
    return step.before == step.after == 0 or abs(step.after - step.before) > SMALLEST_CHANGE * abs(
        step.before
    )


def _with_means(step: Step, raw: Values, cuts: NDArray[np.intp]) -> Step:
    """A count that is mostly zero can become more frequent and keep its median, so its levels are means."""
    if step.before != step.after:
        return step
    start, end = max(cuts[cuts < step.index], default=0), min(cuts[cuts > step.index], default=len(raw))
    before, after = raw[start : step.index], raw[step.index : end]
    return Step(step.index, float(before.mean()), float(after.mean()), step.gradual)


def _without_outliers(values: Values, noise: float) -> NDArray[np.intp]:
    """The positions of all values but those that lie far above both their neighbours, or far below both."""
    if not noise:
        return np.arange(len(values))
    around = np.concatenate([values[2:3], values, values[-3:-2]])
    left, right = values - around[:-2], values - around[2:]
    apart = (left * right > 0) & (np.minimum(np.abs(left), np.abs(right)) > _OUTLIER * noise)
    # An ordinary value between two outliers is apart from its neighbours too, but not from the next ones.
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, mode="reflect"), 5)
    return np.flatnonzero(~(apart & (np.abs(values - np.sort(windows)[:, 2]) > noise)))


def _cuts(values: Values, least_noise: float, chance: float) -> list[int]:
    """Where to cut a stretch: at one step, at both ends of a part, or nowhere."""
    count = len(values)
    if count < 2 * SHORTEST_LEVEL or values.min() == values.max():
        return []
    scores = normal_scores(values)

    def differs(start: int, end: int, chance_here: float, shares: tuple[float, float]) -> bool:
        inside = np.zeros(count, dtype=bool)
        inside[start:end] = True
        return (
            by_distance(values, inside, least_noise) < chance_here * shares[1]
            or by_rank(scores, inside) < chance_here * shares[0]
        )

    # Neighbouring places in the middle are nearly the same test, so those near the ends get more chance.
    places = np.arange(SHORTEST_LEVEL, count - SHORTEST_LEVEL + 1)
    weights = 1 / (places * (count - places))
    for cut in dict.fromkeys(_best_step(each) for each in (scores, values)):
        if differs(0, cut, chance * weights[cut - SHORTEST_LEVEL] / weights.sum(), _OF_A_STEP):
            return [cut]
    if count < 2 * SHORTEST_LEVEL + _SHORTEST_INNER_LEVEL:
        return []
    for start, end in dict.fromkeys(_best_part(each) for each in (scores, values)):
        length = end - start
        # Over all places and lengths, these weights add up to less than 1.
        weight = _SHORTEST_INNER_LEVEL / (length * (length + 1) * (count - length))
        if differs(start, end, chance * weight, _OF_A_PART):
            return [start, end]
    return _cut_in_a_window(values, least_noise, chance)


def _cut_in_a_window(values: Values, least_noise: float, chance: float) -> list[int]:
    """Where a figure goes back and forth, its steps hide each other unless one is looked at by itself."""
    sums, here = _sums(values), chance / len(values) / len(_HALF_WINDOWS)
    for half in (each for each in _HALF_WINDOWS if 2 * each < len(values)):
        start = int(np.abs(sums[2 * half :] - 2 * sums[half:-half] + sums[: -2 * half]).argmax())
        window, inside = values[start : start + 2 * half], np.arange(2 * half) < half
        if (
            by_distance(window, inside, least_noise) < here * _OF_A_WINDOW[1]
            or by_rank(normal_scores(window), inside) < here * _OF_A_WINDOW[0]
        ):
            return [start + half]
    return []


def _sums(values: Values) -> Values:
    return np.concatenate([[0.0], np.cumsum(values - values.mean())])


def _best_step(values: Values) -> int:
    """The place at which two levels fit best, by least squares."""
    places = np.arange(SHORTEST_LEVEL, len(values) - SHORTEST_LEVEL + 1)
    return int(places[np.argmax(_sums(values)[places] ** 2 / (places * (len(values) - places)))])


def _best_part(values: Values) -> tuple[int, int]:
    """The inner part that differs most from the rest. Of long parts, only some lengths are tried."""
    sums = _sums(values)[SHORTEST_LEVEL:-SHORTEST_LEVEL]
    best, length = (-1.0, 0, 0), _SHORTEST_INNER_LEVEL
    while length < len(sums):
        totals = np.abs(sums[length:] - sums[:-length])
        start = int(totals.argmax())
        best = max(best, (float(totals[start]) ** 2 / (length * (len(values) - length)), start, length))
        length += 1 + length // 8
    _, start, length = best
    return SHORTEST_LEVEL + start, SHORTEST_LEVEL + start + length


def _placed(values: Values, start: int, cut: int, end: int) -> int:
    """Place a cut anew between its neighbours. Values are clipped to near the two levels, so that no single
    one can move it far."""
    low, high = sorted([median(values[start:cut]), median(values[cut:end])])
    margin = min(_CLIPPED * robust_deviation(np.diff(values[start:end])) / math.sqrt(2), (high - low) / 4)
    both = values[start:end] if low == high else np.clip(values[start:end], low - margin, high + margin)
    return start + _best_step(both)


def _needless_edge(values: Values, edges: Sequence[int]) -> int | None:
    """A first cut in a stretch with several steps can miss them all, and is left between equal levels."""
    for at in range(1, len(edges) - 1):
        scores = normal_scores(values[edges[at - 1] : edges[at + 1]])
        one, other = np.split(scores, [edges[at] - edges[at - 1]])
        variance = float(one.var() * len(one) + other.var() * len(other)) / len(scores)
        error = math.sqrt(variance * (1 / len(one) + 1 / len(other)))
        if abs(float(one.mean() - other.mean())) <= _DISTINCT * error:
            return at
    return None


def _slopes_joined(values: Values, edges: Sequence[int]) -> list[tuple[int, int, bool]]:
    """Group the cuts that one slope explains. Gives each group's outer edges, and if it is a slope."""
    groups: list[tuple[int, int, bool]] = []
    for at in range(1, len(edges) - 1):
        if groups and _is_slope(values, edges[at - 2 : at + 2]):
            groups[-1] = (groups[-1][0], at, True)
        else:
            groups.append((at, at, _is_slope(values, edges[at - 1 : at + 2])))
    return groups


def _is_slope(values: Values, edges: Sequence[int]) -> bool:
    """Whether one straight line fits better than the levels between these edges, by Schwarz's criterion."""
    whole = values[edges[0] : edges[-1]]
    count, across = len(whole), np.arange(len(whole)) - (len(whole) - 1) / 2
    of_line = float(whole.var() * count - (across @ whole) ** 2 / (across @ across))
    of_levels = sum(float(values[start:end].var()) * (end - start) for start, end in pairwise(edges))
    return bool(of_line < of_levels * count ** (2 * (len(edges) - 2) / count))
