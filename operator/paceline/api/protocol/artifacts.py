"""The files that a worker offers to have kept with its run."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, InstanceOf

from paceline.api.base import Integer, Stored
from paceline_sdk.shared import artifacts as limits

_Name = Annotated[str, Field(max_length=limits.NAME_BYTES)]
_Count = Annotated[Integer, Field(ge=0, lt=2**63)]


class OfferedFile(Stored):
    """A plain file below the worker's artifacts folder."""

    name: _Name
    """Its path from that folder, with / between the parts."""
    size: _Count
    """Its length in bytes."""


class DroppedFile(Stored):
    """Something in the artifacts folder that cannot be kept."""

    name: _Name
    """Its path, or the start of that."""
    cause: Annotated[str, Field(max_length=200)]
    """Why not, such as `a symbolic link`."""


class Artifacts(Stored):
    """What is in a worker's artifacts folder."""

    files: list[OfferedFile] = Field(default_factory=list, max_length=limits.FILES)
    """The files on offer. The coordinator takes each that still fits, in this order."""
    dropped: list[DroppedFile] = Field(default_factory=list, max_length=limits.DROPPED_NAMED)
    """The first few things that the worker does not offer."""
    dropped_count: _Count = 0
    """How many things it does not offer, including those in `dropped`."""


@dataclass(frozen=True)
class ReceivedFile:
    name: str
    sha256: str
    content: bytes


class ReceivedArtifacts(Artifacts):
    """What the engine finds in a final report: the files that fitted, in place of those on offer."""

    received: list[InstanceOf[ReceivedFile]]


@dataclass(frozen=True)
class ArtifactRoom:
    """How much more a run can keep."""

    size: int
    files: int
