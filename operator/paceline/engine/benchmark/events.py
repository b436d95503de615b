"""Carries out a round's events, and keeps what has become of each in the status.

A member's supervisor gets the schedule with the barrier, and sends the signals by its own clock. It acts once
on each event, so the orders can be repeated by an operator that has restarted. `event_commands.py` runs the
commands.
"""

from dataclasses import replace

from paceline.api.protocol.signals import Signal
from paceline.api.reasons import Reason
from paceline.api.results.events import EventResult
from paceline.api.results.round import RoundResult
from paceline.api.spec.events import Event
from paceline.api.status.benchmark import EventStatus
from paceline.engine.benchmark.environment import RoundEnvironment
from paceline.engine.benchmark.event_commands import command_roles, command_task, follow_command
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.system_tasks import system_plan
from paceline.engine.core.actions import Orders
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.task import Task
from paceline.results.aggregate.events import with_events

_STATES = {"kill": "killed", "stop": "stopped", "pause": "paused"}
_TOLERANCE = 0.25  # by how much a signal may be late


def events_are_ready(run: Run, index: int, environment: RoundEnvironment) -> bool:
    """Whether every supervisor listens and every command is at its gate, so that no event would be late."""
    events, ready, timeout = run.spec.rounds[index].events or (), True, run.spec.start_timeout
    for position in (at for at, event in enumerate(events) if event.program):
        task = command_task(run, index, position, environment)
        if task and not task.ready_workers():
            run.tasks.await_start(task, timeout, "it has not started")
        ready &= bool(task and task.ready_workers())
    for name in {event.system for event in events if event.system}:
        members = environment.members[name]
        ready &= all(0 in each.reports and each.reports[0].state == "running" for each in members)
    return ready


def follow_events(run: Run, index: int, environment: RoundEnvironment, start: float, *, over: bool) -> bool:
    """Give the orders for a round that began at `start`. Whether all its events have settled."""
    events = run.spec.rounds[index].events or ()
    if events and not run.status.events:
        run.status.events = [EventStatus(member=event.index) for event in events]
    for position, (event, status) in enumerate(zip(events, run.status.events or (), strict=True)):
        had_begun = status.at is not None
        if event.program and status.member is None and not status.settled:
            follow_command(run, index, position, environment, start, over=over)
        if event.system and status.member is not None:
            member = environment.members[event.system][status.member]
            _follow_signal(run, member, _signal(f"{index}.{position}", event, start, over), status)
        if status.at is not None and not had_begun:
            run.builder.record_event(Reason.EVENT_BEGAN, f"{_result(event, status, start).title}")
    return all(status.settled for status in run.status.events or ())


def call_off_events(run: Run, index: int) -> None:
    """For a round that is cut short: members that are down come back, and no further event begins."""
    round_, task_status = run.spec.rounds[index], run.tasks.task_status(run.round_name(index))
    run.tasks.release(run.name(role) for role, _ in command_roles(round_, index).values())
    if task_status is None or task_status.started_at is None:
        return
    orders: dict[str, Orders] = {}
    for position, (event, status) in enumerate(
        zip(round_.events or (), run.status.events or (), strict=False)
    ):
        if event.system and status.member is not None:
            name = run.name(
                system_plan(run).incarnations[event.system][index].role(event.system, status.member)
            )
            if member := run.tasks.task_status(name):
                signal = _signal(f"{index}.{position}", event, task_status.started_at, over=True)
                earlier = orders[name].signals if name in orders else ()
                orders[name] = Orders(
                    "start", None, member.since, task_uid=member.uid, signals=(*earlier, signal)
                )
                _note_report(run, name, signal, status)
    run.builder.orders |= orders


def progress_of_events(run: Run, index: int) -> str:
    """Text to append to a progress line, which names the members that are down."""
    pairs = zip(run.spec.rounds[index].events or (), run.status.events or (), strict=False)
    down = [
        f"{event.system}/{status.member} is {_STATES[event.action]}"
        for event, status in pairs
        if event.action and status.at is not None and status.until is None
    ]
    return f" ({', '.join(down)})" if down else ""


def awaited_events(run: Run) -> str:
    return ", ".join(f"events[{at}]" for at, each in enumerate(run.status.events or ()) if not each.settled)


def add_events(run: Run, index: int, result: RoundResult) -> RoundResult:
    events = run.spec.rounds[index].events
    if not events or result.started_at is None:
        return result
    statuses = run.status.events or [EventStatus(member=event.index) for event in events]
    results = [_result(*pair, result.started_at) for pair in zip(events, statuses, strict=True)]
    end = (result.ended_at or result.started_at) - result.started_at
    if not result.partial:  # at a slow rate, the last operation ends well before the round
        end = max(end, run.spec.rounds[index].length or 0)
    for event, each in zip(events, results, strict=True):
        each.problem = each.problem or _shortfall(event, each.at, end, partial=result.partial)
    return with_events(result, results)


def _shortfall(event: Event, at: float | None, end: float, *, partial: bool) -> str | None:
    """How a round that ended at `end` had less of the event than was planned."""
    if at is None:
        is_due = event.program and event.at <= end
        return f"its command had not succeeded when the round ended, at {end:.1f}s" if is_due else None
    if at > end and not partial:
        return f"it came only after the round's end, at {end:.1f}s"
    if event.duration and at + event.duration > end + _TOLERANCE and not partial:
        return f"the round ended {end - at:.1f}s into its duration of {event.duration:g}s"
    return None


def require_events(result: RoundResult) -> None:
    """A round that was spared a fault must not pass for one that survived it."""
    for position, event in enumerate(result.events):
        if event.at is None or event.problem:
            problem = event.problem or f"the round ended before {event.planned:g}s"
            what = f'events[{position}] of round "{result.label}" ({event.title})'
            raise Failure(Reason.EVENT_FAILED, f"{what} did not go as planned: {problem}")


def _signal(id_: str, event: Event, start: float, over: bool) -> Signal:
    assert event.action
    at = round(start + event.at, 3)
    return Signal(
        id=id_, action=event.action, at=at, duration=event.duration, signal=event.signal, over=over or None
    )


def _follow_signal(run: Run, member: Task, signal: Signal, status: EventStatus) -> None:
    orders = run.builder.orders
    orders[member.spec.name] = replace(
        orders[member.spec.name], signals=(*orders[member.spec.name].signals, signal)
    )
    _note_report(run, member.spec.name, signal, status)
    if signal.over and not status.settled:
        status.awaited_since = status.awaited_since or run.observed.now
        if run.builder.task_overdue(member.spec.name, status.awaited_since + run.spec.start_timeout):
            limit = f"the startTimeout of {run.spec.start_timeout:g}s"
            problem = f"{member.spec.role} was not ready again within {limit} after its {signal.action}"
            raise Failure(Reason.SYSTEM_FAILED, problem + member.log_suffix(0))


def _note_report(run: Run, member: str, signal: Signal, status: EventStatus) -> None:
    report = run.observed.reports.get(member, {}).get(0)
    for each in (report.signals or ()) if report else ():
        if each.id == signal.id:
            status.at, status.until = each.at, each.until
            status.problem, status.settled = each.problem, each.settled


def _result(event: Event, status: EventStatus, start: float) -> EventResult:
    at, until = (
        None if each is None else round(max(each - start, 0), 3) for each in (status.at, status.until)
    )
    return EventResult(
        action=event.action or "command",
        system=event.system,
        member=status.member,
        planned=event.at,
        at=at,
        until=until,
        problem=status.problem,
    )
