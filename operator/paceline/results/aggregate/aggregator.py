"""A round's running sums.

Each measurement is added as it arrives and its histograms are then dropped, so that they do not take more
memory with every worker.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from paceline.api.base import Json
from paceline.api.protocol.measurement import MalformedMeasurement, Measurement, Operation
from paceline.api.protocol.report import OUTPUT_BYTES, TimedOut
from paceline.api.results.latency import timeouts_among
from paceline.results.aggregate.histogram_sum import HistogramDecoder, HistogramSum
from paceline.results.aggregate.merged_workers import remainders
from paceline.results.aggregate.outages import OutageSums, activity_of
from paceline.results.aggregate.overflow import Overflow
from paceline.results.aggregate.own_metrics import OwnMetricSums, read_histograms
from paceline.results.aggregate.pool import Pool, bounded, pool_all
from paceline.results.aggregate.samples import Exact, RoundKind, Sample
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts
from paceline_sdk.shared.values import exact_json

FILLED_BUCKETS = 3_000_000
_TIMELINE_ITEMS = 2 * limits.TIMELINE_ITEMS

_SumKey = tuple[str, str, str | int]
"""An operation's name, a kind of sample, and a step's name or a timeline slot's number."""


@dataclass(frozen=True)
class AggregatedMeasurement:
    """What is left of a worker's measurement after its histograms have been added to the round's sums."""

    aggregator: "RoundAggregator"
    """Holds the sums, which all of the round's workers share."""
    rest: Measurement
    operations: int
    """How many operations the worker made, whether they succeeded or failed."""


class RoundAggregator:
    """Adds up the measurements of one round.

    The timeline is divided into slots of `interval` seconds. The interval doubles when a worker sends wider
    slots, or when the timeline would have too many.
    """

    def __init__(self) -> None:
        self.decoder = HistogramDecoder()
        self.interval = 1
        self.overflow = Overflow()
        self.outages = OutageSums()
        self.own_metrics = OwnMetricSums()
        self.scenarios: defaultdict[str, RoundAggregator] = defaultdict(RoundAggregator)
        """The same sums for each scenario alone."""
        self._counts: defaultdict[str, Pool] = defaultdict(Pool)
        """For each operation name, everything except its histograms and its timeline."""
        self._failed: Counter[tuple[str, int]] = Counter()
        self._timeouts: defaultdict[tuple[str, int], Timeouts] = defaultdict(Timeouts)
        self._steps: set[str] = set()
        self._sums: defaultdict[_SumKey, HistogramSum] = defaultdict(HistogramSum)
        self._exact: dict[_SumKey, Exact] = {}
        self._filled = self._output_bytes = 0

    def add(
        self, worker: int, measurement: Measurement, samples: Iterable[Sample], scenario: str | None = None
    ) -> dict[int, AggregatedMeasurement]:
        """Returns what is left of each worker that the measurement is of, by index.

        Raises MalformedMeasurement before it changes anything, so a refused measurement adds nothing.
        """
        samples = list(samples)
        operations = sum(each.count for operation in measurement.operations for each in operation.errors)
        operations += sum(sample.counts.total for sample in samples if sample.kind == "latency")
        left = remainders(worker, measurement, operations)
        outputs = sum(
            len(exact_json(rest.outputs, "outputs", limits.OUTPUTS_BYTES)) for rest, _ in left.values()
        )
        if self._output_bytes + outputs > OUTPUT_BYTES:
            limit = f"{OUTPUT_BYTES >> 20} MiB"
            raise MalformedMeasurement(worker, f"outputs: the round's workers published more than {limit}")
        if self._filled > FILLED_BUCKETS:
            limit = f"{FILLED_BUCKETS:,} buckets: use fewer names of operations and steps"
            raise MalformedMeasurement(worker, f"the round's histograms fill more than {limit}")
        activity = activity_of(worker, measurement)
        if measurement.own_metrics:
            self.own_metrics.add(measurement.own_metrics, read_histograms(worker, measurement.own_metrics))
        self._output_bytes += outputs
        self.outages.add(measurement, activity)
        while self.interval < measurement.interval:
            self._coarsen()
        self.overflow.note(measurement)
        slots, names = self.interval // measurement.interval, {"": ""}
        end = measurement.window.end if measurement.window else 0.0
        for operation in measurement.operations:
            name = names[operation.name] = bounded(operation.name, self._counts, limits.OPERATION_NAMES + 1)
            if name != operation.name:
                self.overflow.operations.note_dropped(operation.name)
            self._count(name, operation, end, slots)
        for sample in samples:
            self._add_sample(names[sample.operation], sample, slots)
        while len(self._failed) > _TIMELINE_ITEMS:
            self._coarsen()
        if scenario is not None:
            self.scenarios[scenario].add(worker, measurement, samples)
        return {index: AggregatedMeasurement(self, *remainder) for index, remainder in left.items()}

    def pools(self) -> dict[str, Pool]:
        """Returns the pooled samples of each operation name, sorted by name."""
        pools = {name: pool_all([pool]) for name, pool in sorted(self._counts.items())}
        for (name, slot), failed in self._failed.items():
            pools[name].failed_by_slot[slot] = failed
        for (name, slot), timeouts in self._timeouts.items():
            pools[name].timeouts_by_slot[slot] = timeouts
        for sum_key in self._sums:
            match sum_key:
                case name, "latency", _:
                    pools[name].latency = self._histogram(sum_key)
                case name, "service", _:
                    pools[name].service_time = self._histogram(sum_key)
                case name, "failure", _:
                    pools[name].failure_time = self._histogram(sum_key)
                case name, "step", str(step):
                    pools[name].steps[step].latency = self._histogram(sum_key)
                case name, "step failure", str(step):
                    pools[name].steps[step].failure_time = histogram = self._histogram(sum_key)
                    pools[name].steps[step].failed += histogram.count
                case name, "slot", int(slot):
                    pools[name].latency_by_slot[slot] = self._histogram(sum_key)
        return pools

    def of_the_round(self, kind: RoundKind) -> Histogram:
        return self._histogram(("", kind, "")) if ("", kind, "") in self._sums else Histogram()

    def of_the_second(self, second: int) -> Histogram:
        sum_key = ("", "second", str(second))
        return self._histogram(sum_key) if sum_key in self._sums else Histogram(limits.TIMELINE_DIGITS)

    def _count(self, name: str, operation: Operation, window_end: float, slots: int) -> None:
        """Adds everything but the operation's histograms."""
        pool, failed = self._counts[name], sum(failures.count for failures in operation.errors)
        pool.failed += failed
        for failures in operation.errors:
            pool.count_errors(failures.kind, failures.count, failures.message)
        if not _add_timeouts(pool.timeouts, operation.timeouts):
            count, seconds = timeouts_among(
                operation.errors, operation.latency.max if operation.latency else 0
            )
            pool.timeouts.add(count, round(seconds * 1e9))
        end = window_end if operation.end is None else min(operation.end, window_end)
        if failed or operation.latency:
            pool.end = max(pool.end, end)
        for step in operation.steps | operation.step_failures:
            own = pool.steps[self._step_name(name, step)]
            own.end = max(own.end, min(operation.step_ends.get(step, end), end))
            if step_failures := operation.step_failures.get(step):
                own.failed += _add_timeouts(own.timeouts, step_failures.timeouts)
                own.finished_failures += step_failures.finished
        for item in operation.timeline:
            self._failed[name, item.slot // slots] += item.failed
            if item.timeouts:
                _add_timeouts(self._timeouts[name, item.slot // slots], item.timeouts)

    def _step_name(self, operation: str, step: str) -> str:
        if len(self._steps) < 4 * limits.STEP_NAMES:
            self._steps.add(f"{operation}\n{step}")
        if f"{operation}\n{step}" in self._steps:
            return step
        self.overflow.steps.note_dropped(step)
        return limits.OVERFLOW_NAME

    def _add_sample(self, name: str, sample: Sample, slots: int) -> None:
        key = sample.key
        if isinstance(key, int):
            key //= slots
        elif sample.kind in ("step", "step failure"):
            key = self._step_name(name, key)
        sum_key = ("" if sample.kind in ("lateness", "unsent", "second") else name, sample.kind, key)
        total = self._sums[sum_key]
        self._filled -= total.filled
        total.add(sample.counts)
        self._filled += total.filled
        if new := sample.exact:
            old = self._exact.get(sum_key, Exact(new.min, new.max, 0))
            self._exact[sum_key] = Exact(min(old.min, new.min), max(old.max, new.max), old.sum + new.sum)

    def _histogram(self, sum_key: _SumKey) -> Histogram:
        if sum_key not in self._exact:
            return self._sums[sum_key].histogram(limits.TIMELINE_DIGITS).estimated()
        histogram = self._sums[sum_key].histogram(3)
        histogram.min, histogram.max, histogram.sum = self._exact[sum_key]
        return histogram

    def _coarsen(self) -> None:
        """Doubles the timeline's interval by merging each pair of neighbouring slots."""
        self.interval *= 2
        failed, timeouts, sums = self._failed, self._timeouts, self._sums
        self._failed, self._timeouts, self._sums = Counter(), defaultdict(Timeouts), defaultdict(HistogramSum)
        for (name, slot), each in timeouts.items():
            self._timeouts[name, slot // 2].add(each.count, each.shortest)
        for (name, slot), count in failed.items():
            self._failed[name, slot // 2] += count
        for (name, kind, key), total in sums.items():
            sum_key = (name, kind, key // 2 if isinstance(key, int) else key)
            if self._sums.setdefault(sum_key, total) is not total:
                self._sums[sum_key].absorb(total)
        self._filled = sum(total.filled for total in self._sums.values())


def _add_timeouts(total: Timeouts, sent: TimedOut | None) -> int:
    if sent:
        total.add(sent.count, round(sent.shortest * 1e9))
    return sent.count if sent else 0


def without_histograms(sent: Json) -> Json:
    summed = ("operations", "lateness", "unsent", "ownMetrics", "activity", "fineTimeline")
    return {key: value for key, value in sent.items() if key not in summed}
