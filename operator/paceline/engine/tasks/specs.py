"""What a task is made of, in terms that both backends can carry out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from paceline.api.protocol.assignment_parts import VolumeSetup
from paceline.api.references import Slot, Text
from paceline.api.spec.bundle import Bundle
from paceline.api.spec.datacache import AccessMode
from paceline.api.spec.pod import Pod
from paceline.api.status.clones import Source
from paceline.engine.core.state import Address
from paceline.engine.tasks.spec_location import SpecLocation
from paceline_sdk.shared.packing import Packing


def home_path(path: str, *, per_worker: bool = False, below: str = "") -> Text:
    """A path below a pod's home directory, which has the same layout on both backends.

    The home holds `work/`, `parameters/`, `volumes/NAME/` for each mount, and `sources/NAME/` for each entry
    that the worker copies. In a pod with several workers, a folder that is `per_worker` holds one folder for
    each of them, named by its position in the pod.
    """
    if per_worker:
        return Text((Slot("home"), f"/{path}/", Slot("position"), below))
    return Text((Slot("home"), f"/{path}{below}"))


@dataclass(frozen=True)
class Mount:
    """A volume that a task's workers mount.

    With `volume`, all mount that existing volume. Without it, each worker gets its own: a clone of `source`,
    or an empty one.
    """

    name: str
    volume: str | None = None
    source: Source | None = None
    key: str | None = None
    """The key of the cache entry that it must hold."""
    preload: bool = False
    read_only: bool = False
    access_mode: AccessMode = "ReadWriteOnce"
    """The access mode of `volume`. With any but ReadWriteOnce, pods on several nodes can mount it."""
    optional: frozenset[str] = frozenset()
    """Its clone strategy, its access mode or both, if there is a fallback for when the storage refuses
    them."""
    filling: bool = False
    """This task alone writes to `volume`."""
    mount_path: str | None = None
    """Where the program's image expects the data."""
    same_user: bool = False
    """The worker must be the user that filled the entry."""
    clones: int = 1
    """Without `volume`, how many a pod gets: one for each of its workers."""

    @property
    def folders(self) -> list[str]:
        """Where a pod has its volumes, below its home."""
        root = f"volumes/{self.name}"
        return [f"{root}/{position}" for position in range(self.clones)] if self.clones > 1 else [root]

    @property
    def copied(self) -> bool:
        return self.source is not None and self.source.strategy == "Copy"

    @property
    def data(self) -> Text:
        return home_path(f"volumes/{self.name}", per_worker=self.clones > 1, below="/data")

    def setup(self) -> VolumeSetup:
        """What the worker must do to the volume before it uses it."""
        return VolumeSetup(
            name=self.name,
            root=home_path(f"volumes/{self.name}", per_worker=self.clones > 1),
            key=self.key,
            copy_from=home_path(f"sources/{self.name}") if self.copied else None,
            preload=self.preload,
            same_user=self.same_user,
        )


@dataclass(frozen=True)
class LastingAddress:
    """A member's address that was chosen before it started, and that later tasks of the member get too."""

    name: str
    """On a cluster, the name of its Service."""
    address: Address
    record: str
    record_uid: str
    """The address ends with this record, since the operator may not delete a Service."""
    system: str
    """The same for all members of a system, which spread over nodes by it."""


@dataclass(frozen=True)
class SystemSpec:
    """What a system has beyond a command: its ports, its readiness check, and how to run it locally."""

    port: int
    ports: Mapping[str, int]
    ready_path: str | None
    ready_command: tuple[Text, ...]
    stop_timeout: float
    local_command: tuple[Text, ...]
    local_init: tuple[Text, ...]
    local_user: str | None
    lasting: LastingAddress | None = None
    supervised: bool = False
    """Whether a supervisor runs the command, to carry out events."""

    def supervisor_options(self) -> tuple[Text, ...]:
        """What comes between the supervisor's program and the system's command."""
        assert self.lasting
        at = self.lasting.address
        words = [f"--stop-timeout={self.stop_timeout}", f"--host={at.host}", f"--port={at.port}"]
        words += [f"--ready-path={self.ready_path}"] if self.ready_path else []
        ready = (Text(("--ready-command=", *word.parts)) for word in self.ready_command)
        return (*(Text((word,)) for word in words), *ready, Text(("--",)))


@dataclass(frozen=True)
class Program:
    """A command or a system, which a task runs in place of the SDK. It starts when its gate has exited."""

    command: tuple[Text, ...]
    args: tuple[Text, ...] = ()
    server: SystemSpec | None = None
    in_files: bool = False
    """Whether its working directory is the one with the user's files."""
    helper: bool = False
    """Whether a helper from Paceline's own image runs beside it, and reports for it when it has ended."""


@dataclass(frozen=True)
class TaskSpec:
    """Everything that a backend needs to create a task."""

    name: str
    role: str
    """What messages call the task, such as `round "read"`."""
    deadline: float
    """The seconds after which the backend ends the task, in case no operator is there to do so."""
    workers: int = 1
    workers_per_pod: int = 1
    image: str | None = None
    """None means Paceline's own image."""
    needs_node: bool = False
    """Whether it runs JavaScript, so that without `image` it gets Paceline's image with Node."""
    pod: Pod = field(default_factory=Pod)
    env: Mapping[str, Text] = field(default_factory=dict)
    """The pod's variables that have a literal value, with their references replaced."""
    mounts: tuple[Mount, ...] = ()
    parameters: str | None = None
    """The parameters record to mount."""
    bundle: Bundle | None = None
    """The included files, which each worker downloads before its work or its program starts."""
    program: Program | None = None
    location: SpecLocation | None = None
    """Where the user wrote `pod` and `image`. None for a built-in task, which uses its TaskSet's location."""

    @property
    def packing(self) -> Packing:
        return Packing(self.workers, self.workers_per_pod)

    @property
    def server(self) -> SystemSpec | None:
        """None unless the task runs a system."""
        return self.program.server if self.program else None
