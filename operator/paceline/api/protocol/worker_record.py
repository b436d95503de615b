"""The parts of a measurement that are about one worker or its pod, and that are never added up."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from paceline.api.base import Integer, Json, Number, Stored
from paceline_sdk.shared import limits
from paceline_sdk.shared.machine import MACHINE_LENGTH
from paceline_sdk.shared.values import exact_json


def _storable(outputs: Json) -> Json:
    exact_json(outputs, "outputs", limits.OUTPUTS_BYTES)
    return outputs


Seconds = Annotated[Number, Field(ge=0, le=1e18)]
Count = Annotated[Integer, Field(ge=0, lt=2**62)]


class Window(Stored):
    """The part of the round that a worker measured, in seconds from startAt."""

    begin: Seconds
    """When measuring began, after any warm-up."""
    drain_begin: Seconds | None = None
    """From when on the worker only waited for operations in flight. By default sendingEnd."""
    sending_end: Seconds
    """When the period for starting operations ended."""
    end: Seconds
    """When the last operation ended, failed or not, or sendingEnd if that is later."""

    @property
    def last_start(self) -> float:
        """From when on the worker only waited for operations in flight."""
        return self.sending_end if self.drain_begin is None else min(self.drain_begin, self.sending_end)


class Scheduled(Stored):
    """What a paced round asked of one worker after the warm-up."""

    operations: Count
    """How many operations were due."""
    begin: Seconds = 0.0
    """From when they were due, in seconds from the worker's own start."""
    seconds: Seconds
    """Over how many seconds they were due."""


class Usage(Stored):
    """What the worker's process used: from its start, or with `trim` from the end of the first measured
    operation, until `ended`."""

    seconds: Seconds
    """The length of that period."""
    cpu: Seconds
    """The process's CPU time, in seconds."""
    waited: Seconds = 0.0
    """The longest that one thread waited for a CPU, in seconds."""
    throttled: Seconds = 0.0
    """For how many seconds its cgroup was throttled."""
    peak_rss: Count | None = None
    """Its peak resident memory, in bytes."""
    machine: Annotated[str, Field(max_length=MACHINE_LENGTH)] | None = None
    """The kind of machine that it ran on, in words and without a host's name."""


class Trace(Stored):
    """The start times that one record-rate controller recorded."""

    name: str = Field(min_length=1, max_length=400)
    """The file's name."""
    format: Literal["TEXT", "BIN_LE", "BIN_BE"]
    """The file's format."""
    content: str
    """The file, as base64."""
    omitted: Count = 0
    """How many starts were left out to keep to the size limit."""


class WorkerRecord(Stored):
    """The part of a measurement that is about one worker, and is not added up."""

    start_at: Seconds | None = None
    """The start that the coordinator announced, in Unix time."""
    late: Seconds = 0.0
    """How late the worker started its first operation."""
    ended: Seconds = 0.0
    """When the worker had nothing left to start or to wait for."""
    usage: Usage | None = None
    """The CPU time and memory that the worker used."""
    resent: Count = 0
    """How many requests were sent a second time."""
    traces: list[Trace] = Field(default_factory=list, max_length=limits.TRACES)
    """One trace for each record-rate controller."""
    stall: Seconds = 0.0
    """The longest that the worker's own periodic timer was overdue."""
    window: Window | None = None
    """The part of the round that was measured. It is null if no operation was measured."""
    scheduled: Scheduled | None = None
    """What a paced round asked of this worker. It is null where nothing sets a target, as with
    maximum-rate."""
    outputs: Annotated[Json, AfterValidator(_storable)] = Field(default_factory=dict)
    """What the workload published: at most 64 KiB of JSON."""


class MergedWorker(WorkerRecord):
    """One of the workers whose measurements a pod has merged."""

    index: Count
    """Its index in the round."""
    operations: Count
    """How many operations it made after the warm-up, whether they succeeded or failed."""
    latency_sum: Seconds = 0.0
    """The sum of its successful operations' latencies."""
    lateness_sum: Seconds | None = None
    """In a paced round, the sum of its `lateness`."""


class SharedPod(Stored):
    """A pod with several workers."""

    index: Count
    """Its index in the round."""
    workers: Annotated[Count, Field(ge=1)]
    """How many workers it has."""
    cpus: Annotated[Number, Field(gt=0, le=1e6)] | None = None
    """How many CPUs they can use together: its limit, or else its machine's."""
