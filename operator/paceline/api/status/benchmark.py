"""A Benchmark's status."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Json, Stored
from paceline.api.fields import Instant
from paceline.api.results.round import RoundSummary
from paceline.api.status.archive import ArchiveStatus
from paceline.api.status.clones import Fallback, Source
from paceline.api.status.common import Outcome, PastRun, Phase, Progress, Status, TaskStatus
from paceline.api.status.remote import DataSource, RemoteWarning


class CacheUse(Stored):
    """The cache entry that a run uses for one of its caches."""

    name: str
    data_cache: str
    key: str
    """The hash of what identifies the data."""
    hit: bool | None = None
    """Whether the data was there already. Absent until that is known."""
    dirty: bool = False
    """In Shared mode: the run before this one did not end cleanly."""
    parameters: Json | None = None
    """The parameters that made the data."""
    message: str | None = None
    """On a miss, what differs from the nearest entry."""
    one_node: bool = False
    """Its workers mount one volume, which keeps each round on one node."""
    warning: str | None = None
    """Set if the system's image is not the one that filled the entry, or the entry lacks some of the fill."""
    pulled: bool | None = None
    """True if the run waited for the entry, and that came from the remote cache."""
    remote_warnings: list[RemoteWarning] | None = None
    """What went wrong with the remote cache during the fill that the run waited for."""
    source: Source | None = None
    """What clones are made from."""
    fallbacks: list[Fallback] = Field(default_factory=list)
    """The clone strategies and access modes that the storage refused, and that the run does without."""

    @property
    def data_source(self) -> DataSource | None:
        """Where the run's data came from. None until the entry is granted."""
        if self.source is None:
            return None
        return "local" if self.hit else "remote" if self.pulled else "generated"


class Admission(Stored):
    """A run's place in the queue for an exclusive group and for the worker budget."""

    state: Literal["Waiting", "Claiming", "Admitted"]
    """Claiming means that it is next, unless another run has reached that state at the same moment."""
    group: str | None = None
    """The exclusive group that the run waits for or holds."""
    workers: int
    """Its part of the worker budget: the size of its largest round."""
    behind: str | None = None
    """The UID of the Benchmark that is directly ahead of it."""


ItemState = Literal["Waiting", "Starting", "Running", "Closing", "Done"]


class PlanCursor(Stored):
    """Where a run is in its plan. The items before this one are over, and those after it are Waiting."""

    item: str
    """The item's name, such as parameters, caches, systems-1, round-3 or result."""
    state: ItemState
    """How far the item has come."""


class EventStatus(Stored):
    """What has become of one event of the round that is running."""

    member: int | None = None
    """The member that it is for, once that is known."""
    at: Instant | None = None
    """When it began."""
    until: Instant | None = None
    """When the member was continued or started again, or the command ended."""
    problem: str | None = None
    settled: bool = False
    """Nothing more will come of it."""
    awaited_since: Instant | None = None
    """Since when the round, which has ended, waits for the member to be ready again."""


class BenchmarkStatus(Status):
    """The state of a Benchmark's latest run, and a list of its earlier runs."""

    phase: Phase = "Queued"
    """Where the latest run is."""
    run: int = 0
    """The latest run's number."""
    tags: dict[str, str] | None = None
    """The tags that the latest run started with."""
    reason: str | None = None
    """Why the run ended, or what it waits for, as one word."""
    message: str | None = None
    """The reason, as a sentence."""
    progress: Progress | None = None
    """What is going on now."""
    started_at: Instant | None = None
    """When the run started."""
    finished_at: Instant | None = None
    """When the run ended."""
    caches: list[CacheUse] = Field(default_factory=list)
    """Each cache's key, and whether it was a hit."""
    rounds: list[RoundSummary] = Field(default_factory=list)
    """Figures and verdicts of the rounds that have ended. Times are seconds."""
    parameters_record: str | None = None
    """The ConfigMap with the shared parameters and the seed."""
    result_record: str | None = None
    """The ConfigMap with the whole result."""
    history: list[PastRun] = Field(default_factory=list)
    """Earlier runs, the latest first."""
    archive: ArchiveStatus | None = None
    """With spec.archive, the runs that wait for the store, and why."""
    spec_hash: str | None = None
    """Identifies the spec that the run started from."""
    files_hash: str | None = None
    """Identifies the content of filesFrom that the run started from."""
    cursor: PlanCursor | None = None
    """The item of the run's plan that is being worked on, and its state. Absent while the run is queued."""
    events: list[EventStatus] | None = None
    """The events of the round that is running."""
    tasks: list[TaskStatus] = Field(default_factory=list)
    """The run's Jobs that still exist."""
    replaced: list[str] = Field(default_factory=list)
    """The Jobs that were created again under other names, since the storage refused a volume."""
    clean: list[str] = Field(default_factory=list)
    """The demands of the last run that completed its rounds. Shared caches read it."""
    admission: Admission | None = None
    """The run's place in the queue for its group and its workers. It stays until its pods have ended."""
    ending: Outcome | None = None
    """How the run will end, once its workers have stopped and its result is stored."""
