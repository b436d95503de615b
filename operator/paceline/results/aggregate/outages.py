"""A round's outages, and the single seconds around its events, from what its workers sent."""

import heapq
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from paceline.api.protocol.measurement import MalformedMeasurement, Measurement
from paceline.api.results.events import Outage
from paceline.api.results.round import Interval, RoundResult
from paceline.results.aggregate.pool import Pool
from paceline.results.aggregate.pool_figures import interval_of
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.outages import Activity, ActivitySum, read_activity
from paceline_sdk.shared.spans import Spans, union

_LISTED = 64
_SHORTEST = 0.045

_Span = tuple[float, float]


def activity_of(worker: int, measurement: Measurement) -> Activity | None:
    try:
        return read_activity(measurement.activity.dump(), _decode) if measurement.activity else None
    except ValueError as error:
        raise MalformedMeasurement(worker, str(error)) from None


def _decode(text: str, filled: int) -> Spans:
    """Like `Spans.decode`. It uses numpy once a large round's histograms have had that imported."""
    if "numpy" in sys.modules:
        from paceline.results.aggregate.span_arrays import decode_spans

        if (spans := decode_spans(text, filled)) is not None:
            return spans
    return Spans.decode(text, filled)


def _unite(sets: Sequence[Spans]) -> Spans:
    if "numpy" not in sys.modules:
        return union(sets)
    from paceline.results.aggregate.span_arrays import unite_spans

    return unite_spans(sets)


class OutageSums:
    """A figure that lacks one worker's part would mislead, so each exists only if all workers sent theirs."""

    def __init__(self) -> None:
        self._workers = self._with_activity = 0
        self._activity = ActivitySum(_unite)
        self._senders: Counter[int] = Counter()
        self._fine = Pool()

    def add(self, measurement: Measurement, activity: Activity | None) -> None:
        self._workers += 1
        if activity:
            self._with_activity += 1
            self._activity.add(activity)
        self._senders.update(item.slot for item in measurement.fine_timeline)
        for item in measurement.fine_timeline:
            self._fine.failed_by_slot[item.slot] += item.failed
            if sent := item.timeouts:
                self._fine.timeouts_by_slot[item.slot].add(sent.count, round(sent.shortest * 1e9))

    def fill_in(self, result: RoundResult, ended: float, latency_in: Callable[[int], Histogram]) -> None:
        """`ended` is when the last worker ended, and `latency_in` gives the latencies of a single second."""
        seconds = sorted(
            each for each, count in self._senders.items() if count == self._workers and each + 0.95 < ended
        )
        for second in seconds if result.interval > 1 else ():
            self._fine.latency_by_slot[second] = latency_in(second)
            result.fine_timeline.append(interval_of(self._fine, second, 1))
        if not self._workers or self._with_activity < self._workers:
            return
        found = self._activity.outages()
        result.longest_outage, result.outage_resolution = found.longest, found.resolution
        spans = [(start, end) for start, end in found.spans if end - start > _SHORTEST]
        if spans:
            # No interval exists yet for an outage that lasted until its operations were abandoned.
            count = min(math.ceil(min(spans[-1][1], ended) / result.interval - 0.05), 4 * limits.INTERVALS)
            result.timeline += [
                Interval(start=n * result.interval) for n in range(len(result.timeline), count)
            ]
        _note_outages(result.timeline, result.interval, spans)
        _note_outages(result.fine_timeline, 1, spans)
        result.outages = [Outage(start=start, end=end) for start, end in _listed(spans, seconds)]


def _note_outages(timeline: Sequence[Interval], width: float, spans: Sequence[_Span]) -> None:
    first = 0
    for item in timeline:
        while first < len(spans) and spans[first][1] <= item.start:
            first += 1
        for position in range(first, len(spans)):
            start, end = spans[position]
            if start >= item.start + width:
                break
            item.outage = max(item.outage or 0, round(min(end, item.start + width) - start, 3))


def _listed(spans: Sequence[_Span], seconds: Sequence[int]) -> list[_Span]:
    """The longest outages, and the longest that begins in each second around an event."""

    def length(span: _Span) -> float:
        return span[1] - span[0]

    by_second = defaultdict[int, list[_Span]](list)
    for span in spans if seconds else ():
        by_second[int(span[0])].append(span)
    near = (max(by_second[second], key=length) for second in seconds if second in by_second)
    return sorted({*heapq.nlargest(_LISTED, spans, key=length), *near})
