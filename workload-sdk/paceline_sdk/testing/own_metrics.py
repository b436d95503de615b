"""The figures of a workload's own metrics, as a unit test gets them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from paceline_sdk.shared.metric_buckets import decode_buckets, percentile_of
from paceline_sdk.shared.metric_sums import MetricSum
from paceline_sdk.shared.values import Json


@dataclass
class MetricFigures:
    """One of a workload's own metrics, over all workers and without the warm-up. A figure is None if this
    kind of metric lacks it, or if nothing was recorded."""

    kind: str
    """`counter`, `gauge` or `distribution`."""
    unit: str | None = None
    """The unit that the workload gave."""
    better: str | None = None
    """The direction that the workload gave."""
    total: float | None = None
    """A counter's sum."""
    rate: float | None = None
    """A counter's sum for each second of the round."""
    count: int | None = None
    """How many values a distribution has."""
    min: float | None = None
    """The lowest value of a gauge or a distribution."""
    mean: float | None = None
    """The mean of the values of a gauge or a distribution."""
    max: float | None = None
    """The highest value of a gauge or a distribution."""
    last: float | None = None
    """The value to which any worker last set a gauge."""
    dropped: int = 0
    """How many samples were refused or lost. In a real round, one is enough to miss the metric's
    thresholds."""
    _buckets: Mapping[int, int] = field(default_factory=dict, repr=False, compare=False)

    def percentile(self, percent: float) -> float | None:
        """A percentile of a distribution."""
        if not self._buckets or self.min is None or self.max is None:
            return None
        return percentile_of(self._buckets, percent, self.min, self.max)


def metric_figures(measurements: list[Json]) -> dict[str, MetricFigures]:
    """Raises ValueError for a name that means different things in two workers."""
    sums: dict[str, MetricSum] = {}
    reported = [item["ownMetrics"] for item in measurements if "ownMetrics" in item]
    for sent in (metric for each in reported for metric in each["metrics"]):
        total = sums.setdefault(sent["name"], MetricSum(sent["kind"], sent.get("unit"), sent.get("better")))
        total.add(sent, decode_buckets(sent["histogram"]) if "histogram" in sent else None)
        if total.conflict:
            raise ValueError(f"the metric {sent['name']} has no figures: {total.conflict}")
    windows = [item["window"] for item in measurements if item["window"]]
    seconds = max((each["end"] for each in windows), default=0)
    seconds -= min((each["begin"] for each in windows), default=0)
    seconds = seconds or max((each["seconds"] for each in reported), default=0)
    return {name: _figures(total, seconds) for name, total in sorted(sums.items())}


def _figures(total: MetricSum, seconds: float) -> MetricFigures:
    stored: dict[str, Any] = {
        name: value for name, value in total.figures(seconds).items() if hasattr(MetricFigures, name)
    }
    return MetricFigures(
        total.kind, total.unit, total.better, dropped=total.dropped, _buckets=total.buckets, **stored
    )
