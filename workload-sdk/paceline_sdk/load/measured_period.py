"""Telling whether a sample of a workload's own metric belongs to the measured part of the round."""

from collections.abc import Callable
from contextvars import ContextVar

from paceline_sdk.operation import Operation

_NEVER = 2**63

_OPERATION: ContextVar[Operation | None] = ContextVar("operation", default=None)
"""The operation that this thread or task is running. It is only kept up to date around the warm-up."""


class MeasuredPeriod:
    """The time from the end of the warm-up to the end of the last operation, in monotonic nanoseconds.

    The last operations of the warm-up overlap the first measured ones. So while any of them is running,
    a sample counts only if the operation that records it does.
    """

    __slots__ = ("clock", "end", "from_", "is_running", "overlapping", "warm_operations", "zero")

    def __init__(self, clock: Callable[[], int]) -> None:
        self.clock = clock
        self.zero = self.from_ = self.end = _NEVER
        self.is_running = False
        self.overlapping = False
        """Whether an operation of the warm-up may be running or still to come. For as long as that is so,
        the pacer calls `note_start`."""
        self.warm_operations: set[Operation] = set()
        """The operations of the warm-up that have started and not ended."""

    def begin(self, zero: int, measured_from: int | None, *, has_warm_up: bool) -> None:
        """If `measured_from` is None, the period begins when the first measured operation starts."""
        self.zero, self.from_ = zero, _NEVER if measured_from is None else measured_from
        self.overlapping, self.is_running = has_warm_up, True

    def close(self, now: int) -> None:
        self.is_running, self.end = False, now

    def note_start(self, operation: Operation, *, warm: bool) -> None:
        """This must be called on the thread or the task that will run the operation."""
        _OPERATION.set(operation)
        if warm:
            self.warm_operations.add(operation)
        else:
            self.from_ = min(self.from_, operation._started)
            self.overlapping = bool(self.warm_operations)

    def counts(self, now: int) -> bool:
        """Whether a sample that the caller records now is past the warm-up."""
        return now >= self.from_ and _OPERATION.get() not in self.warm_operations
