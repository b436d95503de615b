"""The schedules that follow from a formula or from a worker's progress. Times are seconds."""

import math
from collections.abc import Mapping
from typing import Any

from paceline_sdk.rates.controller import Progress


class Schedule:
    """It covers the whole round, whose operations have the positions 0, 1, 2 and so on.

    Each worker asks only for its own, so workers interleave. It never asks for an earlier position.
    """

    has_target = True
    """Whether falling behind it means that a rate was not reached."""
    catches_up = True
    """Whether an operation that is held up stays due, so that its wait is part of its latency."""
    paused = 0.0
    """By how much it has put its own instants off."""

    def at(self, position: int) -> float:
        """When this operation is due, or infinity."""
        raise NotImplementedError

    def after(self, position: int) -> float:
        """An operation owns the time until the next is due: three at 5 a second take 0.6 s, not 0.4 s."""
        return self.at(position + 1)

    def count_before(self, seconds: float) -> int:
        """How many operations it asks for strictly before this instant. It only sizes a backlog."""
        return 0

    def was_full(self, overdue: float) -> None:
        """The next operation has waited this long for one in flight to finish."""


def whole_count(count: float) -> int:
    # Rounded first: 1.1 * 100 is a little more than 110 in floating point.
    return max(math.ceil(round(count, 6)), int(count > 0))


class ZeroRate(Schedule):
    def at(self, position: int) -> float:
        return math.inf


class FixedRate(Schedule):
    def __init__(self, opts: Mapping[str, Any]) -> None:
        self._tps: float = opts["tps"]

    def at(self, position: int) -> float:
        return position / self._tps + self.paused

    def count_before(self, seconds: float) -> int:
        return whole_count(seconds * self._tps)


class FixedFeedbackRate(FixedRate):
    catches_up = False

    def __init__(self, opts: Mapping[str, Any]) -> None:
        super().__init__(opts)
        self._pause: float = opts["sleepTime"] / 1000

    def was_full(self, overdue: float) -> None:
        # In hindsight, so that no thread has to stand by just to look again after each pause.
        self.paused += whole_count(overdue / self._pause) * self._pause


class LinearRate(Schedule):
    def __init__(self, opts: Mapping[str, Any], seconds: float | None, count: int) -> None:
        self._first: float = opts["startingTps"]
        mean: float = (self._first + opts["finishingTps"]) / 2
        self._length = count / mean if seconds is None else seconds
        self._count = whole_count(mean * self._length)
        self._slope: float = 2 * (mean - self._first) / self._length

    def at(self, position: int) -> float:
        if position >= self._count:
            return self._length
        rate = math.sqrt(max(self._first**2 + 2 * self._slope * position, 0))
        # This form of the quadratic's root stays exact when the slope is near 0.
        return position and 2 * position / (self._first + rate)

    def count_before(self, seconds: float) -> int:
        seconds = min(seconds, self._length)
        return whole_count(seconds * (self._first + self._slope * seconds / 2))


class MaximumRate(Schedule):
    """Each worker searches by itself, and takes its own throughput for an equal share of the round's."""

    has_target = False

    def __init__(self, opts: Mapping[str, Any], progress: Progress, workers: int) -> None:
        self._rate: float = opts["tps"]
        self._step: float = opts["step"]
        self._smallest_step = self._step / 32
        self._interval: float = opts["sampleInterval"]
        self._counts_failed: bool = opts["includeFailed"]
        self._progress, self._workers = progress, workers
        self._position, self._instant = 0, 0.0
        self._sampled, self._finished = 0.0, 0
        self._last_rate = self._last_throughput = 0.0

    def at(self, position: int) -> float:
        if self._progress.elapsed - self._sampled >= self._interval:
            self._adjust()
        self._instant += (position - self._position) / self._rate
        self._position = position
        return self._instant

    def _adjust(self) -> None:
        progress, rate = self._progress, self._rate
        finished = progress.succeeded + (progress.failed if self._counts_failed else 0)
        each = self._workers / (progress.elapsed - self._sampled)
        throughput = (finished - self._finished) * each
        keeps_up = throughput > 0 and throughput + each >= 0.98 * rate
        # Slow operations finish an interval late, so a throughput that follows the rate up is good too.
        follows = throughput - self._last_throughput >= (rate - self._last_rate) / 2 > 0
        if keeps_up or follows:
            self._rate += self._step
        else:
            # At least one operation a worker in each interval, or there would be nothing to learn from.
            floor = min(rate, self._workers / self._interval)
            self._rate = max(min(rate, throughput) - self._step, rate / 2, floor)
            self._step = max(self._step / 2, self._smallest_step)
            self._instant = max(self._instant, progress.elapsed)  # a backlog would keep the overload up
        self._sampled, self._finished = progress.elapsed, finished
        self._last_rate, self._last_throughput = rate, throughput
