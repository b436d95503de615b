"""What a worker is told to do: one model for each kind of task. `assignment_parts` has the nested objects."""

from typing import Annotated, Literal

from pydantic import Field

from paceline.api.protocol.archive import WaitingRun
from paceline.api.protocol.assignment_parts import (
    Blob,
    CacheContext,
    CommandContext,
    GeneratorCommandContext,
    ModuleGenerator,
    MonitorQueries,
    PreparedWorkload,
    Seal,
    SystemAddress,
    SystemContext,
    VolumeSetup,
    WorkloadRound,
)
from paceline.api.protocol.caliper import CaliperHost
from paceline.api.protocol.helper import HelperTask
from paceline.api.protocol.message import WORKER_INDEX, Message, RawObject, WorkerIndex
from paceline.api.protocol.remote import RemoteVolume


class BaseAssignment(Message):
    """The fields that every kind has. `Task.assign` sets `total` and `volumes` from the task's spec."""

    kind: str
    index: WorkerIndex = WORKER_INDEX
    """This worker's index in the task, from 0."""
    total: Annotated[int, Field(ge=1)] = 1
    """How many workers the task has."""
    silence: int = 120
    """How many seconds the worker may go without a successful request before it stops its work and exits."""
    files: dict[str, str] = {}
    """The user's text files, by relative path. The worker writes them below $PACELINE_WORKDIR/files."""
    bundle: Blob | None = None
    """A ZIP archive of more files, to unpack into the same folder first. It is absent if there are none."""
    requirements: list[str] = []
    """Packages to install before any of the user's modules is loaded."""
    volumes: list[VolumeSetup] = []
    """The volumes to set up before any other work."""

    def blobs(self) -> list[str]:
        """The digests of all that this task's workers may download."""
        return [self.bundle.sha256] if self.bundle else []


class PrepareAssignment(BaseAssignment):
    """Load the workloads, and let each add to the shared parameters. The result is {parameters}, as text."""

    kind: Literal["prepare"] = "prepare"
    """The kind of task."""
    parameters: str
    """The shared parameters so far, as the text of a JSON object, so that no number is rounded on the way."""
    workloads: list[PreparedWorkload]
    """The workloads, in the order in which to call their prepare_worker_parameters on that one object."""
    caliper: CaliperHost | None = None
    """Present if one of the workloads is JavaScript: its module has a / or ends in .js, .cjs or .mjs."""


class SetupAssignment(BaseAssignment):
    """Set up a Caliper connector. The result is {workerArguments}, a text that each round's workers get."""

    kind: Literal["setup"] = "setup"
    """The kind of task."""
    caliper: CaliperHost
    """The connector's workspace."""
    systems: dict[str, SystemAddress]
    """The run's systems, by name."""
    init: bool
    """Whether to call the connector's init."""
    install: bool
    """Whether to call its installSmartContract."""
    workers: int
    """For how many workers to call its prepareWorkerArguments."""


class RoundAssignment(BaseAssignment):
    """Run this worker's share of a round, from the barrier on. The result is a measurement."""

    kind: Literal["round"] = "round"
    """The kind of task."""
    round: WorkloadRound
    """The workload, and how to pace it."""
    systems: dict[str, SystemAddress]
    """The run's systems, by name."""
    caches: dict[str, CacheContext]
    """The caches that this round uses, by name."""
    outputs: RawObject
    """What earlier rounds published, by their labels. Each value is a list with one object per worker."""
    caliper: CaliperHost | None = None
    """Present if the workload is JavaScript."""


class GenerateAssignment(BaseAssignment):
    """Run a DataCache's generator. The result is {outputs}, with what the generator published."""

    kind: Literal["generate"] = "generate"
    """The kind of task."""
    generator: ModuleGenerator
    """The generator, and what it works on."""


class GateAssignment(BaseAssignment):
    """Write the context, report `ready`, and exit at startAt, so that a command or a system can start."""

    kind: Literal["gate"] = "gate"
    """The kind of task."""
    context: CommandContext | GeneratorCommandContext | SystemContext
    """What to write to $PACELINE_WORKDIR/context.json. The gate itself does not need to understand it."""
    helper: HelperTask | None = None
    """Present if a helper runs beside the command. The gate passes it on to that helper."""
    own_host: str | None = None
    """A member's name in DNS. The gate reports `ready` only once that leads to its own pod."""


class MonitorsAssignment(BaseAssignment):
    """Query Prometheus about a round that has ended. The result is {answers}, with one for each query."""

    kind: Literal["monitors"] = "monitors"
    """The kind of task."""
    monitors: MonitorQueries
    """The queries, and where to send them."""


class SealAssignment(BaseAssignment):
    """Make a filled volume fit for cloning, and write its manifest. The result is {manifest}, as text."""

    kind: Literal["seal"] = "seal"
    """The kind of task."""
    seal: Seal
    """The volume and its manifest."""


class CheckAssignment(BaseAssignment):
    """Set up the volumes, which verifies them, and do nothing else. The result is {}."""

    kind: Literal["check"] = "check"
    """The kind of task."""


class PullAssignment(BaseAssignment):
    """Fill and seal a volume from a remote cache. The result's `outcome` is pulled, absent or failed."""

    kind: Literal["pull"] = "pull"
    """The kind of task."""
    remote: RemoteVolume
    """The volume and its remote entry."""
    max_age: float | None
    """An entry that was generated more seconds ago than this counts as absent."""


class PushAssignment(BaseAssignment):
    """Write a sealed volume to a remote cache. The result's `outcome` is pushed, uploaded, present or
    failed."""

    kind: Literal["push"] = "push"
    """The kind of task."""
    remote: RemoteVolume
    """The volume and its remote entry."""
    upload: str
    """The folder that this push writes to. It is the same for all members."""
    replace: str | None
    """An upload that is damaged or expired, so that an entry which names it is overwritten."""
    bytes: int
    """The size of all members' data."""
    generated_at: int
    """When the data was generated, in seconds since 1970."""


class ArchiveAssignment(BaseAssignment):
    """Write ended runs to an archive. The result is {archived, problems}. It runs in Paceline's image."""

    kind: Literal["archive"] = "archive"
    """The kind of task."""
    url: str
    """The archive."""
    runs: list[WaitingRun]
    """The runs, the oldest first."""
    writer: str
    """The function that writes them, as MODULE:NAME."""


Assignment = Annotated[
    PrepareAssignment
    | SetupAssignment
    | RoundAssignment
    | GenerateAssignment
    | GateAssignment
    | MonitorsAssignment
    | ArchiveAssignment
    | SealAssignment
    | PullAssignment
    | PushAssignment
    | CheckAssignment,
    Field(discriminator="kind"),
]
