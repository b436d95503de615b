"""What a round's workers and systems used of their machines."""

from pydantic import Field

from paceline.api.base import Stored


class WorkerFigures(Stored):
    """What one worker did, and what it used of its machine."""

    index: int
    pod: int | None = None
    """With workersPerPod, the index of its pod. Its throttling is then the whole pod's."""
    operations: int = 0
    """How many operations it made after the warm-up, whether they succeeded or failed."""
    cpu_seconds: float | None = None
    """The CPU time that all its threads used during `measuredSeconds`."""
    measured_seconds: float | None = None
    """The time from the end of the warm-up to the end of its last operation."""
    throttled_seconds: float | None = None
    """For how much of `measuredSeconds` a CPU limit throttled it."""
    peak_rss: int | None = None
    """Its peak resident memory up to the end of its last operation, in bytes."""
    start_lateness: float = 0.0
    """How many seconds after the round's start it started."""
    started_at: float | None = None
    """When it started, which is the round's `startedAt` plus `startLateness`."""


class UsageSample(Stored):
    """What a system used at one moment of a round."""

    at: float
    """When the sample was taken, in seconds since the round's start."""
    cores: float
    memory: int
    """The memory in use, in bytes."""


class SystemFigures(Stored):
    """What a system under test used of its machine during a round."""

    name: str
    mean_cores: float
    peak_memory: int
    """The most memory that was in use, in bytes."""
    timeline: list[UsageSample] = Field(default_factory=list)
