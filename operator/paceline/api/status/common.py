"""The parts of a status that several kinds of resource share. Only the engine writes them."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Json, Stored
from paceline.api.fields import Instant
from paceline.api.results.own_metrics import OwnMetricSummary
from paceline_sdk.shared.packing import Packing

EndPhase = Literal["Succeeded", "Failed", "Cancelled"]
Phase = Literal["Queued", "Preparing", "Provisioning", "Running", "Succeeded", "Failed", "Cancelled"]
END_PHASES = ("Succeeded", "Failed", "Cancelled")


class Condition(Stored):
    """A standard Kubernetes condition."""

    type: str
    status: Literal["True", "False"]
    reason: str
    message: str = ""
    observed_generation: int
    last_transition_time: Instant


class Refit(Stored):
    """A built-in task that was created again with other resources, since the namespace refused its own."""

    task: str
    """The name that the task had at first."""
    attempt: int
    resources: Json


class TaskStatus(Stored):
    """What the operator remembers about a task, which on a cluster is a Job."""

    name: str
    uid: str | None = None
    """Once this is set the task may work, and it is never created again."""
    since: Instant
    """When the task was first asked for. Its startTimeout counts from then."""
    program: bool = False
    """It runs a command or a system, not the SDK."""
    workers: int | None = None
    workers_per_pod: int | None = None
    """This and `workers` are set only if each pod has several workers."""
    started_at: Instant | None = None
    """The instant of a round's barrier, or when a system became ready."""
    ended_at: Instant | None = None
    """When its commands were seen to have ended, if their helpers still had to report."""
    stopped_at: Instant | None = None
    """When its workers were told to stop, or were seen to have finished."""
    released_at: Instant | None = None
    """When it was no longer needed. Its logs are then stored, and it is deleted."""
    refused_since: Instant | None = None
    """When the storage first refused a volume that it could do without."""
    heard: list[int] | None = None
    """Up to 8 workers that had reported before its release, failed ones first. Their logs are kept."""
    refit: Refit | None = None

    @property
    def packing(self) -> Packing | None:
        return Packing(self.workers, self.workers_per_pod) if self.workers and self.workers_per_pod else None


class Demand(Stored):
    """A request for a cache entry, which the DataCache answers in its own status."""

    id: str
    """The UID of the resource that asks, a slash, and a suffix that is unique among its demands."""
    data_cache: str
    key: str
    record: str
    """The record that holds the frozen recipes."""
    parameters: str
    """The request's parameters, as JSON text, which keeps large integers exact."""
    non_identifying: list[str] | None = None
    since: Instant
    agent: str | None = None
    """Locally, the process that fills for this demand."""
    missing_since: Instant | None = None
    """When its DataCache was found deleted."""


class CacheKey(Stored):
    """Identifies one entry of a DataCache."""

    data_cache: str
    key: str


class LiveFigures(Stored):
    """The figures of a load that is running. The counts include the warm-up."""

    succeeded: int | None = None
    failed: int | None = None
    rate: float | None = None
    """The recent rate of successful operations, per second."""
    p50: float | None = None
    """The recent median latency, in seconds."""
    p99: float | None = None
    at_least: list[str] | None = None
    """Which of p50 and p99 fall among operations that timed out, and so are lower bounds."""
    users: int | None = None
    """How many virtual users have started, and have operations left to make."""


class ScenarioProgress(LiveFigures):
    """How one scenario of the running round is doing."""

    name: str
    state: Literal["Waiting", "Running", "Ended"]


class Progress(LiveFigures):
    """What is going on now. It is only for display."""

    summary: str
    """One line for people."""
    activity: Literal["Filling", "Starting", "Measuring"] | None = None
    """What done and total count: a generator's own units, workers that are ready, or the round's length."""
    round: str | None = None
    """The label of the round that is starting or being measured."""
    done: float | None = None
    total: float | None = None
    seconds_left: float | None = None
    scenarios: list[ScenarioProgress] | None = None
    own_metrics: list[OwnMetricSummary] | None = None
    """The workload's own metrics so far, without the warm-up."""


class Outcome(Stored):
    """How a run ends."""

    phase: EndPhase
    reason: str
    message: str


class PastRun(Stored):
    """An earlier run, and the names of its records."""

    run: int
    phase: Phase
    reason: str | None = None
    started_at: Instant | None = None
    finished_at: Instant | None = None
    tags: dict[str, str] | None = None
    parameters_record: str | None = None
    result_record: str | None = None


class Status(Stored):
    """The fields that the status of every kind of resource has."""

    observed_generation: int = -1
    """The generation of the spec that this status describes."""
    conditions: list[Condition] = Field(default_factory=list)
    """Ready, Reconciling and Stalled; for a Benchmark or a suite also Finished."""
    demands: list[Demand] = Field(default_factory=list)
    """The cache entries that this resource needs now."""
    updated_at: Instant | None = None
    """When the status last changed."""
