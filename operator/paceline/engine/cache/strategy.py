"""Choosing how an entry is cloned, and verifying one clone before any run relies on that strategy."""

from paceline.api.protocol.assignment import CheckAssignment
from paceline.api.reasons import Reason
from paceline.api.spec.datacache import Storage, Strategy
from paceline.api.status.clones import Source
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import member_sources, optional_strategy
from paceline.engine.core.actions import CreateSnapshot
from paceline.engine.core.builder import RETRY
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadStorage, Refresh
from paceline.engine.core.state import ObservedState, StorageCapabilities
from paceline.engine.tasks.refused_claims import REFUSAL_TIMEOUT
from paceline.engine.tasks.specs import Mount, TaskSpec

ORDER: tuple[Strategy, ...] = ("Snapshot", "Clone", "Copy")
UNTRIED = "not offered: "


def offer_for(observed: ObservedState, storage: Storage) -> StorageCapabilities:
    return observed.read(ReadStorage(storage.storage_class_name, storage.volume_snapshot_class_name))


def choose(attempt: Attempt) -> Strategy:
    """The best strategy that is not known to fail."""
    entry, storage = attempt.entry, attempt.spec.storage
    offer = offer_for(attempt.observed, storage)
    entry.rejected |= {name: UNTRIED + reason for name, reason in offer.missing.items()}
    if offer.copies_only:
        return "Copy"
    if storage.clone_strategy == "Auto":
        return next(strategy for strategy in ORDER if strategy not in entry.rejected)
    if reason := entry.rejected.get(storage.clone_strategy):
        raise Failure(
            Reason.STRATEGY_UNAVAILABLE,
            f"cloneStrategy {storage.clone_strategy} does not work here ({reason}): use Auto",
        )
    return storage.clone_strategy


def take_snapshot(attempt: Attempt, source: Source) -> None:
    """The fill's snapshot step. If the strategy is rejected, the step starts again with the next one."""
    source.strategy = choose(attempt)
    try:
        if is_clonable(attempt, source):
            attempt.go_to("verify")
    except Failure as failure:
        reject(attempt, source.strategy, failure)


def verify(attempt: Attempt, source: Source) -> bool:
    """The fill's verify step. If the clone fails its check, the fill returns to the snapshot step."""
    try:
        return clone_check_passes(attempt, source)
    except Failure as failure:
        # Whatever made the check fail, the entry's own data is good, and Copy remains, which needs no check.
        reject(attempt, source.strategy, failure)
        return False


def is_clonable(attempt: Attempt, source: Source) -> bool:
    """Take each member's snapshot if the strategy needs it, and say if all are ready. Raises if one fails."""
    entry, observed = attempt.entry, attempt.observed
    if source.strategy != "Snapshot":
        source.snapshot = None
        return True
    source.snapshot = _name(attempt, f"snapshot-{entry.snapshots + 1}")
    volumes = {each.snapshot or "": each.volume for each in member_sources(source)}
    found = {name: snapshot for name in volumes if (snapshot := observed.snapshots.get(name))}
    awaited = [name for name in volumes if not (name in found and found[name].ready)]
    if not awaited:
        source.size = max(source.size, *(snapshot.size for snapshot in found.values()))
        entry.snapshots, entry.failing_since = entry.snapshots + 1, None
        return True
    attempt.set_progress("taking a snapshot")
    attempt.builder.requeue_after(RETRY)
    for name in (each for each in awaited if each not in found):
        snapshot_class = offer_for(observed, attempt.spec.storage).snapshot_class
        attempt.builder.actions.append(CreateSnapshot(name, attempt.scope, volumes[name], snapshot_class))
    problem = next(filter(None, (_problem_of(observed, name) for name in awaited)), None)
    if problem:
        attempt.tasks.obstacle = Cause(Reason.SNAPSHOT_FAILED, problem)
        entry.failing_since = entry.failing_since or observed.now
    elif len(found) == len(volumes):
        # A refusal may only have expired or been lost in a restart, so its absence is no proof.
        entry.failing_since = None
    if (problem and _fallback_is_due(attempt)) or attempt.step_overdue(attempt.spec.start_timeout):
        for name in awaited:
            observed.read(Refresh("snapshot", name))
        raise Failure(Reason.SNAPSHOT_FAILED, problem or "its snapshot did not become ready in time")
    return False


def _problem_of(observed: ObservedState, name: str) -> str | None:
    if snapshot := observed.snapshots.get(name):
        return snapshot.problem
    refusal = observed.refusals.get(name)
    return refusal.explain_refusal("the snapshot cannot be created") if refusal else None


def clone_check_passes(attempt: Attempt, source: Source) -> bool:
    """Make one clone and check it, since some provisioners bind an empty volume in its place. Raises if it
    fails."""
    if source.strategy == "Copy":
        return True
    attempt.set_progress(f"checking a clone ({source.strategy})")
    timeout, optional = attempt.spec.start_timeout, optional_strategy(source, attempt.spec.storage)
    spec = TaskSpec(
        name=_name(attempt, f"check-{source.strategy}-{attempt.entry.snapshots}"),
        role="the check of a clone",
        deadline=2 * timeout,
        pod=attempt.step_pod,
        mounts=(Mount("the-entry", source=source, key=attempt.entry.key, optional=optional),),
    )
    if attempt.tasks.step(spec, timeout, CheckAssignment()) is None:
        return False
    attempt.tasks.release()
    return True


def reject(attempt: Attempt, strategy: Strategy, failure: Failure) -> None:
    """Note that a strategy does not work here, and return to the snapshot step to try the next."""
    entry = attempt.entry
    entry.rejected[strategy] = failure.message[:500]
    entry.rejected_at, entry.failing_since = attempt.observed.now, None
    attempt.builder.record_event(
        Reason.STRATEGY_REJECTED, f"{strategy} does not work here: {failure.message}", warning=True
    )
    attempt.tasks.release()
    attempt.tasks.obstacle = None
    attempt.go_to("snapshot")


def _fallback_is_due(attempt: Attempt) -> bool:
    since = attempt.entry.failing_since or 0
    return attempt.spec.storage.clone_strategy == "Auto" and attempt.builder.reached_or_requeue(
        since + REFUSAL_TIMEOUT
    )


def _name(attempt: Attempt, role: str) -> str:
    """A child's name, which includes the retry count so that a retry never reuses a rejected child's name."""
    return attempt.name(f"{role}/{attempt.entry.retries}" if attempt.entry.retries else role)
