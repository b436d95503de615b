"""What the engine asks for only when it needs it, since it is too costly to observe in every reconcile.

Each class is a request, and its type argument is the type of the answer. See `ObservedState.read`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from paceline.api.results.suite_table import VariantTable
from paceline.engine.core.blobs import BlobRef
from paceline.engine.core.causes import Cause
from paceline.engine.core.state import Files, Read, Resource, StorageCapabilities
from paceline.results.aggregate.commands import Values
from paceline.results.aggregate.usage import Stretch


@dataclass(frozen=True)
class OrphanPod:
    """A pod that is still running, though its Benchmark is gone or no longer admitted."""

    namespace: str
    benchmark: str
    group: str | None
    """The label value of its exclusive group."""


@dataclass(frozen=True)
class AdmissionQueue:
    """The runs that are admitted or wait to be, and the pods that still take up room.

    A backend may leave out waiting runs that cannot change the asker's turn.
    """

    runs: tuple[Resource, ...]
    orphans: tuple[OrphanPod, ...] = ()


@dataclass(frozen=True)
class ReadRecord(Read[Files | None]):
    """A record's files, or None if the resource with the UID `owner` has no such record."""

    name: str
    owner: str


@dataclass(frozen=True)
class ReadStepRecord(ReadRecord):
    """A record of one of a suite's Benchmarks. That one's name spares the local backend a search."""

    benchmark: str


@dataclass(frozen=True)
class ReadFiles(Read[Files | None]):
    """A ConfigMap that the user names."""

    name: str


@dataclass(frozen=True)
class CheckBlob(Read[Cause | None]):
    """Why workers could not download this blob now, if they could not."""

    blob: BlobRef


@dataclass(frozen=True)
class ReadBenchmarks(Read[Mapping[str, Resource]]):
    """A suite's own Benchmarks, by name. One that is gone is left out."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class ReadTables(Read[Sequence[VariantTable]]):
    """Each variant's rows of a suite's table. All its steps' results together would not fit in memory."""

    results: tuple[tuple[ReadStepRecord, ...], ...]
    """For each variant, the result records of its repetitions."""
    repetitions: int
    most_rows: int


@dataclass(frozen=True)
class ReadLogs(Read[Mapping[int, str]]):
    """The end of each worker's log, by index. A log that cannot be read now is left out."""

    task: str
    indexes: tuple[int, ...]
    tail_bytes: int


@dataclass(frozen=True)
class ReadObstacle(Read[Cause | None]):
    """Why a task's workers have not started."""

    task: str
    reported: frozenset[int] = frozenset()
    """The workers that have sent a report."""


@dataclass(frozen=True)
class ReadOrphans(Read[bool]):
    """Whether a deleted resource still has workers."""

    owner: str


@dataclass(frozen=True)
class ReadAdmissionQueue(Read[AdmissionQueue]):
    """The runs that compete for exclusive groups or workers, in this namespace or, with a budget, in all."""

    group: str | None
    budget: int | None
    after: str | None
    """A version of the resource that asks. If given, the answer has every write that was made before it."""


@dataclass(frozen=True)
class AcquireStartSlot(Read[bool]):
    """Whether this task may be created now. If not, the resource is woken when it may."""

    task: str
    can_wait: bool


@dataclass(frozen=True)
class ReadStorage(Read[StorageCapabilities]):
    """Which clone strategies these classes support. None means the cluster's default class."""

    storage_class: str | None
    snapshot_class: str | None


@dataclass(frozen=True)
class Refresh(Read[None]):
    """Read one object live, and observe again. The engine does so before it acts on an absence."""

    kind: Literal["task", "volume", "snapshot", "Benchmark", "DataCache"]
    name: str


@dataclass(frozen=True)
class ReadUsage(Read[Mapping[str, Sequence[Stretch]]]):
    """What has been sampled of each system for this round's task."""

    round: str


@dataclass(frozen=True)
class ReadValues(Read[Mapping[int, Values]]):
    """What each regex finds in each worker's output. A worker whose log cannot be read now is left out."""

    task: str
    workers: int
    regexes: tuple[str, ...]


@dataclass(frozen=True)
class ReadPortClosed(Read[bool | None]):
    """Whether a system's pod refuses a connection to this port. None where systems have no pods."""

    task: str
    port: int
