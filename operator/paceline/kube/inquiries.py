"""Rationing the requests that find out why tasks do not start.

Tasks are slowest to start when the API server is busiest. So all of them together share a few inquiries a
second, and take turns.
"""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from paceline.engine.world import Cause

PER_SECOND = 4
_FRESH_FOR = 2.0
_LONGEST_WAIT = 60.0


@dataclass
class _Inquiry:
    due: float
    cause: Cause | None = None


class Inquiries:
    def __init__(self) -> None:
        self._by_task: dict[str, _Inquiry] = {}
        self._free_at = 0.0

    async def answer(self, task: str, look: Callable[[], Awaitable[Cause | None]]) -> Cause | None:
        """Until it is the task's turn again, what was found the last time."""
        now = time.monotonic()
        if task not in self._by_task:
            recent = now - _LONGEST_WAIT
            self._by_task = {name: each for name, each in self._by_task.items() if each.due > recent}
            self._by_task[task] = _Inquiry(self._turn(now))
        inquiry = self._by_task[task]
        if inquiry.due <= now:
            inquiry.due = max(self._turn(now), now + _FRESH_FOR)
            inquiry.cause = await look()
        return inquiry.cause

    def _turn(self, now: float) -> float:
        turn = max(self._free_at, now)
        self._free_at = min(turn + 1 / PER_SECOND, now + _LONGEST_WAIT)
        return turn
