"""Checking a Ready entry's own volume before the entry is granted again.

The local backend can read the volume, and does so each time. On a cluster the check needs a task, so it runs
only after a clone has failed its own check. The entry is discarded only if the volume itself differs from its
manifest.
"""

from dataclasses import dataclass

from paceline.api.protocol.assignment import CheckAssignment
from paceline.api.reasons import Reason
from paceline.api.status.clones import Source
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import entry_access, member_sources
from paceline.engine.cache.grants import PendingDemand
from paceline.engine.cache.repair import renew_clone_source
from paceline.engine.core.errors import Failure
from paceline.engine.core.state import Read
from paceline.engine.tasks.specs import Mount, TaskSpec


@dataclass(frozen=True)
class ReadDamage(Read[str | None]):
    """How a volume differs from its manifest: empty if it does not, and None if only a task can tell."""

    volume: str
    key: str


def check_data(attempt: Attempt, demands: list[PendingDemand]) -> None:
    """Raise if the data is damaged. While `suspected_at` is set, the entry is not granted."""
    entry, source = attempt.entry, attempt.entry.source
    assert source
    ungranted = {pending.demand.id for pending in demands} - {user.demand for user in entry.users}
    under_way = any(task_status.released_at is None for task_status in entry.tasks)
    if entry.phase != "Ready" or entry.shared or entry.candidate or not (ungranted or under_way):
        return
    found = [attempt.observed.read(ReadDamage(each.volume, entry.key)) for each in member_sources(source)]
    damage = next(filter(None, found), found[0])
    if damage is None and entry.suspected_at:
        damage = _check_in_a_task(attempt, source)
        if damage is None:
            return
    if damage:
        raise Failure(Reason.ENTRY_DAMAGED, f"the entry was damaged: {damage}")
    entry.suspected_at, entry.progress = None, None
    attempt.tasks.release()


def _check_in_a_task(attempt: Attempt, source: Source) -> str | None:
    """The damage that a task finds: empty if there is none, and None while the task is running."""
    entry = attempt.entry
    attempt.set_progress("a clone of it was bad")
    try:
        checked = [_is_checked(attempt, *each) for each in enumerate(member_sources(source))]
        if not all(checked):
            return None
    except Failure as failure:
        if failure.reason == Reason.BAD_CLONE:
            return failure.message
        attempt.tasks.obstacle = None
        message = f"{entry.key:.12} is kept, though it could not be checked: {failure.message}"
        attempt.builder.record_event(Reason.ENTRY_UNCHECKED, message, warning=True)
        return ""
    attempt.builder.record_event(
        Reason.ENTRY_WHOLE, f"a clone of {entry.key:.12} was bad, but its volume is whole"
    )
    # The volume is intact, so the snapshot or the strategy may be at fault, unless others are cloning it.
    itself = f"DataCache/{attempt.observed.resource.name}"
    if source.strategy != "Copy" and all(user.holder == itself for user in entry.users):
        renew_clone_source(attempt)
    return ""


def _is_checked(attempt: Attempt, member: int, source: Source) -> bool:
    """Each volume has a task of its own, since two members' volumes may be in different zones."""
    entry, timeout = attempt.entry, attempt.spec.start_timeout
    mount = Mount(
        "the-entry",
        volume=source.volume,
        key=entry.key,
        read_only=True,
        access_mode=entry_access(source),
        same_user=entry.assigned_user and attempt.spec.system is not None,
    )
    spec = TaskSpec(
        name=attempt.member_name(f"recheck-{entry.suspected_at:.0f}", member),
        role="the check",
        deadline=2 * timeout,
        pod=attempt.step_pod,
        mounts=(mount,),
    )
    return attempt.tasks.step(spec, timeout, CheckAssignment()) is not None
