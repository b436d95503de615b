"""Reconciling a BenchmarkSuite: starting a run when one is due, and advancing the current one."""

from paceline.api.reasons import Reason
from paceline.api.spec.suite import SUITE_HISTORY_LIMIT
from paceline.api.status.common import END_PHASES, Outcome, PastRun
from paceline.api.status.suite import SuiteStatus
from paceline.engine.archiving import Archiving, upload_goes_first, with_waiting_runs
from paceline.engine.base_run import kept_scope, starting_tags
from paceline.engine.core.actions import Decision, Delete
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.conditions import set_conditions
from paceline.engine.core.state import ObservedState
from paceline.engine.suite.finish import finish_run, verdict
from paceline.engine.suite.leaderboard import update_leaderboard
from paceline.engine.suite.plan import freeze
from paceline.engine.suite.run import SuiteRun
from paceline.engine.suite.steps import advance
from paceline.engine.suite.triggers import Trigger, note_start, trigger
from paceline.engine.tasks.task_set import delete_untracked_tasks


def reconcile_suite(observed: ObservedState) -> Decision:
    archiving = Archiving(observed)
    observed = archiving.rest
    builder, spec = DecisionBuilder(observed), observed.resource.spec
    status = SuiteStatus.model_validate(observed.resource.status)
    wanted, may_start = trigger(builder, status), not spec.get("suspend")
    if (wanted.asked or wanted.timed) and may_start and _can_start_run(observed, status):
        status, wanted = _next_run(builder, status), Trigger()
    run = SuiteRun(builder, status)
    if _in_flight(status):
        run.proceed(lambda: _advance(run), superseded=wanted.asked and may_start)
        if status.ending:
            finish_run(run, status.ending)
    run.tasks.clean_up_released()
    delete_untracked_tasks(builder, status.tasks)
    archiving.advance(status, builder)
    _collect_garbage(run)
    _set_conditions(observed, status, wanted)
    archiving.set_condition(status)
    if (wanted.asked or wanted.timed) and may_start and _can_start_run(observed, status):
        builder.requeue_after(0)
    return builder.finish(status)


def _in_flight(status: SuiteStatus) -> bool:
    return status.phase in ("Queued", "Running")


def _can_start_run(observed: ObservedState, status: SuiteStatus) -> bool:
    return not (_in_flight(status) or status.tasks or observed.tasks)


def _next_run(builder: DecisionBuilder, last: SuiteStatus) -> SuiteStatus:
    kept = ("conditions", "trend", "run_id", "schedule", "next_run_at", "problem", "archive")
    status = SuiteStatus(
        phase="Queued",
        run=last.run + 1,
        tags=starting_tags(builder.observed.resource.spec),
        started_at=builder.observed.now,
        history=[PastRun.model_validate(last.dump()), *last.history] if last.run else [],
        **{name: getattr(last, name) for name in kept},
    )
    note_start(builder, status)
    builder.record_event(Reason.RUN_STARTED, f"run {status.run} started")
    return status


def _advance(run: SuiteRun) -> Outcome | None:
    status = run.status
    if status.phase == "Queued":
        if upload_goes_first(run.builder, status):
            run.set_progress("waiting for the upload to the archive")
            return None
        if not freeze(run):
            return None
        # A scheduled suite's tags may have changed while its run waited to be frozen.
        status.phase, status.tags = "Running", run.spec.tags or None
    ended = len(status.steps) - len(run.active)
    finished = advance(run)
    if not status.leaderboard or ended != len(status.steps) - len(run.active):
        update_leaderboard(run)
    return verdict(run) if finished else None


def _collect_garbage(run: SuiteRun) -> None:
    status, observed = run.status, run.observed
    room = int(observed.resource.spec.get("historyLimit") or SUITE_HISTORY_LIMIT) - 1
    status.history = with_waiting_runs(run.builder, status, status.history[:room])
    earlier = {kept_scope(past.run) for past in status.history}
    scopes = {run.kept_scope, *earlier, *([run.work_scope] if _in_flight(status) else [])}
    run.builder.collect_garbage(lambda _, scope: scope in scopes)
    # A Benchmark whose creation completed after its step was given up belongs to no step, and is deleted.
    ours = {step.benchmark for step in status.steps if step.uid or step.outcome is None}
    for name, child in observed.benchmarks.items():
        if not (child.deleting or name in ours or child.scope in earlier):
            run.builder.actions.append(Delete("benchmark", name, child.uid))


def _set_conditions(observed: ObservedState, status: SuiteStatus, wanted: Trigger) -> None:
    """A scheduled suite is Ready between its runs, whatever their results, since it is doing what it was
    asked to."""
    spec = observed.resource.spec
    scheduled, pending = bool(spec.get("schedule")), wanted.asked and not _in_flight(status)
    finished = status.phase in END_PHASES and not wanted.asked
    busy = _in_flight(status) or (pending and not spec.get("suspend"))
    reason, message = status.reason or status.phase, status.message or ""
    if status.problem:
        reason, message = Reason.INVALID_SPEC, status.problem
    elif spec.get("suspend") and not busy and (scheduled or pending):
        reason, message = Reason.SUSPENDED, "no run starts while spec.suspend is true"
    elif pending:
        reason, message = Reason.QUEUED, f"the next run starts once the pods of run {status.run} have ended"
    elif status.phase == "Idle":
        reason, message = Reason.SCHEDULED, f"it runs at {status.schedule}"
    passed = not (busy or status.problem) if scheduled else finished and status.phase == "Succeeded"
    truths = {
        "Ready": passed,
        "Reconciling": busy,
        "Stalled": bool(status.problem) if scheduled else finished and not passed,
        "Finished": finished,
    }
    if status.phase == "Idle":
        status.reason, status.message = reason, message
    set_conditions(observed, status, truths, reason, message)
