"""A suite's trend over its earlier runs, and finding regressions against it."""

import json
import statistics
from collections.abc import Sequence

from paceline.api.status.suite import Measure, Standing, TrendPoint

BASELINE_RUNS = 5
TREND_RUNS = 100
_TREND_BYTES = 192 * 1024


def _is_comparable(standing: Standing) -> bool:
    """If the load generator ended a search, its figure is not the system's, so it is no regression or
    baseline."""
    return standing.rank is not None and standing.limited_by != "Generator"


def medians_of(standings: Sequence[Standing]) -> dict[str, float]:
    """The medians to add to the trend. A figure that timeouts or failures distort is not kept as a
    baseline."""
    return {
        each.name: each.median
        for each in standings
        if _is_comparable(each) and each.median is not None and not each.unsound
    }


def mark_regressions(
    standings: Sequence[Standing],
    measure: Measure,
    trend: Sequence[TrendPoint],
    allowed: float,
    since: int,
    run: int,
) -> None:
    """Compare each variant of run number `run` with the median of its recent runs, from `since` on.

    A run that regressed is left out of the baseline, so a regression keeps failing until it is fixed, or
    accepted with `baselineFrom`.
    """
    points = [point for point in trend if point.measure == measure.title and point.run >= since]
    for each in standings:
        earlier = [
            point.medians[each.name]
            for point in points
            if each.name in point.medians and (each.name not in point.regressed or point.run == since)
        ]
        if earlier and _is_comparable(each) and each.median is not None:
            each.baseline = statistics.median(earlier[-BASELINE_RUNS:])
            loss = (each.baseline - each.median) * (1 if measure.better == "higher" else -1)
            each.regressed = each.unsound or round(loss - allowed * abs(each.baseline), 12) > 0
            each.regressed_since = _first_regressed(each.name, points, since, run) if each.regressed else None


def _first_regressed(name: str, points: Sequence[TrendPoint], accepted: int, run: int) -> int:
    """A run in which the variant has no figure says nothing, so it does not end the series."""
    for point in reversed(points):
        if name in point.regressed and point.run != accepted:
            run = point.run
        elif name in point.medians:
            break
    return run


def remembered(trend: Sequence[TrendPoint]) -> list[TrendPoint]:
    """The latest points of the trend, as many as fit into a status."""
    kept: list[TrendPoint] = []
    size = 0
    for point in reversed(trend[-TREND_RUNS:]):
        size += len(json.dumps(point.dump()))
        if kept and size > _TREND_BYTES:
            break
        kept.insert(0, point)
    return kept
