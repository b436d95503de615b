"""Closes a round whose workers have finished or must stop: its final figures, and its summary."""

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundSummary
from paceline.api.spec.round import Round
from paceline.api.status.common import Outcome, TaskStatus
from paceline.engine.benchmark import round_records
from paceline.engine.benchmark.monitoring import ask_monitors, monitors_task
from paceline.engine.benchmark.round_artifacts import offer_room, store_artifacts
from paceline.engine.benchmark.round_helper import helper_task
from paceline.engine.benchmark.round_task import round_heading
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.systems import provision
from paceline.engine.core.actions import Orders, ScenarioOrders
from paceline.engine.core.reads import Refresh
from paceline.engine.tasks.task import note_reporting_workers
from paceline.results.aggregate.measured_report import measurements_in
from paceline.results.evaluate.partial import mark_system_lost

# How long workers that were told to stop have to send their partial figures.
_STOP_TIMEOUT = 20.0


def finalize_figures(run: Run, index: int) -> bool:
    """Whether the round's final figures are stored. With monitors, Prometheus is queried first."""
    monitors = run.spec.monitors
    if monitors is None or round_records.has_final_figures(run, index):
        return True
    if environment := provision(run, index):
        window = round_records.measured_window(run, index)
        run.tasks.release([run.round_name(index)])
        run.set_progress(f"{round_heading(run, index)}: waiting for the monitors")
        reported = ask_monitors(run, index, monitors, environment.values, window)
        if reported is not None:
            round_records.store_monitored(run, index, reported)
    return False


def systems_survived(run: Run, index: int) -> bool:
    """False while a system's death could still explain the round's failed operations. Raises if one died.

    Workers can fail all their operations and report before the system's task shows that it has ended.
    """
    task_status = run.tasks.task_status(monitors_task(run, index)) or run.tasks.task_status(
        run.round_name(index)
    )
    if not task_status or task_status.released_at is not None:
        return True
    systems = [each.name for each in run.status.tasks if each.program and each.released_at is None]
    if not systems or not round_records.stored_summary(run, index).failed:
        return True
    note_reporting_workers(run.observed, task_status)
    run.builder.orders[task_status.name] = Orders("stored")
    task_status.stopped_at = task_status.stopped_at or run.observed.now
    if waited := run.builder.reached_or_requeue(task_status.stopped_at + run.observed.platform.end_lag):
        for name in systems:
            run.observed.read(Refresh("task", name))
    provision(run, index)  # which raises if a system has ended
    return waited


def publish_summary(run: Run, index: int) -> RoundSummary:
    """Add the summary of the round's final figures to the status, and release the round's tasks."""
    summary = round_records.stored_summary(run, index)
    if lost_a_system(run.status.ending) and (summary.partial or summary.failed):
        mark_system_lost(summary)
    run.status.rounds.append(summary)
    run.status.events = None
    run.tasks.release([run.round_name(index), monitors_task(run, index)])
    missed = [verdict.threshold for verdict in summary.thresholds if not verdict.passed]
    outcome = "was cut short" if summary.partial else f"missed {', '.join(missed)}" if missed else "finished"
    run.builder.record_event(
        Reason.ROUND_FINISHED, f'round "{summary.label}" {outcome}', warning=bool(missed)
    )
    return summary


def lost_a_system(ending: Outcome | None) -> bool:
    return ending is not None and ending.reason in (Reason.SYSTEM_FAILED, Reason.TASK_LOST)


def keep_partial_figures(run: Run, index: int) -> bool:
    """Stop the round's workers and keep their figures and artifacts. Whether nothing more can be saved."""
    if round_records.has_final_figures(run, index):
        publish_summary(run, index)
        return True
    if round_records.has_figures(run, index):
        round_records.store_monitored(run, index, None)
        return False
    task_status = run.tasks.task_status(run.round_name(index))
    if (
        task_status is None
        or task_status.released_at is not None
        or not _worth_stopping(run, index, task_status)
    ):
        return True
    stopped = _stop_workers(run, task_status, run.spec.rounds[index])
    offer_room(run, index, task_status.name)
    reports = run.observed.reports.get(task_status.name, {})
    if not (stopped and store_artifacts(run, index, reports)):
        return False
    results = {} if task_status.program else measurements_in(reports)
    if results:
        round_records.store_partial(run, index, results)
    return not results


def _worth_stopping(run: Run, index: int, task_status: TaskStatus) -> bool:
    """Whether the workers may have figures or artifacts to send. Otherwise their task is simply deleted."""
    if task_status.program:
        return (
            task_status.started_at is not None and helper_task(run.spec, run.spec.rounds[index]) is not None
        )
    if task_status.started_at is not None or task_status.stopped_at is not None:
        return True
    return any(report.artifacts for report in run.observed.reports.get(task_status.name, {}).values())


def _stop_workers(run: Run, task_status: TaskStatus, round_: Round) -> bool:
    """Whether every worker has sent its last report or has ended, or their time is up."""
    observed = run.observed
    state, reports = observed.tasks.get(task_status.name), observed.reports.get(task_status.name, {})
    task_status.stopped_at = task_status.stopped_at or observed.now
    packing, loads = run.spec.packing_of(round_), run.spec.loads_of(round_)
    scenarios = tuple(ScenarioOrders(load.scenario, load.workers) for load in loads if load.scenario)
    run.builder.orders[task_status.name] = Orders(
        "stop", task_uid=task_status.uid, scenarios=scenarios, packing=task_status.packing
    )
    if state is None:
        return True
    reported = {position for position, report in reports.items() if report.final}
    if task_status.program:
        silent = {each.index for each in state.workers if each.at_gate or each.helper_exit is not None}
    else:
        silent = {each.index for each in state.workers if each.phase == "ended"}
    if task_status.started_at is None:
        # Before the barrier, a worker may not have started at all.
        silent |= (
            set(range(packing.pods))
            - set(map(packing.pod_of, reports))
            - {each.index for each in state.workers if each.phase == "running"}
        )
    accounted = reported.union(*map(packing.workers_in, silent))
    return len(accounted) >= packing.workers or run.builder.overdue(task_status.stopped_at + _STOP_TIMEOUT)
