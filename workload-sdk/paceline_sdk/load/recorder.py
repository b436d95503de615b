"""Counts, histograms and timelines by operation name, in memory that does not grow with the round."""

from array import array
from collections.abc import Container, Iterable, Sequence

from paceline_sdk.load.fine_timeline import FineTimeline
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.timeouts import Timeouts
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.tracebacks import clip

_SECOND = 10**9
BATCH = 256
"""Latencies are added to the histograms in batches of this size. That is cheaper than one by one, yet too
quick to pause the load."""


class _Interval:
    """One interval of a timeline. Once it is over, its histogram is packed to a seventh of its size."""

    __slots__ = ("_latency", "_packed", "failed", "timeouts")

    def __init__(self) -> None:
        self.failed = 0
        self.timeouts = Timeouts()
        self._latency = Histogram(limits.TIMELINE_DIGITS)
        self._packed: tuple[array[int], array[int]] | None = None

    @property
    def latency(self) -> Histogram:
        if self._packed:
            self._latency.counts, self._packed = dict(zip(*self._packed, strict=True)), None
        return self._latency

    def peek(self) -> Iterable[tuple[int, int]]:
        """The counts by bucket. This changes nothing, so another thread may call it."""
        counts, packed = self._latency.counts.copy(), self._packed
        return zip(*packed, strict=True) if packed else counts.items()

    def pack(self) -> None:
        if counts := self._latency.counts:
            self._packed, self._latency.counts = (array("H", counts), array("Q", counts.values())), {}

    def encode(self) -> str | None:
        text = self.latency.encode() if self.latency.counts else None
        self.pack()
        return text


class FailureTimes:
    """How long failed operations or steps took. Had they succeeded, their latency would have been no
    lower."""

    def __init__(self) -> None:
        self.timeouts = Timeouts()
        self.others = Histogram()

    def record(self, length: int, timed_out: bool) -> None:
        if timed_out:
            self.timeouts.add(1, length)
        else:
            # Rounding down by up to 1% keeps the histogram at a quarter of the size.
            shift = max(length.bit_length() - 8, 0)
            self.others.record(length >> shift << shift)

    def as_json(self) -> Json:
        return _present(timeouts=self.timeouts.as_json(), failureTime=timings_json(self.others))


class StepSeries:
    """What was measured of one step, under one operation name."""

    def __init__(self) -> None:
        self.latency = Histogram()
        self.failure_times = FailureTimes()
        self.finished_failures = 0
        """How many of the failures called `fail`, and then ran to the block's end."""


class Series:
    """What was measured under one operation name."""

    def __init__(self) -> None:
        self.latency = Histogram()
        self.service_time = Histogram()
        self.errors: dict[str, Json] = {}
        self.failure_times = FailureTimes()
        self.end = -(2**63)
        """When its last measured operation ended, on the worker's clock."""
        self.steps: dict[str, StepSeries] = {}
        self.timeline: dict[int, _Interval] = {}
        self.batch: list[int] = []
        """The latencies that have not been added to `latency` and `interval` yet."""
        self.interval = _Interval()
        self.interval_end = -(2**63)

    def flush(self) -> None:
        if batch := self.batch:
            self.batch = []
            self.latency.record_all(batch, self.interval.latency)

    def count_error(self, kind: str, message: str) -> None:
        if kind not in self.errors:
            kind = _admit(kind, self.errors, len(self.errors) < limits.ERROR_KINDS)
        if kind not in self.errors:
            self.errors[kind] = {"kind": kind, "count": 0, "message": clip(message, limits.MESSAGE_LENGTH)}
        self.errors[kind]["count"] += 1


class Recorder:
    """Holds a `Series` for each operation name. Times are nanoseconds since the round's start."""

    def __init__(self, expected_length: int = 0, fine_seconds: Sequence[int] = ()) -> None:
        self._fine = FineTimeline(fine_seconds) if fine_seconds else None
        self.series: dict[str, Series] = {}
        self.lateness = Histogram()
        self._step_names = 0
        self._intervals = 0
        self.width = _SECOND
        # Merging intervals pauses the load, so if the round's length is known they start out wide enough.
        while expected_length > self.width * (limits.INTERVALS - 8):
            self.width *= 2

    def series_for(self, name: object) -> Series:
        known = _admit(str(name), self.series, len(self.series) < limits.OPERATION_NAMES)
        if known not in self.series:
            self.series[known] = Series()
        return self.series[known]

    def interval_at(self, series: Series, time: int) -> _Interval:
        interval = series.timeline.get(time // self.width)
        if interval is None:
            while time // self.width >= limits.INTERVALS or self._intervals >= limits.TIMELINE_ITEMS:
                self._coarsen()
            self._intervals += time // self.width not in series.timeline
            interval = series.timeline.setdefault(time // self.width, _Interval())
        return interval

    def move_on(self, series: Series, now: int, zero: int) -> None:
        """Advance `series.interval` to the interval that holds `now`. `zero` is the clock's reading at the
        start."""
        self._leave_interval(series)
        series.interval.pack()
        series.interval = self.interval_at(series, now - zero)
        step = _SECOND if self._fine else self.width
        series.interval_end = now - (now - zero) % step + step
        if self._fine:
            self._fine.enter(series.interval, (now - zero) // _SECOND)

    def _leave_interval(self, series: Series) -> None:
        """Complete the series' current interval. Its next operation looks one up again."""
        series.flush()
        series.interval_end = -(2**63)
        if self._fine:
            self._fine.leave(series.interval)

    def record_step(self, series: Series, name: str, length: int, failed: bool = False) -> None:
        """Record a step whose block ran to its end."""
        step = self.step_of(series, name)
        if failed:
            step.failure_times.record(length, timed_out=False)
            step.finished_failures += 1
        else:
            step.latency.record(length)

    def step_of(self, series: Series, name: str) -> StepSeries:
        if name not in series.steps:
            name = _admit(name, series.steps, self._step_names < limits.STEP_NAMES)
        if name not in series.steps:
            series.steps[name] = StepSeries()
            self._step_names += 1
        return series.steps[name]

    def as_json(self, timeline_bytes: int = limits.TIMELINE_BYTES, zero: int = 0) -> Json:
        for series in self.series.values():
            self._leave_interval(series)
        fine, fine_bytes = self._fine.as_json(timeline_bytes // 2) if self._fine else (None, 0)
        timeline_bytes -= fine_bytes
        while True:
            timelines = {name: _timeline(series) for name, series in self.series.items()}
            size = sum(
                len(item["histogram"] or "") + limits.TIMELINE_ITEM_BYTES
                for items in timelines.values()
                for item in items
            )
            if size <= timeline_bytes or all(not any(item.timeline) for item in self.series.values()):
                # The timelines are small enough, or are down to one interval.
                break
            self._coarsen()
        operations = [
            {
                "name": name,
                "latency": timings_json(series.latency),
                "serviceTime": timings_json(series.service_time),
                "errors": [dict(error) for error in series.errors.values()],
                **series.failure_times.as_json(),
                **_steps(series),
                **_present(end=(series.end - zero) / 1e9 if series.end >= zero else None),
                "timeline": timelines[name],
            }
            for name, series in self.series.items()
        ]
        return {
            "interval": self.width // _SECOND,
            "lateness": timings_json(self.lateness),
            "operations": operations,
            **_present(fineTimeline=fine),
        }

    def _coarsen(self) -> None:
        """Double the intervals' width by merging them in pairs."""
        self.width *= 2
        for series in self.series.values():
            # The series' current interval may be merged away.
            self._leave_interval(series)
            merged: dict[int, _Interval] = {}
            for slot, interval in series.timeline.items():
                kept = merged.setdefault(slot // 2, interval)
                if kept is not interval:
                    kept.failed += interval.failed
                    kept.timeouts.add(interval.timeouts.count, interval.timeouts.shortest)
                    kept.latency.add(interval.latency)
                    kept.pack()
                    interval.pack()
            series.timeline = merged
        self._intervals = sum(len(series.timeline) for series in self.series.values())


def _admit(name: str, known: Container[str], has_room: bool) -> str:
    """The name to count under: the name itself if it is known or there is room, and otherwise `other`."""
    name = clip(name, limits.NAME_LENGTH, is_name=True)
    return name if has_room or name in known else limits.OVERFLOW_NAME


def timings_json(histogram: Histogram) -> Json | None:
    if not histogram.counts:
        return None
    return {
        "histogram": histogram.encode(),
        "min": histogram.min / 1e9,
        "max": histogram.max / 1e9,
        "sum": histogram.sum / 1e9,
    }


def _steps(series: Series) -> Json:
    timed, failed = {}, {}
    for name, step in series.steps.items():
        if step.latency.counts:
            timed[name] = timings_json(step.latency)
        if failures := step.failure_times.as_json() | _present(finished=step.finished_failures or None):
            failed[name] = failures
    return {"steps": timed, **_present(stepFailures=failed or None)}


def _present(**fields: object) -> Json:
    """Drop the fields that are None, so that those for failures add nothing to a measurement without any."""
    return {name: value for name, value in fields.items() if value is not None}


def _timeline(series: Series) -> list[Json]:
    return [
        {"slot": slot, "failed": item.failed, "histogram": item.encode()}
        | _present(timeouts=item.timeouts.as_json())
        for slot, item in sorted(series.timeline.items())
    ]
