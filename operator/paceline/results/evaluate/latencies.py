"""The latency that verdicts use. It is computed so that no failure can make it look better than it was."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from paceline.api.results.latency import JudgedLatency, Latency
from paceline.api.results.round import Interval, OperationFigures, RoundResult, RoundSummary, StepFigures
from paceline_sdk.shared.histogram import HIGHEST, Histogram
from paceline_sdk.shared.timeouts import Timeouts

_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}


class Reading(NamedTuple):
    """The value of one statistic."""

    value: float
    at_least: bool = False
    """The value falls among operations that timed out, so it is only a lower bound."""


@dataclass
class Latencies:
    """The latency statistics of a set of operations, including those that went badly.

    An operation that timed out ranks as slower than every other. Any other failure, and an operation that was
    never sent, counts with the time that it had taken. It counts only where that makes a figure worse, since
    quick failures must not pass for quick answers.
    """

    successes: Histogram
    timeouts: Timeouts = field(default_factory=Timeouts)
    failures: Histogram | None = None

    def __post_init__(self) -> None:
        self._sets = [self.successes]
        if self.failures and self.failures.counts:
            self._sets.append(_pooled(self.successes, self.failures))

    def __bool__(self) -> bool:
        return bool(self.successes.counts or self.timeouts.count)

    @property
    def count(self) -> int:
        return self.successes.count + self.timeouts.count

    def percentile(self, percent: float) -> Reading:
        readings = [self._percentile(each, percent) for each in self._sets]
        return Reading(max(each.value for each in readings), any(each.at_least for each in readings))

    def mean(self) -> Reading:
        return Reading(max(self._mean(each) for each in self._sets) / 1e9, self.timeouts.count > 0)

    def summary(self) -> JudgedLatency | None:
        if not self:
            return None
        readings = {name: self.percentile(percent) for name, percent in _PERCENTILES.items()}
        readings["mean"] = self.mean()
        return JudgedLatency(
            **{name: reading.value for name, reading in readings.items()},
            at_least=[name for name in Latency.model_fields if readings[name].at_least],
        )

    def _percentile(self, known: Histogram, percent: float) -> Reading:
        if not self.timeouts.count:
            return Reading(known.percentile(percent) / 1e9)
        ranked = _pooled(known)
        ranked.record_times(HIGHEST, self.timeouts.count)
        if (value := ranked.percentile(percent)) < HIGHEST:
            return Reading(min(value, known.max) / 1e9)
        # A timeout may have been given up sooner than others were answered, but it still ranks above them.
        return Reading(max(self.timeouts.shortest, known.max) / 1e9, at_least=True)

    def _mean(self, known: Histogram) -> float:
        """Timeouts count with the time that they waited, unless that would lower the mean."""
        count = self.timeouts.count
        with_timeouts = (known.sum + count * self.timeouts.shortest) / (known.count + count)
        return max(with_timeouts, known.sum / known.count) if known.counts else with_timeouts


def latencies_of(figures: RoundResult | OperationFigures) -> Latencies | None:
    """Rebuild the latencies from a stored result. None if there are no samples, or they cannot be read."""
    successes = histogram_of(figures)
    if figures.latency and not successes:
        return None
    timeouts = Timeouts(max(figures.timed_out, 0), round(min(figures.timeout or 0, HIGHEST) * 1e9))
    return Latencies(successes or Histogram(), timeouts, _decoded(figures.failure_histogram)) or None


def judged_latency(figures: RoundSummary | OperationFigures | StepFigures | Interval) -> JudgedLatency | None:
    """The latency that thresholds, tables and charts use."""
    if figures.judged_latency:
        return figures.judged_latency
    # Release 0.1.0 stored no judged latency, so it is computed from the histogram and the timeouts.
    if isinstance(figures, RoundResult | OperationFigures) and figures.timed_out:
        latencies = latencies_of(figures)
        return latencies.summary() if latencies else None
    return as_judged(figures.latency)


def as_judged(latency: Latency | None) -> JudgedLatency | None:
    if latency is None or isinstance(latency, JudgedLatency):
        return latency
    return JudgedLatency.model_construct(**dict(latency))


def reading_of(latency: JudgedLatency, statistic: str) -> Reading:
    return Reading(getattr(latency, statistic), statistic in latency.at_least)


def histogram_of(figures: RoundResult | OperationFigures) -> Histogram | None:
    """The successes' latencies with their exact extremes. None if there are none, or they cannot be read."""
    latency = figures.latency
    if latency is None or (histogram := _decoded(figures.histogram)) is None:
        return None
    histogram.min, histogram.max = round(latency.min * 1e9), round(latency.max * 1e9)
    histogram.sum = round(latency.mean * 1e9 * histogram.count)
    return histogram


def _decoded(text: str | None) -> Histogram | None:
    histogram = _shared_histogram(text or "")
    return histogram and _pooled(histogram)


@lru_cache(maxsize=2)
def _shared_histogram(text: str) -> Histogram | None:
    """Each of a round's percentiles asks for the same two histograms. Callers get copies."""
    try:
        histogram = Histogram.decode(text)
    except ValueError:
        return None
    return histogram if histogram.counts else None


def _pooled(*histograms: Histogram) -> Histogram:
    total = Histogram(histograms[0].digits)
    for each in histograms:
        total.add(each)
    return total
