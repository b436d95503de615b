"""The parts of the assignments that move a volume from or to a remote cache."""

from paceline.api.protocol.message import Message, WorkerPath


class LoadedBy(Message):
    """What tells one build of a loaded system from another. The worker adds its own platform."""

    image: str | None
    """The digest of the system's image, or null in a local run."""
    program: str | None
    """In a local run, the system's program. The worker takes the digest of its file."""


class RemoteVolume(Message):
    """One volume, and the remote entry that it is a member of."""

    url: str
    """The remote cache's URL."""
    root: WorkerPath
    """The directory of manifest.json and data/."""
    data_cache: str
    """The DataCache's name."""
    key: str
    """The entry's cache key."""
    scope: str | None
    """Who shares the entry, or null."""
    system: LoadedBy | None
    """Null for plain files."""
    member: int
    """Which of the entry's volumes this is, from 0."""
    members: int
    """How many volumes the entry has."""
