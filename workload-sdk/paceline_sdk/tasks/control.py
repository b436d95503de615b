"""The link between a task's work and the threads that talk to the coordinator on its behalf."""

import sys
import threading
from collections.abc import Callable

from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.calls import Call, open_calls

_SLOW = 1.0


class Control:
    """Passes orders to a task's work, and its state back.

    Orders come in through `open` and `stop`. The work reports its state by replacing the callable attributes.
    """

    def __init__(self, on_ready: Callable[[], None] = lambda: None) -> None:
        self.ready = False
        self.start_at: float | None = None
        """When the round starts, on the coordinator's clock."""
        self.stopping = threading.Event()
        self.status: Callable[[], Json] = dict
        """Returns the fields for the next report, such as `progress`."""
        self.salvage: Callable[[], Json | None] = lambda: None
        """Returns the result so far, for work that has failed or does not end."""
        self.check: Callable[[], None] = lambda: None
        """Called from another thread. It raises a TaskError if the work is stuck and cannot recover."""
        self.oldest_operation: Callable[[], Call | None] = lambda: None
        """Returns the oldest operation in flight. Operations are too frequent to be tracked like other
        calls."""
        self.log: Callable[[str], object] = lambda text: sys.stderr.write(text)
        self.fetch_blob: Callable[[str], bytes | None] = lambda sha256: None
        """Downloads a blob, or returns None if the work is stopped first. The coordinator's client sets
        this."""
        self.fetch_run: Callable[[str], bytes | None] = lambda path: None
        """Downloads an ended run's records, for the archive. The coordinator's client sets this too."""
        self._shown: set[str] = set()
        self._on_ready = on_ready
        self._start: int | None = None
        self._decided = threading.Event()

    def barrier(self) -> int | None:
        """Report `ready`, and wait for the start time in monotonic nanoseconds. None means that the work must
        stop."""
        if not self.stopping.is_set():
            self.ready = True
            self._on_ready()
        self._decided.wait()
        return None if self.stopping.is_set() else self._start

    def open(self, start: int, start_at: float | None = None) -> None:
        if not self._decided.is_set():
            self._start, self.start_at = start, start_at
            self._decided.set()

    def slow_call(self, seconds: float = _SLOW) -> Call | None:
        """The most recent of the calls that have lasted this long, since the earlier ones are waiting for
        it."""
        calls = filter(None, [*open_calls(), self.oldest_operation()])
        return min(
            (call for call in calls if call.seconds >= seconds), key=lambda call: call.seconds, default=None
        )

    def show_once(self, call: Call | None, what_happened: str) -> None:
        """Log a call's stack, unless a call of the same method has already been logged."""
        if call is not None and call.since is not None and call.where not in self._shown:
            self._shown.add(call.where)
            stack = call.stack()
            self.log(f"{call.where} {what_happened}" + (f". It was at:\n{stack}" if stack else ".\n"))

    def stop(self) -> None:
        self.stopping.set()
        self._decided.set()
