"""The figures of a workload's own counters, gauges and distributions. Values are in the metric's own unit."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Stored


class OwnMetricSummary(Stored):
    """One of a workload's own metrics, over all workers and without the warm-up."""

    name: str
    kind: Literal["counter", "gauge", "distribution"]
    unit: str | None = None
    better: Literal["higher", "lower"] | None = None
    figures: dict[str, float] = Field(default_factory=dict)
    """A counter's total and rate, a gauge's min, mean, max and last, or a distribution's count, min, mean,
    max, p50, p90 and p99. Empty if nothing was recorded."""
    problem: str | None = None
    """Why the figures leave samples out. If there is a problem, no threshold on the metric passes."""


class MetricInterval(Stored):
    """The samples that were recorded in one interval of a round."""

    start: float
    """When the interval starts, in seconds since the round's start."""
    count: int
    sum: float
    min: float
    max: float


class OwnMetric(OwnMetricSummary):
    """Everything that is kept of one of a workload's own metrics."""

    histogram: str | None = None
    """A distribution's counts by bucket, from which any other percentile is read."""
    interval: float = 1.0
    """The length of each interval of the timeline, in seconds."""
    timeline: list[MetricInterval] = Field(default_factory=list)
    """The intervals that have samples. The timeline includes the warm-up."""

    def summary(self) -> OwnMetricSummary:
        return OwnMetricSummary(**{name: getattr(self, name) for name in OwnMetricSummary.model_fields})
