"""The three kinds of metric that a workload records to.

A sample is checked and appended to a list, which takes no lock. `samples.py` adds up the list in batches.
"""

from paceline_sdk.metrics.samples import BATCH, Samples
from paceline_sdk.shared.limits import METRIC_MAGNITUDE as _MOST

_LEAST = -_MOST
_PLAIN = (int, float)


class _Instrument:
    """Each kind repeats the fast path, since a shared method would add a third to a call's cost."""

    __slots__ = ("_clock", "_pending", "_period", "_samples")

    def __init__(self, samples: Samples) -> None:
        self._samples, self._pending = samples, samples.pending
        self._period, self._clock = samples.period, samples.period.clock


class Counter(_Instrument):
    """An amount that only grows, such as rows read. Its figures are `total` and `rate`."""

    __slots__ = ()

    def add(self, amount: float = 1) -> None:
        """Add a number that is 0 or more."""
        samples = self._samples
        if type(amount) not in _PLAIN or not 0 <= amount <= _MOST:
            amount = samples.checked(amount, 0)
        if (now := self._clock()) < samples.batch_until and self._period.is_running:
            self._pending.append(amount)
            if len(self._pending) >= BATCH:
                samples.flush()
        else:
            samples.add(amount, now)


class Gauge(_Instrument):
    """A level that rises and falls, such as replication lag. Its figures are `min`, `mean`, `max` and
    `last`."""

    __slots__ = ()

    def set(self, value: float) -> None:
        """Note the current level. Each call is one sample of the mean."""
        samples = self._samples
        if type(value) not in _PLAIN or not _LEAST <= value <= _MOST:
            value = samples.checked(value, _LEAST)
        if (now := self._clock()) < samples.batch_until and self._period.is_running:
            self._pending.append(value)
            samples.latest = (now, value)
            if len(self._pending) >= BATCH:
                samples.flush()
        else:
            samples.add(value, now)


class Distribution(_Instrument):
    """Many values of one thing, such as batch sizes. Its figures are `count`, `min`, `mean`, `max` and any
    percentile."""

    __slots__ = ()

    def record(self, value: float) -> None:
        """Record one value. It may be a fraction, zero or negative."""
        samples = self._samples
        if type(value) not in _PLAIN or not _LEAST <= value <= _MOST:
            value = samples.checked(value, _LEAST)
        if (now := self._clock()) < samples.batch_until and self._period.is_running:
            self._pending.append(value)
            if len(self._pending) >= BATCH:
                samples.flush()
        else:
            samples.add(value, now)
