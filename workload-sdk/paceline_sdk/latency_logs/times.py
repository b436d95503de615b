"""Reads the times in a log, and places them in the round."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

# Unix time in seconds stays below this until the year 5138. In milliseconds it passed it in 1973.
_SECONDS_BELOW = 1e11
# A log whose first time is further than this from the command's run is on some other clock.
_SLACK = 2.0
_FARTHEST = 30 * 86400


@dataclass(frozen=True)
class CommandRun:
    """When a command ran."""

    start_at: float
    """The round's start, in Unix time on the coordinator's clock."""
    local_start: float
    """The same instant on this machine's clock, which is the one that the command logged."""
    begin: float
    """The command's start, in seconds from the round's."""
    end: float


def time_reader(example: bytes) -> Callable[[bytes], float]:
    """A function that gives the seconds of times written like this one. Both raise ValueError."""
    try:
        number = float(example)
    except ValueError:
        return _seconds_and_microseconds if example.replace(b" ", b"").isdigit() else _iso_time
    for per_second in (1, 1e3, 1e6, 1e9):
        if number / per_second < _SECONDS_BELOW:
            return lambda text: float(text) / per_second
    raise ValueError("too large for a time")


def _seconds_and_microseconds(text: bytes) -> float:
    seconds, microseconds = text.split()
    return int(seconds) + int(microseconds) / 1e6


def _iso_time(text: bytes) -> float:
    moment = datetime.fromisoformat(text.decode())
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class LogClock:
    """Converts a log's times to seconds from the round's start, and finds the window that they cover."""

    def __init__(self, run: CommandRun) -> None:
        self._run = run
        self._origin: float | None = None
        self._first, self._last = math.inf, -math.inf
        self._whole_seconds = True

    def place(self, time: float, length: float) -> float:
        """Note something that ended at `time` after `length` seconds, and return that end in the round."""
        if (origin := self._origin) is None:
            run = self._run
            on_this_clock = run.begin - _SLACK <= time - run.local_start <= run.end + _SLACK
            origin = self._origin = run.local_start if on_this_clock else time - length - run.begin
        end = time - origin
        if not abs(end) < _FARTHEST:
            raise ValueError("too far from the first time")
        if end > self._last:
            self._last = end
        if end - length < self._first:
            self._first = end - length
        if self._whole_seconds and time % 1:
            self._whole_seconds = False
        return end if end > 0 else 0.0

    def place_all(self, times: list[float], nanoseconds: list[int]) -> list[int]:
        """Like `place` for each, but faster. It returns whole seconds."""
        self.place(times[0], nanoseconds[0] / 1e9)
        self.place(max(times), 0)
        starts = [time - length / 1e9 for time, length in zip(times, nanoseconds, strict=True)]
        for extreme in (times.index(min(times)), starts.index(min(starts))):
            self.place(times[extreme], nanoseconds[extreme] / 1e9)
        self._whole_seconds = self._whole_seconds and not any(time % 1 for time in times)
        origin = self._origin or 0.0
        return [int(time - origin) if time > origin else 0 for time in times]

    def window(self, *, truncated: bool) -> tuple[float, float]:
        """From the first start to the last end. `truncated` says that whole seconds are rounded down."""
        first, last = self._first, self._last
        if truncated and self._whole_seconds:
            last += 1
            if self._origin == self._run.local_start:
                # The command's own run narrows the first and the last second.
                first = max(first, min(self._run.begin, first + 1))
                last = max(min(last, self._run.end), last - 1, first)
        return max(first, 0), max(first, 0) + last - first
