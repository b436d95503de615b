"""A round's `abortOn`: what its workers must report for it, and ending the run when a condition is true."""

from dataclasses import replace

from paceline.api.protocol.assignment_parts import Watch
from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult
from paceline.api.spec.loads import Load
from paceline.api.spec.round import ABORT_AFTER, Round
from paceline.api.spec.thresholds import Threshold, parse_threshold
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.task import Task
from paceline.results.aggregate.so_far import figures_so_far
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.thresholds import judge_threshold

# Workers report every second, so a true condition is noticed within that plus this many seconds.
_INTERVAL = 0.5
# Pooling the reports takes longer in a large round, whose workers also report less often.
_INTERVAL_PER_WORKER = 0.001


def watch_for(round_: Round, load: Load) -> Watch | None:
    figures = [each.figure for each in _conditions(round_) if each.figure.scenario in (None, load.scenario)]
    if not figures:
        return None
    names = sorted({figure.name for figure in figures if figure.name is not None})
    return Watch(names=names, latency=any(figure.on_latency for figure in figures))


def abort_if_needed(round_: Round, loads: list[Load], task: Task) -> None:
    """Raise if a condition is true of the figures so far."""
    if not round_.abort_on:
        return
    task.builder.requeue_after(max(_INTERVAL, _INTERVAL_PER_WORKER * task.spec.workers))
    workers = {load.scenario: load.workers for load in loads} | {None: range(task.spec.workers)}
    conditions = _conditions(round_)
    so_far = {
        scenario: _figures(task, workers[scenario], round_.label)
        for scenario in {condition.figure.scenario for condition in conditions}
    }
    after = ABORT_AFTER if round_.abort_after is None else round_.abort_after
    for condition in conditions:
        figures = so_far[condition.figure.scenario]
        if figures and figures.duration >= after and (why := _why_true(figures, condition)):
            elapsed = task.builder.observed.now - (task.task_status.started_at or 0)
            message = f"{task.spec.role} was aborted after {elapsed:.0f}s, since {condition.text} ({why})"
            raise Failure(Reason.ABORTED, message)


def _conditions(round_: Round) -> list[Threshold]:
    return [parse_threshold(text, round_.scenario_names) for text in round_.abort_on or ()]


def _figures(task: Task, workers: range, label: str) -> RoundResult | None:
    """None until all these workers have reported, which they do anew when the operator has restarted."""
    reports = [task.reports[worker] for worker in workers if worker in task.reports]
    if len(reports) < len(workers) or not all(report.progress or report.final for report in reports):
        return None
    return figures_so_far(label, reports)


def _why_true(figures: RoundResult, condition: Threshold) -> str | None:
    own = replace(condition, figure=replace(condition.figure, scenario=None))
    if own.figure.metric in ("throughput", "succeeded") and resolve(figures, own.figure).value is None:
        # A threshold has no value here. But a system that answers nothing at all is a reason to abort.
        return "no operation has ended" if own.holds(0) else None
    verdict = judge_threshold(figures, own)
    return verdict.message if verdict.passed else None
