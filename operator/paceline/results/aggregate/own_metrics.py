"""Adds up the workers' own metrics: from their measurements, or from their progress while they run."""

from collections.abc import Iterable, Mapping

from paceline.api.protocol.measurement import MalformedMeasurement
from paceline.api.protocol.own_metrics import WorkerMetric, WorkerMetrics
from paceline.api.results.own_metrics import MetricInterval, OwnMetric
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_buckets import buckets_of, decode_buckets, encode_buckets
from paceline_sdk.shared.metric_sums import MetricSum, Timeline

ROUND_METRICS = 64
ROUND_BUCKETS = 2 * limits.METRIC_BUCKETS
_ROUND_INTERVALS = 2048

Histograms = Mapping[str, Mapping[int, int]]
"""One worker's decoded histograms, by the metric's name."""


class OwnMetricSums:
    """The running sums of one round's own metrics. It never changes what it is given."""

    def __init__(self) -> None:
        self._sums: dict[str, MetricSum] = {}
        self._timelines: dict[str, Timeline] = {}
        self.overflowed = False
        """Whether a worker or the round had more metrics than it can keep."""
        self._kept_everywhere: set[str] | None = None
        """The names that every worker with too many metrics has kept, or None if there is no such worker."""
        self._past_buckets: set[str] = set()
        self._seconds = 0.0
        self._buckets = 0

    def add(self, sent: WorkerMetrics, histograms: Histograms) -> None:
        self._seconds = max(self._seconds, sent.seconds)
        if sent.overflowed:
            kept, before = {metric.name for metric in sent.metrics}, self._kept_everywhere
            self.overflowed, self._kept_everywhere = True, kept if before is None else kept & before
        for metric in sent.metrics:
            if metric.name not in self._sums:
                if len(self._sums) >= ROUND_METRICS:
                    self.overflowed = True
                    continue
                self._sums[metric.name] = MetricSum(metric.kind, metric.unit, metric.better)
                self._timelines[metric.name] = Timeline()
            self._add_samples(metric, histograms.get(metric.name))
            self._timelines[metric.name].add(metric.interval, metric.timeline)

    def figures(self, duration: float = 0) -> list[OwnMetric]:
        """Rates are taken over `duration`, or if that is 0 over the longest time that a worker measured."""
        return [self._metric(name, duration or self._seconds) for name in sorted(self._sums)]

    def _add_samples(self, metric: WorkerMetric, buckets: Mapping[int, int] | None) -> None:
        total = self._sums[metric.name]
        new = len(buckets.keys() - total.buckets.keys()) if buckets else 0
        if self._buckets + new > ROUND_BUCKETS:
            self._past_buckets.add(metric.name)
            buckets, new = None, 0
        self._buckets += new
        total.add(vars(metric) | {"lastAt": metric.last_at}, buckets)

    def _metric(self, name: str, seconds: float) -> OwnMetric:
        total = self._sums[name]
        timeline = Timeline() if total.conflict else self._timelines[name]
        timeline.shorten(_ROUND_INTERVALS // len(self._sums))
        return OwnMetric.model_validate(
            {
                "name": name,
                "kind": total.kind,
                "unit": total.unit,
                "better": total.better,
                "figures": total.figures(seconds),
                "problem": self._problem(name),
                "histogram": encode_buckets(total.buckets) if total.buckets and not total.conflict else None,
                "interval": timeline.interval,
                "timeline": [
                    MetricInterval(
                        start=slot * timeline.interval, count=it.count, sum=it.sum, min=it.min, max=it.max
                    )
                    for slot, it in sorted(timeline.slots.items())
                ],
            }
        )

    def _problem(self, name: str) -> str | None:
        total = self._sums[name]
        if total.conflict:
            return total.conflict
        if total.dropped:
            return f"{total.dropped:,} of its samples {'was' if total.dropped == 1 else 'were'} dropped"
        if name in self._past_buckets:
            return f"the round's distributions fill more than {ROUND_BUCKETS:,} buckets"
        if self._kept_everywhere is not None and name not in self._kept_everywhere:
            return f"a worker that already had {limits.METRICS} metrics may have refused its samples"
        return None


def read_histograms(worker: int, sent: WorkerMetrics) -> Histograms:
    """Decode and check the histograms of a measurement, or raise MalformedMeasurement."""
    histograms, left = {}, limits.METRIC_BUCKETS
    for metric in sent.metrics:
        if metric.kind == "distribution" and metric.count:
            try:
                histograms[metric.name] = _decoded(metric, left)
            except ValueError as error:
                raise MalformedMeasurement(worker, f"ownMetrics: {metric.name}: {error}") from None
            left -= len(histograms[metric.name])
    return histograms


def live_own_metrics(reported: Iterable[WorkerMetrics | None]) -> list[OwnMetric]:
    """The figures so far, from each worker's progress, as `RoundResult.own_metrics` has them.

    They have no timelines, and a distribution has percentiles only if the workers send its histogram. Every
    reconcile decodes those again, so in a large round they come from as many workers as a budget allows.
    """
    sums, left = OwnMetricSums(), ROUND_BUCKETS
    for sent in filter(None, reported):
        histograms = {}
        for metric in sent.metrics:
            if metric.histogram and left > 0:
                try:
                    histograms[metric.name] = _decoded(metric, limits.METRIC_BUCKETS)
                    left -= len(histograms[metric.name])
                except ValueError:
                    # This does not fail the round, since the measurement's histogram is checked later.
                    left -= limits.METRIC_BUCKETS
        sums.add(sent, histograms)
    return sums.figures()


def _decoded(metric: WorkerMetric, most: int) -> dict[int, int]:
    if metric.histogram is None:
        raise ValueError("a distribution with samples needs a histogram")
    counts = decode_buckets(metric.histogram, most)
    if sum(counts.values()) != metric.count:
        raise ValueError("its count does not match its histogram")
    if buckets_of([metric.min or 0, metric.max or 0]) != [min(counts), max(counts)]:
        raise ValueError("its minimum or maximum does not match its histogram")
    return counts
