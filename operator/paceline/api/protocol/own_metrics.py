"""A workload's own metrics, as one worker sends them in its progress reports and in its measurement."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from paceline.api.base import Flag, Integer, Number, Stored
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_sums import NAME_PATTERN

_MOST_SAMPLES = 2**44
_MOST_SUM = limits.METRIC_MAGNITUDE * _MOST_SAMPLES
# How far floating-point error may take a mean beyond the minimum or the maximum, as a share of their size.
_SLACK = 1e-6


def _printable(unit: str) -> str:
    if not unit.isprintable():
        raise ValueError("must be printable")
    return unit


Value = Annotated[Number, Field(ge=-limits.METRIC_MAGNITUDE, le=limits.METRIC_MAGNITUDE)]
Sum = Annotated[Number, Field(ge=-_MOST_SUM, le=_MOST_SUM)]
SampleCount = Annotated[Integer, Field(ge=0, lt=_MOST_SAMPLES)]
Elapsed = Annotated[Number, Field(ge=0, le=1e18)]
Slot = Annotated[Integer, Field(ge=0, lt=limits.INTERVALS)]
Unit = Annotated[str, Field(min_length=1, max_length=limits.METRIC_UNIT_LENGTH), AfterValidator(_printable)]


class WorkerMetric(Stored):
    """One worker's samples of one counter, gauge or distribution. Only `timeline` includes the warm-up."""

    name: Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
    """The metric's name in thresholds and results."""
    kind: Literal["counter", "gauge", "distribution"]
    """Which figures the metric has."""
    unit: Unit | None = None
    """The unit of its values."""
    better: Literal["higher", "lower"] | None = None
    """Which direction is good."""
    count: SampleCount = 0
    """How many samples were recorded. If it is above 0, `sum`, `min` and `max` are required."""
    sum: Sum | None = None
    """The samples' sum."""
    min: Value | None = None
    """The lowest sample. For a counter it is 0 or more."""
    max: Value | None = None
    """The highest sample."""
    last: Value | None = None
    """The latest sample. A gauge with samples requires it, and `lastAt`."""
    last_at: Elapsed | None = None
    """When the latest sample was recorded, in seconds from startAt."""
    histogram: str | None = None
    """A distribution's counts by bucket. A measurement requires it if `count` is above 0, and a progress
    report may leave it out."""
    dropped: SampleCount = 0
    """How many samples were refused or lost. If any were, no threshold on the metric passes."""
    interval: Annotated[Integer, Field(ge=1, le=2**40)] = 1
    """The length of the timeline's intervals, in seconds. It is a power of two."""
    timeline: list[tuple[Slot, SampleCount, Sum, Value, Value]] = Field(
        default_factory=list, max_length=limits.INTERVALS
    )
    """For each interval with samples: its number, and their count, sum, minimum and maximum."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.interval.bit_count() != 1:
            raise ValueError("interval must be a power of two")
        if self.histogram is not None and not (self.kind == "distribution" and self.count):
            raise ValueError("only a distribution with samples has a histogram")
        for _, *totals in self.timeline:
            self._check_totals(*totals)
        if not self.count:
            return self
        if self.sum is None or self.min is None or self.max is None:
            raise ValueError("a metric with samples needs sum, min and max")
        self._check_totals(self.count, self.sum, self.min, self.max)
        if (self.kind == "gauge") != (self.last is not None) or (self.last is None) != (self.last_at is None):
            raise ValueError("a gauge, and only a gauge, has last and lastAt")
        if self.last is not None and not self.min <= self.last <= self.max:
            raise ValueError("last must lie between min and max")
        return self

    def _check_totals(self, count: float, total: float, least: float, most: float) -> None:
        slack = _SLACK * max(abs(least), abs(most))
        if not count or least > most or not least - slack <= total / count <= most + slack:
            raise ValueError("a count, sum, minimum and maximum do not fit together")
        if self.kind == "counter" and least < 0:
            raise ValueError("a counter cannot fall")


class WorkerMetrics(Stored):
    """All of one worker's own metrics."""

    seconds: Elapsed
    """For how long the worker has measured since the warm-up."""
    overflowed: Flag = False
    """Whether the workload asked for more metrics than the worker can have."""
    metrics: list[WorkerMetric] = Field(max_length=limits.METRICS)
    """The metrics, each with a name of its own."""

    @model_validator(mode="after")
    def _has_unique_names(self) -> Self:
        if len({each.name for each in self.metrics}) < len(self.metrics):
            raise ValueError("two metrics have the same name")
        return self
