"""Counts the samples of a worker's logs, with the recorder that a workload's operations use."""

from collections.abc import Callable

from paceline_sdk.latency_logs.times import CommandRun, LogClock
from paceline_sdk.load.recorder import Recorder, Series
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.values import Json

_SECOND = 10**9


class Tally:
    """Latencies are nanoseconds. Instants are seconds from the round's start, as `clock` gives them."""

    def __init__(self, run: CommandRun) -> None:
        self.clock = LogClock(run)
        self.timed = True
        """Whether every sample has a time. If not, the window is the command's run, with no timeline."""
        self._run, self._recorder = run, Recorder()
        self._has_intervals = False

    def is_empty(self) -> bool:
        return not self._recorder.series

    def add_successes(self, name: bytes, at: float, latencies: list[int]) -> None:
        series = self._series(name)
        series.latency.record_all(latencies, self._recorder.interval_at(series, int(at * _SECOND)).latency)

    def add_failure(
        self, name: bytes, at: float, latency: int | None, kind: str, late: bool, message: Callable[[], str]
    ) -> None:
        """`late` ranks it as slower than any success. `message` is asked only for the first of its kind."""
        series = self._series(name)
        is_new = kind[: limits.NAME_LENGTH] not in series.errors and len(series.errors) <= limits.ERROR_KINDS
        series.count_error(kind, message() if is_new else "")
        interval = self._recorder.interval_at(series, int(at * _SECOND))
        interval.failed += 1
        if late:
            interval.timeouts.add(1, latency or 0)
        if late or latency is not None:
            series.failure_times.record(latency or 0, late)

    def add_interval(self, name: bytes, end: float, length: float, latencies: Histogram) -> None:
        """Add successes of which only the interval is known. The timeline gets them evenly spread over it."""
        self._has_intervals = True
        if not latencies.counts:
            return
        series, recorder = self._series(name), self._recorder
        series.latency.add(latencies)
        last = int(end * _SECOND)
        first = min(max(last - int(length * _SECOND), 0), last - 1)
        recorder.interval_at(series, max(last - 1, 0))  # which widens the slots until this one fits
        width, left = recorder.width, latencies.coarsened(limits.TIMELINE_DIGITS).counts
        while first < last:
            until = min(first - first % width + width, last)
            part = _take(left, (until - first) / (last - first))
            recorder.interval_at(series, max(first, 0)).latency.add(part)
            first = until

    def measurement(self, workers: int) -> Json:
        run = self._run
        begin, end = (
            self.clock.window(truncated=not self._has_intervals) if self.timed else (run.begin, run.end)
        )
        for series in () if self.timed else self._recorder.series.values():
            series.timeline.clear()
        return {
            "version": 1,
            "startAt": run.start_at,
            "late": begin,
            "ended": run.end,
            "window": {"begin": begin, "sendingEnd": end, "end": end},
            **self._recorder.as_json(min(limits.TIMELINE_BYTES, limits.ROUND_TIMELINE_BYTES // workers)),
        }

    def _series(self, name: bytes) -> Series:
        return self._recorder.series_for(name.decode(errors="replace").strip() or limits.DEFAULT_NAME)


def _take(counts: dict[int, int], share: float) -> Histogram:
    """Remove a share of a timeline histogram's counts, and return it."""
    part, seen, taken = Histogram(limits.TIMELINE_DIGITS), 0, 0
    for bucket, count in counts.items():
        seen += count
        if more := round(seen * share) - taken:
            part.counts[bucket] = more
            counts[bucket] -= more
            taken += more
    return part
