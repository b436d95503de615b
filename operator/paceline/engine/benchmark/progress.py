"""What the status says of a round while it is being measured."""

from collections.abc import Iterable, Sequence

from paceline.api.base import Json
from paceline.api.protocol.report import Report
from paceline.api.spec.loads import Load
from paceline.api.spec.round import Round
from paceline.api.status.common import Progress, ScenarioProgress
from paceline.engine.tasks.task import Task
from paceline.results.aggregate.live import live_latency, recent_latency, recent_rate
from paceline.results.aggregate.own_metrics import live_own_metrics


def measuring(heading: str, round_: Round, loads: Sequence[Load], task: Task) -> Progress:
    elapsed = max(0.0, task.builder.observed.now - (task.task_status.started_at or 0))
    if round_.command:
        reading = round_.latencies and task.task_status.ended_at
        doing = "reading the latency logs" if reading else f"running for {elapsed:.0f}s"
        return Progress(summary=f"{heading}: {doing}", activity="Measuring", round=round_.label)
    figures = _figures(task.reports.values())
    scenarios = [_scenario(load, task, elapsed) for load in loads if load.scenario]
    if round_.length:
        done, total = min(round(elapsed, 1), round_.length), round_.length
    elif round_.tx_number:
        done, total = min(figures["succeeded"] + figures["failed"], round_.tx_number), round_.tx_number
    else:
        done, total = min(_share_done(*pair, elapsed) for pair in zip(loads, scenarios, strict=True)), 1
    own_metrics = live_own_metrics(
        each.progress.own_metrics for each in task.reports.values() if each.progress
    )
    counts = f"{figures['succeeded']} succeeded, {figures['failed']} failed"
    return Progress(
        summary=f"{heading}: {done / total:.0%}, {counts}",
        activity="Measuring",
        round=round_.label,
        done=done,
        total=total,
        **figures,
        seconds_left=_seconds_left(round_.length, done / total, elapsed),
        scenarios=scenarios or None,
        own_metrics=[each.summary() for each in own_metrics] or None,
    )


def _figures(reports: Iterable[Report]) -> Json:
    reported = [(report.progress, report.over) for report in reports if report.progress]
    # A finished worker keeps sending its last progress, which must not count towards the current rate.
    running = [progress for progress, final in reported if not final]
    recents = [progress.recent for progress in running if progress.recent]
    users = [int(progress.users) for progress in running if progress.users is not None]
    return {
        "succeeded": int(sum(progress.succeeded for progress, _ in reported)),
        "failed": int(sum(progress.failed for progress, _ in reported)),
        "users": sum(users) if users else None,
        "rate": recent_rate(recents),
        **live_latency(recent_latency(recents)),
    }


def _scenario(load: Load, task: Task, elapsed: float) -> ScenarioProgress:
    reports = [task.reports[worker] for worker in load.workers if worker in task.reports]
    waiting = elapsed < (load.pacing["scenario"]["startAfter"] or 0)
    ended = sum(report.over for report in reports) == len(load.workers)
    return ScenarioProgress(
        name=str(load.scenario),
        state="Ended" if ended else "Waiting" if waiting else "Running",
        **_figures(reports),
    )


def _share_done(load: Load, progress: ScenarioProgress, elapsed: float) -> float:
    if progress.state == "Ended":
        return 1.0
    if count := load.pacing.get("txNumber"):
        share = ((progress.succeeded or 0) + (progress.failed or 0)) / count
    else:
        share = elapsed / ((load.pacing["scenario"]["startAfter"] or 0) + load.pacing["txDuration"])
    return round(min(float(share), 1.0), 4)


def _seconds_left(length: float | None, share_done: float, elapsed: float) -> float | None:
    """For a round that counts operations, this assumes that the average rate so far continues."""
    if length:
        return round(max(0.0, length - elapsed), 1)
    return round(elapsed * (1 - share_done) / share_done, 1) if share_done else None
