"""A round's `abortOn`: what its workers must report for it, and ending the run when a condition is true."""

from dataclasses import replace

from paceline.api.protocol.assignment_parts import Watch
from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult
from paceline.api.spec.loads import Load
from paceline.api.spec.round import ABORT_AFTER, Round
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.task import Task
from paceline.results.aggregate.so_far import figures_so_far
from paceline.results.evaluate.abort_conditions import why_true

# Workers report every second, so a true condition is noticed within that plus this many seconds.
_INTERVAL = 0.5
# Pooling the reports takes longer in a large round, whose workers also report less often.
_INTERVAL_PER_WORKER = 0.001
# Reports cover this many seconds more than the outage that aborts a round, since they differ in age.
_OUTAGE_MARGIN = 30.0


def watch_for(round_: Round, load: Load) -> Watch | None:
    conditions = [each for each in round_.abort_conditions if each.figure.scenario in (None, load.scenario)]
    figures = [each.figure for each in conditions]
    if not figures:
        return None
    names = sorted({figure.name for figure in figures if figure.name is not None})
    outages = [each.value for each in conditions if each.figure.on_outage]
    return Watch(
        names=names,
        latency=any(figure.on_latency for figure in figures),
        activity=max(outages) + _OUTAGE_MARGIN if outages else None,
    )


def abort_if_needed(round_: Round, loads: list[Load], task: Task) -> None:
    """Raise if a condition is true of the figures so far."""
    if not round_.abort_on:
        return
    task.builder.requeue_after(max(_INTERVAL, _INTERVAL_PER_WORKER * task.spec.workers))
    workers = {load.scenario: load.workers for load in loads} | {None: range(task.spec.workers)}
    conditions = round_.abort_conditions
    so_far = {
        scenario: _figures(task, workers[scenario], round_.label)
        for scenario in {condition.figure.scenario for condition in conditions}
    }
    after = ABORT_AFTER if round_.abort_after is None else round_.abort_after
    for condition in conditions:
        figures = so_far[condition.figure.scenario]
        own = replace(condition, figure=replace(condition.figure, scenario=None))
        if figures and figures.duration >= after and (why := why_true(figures, own)):
            elapsed = task.builder.observed.now - (task.task_status.started_at or 0)
            message = f"{task.spec.role} was aborted after {elapsed:.0f}s, since {condition.text} ({why})"
            raise Failure(Reason.ABORTED, message)


def abort_if_true_in_the_end(round_: Round, result: RoundResult) -> None:
    """Otherwise the moment of the workers' last reports would decide how the run ends."""
    for condition in round_.abort_conditions:
        if why := why_true(result, condition):
            raise Failure(Reason.ABORTED, f'round "{round_.label}" ended with {condition.text} ({why})')


def _figures(task: Task, workers: range, label: str) -> RoundResult | None:
    """None until all these workers have reported, which they do anew when the operator has restarted."""
    reports = [task.reports[worker] for worker in workers if worker in task.reports]
    if len(reports) < len(workers) or not all(report.progress or report.over for report in reports):
        return None
    return figures_so_far(label, reports)
