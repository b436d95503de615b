"""Pacing requests when one call of `submitTransaction` may send any number of them.

The pacer starts a call for each operation that is due, and the call's first request is that operation. Each
further request takes the next place in the schedule at once, so that rates and counts are those of requests.
"""

from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.round_schedule import RoundSchedule
from paceline_sdk.load.usage import UsageMeter
from paceline_sdk.load.worker_share import WorkerShare
from paceline_sdk.operation import Operation, Source

BEYOND = 2**62
"""The index of a request for which the schedule had no place left."""


class RequestSchedule(RoundSchedule):
    def take_ahead(self, now: int) -> int:
        """Give the next place to a request that has been sent already, and return its index."""
        stage_share = self._current
        self._in_flight = stage_share.progress.in_flight = self._in_flight + 1
        index = BEYOND
        if not (self.ended or self._is_stage_over(now)):
            index = self._index if self._timed else stage_share.stage.span.start + self._position
            self._index += self._share.indexes.step
            planned = self._planned if stage_share.schedule else now
            self._asked += planned >= self._warm_until and index >= self._share.warm_count
            for recording in stage_share.stage.recordings:
                recording.note(now)
            self._position += stage_share.positions.step
            self._plan()
        self._settle(now)
        return index

    def give_back(self, now: int) -> None:
        self._in_flight = self._current.progress.in_flight = self._in_flight - 1
        self._settle(now)


class RequestPacer(Pacer):
    """With `users`, a user's turn is a whole call, so there the counts are those of calls."""

    def __init__(self, share: WorkerShare, source: Source, meter: UsageMeter) -> None:
        super().__init__(share, source, meter)
        if isinstance(self._round_schedule, RoundSchedule):
            self._round_schedule = RequestSchedule(share)

    @property
    def is_past_its_time(self) -> bool:
        """Whether the round's time is up or it was halted, as opposed to having started all its calls."""
        return self.clock() >= min(self._deadline, self._halted)

    def room_at(self, now: int) -> int:
        """How many requests may be in flight. The limit of a round with users is one of calls."""
        if isinstance(schedule := self._round_schedule, RequestSchedule):
            # A schedule that is full must still be asked, so that it can move on to its next stage.
            return BEYOND if schedule.is_full else schedule._current.slots
        return BEYOND if schedule else self.slots_at(now)

    def take_ahead(self, now: int, first_index: int) -> Operation:
        """The operation for a further request. `first_index` is that of its call."""
        if isinstance(schedule := self._round_schedule, RequestSchedule):
            index = schedule.take_ahead(now)
            self._follow(schedule)
        elif schedule:
            index = first_index
        else:
            index = self._next if self._next < self._count else BEYOND
            self._next += self._step
            self.closed |= self._next >= self._count
        if schedule or self._next >= self._count:
            self._last_start = max(self._last_start, now)
        return Operation(index, now, now, self.source)

    def give_back(self, operation: Operation, now: int) -> None:
        """Forget an operation that no request has become."""
        self.period.warm_operations.discard(operation)
        if isinstance(schedule := self._round_schedule, RequestSchedule):
            schedule.give_back(now)
            self._follow(schedule)

    def end_turn(self, index: int, now: int) -> None:
        super()._release(Operation(index, now, now, self.source), now, True)

    def _release(self, operation: Operation, now: int, succeeded: bool) -> None:
        if not self.share.users:
            super()._release(operation, now, succeeded)
