"""The operations of calls that returned without a request, and when each is given another call.

Such a module may have skipped a turn, may have run out of work, or may send later from a promise that it did
not await. So calls are repeated at once at first, then ever more slowly, and not before a late request could
have come.
"""

from collections import deque

from paceline_sdk.load.round_schedule import NEVER
from paceline_sdk.operation import Operation

_EAGER_CALLS = 8
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1_000_000, 250_000_000


class UnusedOperations:
    """Times are monotonic nanoseconds."""

    def __init__(self) -> None:
        self.patience = 0
        """For how long after a call has returned it may still send."""
        self._waiting: deque[tuple[Operation, int]] = deque()
        self._empty_calls = self._retried = 0

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_dry(self) -> bool:
        """Whether the module seems to have nothing to send."""
        return self._empty_calls > _EAGER_CALLS

    @property
    def due(self) -> int:
        """When `retry` should next be called."""
        if not self._waiting:
            return NEVER
        doublings = min(self._empty_calls - _EAGER_CALLS - 1, 8)
        pause = min(_SHORTEST_PAUSE << doublings, _LONGEST_PAUSE) if self.is_dry else 0
        return max(self._retried + pause, self._waiting[0][1] + self.patience)

    def add(self, operation: Operation, now: int, *, was_called: bool) -> None:
        self._waiting.append((operation, now))
        self._empty_calls += was_called

    def take(self) -> Operation:
        return self._waiting.popleft()[0]

    def retry(self, now: int) -> Operation:
        # That the module had nothing to send earlier is no latency of the system's.
        operation, self._retried = self.take(), now
        operation._due = operation._started = now
        return operation

    def note_request(self, after_return: int) -> None:
        """`after_return` is how long after its call had returned the request was sent, or 0."""
        self._empty_calls, self.patience = 0, max(self.patience, 2 * after_return)
