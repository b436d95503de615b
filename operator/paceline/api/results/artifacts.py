"""The files that a run's workers left, as its result lists them."""

from pydantic import Field

from paceline.api.base import Stored


class Artifact(Stored):
    """A file that a worker or a command wrote, and that is kept with the run."""

    round: str
    """The label of its round."""
    worker: int
    """The index of its worker in that round."""
    name: str
    """Its path below the worker's artifacts folder."""
    size: int
    """Its length in bytes."""
    sha256: str
    """The SHA-256 of its content, in hexadecimal."""
    record: str
    """The run's record that holds the content."""


class DroppedArtifacts(Stored):
    """The artifacts of one round that were not kept."""

    round: str
    """The round's label."""
    count: int
    """How many there were."""
    message: str
    """The names of the first few, and why each was dropped."""


class RoundArtifacts(Stored):
    """The record of one round's artifacts, which is written once their content is stored."""

    kept: list[Artifact] = Field(default_factory=list)
    dropped: DroppedArtifacts | None = None
