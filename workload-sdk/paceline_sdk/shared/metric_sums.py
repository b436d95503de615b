"""Adding up the samples of a workload's own metrics. The worker, the operator and unit tests share this."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_buckets import percentile_of

NAME_PATTERN = r"[A-Za-z][A-Za-z0-9_.-]{0,62}"
_INTERVAL_BYTES = 64
STATISTICS = {
    "counter": ("total", "rate"),
    "gauge": ("min", "mean", "max", "last"),
    "distribution": ("count", "min", "mean", "max", "p50", "p90", "p99"),
}
"""The figures of each kind of metric. A distribution also has any other percentile."""


class Totals:
    """The number, the sum and the extremes of some samples."""

    __slots__ = ("count", "max", "min", "sum")

    def __init__(self) -> None:
        self.count, self.sum, self.min, self.max = 0, 0.0, math.inf, -math.inf

    def add(self, count: int, total: float, least: float, most: float) -> None:
        self.count += count
        self.sum += total
        self.min, self.max = min(self.min, least), max(self.max, most)

    @property
    def mean(self) -> float:
        return min(max(_rounded(self.sum / self.count), self.min), self.max)


class Timeline:
    """Totals for each interval of a round. The intervals double in length when there would be too many."""

    def __init__(self) -> None:
        self.interval = 1
        self.slots: dict[int, Totals] = {}

    def at(self, second: int) -> Totals:
        while second >= self.interval * limits.INTERVALS:
            self.coarsen()
        slot = second // self.interval
        return self.slots.get(slot) or self.slots.setdefault(slot, Totals())

    def add(self, interval: int, rows: Iterable[Sequence[Any]]) -> None:
        """Add a timeline as a measurement has it."""
        while self.interval < interval:
            self.coarsen()
        for slot, *totals in rows:
            self.at(slot * interval).add(*totals)

    def as_json(self, intervals: int) -> dict[str, Any]:
        """The fields of a measurement's metric, once it has been shortened to so many intervals."""
        self.shorten(intervals)
        rows = sorted(self.slots.items())
        timeline = [[slot, each.count, each.sum, float(each.min), float(each.max)] for slot, each in rows]
        return {"interval": self.interval, "timeline": timeline}

    def coarsen(self) -> None:
        slots, self.slots = self.slots, {}
        self.interval *= 2
        for slot, each in slots.items():
            self.slots.setdefault(slot // 2, Totals()).add(each.count, each.sum, each.min, each.max)

    def shorten(self, most: int) -> None:
        while len(self.slots) > max(most, 1):
            self.coarsen()


class MetricSum:
    """One metric over all workers that have it."""

    def __init__(self, kind: str, unit: str | None, better: str | None) -> None:
        self.kind, self.unit, self.better = kind, unit, better
        self.totals = Totals()
        self.buckets: Counter[int] = Counter()
        self.dropped = 0
        self.conflict: str | None = None
        """How the workers disagree about what the metric is. Their samples then cannot be added up."""
        self.latest = (-math.inf, -math.inf)
        """When a gauge was last set, and to what."""

    def add(self, sent: Mapping[str, Any], buckets: Mapping[int, int] | None) -> None:
        """Add one worker's metric, as its measurement has it, and the decoded histogram if there is one."""
        self.better = self.better or sent.get("better")
        for field in ("kind", "unit", "better"):
            mine, theirs = getattr(self, field), sent.get(field)
            if mine != theirs and (theirs or field != "better") and not self.conflict:
                first, second = sorted(each or "none" for each in (mine, theirs))
                self.conflict = f"workers disagree on its {field}, which is {first} and {second}"
        self.dropped += sent.get("dropped") or 0
        if sent.get("count"):
            self.totals.add(sent["count"], sent["sum"], sent["min"], sent["max"])
            if sent.get("last") is not None:
                self.latest = max(self.latest, (sent["lastAt"], sent["last"]))
            self.buckets.update(buckets)

    def figures(self, seconds: float) -> dict[str, float]:
        """The figures that have a value. A counter's rate is taken over `seconds`."""
        if self.conflict or not (totals := self.totals).count:
            return {}
        if self.kind == "counter":
            total = totals.sum if totals.sum.is_integer() else _rounded(totals.sum)
            return {"total": total} | ({"rate": _rounded(total / seconds)} if seconds > 0 else {})
        figures = {"min": totals.min, "mean": totals.mean, "max": totals.max}
        if self.kind == "gauge":
            return figures | {"last": self.latest[1]}
        percents = (50, 90, 99) if self.buckets else ()
        percentiles = {
            f"p{each}": percentile_of(self.buckets, each, totals.min, totals.max) for each in percents
        }
        return {"count": totals.count} | figures | percentiles


def most_intervals(timeline_bytes: int, metrics: int) -> int:
    """How many intervals each of a measurement's metrics has room for."""
    return max(timeline_bytes // _INTERVAL_BYTES // max(metrics, 1), 1)


def _rounded(value: float) -> float:
    """Round to twelve digits, so that the order in which samples were added never decides a threshold."""
    return float(f"{value:.12g}")
