"""Ranking variants, and telling a real difference from chance."""

import itertools
import math
import statistics
from collections.abc import Sequence

from paceline.api.reasons import Reason
from paceline.api.status.suite import Measure, Standing
from paceline.results.compare.significance import welch

ALPHA = 0.05
FEWEST_REPETITIONS = 3
TEST = (
    f"Welch's t-test at the {ALPHA:.0%} level, corrected for the number of pairs (Bonferroni), "
    f"on at least {FEWEST_REPETITIONS} repetitions"
)
TOO_HIGH = (Reason.RATE_NOT_REACHED, Reason.OPERATIONS_FAILED)
"""The warnings that make a search's setting too high, although its thresholds held."""
MISSES = (Reason.THRESHOLD_FAILED, Reason.ABORTED, *TOO_HIGH)
"""The reasons of a variant that ran, but not well enough."""
_HISTOGRAM_PRECISION = 0.001


def rankable(standings: Sequence[Standing]) -> list[Standing]:
    return [each for each in standings if each.samples and not each.reason]


def rank(
    standings: Sequence[Standing], measure: Measure, resolution: float = 0.0, pairs: int = 0
) -> list[Standing]:
    """Fill in each standing's median, rank and significance from its samples, and return them in order.

    Figures that are at most `resolution` apart may differ by rounding alone, so neither counts as ahead.
    `pairs` is the number of pairs to correct the p-values for, if that is more than these standings make.
    """
    sign = 1 if measure.better == "higher" else -1
    for each in standings:
        if each.samples:
            each.median = statistics.median(each.samples)
            each.min, each.max = min(each.samples), max(each.samples)
    ranked = rankable(standings)
    ranked.sort(key=lambda each: (each.unsound, bool(each.at_least), -sign * (each.median or 0)))
    pairs = max(pairs, math.comb(len(ranked), 2))

    def judge(better: Standing, worse: Standing) -> tuple[float | None, bool]:
        if min(len(better.samples), len(worse.samples)) < FEWEST_REPETITIONS:
            return None, False
        means = statistics.fmean(better.samples), statistics.fmean(worse.samples)
        p_value = min(1.0, pairs * welch(better.samples, worse.samples))
        apart = sign * (means[0] - means[1]) > max(resolution, _HISTOGRAM_PRECISION * max(map(abs, means)))
        # A search that ended before the system's limit gives only a lower bound, which cannot show that the
        # variant is worse.
        bounded = worse.limited_by in (None, "Thresholds")
        # A figure that is distorted by timeouts or failures cannot show that a variant is better.
        return p_value, p_value < ALPHA and apart and bounded and not better.unsound

    if ranked:
        ranked[0].rank = 1
    for position, (earlier, later) in enumerate(itertools.pairwise(ranked), start=2):
        tied = (later.median, later.unsound) == (earlier.median, earlier.unsound)
        later.rank = earlier.rank if tied else position
        earlier.p_value, earlier.ahead_of_next = judge(earlier, later)
        later.behind_leader = judge(ranked[0], later)[1]
    return ranked + [each for each in standings if each.rank is None]


def clear_lead(leaderboard: Sequence[Standing]) -> bool | None:
    """Whether the leader is significantly ahead of every other ranked variant. None if there is no other."""
    others = [each for each in leaderboard[1:] if each.rank]
    return all(each.behind_leader for each in others) if others else None
