"""Finding the outages of a round in the activity of all its workers. docs/measurements.md has the rules."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from paceline_sdk.shared.spans import FINEST, TICKS_PER_SECOND, Spans, union

KINDS = ("succeeded", "failed", "waiting", "sending")
# The union of a round's spans of one kind is coarsened beyond this many.
_MOST_SPANS = 400_000
_BATCH = 20_000


class Activity(NamedTuple):
    """What one worker sent, decoded."""

    begin: float | None
    """When its warm-up ended, in seconds. None if it never did."""
    spans: dict[str, Spans]


def read_activity(sent: Mapping[str, Any], decode: Callable[[str, int], Spans] = Spans.decode) -> Activity:
    """Raises a ValueError that names the malformed part."""
    spans = {}
    for kind in KINDS:
        try:
            part = sent.get(kind)
            spans[kind] = decode(part["spans"], part["filled"]) if part else Spans()
        except ValueError as error:
            raise ValueError(f"activity.{kind}: {error}") from None
    return Activity(sent.get("begin"), spans)


class Outages(NamedTuple):
    """Times are in seconds."""

    spans: list[tuple[float, float]]
    """All outages in order of time, including those of the warm-up."""
    longest: float | None
    """None if the warm-up never ended."""
    resolution: float | None
    """None if `longest` is true to 50 ms. Otherwise it is an upper bound."""


class _Union:
    """Merges sets in batches, so that the work for each does not grow with the number of workers."""

    def __init__(self, unite: Callable[[Sequence[Spans]], Spans]) -> None:
        self._unite = unite
        self._merged = Spans()
        self._pending: list[Spans] = []
        self._count = 0

    def add(self, spans: Spans) -> None:
        self._pending.append(spans)
        self._count += len(spans)
        if self._count > max(_BATCH, len(self._merged)):
            self.merged()

    def merged(self) -> Spans:
        if self._pending:
            self._merged, self._pending, self._count = self._unite([self._merged, *self._pending]), [], 0
            while len(self._merged) > _MOST_SPANS:
                self._merged.coarsen()
        return self._merged


class ActivitySum:
    """The activity of several workers together. One worker's gap may be filled by another's success."""

    def __init__(self, unite: Callable[[Sequence[Spans]], Spans] = union) -> None:
        """The operator passes a quicker equivalent of `union`."""
        self._begins: list[float] = []
        self._unions = {kind: _Union(unite) for kind in KINDS}
        self._coarse_successes = _Union(unite)

    def add(self, activity: Activity) -> None:
        if activity.begin is not None:
            self._begins.append(activity.begin)
        for kind, spans in activity.spans.items():
            is_coarse = kind == "succeeded" and spans.filled > FINEST
            (self._coarse_successes if is_coarse else self._unions[kind]).add(spans)

    def outages(self, since: float = 0.0, until: float | None = None) -> Outages:
        """In a running round, `since` and `until` bound the time that every worker's report covers."""
        succeeded, failed, waiting, sending = (self._unions[kind].merged() for kind in KINDS)
        coarse = self._coarse_successes.merged()
        found = _outages(every := union([succeeded, coarse]), failed, waiting, sending)
        if until is not None:
            found = found.without(Spans([round(until * TICKS_PER_SECOND), 2**61]))
        spans = [(start / TICKS_PER_SECOND, end / TICKS_PER_SECOND) for start, end in found]
        if not self._begins:
            return Outages(spans, None, None)
        begin = round(max(min(self._begins), since) * TICKS_PER_SECOND)
        longest, blur = _longest(found, begin), max(failed.filled, waiting.filled, sending.filled)
        if every.filled > FINEST:
            # A filled hole between successes can hide an outage, but none longer than itself, and none that
            # the other workers' successes rule out.
            sure = succeeded if succeeded.filled <= FINEST else Spans()
            hidden = min(every.filled, _longest(_outages(sure, failed, waiting, sending), begin))
            if hidden > longest + FINEST:
                longest, blur = hidden, max(blur, hidden)
        return Outages(spans, longest / TICKS_PER_SECOND, blur / TICKS_PER_SECOND if blur > FINEST else None)


def _outages(succeeded: Spans, failed: Spans, waiting: Spans, sending: Spans) -> Spans:
    # Failures in a row are an outage until the next success, even if each is quick and the rate is slow.
    gaps, first_in_gap, failing = succeeded.complement().edges, dict[int, int](), Spans()
    for start, end in failed.without(succeeded):
        gap = bisect_right(gaps, start)
        if end - (first := first_in_gap.setdefault(gap, start)) > FINEST + 1:
            failing.add(first, min(gaps[gap], 2**61))
    return union([waiting, failing.without(sending.complement())]).without(succeeded)


def _longest(outages: Spans, begin: int) -> int:
    return max([0, *(end - max(start, begin) for start, end in outages)])
