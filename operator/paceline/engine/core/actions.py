"""The engine's output: the next status, actions for the backend, and orders for workers.

Each child is created with a scope: a label such as `run-3`, by which children are later deleted together.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from paceline.api.base import Json
from paceline.api.protocol.artifacts import ArtifactRoom
from paceline.api.protocol.assignment import Assignment
from paceline.api.protocol.order import OrderName
from paceline.api.protocol.signals import Signal
from paceline.api.reasons import AnyReason
from paceline.api.spec.datacache import AccessMode
from paceline.api.status.clones import Source
from paceline.engine.core.state import Files
from paceline.engine.tasks.specs import TaskSpec
from paceline_sdk.shared.packing import Packing


@dataclass(frozen=True)
class CreateTask:
    """Start a task's workers, as a Job or as local processes."""

    spec: TaskSpec
    scope: str


@dataclass(frozen=True)
class StopTask:
    """Stop a task's programs gracefully, keeping their exit codes and logs."""

    name: str


@dataclass(frozen=True)
class WriteRecord:
    """Store a record. If one of that name exists, it stays as it is."""

    name: str
    scope: str
    files: Files


@dataclass(frozen=True)
class WriteBlobs:
    """Store a record of blobs, and then another record, whose existence shows that the first is complete."""

    name: str
    scope: str
    blobs: Mapping[str, bytes] = field(repr=False)
    """By SHA-256."""
    then: WriteRecord


@dataclass(frozen=True)
class CreateVolume:
    """Create a volume that is empty, or a clone of `source`."""

    name: str
    scope: str
    size: int
    storage_class: str | None
    access_mode: AccessMode
    source: Source | None = None


@dataclass(frozen=True)
class CreateSnapshot:
    """Take a snapshot of one of the resource's volumes."""

    name: str
    scope: str
    volume: str
    snapshot_class: str | None


@dataclass(frozen=True)
class CreateBenchmark:
    """Create the Benchmark of one of a suite's steps."""

    name: str
    scope: str
    spec: Json


@dataclass(frozen=True)
class CancelBenchmark:
    """End the first and only run of a suite's Benchmark."""

    name: str
    uid: str


@dataclass(frozen=True)
class Delete:
    """Delete a child, unless another object has taken its name."""

    kind: Literal["task", "record", "volume", "snapshot", "benchmark"]
    name: str
    uid: str


@dataclass(frozen=True)
class SampleUsage:
    """Sample the systems' CPU and memory, if a sample is due. The backend keeps samples in memory."""

    round: str
    """The round's task."""
    systems: Mapping[str, str]
    """Each system's task, by the system's name."""


@dataclass(frozen=True)
class RecordEvent:
    """Emit a Kubernetes Event about the resource. The local backend ignores it."""

    reason: AnyReason
    message: str
    warning: bool = False


Creation = CreateTask | WriteRecord | WriteBlobs | CreateVolume | CreateSnapshot | CreateBenchmark
Action = Creation | StopTask | CancelBenchmark | Delete | SampleUsage | RecordEvent


@dataclass(frozen=True)
class ScenarioOrders:
    """The workers of a task that run one scenario. Their measurements are also added up on their own."""

    name: str
    workers: range
    assignment: Assignment | None = None
    """What they get instead of the task's assignment. The first of them has the index 0 in it."""


@dataclass(frozen=True)
class Orders:
    """What the coordinator tells a task's workers."""

    order: OrderName = "wait"
    assignment: Assignment | None = None
    """Its values may hold slots, which the coordinator fills for each worker."""
    start_at: float | None = None
    admitted: frozenset[str] | None = None
    """The UIDs of the pods that were at the barrier. Any other pod is refused."""
    task_uid: str | None = None
    artifact_room: ArtifactRoom | None = None
    """How much the coordinator may take from all the workers together. None for a task that is no round."""
    scenarios: tuple[ScenarioOrders, ...] = ()
    signals: tuple[Signal, ...] = ()
    """For a member's supervisor: the events of the round that is running."""
    packing: Packing | None = None
    """None if each pod has one worker."""

    @property
    def start(self) -> float | None:
        """When to pass the barrier, once that is the order."""
        return self.start_at if self.order == "start" else None

    def scenario_of(self, index: int) -> ScenarioOrders | None:
        return next((scenario for scenario in self.scenarios if index in scenario.workers), None)


@dataclass(frozen=True)
class Decision:
    """The result of one reconcile. The status is committed before any action or order takes effect."""

    status: Json
    actions: tuple[Action, ...] = ()
    orders: Mapping[str, Orders] = field(default_factory=dict)
    """By task."""
    wake_at: float | None = None
    """When to reconcile again, even if nothing changes."""
