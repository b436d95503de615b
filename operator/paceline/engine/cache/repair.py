"""Repairing or discarding a Ready entry whose storage has been changed from outside."""

from collections.abc import Mapping

from paceline.api.reasons import Reason
from paceline.api.status.clones import Source
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import member_sources
from paceline.engine.cache.strategy import UNTRIED, offer_for
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadRecord, Refresh
from paceline.engine.core.state import Child, ObservedState


def missing_volume(observed: ObservedState, source: Source) -> str | None:
    """The name of a member's volume that has been deleted."""
    if lost := _first_missing([each.volume for each in member_sources(source)], observed.volumes):
        observed.read(Refresh("volume", lost))
    return lost


def _first_missing(names: list[str], children: Mapping[str, Child]) -> str | None:
    return next((name for name in names if name not in children or children[name].deleting), None)


def inspect(attempt: Attempt, *, asked_for: bool) -> None:
    """Raise if the entry's volume or manifest is gone. If it only needs a snapshot, return to the snapshot
    step."""
    entry, observed, source = attempt.entry, attempt.observed, attempt.entry.source
    assert source
    if missing_volume(observed, source):
        raise Failure(Reason.ENTRY_LOST, f"the volume of {entry.key:.12} was deleted")
    if entry.shared:
        return
    manifest = entry.manifest_record or ""
    if (
        manifest not in observed.records
        and observed.read(ReadRecord(manifest, observed.resource.uid)) is None
    ):
        raise Failure(Reason.ENTRY_LOST, f"the manifest of {entry.key:.12} was deleted")
    snapshots = [each.snapshot for each in member_sources(source) if each.snapshot]
    if lost := _first_missing(snapshots, observed.snapshots):
        observed.read(Refresh("snapshot", lost))
        message = f"the snapshot of {entry.key:.12} was deleted, and is rebuilt from its volume"
        attempt.builder.record_event(Reason.SNAPSHOT_LOST, message, warning=True)
        renew_clone_source(attempt)
    elif asked_for and not entry.users and entry.rejected.get("Snapshot", "").startswith(UNTRIED):
        storage = attempt.spec.storage
        if storage.clone_strategy == "Auto" and "Snapshot" not in offer_for(observed, storage).missing:
            attempt.builder.record_event(
                Reason.SNAPSHOTS_FOUND, f"the storage now offers snapshots: taking one of {entry.key:.12}"
            )
            del entry.rejected["Snapshot"]
            renew_clone_source(attempt)


def renew_clone_source(attempt: Attempt) -> None:
    """Return to the snapshot step, which takes a new snapshot if that is the strategy, and verifies a
    clone."""
    entry = attempt.entry
    entry.phase, entry.agent = "Filling", attempt.observed.platform.agent
    # The time is part of the check task's name, so a check that is running starts again afterwards.
    entry.suspected_at = entry.suspected_at and int(attempt.observed.now) + 1
    attempt.tasks.release()
    attempt.go_to("snapshot")
