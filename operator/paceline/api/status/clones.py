"""The parts of a status that describe cloning: what clones are made from, and what the storage refused."""

from paceline.api.base import Stored
from paceline.api.spec.datacache import Strategy


class Source(Stored):
    """The volume, and perhaps the snapshot, from which an entry's clones are made."""

    strategy: Strategy
    volume: str
    snapshot: str | None = None
    size: int
    storage_class: str | None = None
    read_only_many: bool = False
    """Whether the volume is ReadOnlyMany as well as ReadWriteOnce. Release 0.1.0 made some such volumes."""
    read_write_many: bool = False
    """Whether the volume is ReadWriteMany."""
    replicas: int | None = None
    """For a system with several members, how many. The volume and the snapshot are the first one's, and the
    names of the others' follow from theirs."""


class Fallback(Stored):
    """A way of cloning that the storage refused, so that the run had to use another."""

    without: str
    """The clone strategy or the access mode that the storage refused."""
    reason: str
    message: str
