"""What one worker keeps of one metric, in memory that does not grow with the round."""

import math
from _thread import RLock
from collections import Counter

from paceline_sdk.load.measured_period import MeasuredPeriod
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_buckets import buckets_of, encode_buckets
from paceline_sdk.shared.metric_sums import Timeline, Totals
from paceline_sdk.shared.values import Json

BATCH = 256
_SECOND = 10**9


class Shared:
    """What all metrics of one worker share."""

    def __init__(self, period: MeasuredPeriod) -> None:
        self.period = period
        # It is reentrant because a finalizer or a signal handler may record while its thread holds the lock.
        self.lock = RLock()
        self.free_buckets = limits.METRIC_BUCKETS


class Samples:
    """One metric's totals since the warm-up, and its timeline, which includes the warm-up."""

    def __init__(self, name: str, kind: str, shared: Shared) -> None:
        self.name, self.kind, self.period = name, kind, shared.period
        self.unit: str | None = None
        self.better: str | None = None
        self.pending: list[float] = []
        """Measured samples that are not added up yet. Any thread may append one before `batch_until`."""
        self.batch_until = -(2**63)
        self.latest: tuple[int, float] | None = None
        """For a gauge, when it was last set, and to what."""
        self._shared = shared
        self._second = self._dropped = 0
        self._totals, self._timeline = Totals(), Timeline()
        self._buckets: Counter[int] = Counter()

    def checked(self, value: object, least: float) -> float:
        """Convert a number of any type, such as a Decimal, or refuse the sample."""
        if not hasattr(value, "__float__") or isinstance(value, str | bytes):
            raise self.refusal(TypeError, f"takes a number, not {type(value).__name__}")
        try:
            number = float(value)
        except (ArithmeticError, TypeError, ValueError):
            raise self.refusal(ValueError, f"cannot convert this {type(value).__name__} to a float") from None
        if not least <= number <= limits.METRIC_MAGNITUDE:
            allowed = f"from {least:g} to {limits.METRIC_MAGNITUDE:g}"
            raise self.refusal(ValueError, f"takes a number {allowed}, not {number:g}")
        return number

    def refusal(self, error: type[Exception], problem: str) -> Exception:
        """Count a lost sample, since the caller may be a background thread whose exception nobody sees."""
        with self._shared.lock:
            self._dropped += self.period.clock() < self.period.end
        return error(f"the {self.kind} {self.name} {problem}")

    def add(self, value: float, now: int) -> None:
        """Take a sample that cannot join the batch: in a new second, in the warm-up, or outside the round."""
        period = self.period
        if not period.is_running or now < period.zero:
            return
        with self._shared.lock:
            second = (now - period.zero) // _SECOND
            if second != self._second or len(self.pending) >= BATCH:
                self.flush()
                self._second = second
            if not period.counts(now):
                self._timeline.at(second).add(1, value, value, value)
                return
            if self.kind == "gauge" and (self.latest is None or now >= self.latest[0]):
                self.latest = (now, value)
            self.pending.append(value)
            if not period.overlapping:
                self.batch_until = period.zero + (second + 1) * _SECOND

    def flush(self) -> None:
        with self._shared.lock:
            # Other threads go on appending, so only what was copied is removed.
            batch = self.pending.copy()
            del self.pending[: len(batch)]
            if batch and self.kind == "distribution":
                batch = self._count_in_buckets(batch)
            if batch:
                figures = len(batch), math.fsum(batch), min(batch), max(batch)
                self._totals.add(*figures)
                self._timeline.at(self._second).add(*figures)

    def as_json(self, *, histogram: bool, intervals: int) -> Json:
        """The metric as a measurement has it, with a timeline of at most so many intervals."""
        with self._shared.lock:
            # A gauge appends a value before it notes it as the latest, so the flush includes this one.
            latest = self.latest
            self.flush()
            totals, buckets = self._totals, dict(self._buckets) if histogram else None
            fields: Json = {"name": self.name, "kind": self.kind, "unit": self.unit, "better": self.better}
            fields |= {"count": totals.count, "dropped": self._dropped or None}
            if totals.count:
                fields |= {"sum": totals.sum, "min": float(totals.min), "max": float(totals.max)}
                if latest:
                    fields |= {"last": float(latest[1]), "lastAt": (latest[0] - self.period.zero) / 1e9}
            if intervals:
                fields |= self._timeline.as_json(intervals)
        fields["histogram"] = encode_buckets(buckets) if buckets else None
        return {name: value for name, value in fields.items() if value is not None}

    def _count_in_buckets(self, batch: list[float]) -> list[float]:
        """Return the samples that were counted. Once the worker has too many buckets, no new one is made."""
        shared, counts, buckets = self._shared, self._buckets, buckets_of(batch)
        if shared.free_buckets >= len(batch):
            before = len(counts)
            counts.update(buckets)
            shared.free_buckets -= len(counts) - before
            return batch
        kept = []
        for value, bucket in zip(batch, buckets, strict=True):
            if bucket in counts or shared.free_buckets:
                shared.free_buckets -= bucket not in counts
                counts[bucket] += 1
                kept.append(value)
        self._dropped += len(batch) - len(kept)
        return kept
