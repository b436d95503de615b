"""Choosing how an entry is cloned, and proving it on a trial clone before anybody relies on it."""

from paceline.api.datacache import Storage, Strategy
from paceline.api.status import Source
from paceline.engine.cache.attempt import Attempt
from paceline.engine.decision import CreateSnapshot, Mount, TaskSpec
from paceline.engine.draft import RETRY, Failure
from paceline.engine.world import Cause, ReadStorage, StorageOffer, World

_ORDER: tuple[Strategy, ...] = ("Snapshot", "Clone", "Copy")
# Provisioners and snapshotters report errors that pass. With a strategy left, they get this long.
_PATIENCE = 45.0
UNTRIED = "not offered: "


def offer_for(world: World, storage: Storage) -> StorageOffer:
    return world.read(ReadStorage(storage.storage_class_name, storage.volume_snapshot_class_name))


def choose(attempt: Attempt) -> Strategy:
    """The best strategy that is not known to fail."""
    entry, storage = attempt.entry, attempt.spec.storage
    offer = offer_for(attempt.world, storage)
    entry.rejected |= {name: UNTRIED + reason for name, reason in offer.missing.items()}
    if offer.copies_only:
        return "Copy"
    if storage.clone_strategy == "Auto":
        return next(strategy for strategy in _ORDER if strategy not in entry.rejected)
    if reason := entry.rejected.get(storage.clone_strategy):
        raise Failure(
            "StrategyUnavailable",
            f"cloneStrategy {storage.clone_strategy} does not work here ({reason}): use Auto",
        )
    return storage.clone_strategy


def take_snapshot(attempt: Attempt, source: Source) -> None:
    entry, world = attempt.entry, attempt.world
    source.strategy = choose(attempt)
    source.snapshot = (
        attempt.name(f"snapshot-{entry.snapshots + 1}") if source.strategy == "Snapshot" else None
    )
    if source.snapshot:
        attempt.say("taking a snapshot")
        snapshot, refusal = world.snapshots.get(source.snapshot), world.refusals.get(source.snapshot)
        if snapshot is None:
            snapshot_class = offer_for(world, attempt.spec.storage).snapshot_class
            attempt.draft.actions.append(
                CreateSnapshot(source.snapshot, attempt.scope, source.volume, snapshot_class)
            )
        if snapshot is None or not snapshot.ready:
            problem = snapshot.problem if snapshot else refusal and refusal.message
            attempt.tasks.obstacle = Cause("SnapshotFailed", problem) if problem else None
            attempt.draft.wake_in(RETRY)
            if _out_of_time(attempt, troubled=bool(problem)):
                _reject(attempt, source, problem or "its snapshot did not become ready in time")
            return
        source.size = max(source.size, snapshot.size)
        entry.snapshots += 1
    attempt.go_to("verify")


def verify(attempt: Attempt, source: Source) -> bool:
    """Some provisioners bind an empty volume where a clone was asked for."""
    if source.strategy == "Copy":
        return True
    attempt.say(f"checking a clone ({source.strategy})")
    timeout = attempt.spec.start_timeout
    spec = TaskSpec(
        name=attempt.name(f"check-{source.strategy}-{attempt.entry.snapshots}"),
        role="the trial clone",
        deadline=2 * timeout,
        pod=attempt.step_pod,
        mounts=(Mount("the-entry", source=source, key=attempt.entry.key),),
    )
    try:
        if attempt.tasks.step(spec, timeout, "check", {}) is not None:
            attempt.tasks.release()
            return True
        obstacle = attempt.tasks.obstacle
        if obstacle and obstacle.reason == "ProvisioningFailed" and _out_of_time(attempt, troubled=True):
            raise Failure(obstacle.reason, obstacle.message)
    except Failure as failure:
        # Whatever kept the trial from passing, the data is good, and Copy needs no trial.
        attempt.tasks.release()
        _reject(attempt, source, failure.message)
    return False


def _out_of_time(attempt: Attempt, *, troubled: bool) -> bool:
    timeout = attempt.spec.start_timeout
    if troubled and attempt.spec.storage.clone_strategy == "Auto":
        timeout = min(timeout, _PATIENCE)
    return attempt.step_overdue(timeout)


def _reject(attempt: Attempt, source: Source, reason: str) -> None:
    attempt.entry.rejected[source.strategy] = reason[:500]
    attempt.draft.announce(
        "StrategyRejected", f"{source.strategy} does not work here: {reason}", warning=True
    )
    attempt.tasks.obstacle = None
    attempt.go_to("snapshot")
