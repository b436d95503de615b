"""When this worker's operations succeeded, failed and waited. The coordinator finds a round's outages in it.

Times are monotonic nanoseconds, until they are stored as ticks since the round's start.
"""

from collections.abc import Callable, Iterable

from paceline_sdk.load.round_schedule import NEVER
from paceline_sdk.load.worker_share import WorkerShare
from paceline_sdk.operation import Operation
from paceline_sdk.shared import limits
from paceline_sdk.shared.spans import FINEST, TICK, Spans, encode_within
from paceline_sdk.shared.values import Json

# An operation that returns within this many nanoseconds of a think time has asked the system nothing since.
_NO_REQUEST = 50_000


class ActivityRecorder:
    """Takes no lock. `as_json` changes nothing, so another thread may call it."""

    def __init__(self, share: WorkerShare) -> None:
        self.in_flight: Callable[[], Iterable[Operation | None]] = tuple
        """Lists the operations that have not ended. The executor sets this. Any thread may call it."""
        self.covered_from = self.covered_until = -NEVER
        """A success without think time that was due and ended between these adds nothing new."""
        self._share = share
        self._most = min(share.timeline_bytes // 2, limits.SPANS)
        self._succeeded, self._failed, self._waiting = (Spans(filled=FINEST) for _ in range(3))
        self._zero = self._origin = NEVER

    def begin(self, zero: int, origin: int) -> None:
        self._zero, self._origin = zero, origin

    def note(self, operation: Operation, now: int, succeeded: bool) -> None:
        """Record an operation that has ended."""
        zero, ended = self._zero, now
        if operation._thought is not None:
            waits = _waits(operation, now)
            if len(waits) > 1 and now - waits[-1][0] < _NO_REQUEST:
                # Otherwise users who think last would seem to succeed well into an outage.
                waits.pop()
                ended = waits[-1][1]
            self._add_waits(self._waiting, waits)
        elif not succeeded or now - operation._due > TICK:
            self._waiting.add(max(operation._due - zero, 0) // TICK, max(now - zero, 0) // TICK + 1)
        tick = (ended - zero) // TICK if ended > zero else 0
        outcomes = self._succeeded if succeeded else self._failed
        outcomes.add(tick, tick + 1)
        if succeeded and operation._thought is None:
            self.covered_from, self.covered_until = operation._due, zero + (tick + 1) * TICK
        while len(outcomes.edges) > 2 * self._most:
            outcomes.coarsen()
        while len(self._waiting.edges) > 2 * self._most:
            self._waiting.coarsen()

    def note_end(self, now: int, backlogs: Iterable[tuple[int, int]]) -> None:
        """Record the waits of the operations that were abandoned, and of those that were never sent."""
        self._add_waits(self._waiting, [*self._open_waits(now), *backlogs])
        self.in_flight = tuple

    def as_json(self, begin: int, now: int, room: int, since: int = -NEVER) -> Json:
        """`begin` is the end of the warm-up. The spans from `since` on are encoded in `room` bytes."""
        first = (since - self._zero) // TICK
        # An operation that ends meanwhile is then in one of the two, if not in both.
        open_waits = self._open_waits(now)
        sets = {"waiting": self._waiting.since(first), "sending": self._sending(now)}
        sets |= {"succeeded": self._succeeded.since(first), "failed": self._failed.since(first)}
        self._add_waits(sets["waiting"], open_waits)
        if first > 0:
            # Without the earlier successes, an earlier wait or failure would look like an outage.
            sets = {kind: spans.without(Spans([0, first]), spans.filled) for kind, spans in sets.items()}
        times = {"begin": None if begin > now else (begin - self._zero) / 1e9}
        return times | encode_within(sets, room) | ({"since": first * TICK / 1e9} if first > 0 else {})

    def _open_waits(self, now: int) -> list[tuple[int, int]]:
        return [wait for operation in self.in_flight() if operation for wait in _waits(operation, now)]

    def _add_waits(self, spans: Spans, waits: Iterable[tuple[int, int]]) -> None:
        for start, end in waits:
            if end > start:
                spans.add(max(start - self._zero, 0) // TICK, max(end - self._zero, 0) // TICK + 1)

    def _sending(self, now: int) -> Spans:
        """From the start of this worker's load until now, without the stages of `zero-rate`."""
        sending, pauses, origin = Spans(), Spans(), self._origin
        self._add_waits(sending, [(origin, now)] if self._share.slots else [])
        stages = (each.stage for each in self._share.stage_shares if each.stage.kind == "zero-rate")
        self._add_waits(pauses, ((origin + each.span.start, origin + each.span.stop) for each in stages))
        return sending.without(pauses)


def _waits(operation: Operation, now: int) -> list[tuple[int, int]]:
    """The stretches from when an operation was due until now in which it did not think."""
    return operation._thought.waits(operation._due, now) if operation._thought else [(operation._due, now)]
