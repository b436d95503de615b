"""Watching Node's event loop during a round, and reading Node's clock."""

import re
from collections.abc import Callable

from paceline_sdk.caliper.node_process import NodeProcess
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason

_FRAME = re.compile(r"([^\s()]+:\d+):\d+\)?$", re.MULTILINE)
_LEAST_PATIENCE = 5_000_000_000


class Responsiveness:
    """Sends one ping at a time. Times are monotonic nanoseconds."""

    def __init__(self, node: NodeProcess, clock: Callable[[], int], timeout: int, roots: list[str]) -> None:
        self.longest = 0
        """The longest that the event loop has taken to answer."""
        self.offset = 0
        """By how much Node's clock is ahead. On Linux it is the same clock, but on macOS it is not."""
        self._node, self._clock, self._roots = node, clock, roots
        self._patience = max(timeout, _LEAST_PATIENCE)
        self._asked: int | None = None
        node.handlers["pong"] = self._set_offset
        self.settle()
        node.handlers["pong"] = self._note_answer

    def check(self, now: int) -> None:
        """Raises if the event loop has been blocked for too long."""
        if self._asked is None:
            self._asked = now
            self._node.outbox.append(["ping"])
        elif now - self._asked > self._patience:
            stack = self._node.interrupt()
            for root in self._roots:
                stack = stack.replace(f"{root}/", "")
            place = f" at {frame[1]}" if (frame := _FRAME.search(stack)) else ""
            raise TaskError(
                WorkerReason.WORKLOAD_FAILED,
                f"the JavaScript has blocked its event loop{place} for more than {self._patience / 1e9:g} s",
                stack,
            )

    def settle(self) -> None:
        """Wait for an answer, which comes after all that Node had to say before."""
        self.check(self._clock())
        while self._asked is not None:
            self.check(self._clock())
            self._node.exchange(self._patience // 10)

    def _set_offset(self, its_time: int) -> None:
        asked, now, self._asked = self._asked or 0, self._clock(), None
        self.offset = 0 if asked <= its_time <= now else its_time - now

    def _note_answer(self, its_time: int) -> None:
        self.longest, self._asked = max(self.longest, its_time - self.offset - (self._asked or 0)), None
