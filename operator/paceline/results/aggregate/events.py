"""Adds a round's events to its figures, each with the outage that followed it."""

import math
from collections.abc import Iterator, Sequence

from paceline.api.reasons import Reason
from paceline.api.results.events import EventResult
from paceline.api.results.round import RoundResult, RoundWarning

AFTERMATH = 10.0
"""An outage that begins more than this many seconds after an event has ended is not that event's."""
# An outage is dated from the last success, by other clocks, so it may seem to begin just before its event.
_EARLY = 0.25
_ACCURACY = 0.05
_REASONS = (Reason.EVENT_FAILED, Reason.OUTAGE_LEFT_OUT)


def with_events(result: RoundResult, events: Sequence[EventResult]) -> RoundResult:
    """A copy of the result with these events in place of any that it had, and with their warnings."""
    if not events:
        return result
    filled = [each.model_copy(update={"outage": _outage_after(each, events, result)}) for each in events]
    warnings = [each for each in result.warnings if each.reason not in _REASONS]
    warnings += [_warning(each) for each in events if each.at is None or each.problem]
    warnings += (
        RoundWarning(reason=Reason.OUTAGE_LEFT_OUT, message=each) for each in _left_out(filled, result)
    )
    return result.model_copy(update={"events": filled, "warnings": warnings})


def _outage_after(event: EventResult, events: Sequence[EventResult], result: RoundResult) -> float | None:
    """The longest outage from the event until its aftermath is over, or until the next event after it."""
    if (at := event.at) is None or result.longest_outage is None:
        return None
    ended = at if event.until is None else event.until
    later = [each.at - _EARLY for each in events if each.at is not None and each.at > max(ended, at + 1)]
    limit = min([math.inf if event.until is None else ended + AFTERMATH, *later])
    lengths = [
        each.end - (each.start if each.start >= at - _EARLY else at)
        for each in result.outages
        if each.end > at and each.start < limit
    ]
    return round(max(lengths, default=0.0), 3)


def _left_out(events: Sequence[EventResult], result: RoundResult) -> Iterator[str]:
    """The parts of events' outages that `longestOutage` cannot have."""
    for event in events:
        if (event.outage or 0) > (result.longest_outage or 0) + _ACCURACY:
            yield f"longestOutage leaves out the warm-up, in which the outage after {event.title} began"
    end = (result.ended_at or 0) - (result.started_at or 0)
    is_open = any(each.end >= end - _ACCURACY for each in result.outages)
    if is_open and result.failed and not result.partial and any(each.outage for each in events):
        yield "an outage had not ended when the round did, so its true length is unknown: lengthen the round"


def _warning(event: EventResult) -> RoundWarning:
    what = "had a problem" if event.problem else "did not happen"
    why = event.problem or "the round ended first"
    message = f"the event {event.title}, planned at {event.planned:g} s, {what}: {why}"
    return RoundWarning(reason=Reason.EVENT_FAILED, message=message)
