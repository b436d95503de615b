"""Creating an entry's own volume. It is ReadWriteOnce, unless workers on several nodes need to mount it."""

from paceline.api.protocol.assignment import CheckAssignment
from paceline.api.reasons import Reason
from paceline.api.spec.datacache import Storage
from paceline.api.status.clones import Source
from paceline.engine.cache.attempt import Attempt
from paceline.engine.cache.clones import entry_access, member_sources
from paceline.engine.cache.strategy import choose, offer_for
from paceline.engine.core.actions import CreateVolume
from paceline.engine.core.builder import RETRY
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.refused_claims import ClaimRefused
from paceline.engine.tasks.specs import Mount, TaskSpec

_ONE_NODE, MANY_NODES = "data", "files"


def new_source(attempt: Attempt) -> Source:
    """Choose the clone strategy and the access mode of a new entry."""
    storage = attempt.spec.storage
    strategy = "Copy" if attempt.entry.shared else choose(attempt)
    many = bool(storage.read_write_many) or (strategy != "Snapshot" and _may_copy_on_many_nodes(storage))
    return Source(
        strategy=strategy,
        volume=attempt.name(MANY_NODES if many else _ONE_NODE),
        size=storage.size,
        storage_class=offer_for(attempt.observed, storage).storage_class,
        read_write_many=many,
        replicas=len(system.members) if (system := attempt.spec.system) and len(system.members) > 1 else None,
    )


def provide_volume(attempt: Attempt, source: Source) -> bool:
    """Create each member's volume, and return whether all are ready to fill."""
    if not _provide_first(attempt, source):
        return False
    missing = [each for each in member_sources(source) if each.volume not in attempt.observed.volumes]
    for each in missing:
        _create(attempt, each)
    return not missing


def _provide_first(attempt: Attempt, source: Source) -> bool:
    """An optional ReadWriteMany is dropped if it is refused."""
    if source.volume not in attempt.observed.volumes:
        _create(attempt, source)
        return False
    if not source.read_write_many or offer_for(attempt.observed, attempt.spec.storage).copies_only:
        return True
    try:
        return _can_be_mounted(attempt, source)
    except ClaimRefused as refused:
        message = (
            "despite storage.readOnlyMany, workers that have to copy this entry will share one node, "
            f"since its volume cannot be ReadWriteMany: {refused.message}"
        )
        attempt.builder.record_event(Reason.ACCESS_MODE_REFUSED, message, warning=True)
        source.volume, source.read_write_many = attempt.name(_ONE_NODE), False
        attempt.tasks.release()
        attempt.go_to(attempt.entry.step or "inputs")
        return False


def _may_copy_on_many_nodes(storage: Storage) -> bool:
    """Workers that copy mount the entry itself. It has to be written first, so it needs ReadWriteMany for
    that."""
    return storage.read_only_many and storage.clone_strategy in ("Auto", "Copy")


def _create(attempt: Attempt, source: Source) -> None:
    if refusal := attempt.observed.refusals.get(source.volume):
        message = refusal.explain_refusal("the volume cannot be created")
        attempt.tasks.obstacle = Cause(refusal.reason, message)
        attempt.builder.requeue_after(RETRY)
        if refusal.final or attempt.step_overdue(attempt.spec.start_timeout):
            raise Failure(refusal.reason, message)
    else:
        attempt.entry.step_since = attempt.observed.now  # The wait for inputs does not count as a timeout.
    attempt.builder.actions.append(
        CreateVolume(source.volume, attempt.scope, source.size, source.storage_class, entry_access(source))
    )


def _can_be_mounted(attempt: Attempt, source: Source) -> bool:
    """Mount the volume in a task to find out.

    A storage class does not list its access modes, and may not provision a volume until a pod needs it.
    """
    attempt.set_progress("trying ReadWriteMany")
    timeout = attempt.spec.start_timeout
    optional = frozenset(() if attempt.spec.storage.read_write_many else {"ReadWriteMany"})
    spec = TaskSpec(
        name=attempt.name("mount"),
        role="the check of ReadWriteMany",
        deadline=2 * timeout,
        pod=attempt.step_pod,
        mounts=(Mount("the-entry", volume=source.volume, access_mode="ReadWriteMany", optional=optional),),
    )
    # The worker must not set the volume up, since its directories have to belong to the user that fills it.
    if attempt.tasks.step(spec, timeout, CheckAssignment(volumes=[])) is None:
        return False
    attempt.tasks.release()
    return True
