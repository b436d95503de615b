"""A system under test that Paceline starts and stops."""

from collections.abc import Collection, Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from paceline.api import limits
from paceline.api.base import Integer, Model
from paceline.api.fields import Command, Image, Name, ObjectName, refuse
from paceline.api.references import check_references, references
from paceline.api.spec.pod import Pod
from paceline.api.units import PositiveDuration, Size

Port = Annotated[Integer, Field(ge=1, le=65535)]
_WITH_REFERENCES = (
    ("command",), ("args",), ("readiness", "command"), ("pod", "env"),
    ("local", "command"), ("local", "initCommand"),
)  # fmt: skip


class Readiness(Model):
    """How to tell that a system is ready for load."""

    http: Annotated[str, Field(pattern=r"^/[!-~]*$", max_length=2048)] | None = None
    """An HTTP path that answers with a status from 200 to 399 once the system is ready."""
    command: Command | None = None
    """A command that exits with 0 once the system is ready. It runs beside the system."""

    @model_validator(mode="after")
    def _one_check(self) -> Self:
        if self.http and self.command:
            refuse("set http or command, not both")
        return self


class LocalSystem(Model):
    """How a local run starts a system, as a process instead of a container."""

    command: Command | None = None
    """The command that a local run starts. By default the system's own command and args."""
    init_command: Command | None = None
    """A command that runs first if the system's data directory is empty. It does the setup that an image's
    entrypoint would do."""
    user: Annotated[str, Field(min_length=1, max_length=64)] | None = None
    """The user that the system runs as when the CLI runs as root."""


class System(Model):
    """A server under test, which Paceline starts and stops."""

    image: Image | None = None
    """The system's container image. Paceline's own by default. A local run ignores it."""
    command: Command | None = None
    """The command to run instead of the image's entrypoint."""
    args: Command | None = None
    """The arguments to the command or the entrypoint."""
    replicas: Annotated[Integer, Field(ge=1, le=limits.REPLICAS)] | None = None
    """How many members the system has. They start together, each with its own address and data. 1 by
    default."""
    port: Port
    """The port that the system listens on. In a local run, $(system.port) is a free port instead."""
    ports: Annotated[dict[Name, Port], Field(max_length=16)] = {}
    """Further ports that the system listens on, by name."""
    readiness: Readiness = Field(default_factory=Readiness)
    """How to tell that the system is ready. By default it is ready once its port accepts a TCP connection."""
    stop_timeout: PositiveDuration = 30.0
    """How long the system may take to shut down before it is killed. 30s by default."""
    pod: Pod = Field(default_factory=Pod)
    """Settings for the system's pod."""
    local: LocalSystem = Field(default_factory=LocalSystem)
    """How to start the system in a local run, which cannot use an image."""

    @model_validator(mode="after")
    def _can_start_somewhere(self) -> Self:
        if not (self.image or self.command or self.local.command):
            refuse("set image, command or local.command")
        return self

    @property
    def members(self) -> range:
        return range(self.replicas or 1)

    def address_references(self, prefix: str) -> Iterator[str]:
        """The names of the parts of one address, such as systems.db.host."""
        return (f"{prefix}.{part}" for part in ("host", "port", *(f"ports.{name}" for name in self.ports)))

    def member_references(self, prefix: str) -> Iterator[str]:
        for index in self.members:
            yield from self.address_references(f"{prefix}.members.{index}")

    def check_references(self, known: Collection[str], *place: str | int) -> None:
        own = {f"system.{name}" for name in ("bind", "advertise", "index", "replicas")}
        own |= {*self.address_references("system"), *self.member_references("system")}
        fields = {name: value for name, value in self.dump().items() if name != "image"}
        for where, name in references(fields):
            if not any(where[: len(start)] == start for start in _WITH_REFERENCES):
                refuse(
                    f"$({name}) would stay as it is: only commands and pod.env take references",
                    *place,
                    *where,
                )
        check_references(fields, {*known, *own}, *place)


class SystemStorage(Model):
    """The volume in which a system keeps $(system.path) across a restart."""

    size: Size = 2**30
    """Its size, for each member. 1Gi by default. A local run does not enforce it."""
    storage_class_name: ObjectName | None = None
    """Its StorageClass. The cluster's default class by default."""


class NamedSystem(System):
    """A system under test in a Benchmark's list of systems."""

    name: Name
    """The system's name, by which workloads and references find it."""
    storage: SystemStorage | None = None
    """The claim that holds $(system.path) on a cluster. A system gets one only if it has this field, or if a
    round restarts it."""
