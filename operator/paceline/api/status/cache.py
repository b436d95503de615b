"""A DataCache's status: its entries, and who may use them."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Json, Stored
from paceline.api.fields import Instant
from paceline.api.status.clones import Source
from paceline.api.status.common import Demand, Progress, Status, TaskStatus
from paceline.api.status.remote import RemoteState

FillStep = Literal["recipe", "pull", "inputs", "generate", "stop", "seal", "push", "snapshot", "verify"]


class Grant(Stored):
    """Permission for one run or fill to use an entry."""

    demand: str
    holder: str
    """The kind and name of the resource that uses the entry."""
    hit: bool
    dirty: bool = False


class Entry(Stored):
    """One data set of a DataCache, generated for one set of identifying inputs."""

    key: str
    """The hash of everything that identifies the data."""
    phase: Literal["Filling", "Ready", "Failed"] = "Filling"
    step: FillStep | None = "recipe"
    """The step that the fill has reached."""
    attempt: int
    parameters: Json = Field(default_factory=dict)
    """The parameters that made the data."""
    identity: dict[str, str] = Field(default_factory=dict)
    """The inputs that the key was computed from. Long values are shown by their hash."""
    reason: str | None = None
    message: str | None = None
    """Why the fill failed, or what it waits for."""
    miss: str | None = None
    """How the request that created this entry differed from the most similar existing entry."""
    progress: Progress | None = None
    source: Source | None = None
    """The volume and snapshot that hold the data, and how they are cloned."""
    manifest_record: str | None = None
    """The ConfigMap that holds the entry's exact manifest."""
    rejected: dict[str, str] = Field(default_factory=dict)
    """For each clone strategy that would be better than the one in use, why it was rejected."""
    rejected_at: Instant | None = None
    """When a strategy was last rejected."""
    retries: int = 0
    """How often the rejected strategies have been tried again."""
    candidate: Source | None = None
    """The strategy that is being tried again. It replaces source if a test clone passes verification."""
    failing_since: Instant | None = None
    """Since when the snapshot that is being taken has been reporting errors."""
    copied_inputs: list[str] = Field(default_factory=list)
    """The inputs that the fill copies, because the storage refused to clone them."""
    images: dict[str, str] = Field(default_factory=dict)
    """The digests of the images that generated the data."""
    remote: RemoteState | None = None
    """What the fill has done with the DataCache's remote cache."""
    bytes: int | None = None
    """The size of the data, in bytes."""
    created_at: Instant
    fill_seconds: float | None = None
    last_used_at: Instant | None = None
    hits: int = 0
    users: list[Grant] = Field(default_factory=list)
    """The runs and fills that may clone the entry now. An entry with users is never evicted."""
    waiters: list[str] = Field(default_factory=list)
    """The demands that are waiting for the fill."""
    assigned_user: bool = False
    """Whether the entry was filled with the chart's workers.clusterAssignsUser turned on."""
    shared: bool = False
    dirty: bool = False
    """In Shared mode, whether the last run that used the volume did not end cleanly."""
    snapshots: int = 0
    """How many snapshots have been taken of the volume."""
    step_since: Instant | None = None
    unwanted_since: Instant | None = None
    suspected_at: Instant | None = None
    """When a clone of the entry was found to be damaged. The entry is checked before it is granted again."""
    needs: list[Demand] = Field(default_factory=list)
    """The demands that the fill makes on the caches that are its inputs."""
    agent: str | None = None
    """In a local run, the CLI process that fills the entry."""
    tasks: list[TaskStatus] = Field(default_factory=list)

    @property
    def pulled(self) -> bool:
        return self.remote is not None and self.remote.pull == "Pulled"


class DataCacheStatus(Status):
    """A DataCache's entries, and totals of how they were used."""

    entries: list[Entry] = Field(default_factory=list)
    """The cached data sets, one for each distinct set of identifying inputs."""
    ready: int = 0
    """How many entries are ready to be cloned."""
    bytes: int = 0
    """The total size of the ready entries' data, in bytes."""
    hits: int = 0
    """How many requests found their entry ready."""
    misses: int = 0
    """How many requests had to wait for a fill."""
    attempts: int = 0
    """How many fills were started."""
    evictions: int = 0
    """How many entries were evicted."""
    message: str | None = None
    """What is wrong with the cache, or which of its limits is exceeded."""
    progress: Progress | None = None
    """What the cache is doing now."""
