"""How one run clones an entry, given the entry's strategy, the run's recipe and what the storage has
refused."""

from collections.abc import Collection

from paceline.api.spec.datacache import AccessMode, Storage
from paceline.api.status.clones import Source
from paceline.engine.core.naming import sibling_name


def source_for(source: Source, storage: Storage, refused: Collection[str]) -> Source:
    """The source to clone from. Any entry can be copied, so `cloneStrategy: Copy` also applies to existing
    entries."""
    if storage.clone_strategy == "Copy" or any(each in refused for each in ("Snapshot", "Clone")):
        return source.model_copy(update={"strategy": "Copy", "snapshot": None})
    return source


def member_source(source: Source, member: int) -> Source:
    """All members' names follow from one fill's, so no clone can mix two fills."""
    if not member:
        return source
    snapshot = source.snapshot and sibling_name(source.snapshot, member)
    return source.model_copy(update={"volume": sibling_name(source.volume, member), "snapshot": snapshot})


def member_sources(source: Source) -> list[Source]:
    return [member_source(source, member) for member in range(source.replicas or 1)]


def optional_strategy(source: Source, storage: Storage) -> frozenset[str]:
    """The strategy, if falling back from it is allowed. One that the recipe asks for by name is never given
    up."""
    return frozenset({source.strategy} - {"Copy"} if storage.clone_strategy == "Auto" else ())


def entry_access(source: Source) -> AccessMode:
    """The access mode of the entry's own volume. Release 0.1.0 could give it ReadOnlyMany besides
    ReadWriteOnce."""
    if source.read_write_many:
        return "ReadWriteMany"
    return "ReadOnlyMany" if source.read_only_many else "ReadWriteOnce"


def per_run_access(source: Source, storage: Storage, refused: Collection[str]) -> AccessMode:
    """The access mode of the one clone that all workers read. A copy must be written, so is never
    ReadOnlyMany."""
    copied = source.strategy == "Copy"
    mode: AccessMode = "ReadWriteOnce"
    # Release 0.1.0 gave a volume two modes. Only a driver that attaches nothing, such as a file store's, can
    # mount such a volume, so that storage offers ReadWriteMany.
    if storage.read_write_many or source.read_write_many or (copied and source.read_only_many):
        mode = "ReadWriteMany"
    elif storage.read_only_many and not copied:
        mode = "ReadOnlyMany"
    return "ReadWriteOnce" if mode in refused else mode
