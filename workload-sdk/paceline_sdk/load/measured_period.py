"""Telling whether a sample of a workload's own metric belongs to the measured part of the round."""

from collections.abc import Callable
from contextvars import ContextVar

from paceline_sdk.load.round_schedule import JITTER, NEVER
from paceline_sdk.load.worker_share import WorkerShare
from paceline_sdk.operation import Operation

_OPERATION: ContextVar[Operation | None] = ContextVar("operation", default=None)
"""The operation that this thread or task is running. It is only kept up to date around the warm-up."""


class MeasuredPeriod:
    """The time from the end of the warm-up to the end of the last operation, in monotonic nanoseconds.

    The last operations of the warm-up overlap the first measured ones. So while any of them is running,
    a sample counts only if the operation that records it does.
    """

    def __init__(self, clock: Callable[[], int]) -> None:
        self.clock = clock
        self.zero = self.start = self.end = NEVER
        self.is_running = False
        self.overlapping = False
        """Whether an operation of the warm-up may be running or still to come. For as long as that is so,
        the pacer calls `note_start`."""
        self.warm_operations: set[Operation] = set()
        """The operations of the warm-up that have started and not ended."""
        self._warm_count = self._warm_until = self._still_to_come = 0

    def begin(self, share: WorkerShare, zero: int, origin: int) -> None:
        """A warm-up that is a number of operations ends when the first measured one starts."""
        self.zero, self._warm_count, self._warm_until = zero, share.warm_count, origin + share.warm_time
        self.start = NEVER if share.warm_count else self._warm_until
        if users := share.users:
            # Users do not keep in step, so one may still be warming up long after another has finished.
            self._still_to_come = sum(
                len(range(each, share.warm_count, users.total)) for each in users.indexes
            )
        self.overlapping, self.is_running = bool(share.warm_count or share.warm_time), True

    def close(self, now: int) -> None:
        self.is_running, self.end = False, now

    def note_start(self, operation: Operation) -> None:
        """This must be called on the thread or the task that will run the operation."""
        _OPERATION.set(operation)
        by_count = operation.index < self._warm_count
        self._still_to_come -= by_count
        # This is the rule by which `OutcomeRecorder.finish` leaves an operation out.
        if by_count or (operation._due < self._warm_until and operation._started < self._warm_until + JITTER):
            self.warm_operations.add(operation)
        else:
            self.start = min(self.start, operation._started)
            self.overlapping = bool(self.warm_operations) or self._still_to_come > 0

    def counts(self, now: int) -> bool:
        """Whether a sample that the caller records now is past the warm-up."""
        return now >= self.start and _OPERATION.get() not in self.warm_operations
