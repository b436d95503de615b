"""Admits a run: it gets its exclusive group and its share of the worker budget together, or neither.

No object is common to all runs, so there is nothing to lock. Instead a run whose wait is over first stores
the state Claiming in its own status, and only then reads the other runs live. If two runs do so at once, at
least one of them sees the other.
"""

from paceline.api.reasons import Reason
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.status.benchmark import Admission
from paceline.api.validation import validate
from paceline.engine.benchmark.queue import QueueEntry, Wait, queue_entries, uncontested, wait_of
from paceline.engine.benchmark.run import Run
from paceline.engine.core.errors import Failure
from paceline.engine.core.files_from import DependencyMissing
from paceline.engine.core.reads import ReadAdmissionQueue, ReadFiles

_WAIT_REASONS = {"group": Reason.WAITING_FOR_GROUP, "budget": Reason.WAITING_FOR_WORKERS}
# A change in another run wakes a waiting one. This interval covers a change that the watch missed.
_RECHECK_INTERVAL = 120.0
# Pods on a lost node count as ended after a fixed time. No event marks that, so the run has to poll.
_ORPHAN_POLL_INTERVAL = 10.0


def admit(run: Run, *, frozen: bool) -> bool:
    """Whether the run may start, which it never may before its plan is `frozen`.

    It joins the queue in the reconcile that asks for the plan's record, so runs appear in order of arrival.
    """
    observed, status = run.observed, run.status
    group, budget = observed.resource.spec.get("exclusiveGroup"), observed.platform.worker_budget
    if not group and not budget:
        # Its workers are recorded all the same, in case the operator is given a budget in mid-run.
        status.admission = Admission(state="Admitted", workers=_workers_needed(run.spec)) if frozen else None
        return frozen
    if status.admission is None or status.admission.group != group:
        _enqueue(run, group, run.spec if frozen else validate(BenchmarkSpec, observed.resource.spec, "spec"))
    admission = status.admission
    assert admission
    if budget and admission.workers > budget:
        raise Failure(
            Reason.OVER_BUDGET,
            f"a round needs {admission.workers} workers, and the operator's budget is {budget}: "
            "use fewer, or raise the chart's workers.budget",
        )
    if not frozen:
        return False
    run.builder.requeue_after(_RECHECK_INTERVAL)
    announced = admission.state == "Claiming"
    queue = observed.read(
        ReadAdmissionQueue(group, budget, after=observed.resource.version if announced else None)
    )
    own = QueueEntry(observed.resource, admission.state, group, admission.workers)
    others = queue_entries(each for each in queue.runs if each.uid != observed.resource.uid)
    if wait := wait_of(own, others, queue.orphans, budget):
        admission.state, admission.behind = "Waiting", wait.behind.uid if wait.behind else None
        status.reason, status.message = _WAIT_REASONS[wait.what], _wait_message(run, admission, wait)
        run.set_progress(status.message)
        if queue.orphans:
            run.builder.requeue_after(_ORPHAN_POLL_INTERVAL)
        return False
    if not announced:
        admission.state, admission.behind, admission.workers = "Claiming", None, _workers_needed(run.spec)
    elif uncontested(own, others, len(queue.orphans), budget):
        admission.state = "Admitted"
    return admission.state == "Admitted"


def room_for_round(run: Run, index: int) -> bool:
    """Under a budget a run reserves only its largest round, so two rounds' workers must not overlap."""
    if not run.observed.platform.worker_budget or index == 0 or run.tasks.task_status(run.round_name(index)):
        return True
    name = run.round_name(index - 1)
    state, pods = run.observed.tasks.get(name), run.spec.packing_of(run.spec.rounds[index - 1]).pods
    if not run.tasks.task_status(name) or (
        state and sum(each.phase == "ended" for each in state.workers) == pods
    ):
        return True
    run.set_progress("waiting for the last round's workers to end")
    return False


def _enqueue(run: Run, group: str | None, spec: BenchmarkSpec) -> None:
    # Stay out of the queue until that record exists, since the run that will make it may come later.
    if spec.parameters_from and run.observed.read(ReadFiles(spec.parameters_from)) is None:
        run.status.admission = None
        raise DependencyMissing(f"the parameters record {spec.parameters_from}")
    run.status.admission = Admission(state="Waiting", group=group, workers=_workers_needed(spec))


def _workers_needed(spec: BenchmarkSpec) -> int:
    return max(map(spec.workers_of, spec.rounds))


def _wait_message(run: Run, admission: Admission, wait: Wait) -> str:
    if wait.what == "group":
        what = f"waiting for the group {admission.group}"
    else:
        what = (
            f"waiting for {admission.workers} of the operator's {run.observed.platform.worker_budget} workers"
        )
    if wait.orphan:
        return f"{what}, until the pods of {wait.orphan.benchmark} have ended"
    if wait.behind is None:
        return what
    if wait.behind.namespace != run.observed.resource.namespace:
        return f"{what}, behind a run in another namespace"
    return f"{what}, behind run {wait.behind.status['run']} of {wait.behind.name}"
