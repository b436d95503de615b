"""What one worker measured in a round. It is validated before any figure is computed from it.

docs/measurements.md describes the encoding of histograms, and how the figures follow from these fields.
"""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError

from paceline.api.base import Integer, Stored
from paceline.api.limits import WORKERS_PER_POD
from paceline.api.protocol.activity import WorkerActivity
from paceline.api.protocol.own_metrics import WorkerMetrics
from paceline.api.protocol.report import TimedOut
from paceline.api.protocol.worker_record import Count, MergedWorker, Seconds, SharedPod, Window, WorkerRecord
from paceline.api.results.latency_logs import LogsRead
from paceline_sdk.shared import limits


class MalformedMeasurement(ValueError):
    """A worker sent something that is not a measurement."""

    def __init__(self, worker: int, problem: str) -> None:
        super().__init__(f"worker {worker} sent a malformed measurement: {problem:.300}")
        self.worker = worker


def _power_of_two(seconds: int) -> int:
    if seconds.bit_count() != 1:
        raise ValueError("must be a power of two")
    return seconds


Name = Annotated[str, Field(max_length=limits.NAME_LENGTH)]


class Timings(Stored):
    """A set of durations: their histogram, and the exact figures that a histogram would round."""

    histogram: str
    """The durations in nanoseconds, as base64 in HdrHistogram's V2 encoding, with three significant
    digits."""
    min: Seconds
    """The shortest, in seconds. It must lie in the histogram's first bucket that is not empty."""
    max: Seconds
    """The longest, in seconds. It must lie in the histogram's last bucket that is not empty."""
    sum: Seconds
    """Their sum, in seconds."""


class Failures(Stored):
    """The operations that failed with one kind of error."""

    kind: Name
    """The kind of error, such as Timeout."""
    count: Annotated[Count, Field(ge=1)]
    """How many operations failed with it."""
    message: str = Field(default="", max_length=limits.MESSAGE_LENGTH)
    """The message of one of them."""


class TimelineItem(Stored):
    """The operations that ended in one interval of the round."""

    slot: Integer = Field(ge=0, lt=limits.INTERVALS)
    """The interval's number. It begins at slot * interval seconds."""
    failed: Count = 0
    """How many failed."""
    histogram: str | None = None
    """The latencies of those that succeeded, as a histogram with two significant digits."""
    timeouts: TimedOut | None = None
    """Those that timed out, if any did."""


class FineItem(TimelineItem):
    """The operations of all names that ended in one second of the round."""

    slot: Integer = Field(ge=0, lt=2**40)
    """The second, counted from startAt."""


class StepFailures(Stored):
    """The failures of one step, which is a timed block inside an operation."""

    timeouts: TimedOut | None = None
    """Those that timed out."""
    failure_time: Timings | None = None
    """The durations of the other failures. They may be rounded down."""
    finished: Count = 0
    """How many of those other failures ran to the step's end."""


class Operation(Stored):
    """The figures of all the operations that have one name."""

    name: Name
    """The name."""
    latency: Timings | None = None
    """The latencies of the successful operations, or null if there were none. The histogram's count is the
    number of successes."""
    service_time: Timings | None = None
    """In a paced round, the successful operations' durations from their real start."""
    errors: list[Failures] = Field(default_factory=list, max_length=limits.ERROR_KINDS + 1)
    """The failed operations, by kind of error."""
    timeouts: TimedOut | None = None
    """The failed operations that timed out. Without it, they are counted from `errors`."""
    failure_time: Timings | None = None
    """The durations of the other failed operations. They may be rounded down."""
    steps: dict[Name, Timings] = Field(default_factory=dict, max_length=limits.STEP_NAMES + 1)
    """The durations of the steps that succeeded, by the step's name."""
    step_failures: dict[Name, StepFailures] = Field(default_factory=dict, max_length=limits.STEP_NAMES + 1)
    """The failures of steps, by the step's name."""
    end: Seconds | None = None
    """When the last operation of this name ended. By default the window's `end`."""
    step_ends: dict[Name, Seconds] = Field(default_factory=dict, max_length=limits.STEP_NAMES + 1)
    """In a merged measurement, for a step that not all workers have: the latest `end` of those that do."""
    timeline: list[TimelineItem] = Field(default_factory=list, max_length=limits.INTERVALS)
    """The operations by the interval in which they ended, including the warm-up. Empty intervals are left
    out."""


class Measurement(WorkerRecord):
    """The result that a worker reports for a round. Times are seconds, and instants count from startAt."""

    version: Literal[1]
    """The version of this format."""
    lateness: Timings | None = None
    """In a paced round, the times from when operations were due until they started, including failed ones."""
    unsent: Timings | None = None
    """In a paced round, how long the operations that were due but never started had waited."""
    interval: Annotated[Integer, Field(ge=1, le=2**40), AfterValidator(_power_of_two)] = 1
    """The length of a timeline's intervals, in seconds. It is a power of two."""
    operations: list[Operation] = Field(max_length=limits.OPERATION_NAMES + 1)
    """The figures, for each operation name."""
    fine_timeline: list[FineItem] = Field(default_factory=list, max_length=limits.FINE_SECONDS)
    """An item for each of the assignment's fineSeconds, even an empty one, as far as there is room."""
    activity: WorkerActivity | None = None
    """When operations succeeded, failed and waited. Without it, the round has no longestOutage."""
    own_metrics: WorkerMetrics | None = None
    """The workload's own counters, gauges and distributions, if it has any."""
    logs: LogsRead | None = None
    """For a command, the latency logs that these figures were read from."""
    workers: Annotated[list[MergedWorker], Field(min_length=1, max_length=WORKERS_PER_POD)] | None = None
    """In a pod's report, the workers whose figures these are. Of the measurement's own fields that they
    have too, only `window` counts, and it covers theirs."""
    pod: SharedPod | None = None
    """In a pod's report, the pod."""


def round_window(measurements: Iterable[Measurement]) -> Window:
    """The window that covers all workers' windows."""
    windows = [item.window for item in measurements if item.window]
    return Window(
        begin=min((window.begin for window in windows), default=0),
        drain_begin=max((window.last_start for window in windows), default=0),
        sending_end=max((window.sending_end for window in windows), default=0),
        end=max((window.end for window in windows), default=0),
    )


def read_measurement(worker: int, sent: object) -> Measurement:
    """Validate what a worker sent, including the rules that span several fields."""
    try:
        measurement = Measurement.model_validate(sent)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        path = ".".join(f"{part!s:.40}" for part in first["loc"]) or "its top level"
        raise MalformedMeasurement(worker, f"{path}: {first['msg']}") from None
    merged = measurement.workers or []
    for window in filter(None, (each.window for each in (measurement, *merged))):
        if not window.begin <= window.sending_end <= window.end:
            raise MalformedMeasurement(worker, "window: begin, sendingEnd and end are out of order")
    if any(each.operations and not each.window for each in merged) or (
        not measurement.window and any(item.latency or item.errors for item in measurement.operations)
    ):
        raise MalformedMeasurement(worker, "window: it is missing, though operations were measured")
    if len({each.index for each in merged}) < len(merged):
        raise MalformedMeasurement(worker, "workers: it has a worker twice")
    if len({second.slot for second in measurement.fine_timeline}) < len(measurement.fine_timeline):
        raise MalformedMeasurement(worker, "fineTimeline: it has a second twice")
    for item in measurement.operations:
        if item.timeouts and item.timeouts.count > sum(failures.count for failures in item.errors):
            raise MalformedMeasurement(worker, f"operation {item.name}: it has more timeouts than errors")
    return measurement
