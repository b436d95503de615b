"""Lets a run go on without a clone strategy or an access mode that the storage refuses.

A pod's volumes cannot change. So the tasks that have not started are released, and created again under new
names. None of their workers has passed a barrier, so nothing is measured twice.
"""

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundWarning
from paceline.api.status.clones import Fallback
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.system_volumes import delete_volumes, volumes_of
from paceline.engine.tasks.refused_claims import ClaimRefused, advice_on

_QUOTED_CHARACTERS = 600


def fall_back(run: Run, refused: ClaimRefused) -> None:
    status, feature = run.status, refused.feature
    use = next(use for use in status.caches if use.name == refused.mount.name)
    if feature in ("Snapshot", "Clone"):
        reason, outcome = Reason.CLONE_REFUSED, f"is cloned by Copy instead of {feature}"
    else:
        reason, outcome = Reason.ACCESS_MODE_REFUSED, f"is on one node, without {feature}"
    message = (
        f"from round {len(status.rounds) + 1} on, the cache {use.name} {outcome}: "
        f"{refused.message[:_QUOTED_CHARACTERS].rstrip('. ')}. To do: {advice_on(feature)}"
    )
    use.fallbacks.append(Fallback(without=feature, reason=reason, message=message))
    run.builder.record_event(reason, message, warning=True)
    # Every unstarted task is replaced, and not only the refused one. Another may have mounted this cache
    # in the old way, and its assignment would now tell it to copy from a volume that it does not have.
    unstarted = [
        task_status
        for task_status in status.tasks
        if task_status.started_at is None and task_status.released_at is None
    ]
    status.replaced += [
        task_status.refit.task if task_status.refit else task_status.name for task_status in unstarted
    ]
    run.tasks.release(task_status.name for task_status in unstarted)
    run.builder.requeue_after(0)


def replaced_have_gone(run: Run) -> bool:
    """Successors wait for this, since they need the same room on the nodes, in quotas and in the budget."""
    for task in run.status.replaced:
        delete_volumes(run, [task, *volumes_of(run, task)])
    if any(map(run.tasks.task_status, run.status.replaced)):
        run.set_progress("replacing the pods whose volumes were refused")
        return False
    return True


def fallback_warnings(run: Run) -> list[RoundWarning]:
    """The warnings for each round after a fallback.

    A fallback can change the figures: the workers share a node, and a copy leaves the data in memory.
    """
    return [
        RoundWarning(reason=each.reason, message=each.message)
        for use in run.status.caches
        for each in use.fallbacks
    ]
