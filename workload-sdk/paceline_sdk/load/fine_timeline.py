"""The single seconds around a round's events, however wide the intervals of its timelines are.

It adds no work to an operation: a second's figures are what a timeline's interval gained during it.
"""

from collections.abc import Sequence
from typing import Protocol

from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts
from paceline_sdk.shared.values import Json


class _Counts(Protocol):
    failed: int
    timeouts: Timeouts

    @property
    def latency(self) -> Histogram: ...


class _Second:
    def __init__(self) -> None:
        self.failed, self.timeouts, self.latency = 0, Timeouts(), Histogram(limits.TIMELINE_DIGITS)


class FineTimeline:
    """Counts the operations of all names together."""

    def __init__(self, seconds: Sequence[int]) -> None:
        """`seconds` has the most important first."""
        self._seconds = {second: _Second() for second in seconds[: limits.FINE_SECONDS]}
        self._before: dict[_Counts, tuple[_Second, dict[int, int], int, int]] = {}

    def enter(self, interval: _Counts, second: int) -> None:
        """What the interval gains from now until `leave` belongs to this second."""
        if own := self._seconds.get(second):
            counts = interval.latency.counts.copy()
            self._before[interval] = own, counts, interval.failed, interval.timeouts.count

    def leave(self, interval: _Counts) -> None:
        if interval not in self._before:
            return
        own, before, failed, timed_out = self._before.pop(interval)
        own.failed += interval.failed - failed
        own.timeouts.add(interval.timeouts.count - timed_out, interval.timeouts.shortest)
        for bucket, count in interval.latency.counts.items():
            if gained := count - before.get(bucket, 0):
                own.latency.counts[bucket] = own.latency.counts.get(bucket, 0) + gained

    def as_json(self, room: int) -> tuple[list[Json], int]:
        """The most important seconds that fit into `room` bytes, and the bytes that they take."""
        items, size = [], 0
        for second, own in self._seconds.items():
            histogram = own.latency.encode() if own.latency.counts else None
            if size + (more := len(histogram or "") + limits.TIMELINE_ITEM_BYTES) > room:
                break
            size += more
            timeouts = {"timeouts": own.timeouts.as_json()} if own.timeouts.count else {}
            items.append({"slot": second, "failed": own.failed, "histogram": histogram, **timeouts})
        return items, size
