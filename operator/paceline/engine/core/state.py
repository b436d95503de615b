"""The engine's input: everything that it knows in one reconcile, as frozen values."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from paceline.api.base import Json
from paceline.api.protocol.report import Report
from paceline.engine.core.causes import Cause

Kind = Literal["Benchmark", "DataCache", "BenchmarkSuite"]
Files = Mapping[str, str]
T = TypeVar("T")


@dataclass(frozen=True)
class Resource:
    """A Benchmark, a DataCache or a suite, with its spec and status as unvalidated JSON."""

    kind: Kind
    name: str
    uid: str
    spec: Json
    status: Json = field(default_factory=dict)
    generation: int = 1
    version: str = ""
    """The resourceVersion, or its local equivalent. A status is written only if it has not changed."""
    namespace: str = ""
    annotations: Mapping[str, str] = field(default_factory=dict)
    suite: str | None = None
    """On a cluster, the UID of the suite that made it."""
    scope: str = ""
    """The scope of the suite's run that made it."""
    damage: str | None = None
    """In a listing, why it cannot be read. It then has only its kind, its name and a local run's number."""


@dataclass(frozen=True)
class Address:
    """Where a system listens."""

    host: str
    port: int
    ports: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def with_ports(cls, host: str, ports: Mapping[str, int]) -> "Address":
        """`ports` has the main one under ""."""
        return cls(host, ports[""], {name: port for name, port in ports.items() if name})


@dataclass(frozen=True)
class ObservedWorker:
    """A worker's pod or process as the backend sees it, whatever the worker has reported."""

    index: int
    """The pod's. It is the worker's too, unless the task has several workers in each pod."""
    uid: str
    phase: Literal["pending", "running", "ended", "lost"]
    """In a gated task, `running` means that the program has started."""
    exit_code: int | None = None
    """Negative for a signal, where the backend can tell."""
    cause: str = ""
    ready: bool = False
    digest: str | None = None
    longest_run: float | None = None
    """An upper bound on how long an ended program ran, for a backend that learns of its end late."""
    at_gate: bool = False
    """The exit code is the gate's, and the program never started."""
    helper_exit: int | None = None
    """The exit code of the helper beside the program, once that has ended."""

    @property
    def over(self) -> bool:
        return self.phase in ("ended", "lost")


@dataclass(frozen=True)
class ObservedTask:
    """A task's Job or its local processes."""

    uid: str
    workers: tuple[ObservedWorker, ...] = ()
    address: Address | None = None
    fully_created: bool = True
    """False while a part of it, such as a system's Service, is still to be created."""
    deleting: bool = False


@dataclass(frozen=True)
class Child:
    """A record, a volume, a snapshot, or a suite's Benchmark."""

    uid: str
    scope: str
    deleting: bool = False
    ready: bool = False
    """Of a snapshot."""
    problem: str | None = None
    """Why a snapshot is not ready, or a volume cannot be filled."""
    size: int = 0
    """Of a snapshot: the least that a clone must ask for."""


@dataclass(frozen=True)
class StorageCapabilities:
    """The classes that a cache's volumes would use, and which clone strategies cannot work with them."""

    storage_class: str | None = None
    snapshot_class: str | None = None
    missing: Mapping[str, str] = field(default_factory=dict)
    """Why each clone strategy that is known not to work does not."""
    copies_only: bool = False
    """Recipes' choices of strategy do not apply here."""


@dataclass(frozen=True)
class Platform:
    """How a backend differs from the other, in the engine's terms."""

    barrier_lead: float
    """How far ahead a start instant lies, so that every worker learns of it in time."""
    progress_interval: float
    fill_grace_period: float
    """How long a fill goes on with nobody waiting, as between a run and the one that replaces it."""
    end_lag: float = 0.0
    """How long it takes, as a rule, until the end of a process shows in its task's state."""
    up_since: float = 0.0
    """When the coordinator started. Before that, workers could not report."""
    cache_cap: int | None = None
    """The most bytes that all caches of a namespace may keep."""
    artifact_bytes: int = 4 * 2**20
    """The most that one run keeps of its artifacts. On a cluster they are in etcd."""
    archive_attempts: int | None = None
    """How many uploads in a row may fail before the next run has to end first. None means no limit."""
    lasting_folders: bool = False
    """What a task writes to any folder outlasts it. On a cluster that takes a volume."""
    worker_budget: int | None = None
    """The most workers that the rounds of all namespaces may have at once."""
    starting_per_node: int | None = None
    """The most runs whose pods may be starting at once, for each node that they start on."""
    cluster_assigns_user: bool = False
    """A pod that names no user runs as one that the cluster chooses, and not as Paceline's own."""
    agent: str | None = None
    """Locally, this CLI's ID. Several CLIs share the caches, and each runs its own fills."""
    backend: Literal["local", "cluster"] = "cluster"
    """Written into results. A remote cache also needs it, since only a cluster runs images."""
    machine: str | None = None
    """Locally, the kind of machine. It is only written into results."""


class Read(Generic[T]):
    """A request for something too large or too costly to observe in every reconcile. See `reads`."""


class NeedsRead(Exception):
    """Interrupts the engine. The controller makes the read, and runs the engine again with the answer."""

    def __init__(self, read: Read[Any]) -> None:
        super().__init__(read)
        self.read = read


@dataclass(frozen=True)
class ObservedState:
    """A resource, its children by name, its peers, its workers' reports, and the time."""

    resource: Resource
    platform: Platform
    tasks: Mapping[str, ObservedTask] = field(default_factory=dict)
    records: Mapping[str, Child] = field(default_factory=dict)
    volumes: Mapping[str, Child] = field(default_factory=dict)
    snapshots: Mapping[str, Child] = field(default_factory=dict)
    benchmarks: Mapping[str, Child] = field(default_factory=dict)
    refusals: Mapping[str, Cause] = field(default_factory=dict)
    """Why the last attempt to create each of these children was refused."""
    peers: tuple[Resource, ...] = ()
    """The resources of the namespace. For a Benchmark, a backend may leave out the Benchmarks."""
    agents: frozenset[str] = frozenset()
    """Locally, the other CLIs that are alive."""
    reports: Mapping[str, Mapping[int, Report]] = field(default_factory=dict)
    answers: Mapping[Read[Any], Any] = field(default_factory=dict)
    memo: dict[Hashable, Any] = field(default_factory=dict)
    """The cache of `once`. It may be emptied at any time."""
    now: float = 0.0
    entropy: int = 0
    """64 random bits."""

    def read(self, read: Read[T]) -> T:
        """The answer, if the controller has fetched it. Otherwise this raises NeedsRead."""
        if read not in self.answers:
            raise NeedsRead(read)
        if isinstance(answer := self.answers[read], Exception):  # the record is damaged
            raise answer
        return cast(T, answer)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Cache a value between reconciles. It must depend only on the spec and on records."""
        if key not in self.memo:
            self.memo[key] = work()
        return cast(T, self.memo[key])

    def data_cache(self, name: str) -> Resource | None:
        return next((peer for peer in self.peers if peer.kind == "DataCache" and peer.name == name), None)


class ObjectRef(NamedTuple):
    """A resource's key in the work queue. Locally the namespace is empty."""

    kind: Kind
    namespace: str
    name: str
