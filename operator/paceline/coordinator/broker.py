"""Passes the engine's orders to workers, and their reports to the engine. It all lives in memory."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from paceline.api.base import Json
from paceline.api.protocol.artifacts import Artifacts
from paceline.api.protocol.assignment import GateAssignment, RoundAssignment
from paceline.api.protocol.order import Order
from paceline.api.protocol.report import Report
from paceline.api.references import Slot
from paceline.coordinator.artifact_intake import ArtifactIntake
from paceline.coordinator.assignment_encoder import AssignmentEncoder
from paceline.coordinator.result_intake import ResultIntake
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef
from paceline.results.aggregate.measured_report import MeasuredReport

LONGEST_HOLD = 10.0
"""The most seconds for which a request is kept waiting for its answer."""


@dataclass(frozen=True)
class Caller:
    """The worker that a token belongs to. `uid` is its pod's or process's, and `home` its directory."""

    owner: ObjectRef
    task: str
    task_uid: str
    index: int
    uid: str
    home: str


class Refused(Exception):
    """A worker's request is answered with this HTTP status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class _TaskChannel:
    """One task's current orders, and the latest report of each of its workers."""

    orders: Orders
    reports: dict[int, Report] = field(default_factory=dict)
    results: ResultIntake = field(default_factory=ResultIntake)
    artifacts: ArtifactIntake = field(default_factory=ArtifactIntake)
    templates: dict[str | None, AssignmentEncoder] = field(default_factory=dict)
    """By scenario."""

    def change(self, orders: Orders) -> "_TaskChannel":
        """The order `stored` gives an empty channel, which frees the reports."""
        if orders.order == "stored":
            return _TaskChannel(orders)
        if (orders.assignment, orders.scenarios) != (self.orders.assignment, self.orders.scenarios):
            self.templates = {}
        self.orders = orders
        return self

    def wants(self, index: int) -> bool:
        return self.orders.order != "stored" and not (index in self.reports and self.reports[index].final)

    def is_measurement(self, result: Json) -> bool:
        """A helper may have measured. For it, and after an order to stop, the result's fields must tell."""
        assignment = self.orders.assignment
        if assignment is None or isinstance(assignment, GateAssignment):
            return "operations" in result
        return isinstance(assignment, RoundAssignment)

    def check_state(self, report: Report) -> None:
        waiting = self.orders.order == "wait" and isinstance(self.orders.assignment, RoundAssignment)
        if waiting and (report.state == "running" or report.result is not None):
            raise Refused(400, "state: the round has not started, so nothing can have been measured")
        if report.result is not None and not report.final:
            raise Refused(400, "result: it comes only with the state done or failed")

    def take_artifacts(self, index: int, report: Report) -> bool:
        """Whether the report lacks none of its artifacts. It then has those, in place of its listing."""
        listing, room = report.artifacts, self.orders.artifact_room
        if not report.final:
            report.artifacts = listing and Artifacts()
        elif listing is None or room is None:
            report.artifacts = None
            self.artifacts.withdraw(index)
        else:
            self.artifacts.offer(index, listing, room)
            if self.artifacts.missing(index):
                return False
            report.artifacts = self.artifacts.received(index)
        return True

    def has_new_signals(self, index: int) -> bool:
        """Whether a supervisor's last report shows that it lacks some of the orders."""
        if (report := self.reports.get(index)) is None or report.signals is None:
            return False
        known = {each.id: each.over for each in report.signals}
        return any(each.id not in known or (each.over and not known[each.id]) for each in self.orders.signals)

    def is_news(self, report: Report) -> bool:
        """Whether to wake the engine: it can act on a failure, or once all workers are in one state."""
        if report.state == "failed" or self.orders.assignment is None:
            return True
        alike = (each.state == report.state for each in self.reports.values())
        return len(self.reports) == self.orders.assignment.total and all(alike)


class Broker:
    """The controller calls `post` and `reports`. The server calls the rest, for one worker each."""

    def __init__(self, wake: Callable[[ObjectRef], None]) -> None:
        self._wake = wake
        self._channels: dict[ObjectRef, dict[str, _TaskChannel]] = {}
        self._listeners: dict[ObjectRef, set[asyncio.Event]] = {}

    def reports(self, owner: ObjectRef) -> dict[str, dict[int, Report]]:
        return {task: dict(channel.reports) for task, channel in self._channels.get(owner, {}).items()}

    def post(self, owner: ObjectRef, orders: Mapping[str, Orders]) -> None:
        """Replace all of a resource's orders."""
        old = self._channels.pop(owner, {})
        before = {task: (channel.orders.order, channel.orders.signals) for task, channel in old.items()}
        if orders:
            self._channels[owner] = {
                task: old[task].change(new) if task in old else _TaskChannel(new)
                for task, new in orders.items()
            }
        if before != {task: (new.order, new.signals) for task, new in orders.items()}:
            for listener in self._listeners.get(owner, ()):
                listener.set()

    async def admit(self, caller: Caller) -> None:
        """Wait until the caller's task has orders. Refuse a caller that is not one of its workers."""
        await self._until(caller, LONGEST_HOLD, lambda channel: channel is not None)
        self._channel(caller)

    async def assignment(self, caller: Caller) -> list[bytes]:
        """The caller's assignment as JSON, in pieces. Most pieces are shared by all workers."""
        await self.admit(caller)
        channel = self._channel(caller)
        if channel.orders.assignment is None:
            raise Refused(403, "the task has ended")
        scenario = channel.orders.scenario_of(caller.index)
        name, first = (scenario.name, scenario.workers.start) if scenario else (None, 0)
        if name not in channel.templates:
            own = scenario and scenario.assignment
            channel.templates[name] = AssignmentEncoder(own or channel.orders.assignment)

        def value(slot: Slot) -> object:
            return caller.index - first if slot.kind == "index" else caller.home

        return channel.templates[name].fill(value)

    async def admit_to_blob(self, caller: Caller, sha256: str) -> None:
        """Refuse a caller whose current assignment does not name this blob."""
        await self.admit(caller)
        assignment = self._channel(caller).orders.assignment
        if assignment is None or sha256 not in assignment.blobs():
            raise Refused(403, "the task's assignment names no such blob")

    async def take(self, caller: Caller, report: Report) -> None:
        """Accept a report. A worker's first final report stands, so resending it is harmless."""
        channel = self._channel(caller)
        if not channel.wants(caller.index):
            return
        channel.check_state(report)
        if not channel.take_artifacts(caller.index, report):
            return
        if (result := report.result) is None:
            self._file(channel, caller, report)
            return
        async with channel.results.lock:
            if self._channel(caller) is not channel:
                raise Refused(503, "the task's orders have changed")
            if channel.wants(caller.index):
                try:
                    if channel.is_measurement(result):
                        scenario = channel.orders.scenario_of(caller.index)
                        name = scenario.name if scenario else None
                        aggregated = await channel.results.aggregate(caller.index, result, name)
                        report = MeasuredReport.of(report, aggregated)
                    else:
                        report.result = channel.results.keep(result)
                except ValueError as error:
                    raise Refused(400, str(error)) from None
                self._file(channel, caller, report)

    def take_artifact(self, caller: Caller, position: int, offset: int, piece: bytes) -> bool:
        """Whether this piece of a file was asked for."""
        try:
            return self._channel(caller).artifacts.receive(caller.index, position, offset, piece)
        except ValueError as error:
            raise Refused(400, str(error)) from None

    async def order(self, caller: Caller, seen: str | None, wait: float) -> Json:
        """A long poll: it answers once the order differs from `seen`, or after `wait` seconds."""
        if missing := self._channel(caller).artifacts.missing(caller.index):
            return Order(order="upload", artifacts=missing).wire_fields()
        hold = min(wait, LONGEST_HOLD)

        def has_changed(channel: _TaskChannel | None) -> bool:
            return channel is None or channel.orders.order != seen or channel.has_new_signals(caller.index)

        await self._until(caller, hold, has_changed)
        orders = self._channel(caller).orders
        start_at = orders.start_at if orders.order == "start" else None
        signals = {"signals": [each.wire_fields() for each in orders.signals]} if orders.signals else {}
        return Order(order=orders.order, start_at=start_at).wire_fields() | signals

    def _file(self, channel: _TaskChannel, caller: Caller, report: Report) -> None:
        earlier = channel.reports.get(caller.index)
        report.sender = caller.uid
        report.progress = report.progress or (earlier.progress if earlier else None)
        channel.reports[caller.index] = report
        if report.final:
            channel.artifacts.settle(caller.index)
        has_changed = earlier is None or (earlier.state, earlier.signals) != (report.state, report.signals)
        if has_changed and channel.is_news(report):
            self._wake(caller.owner)

    def _channel(self, caller: Caller) -> _TaskChannel:
        channel = self._channels.get(caller.owner, {}).get(caller.task)
        if channel is None:
            raise Refused(503, "there are no orders for this task yet")
        orders, earlier = channel.orders, channel.reports.get(caller.index)
        if orders.task_uid not in (None, caller.task_uid):
            raise Refused(403, "this is not the task that the run started")
        if (orders.admitted and caller.uid not in orders.admitted) or (
            earlier and earlier.sender != caller.uid
        ):
            raise Refused(403, f"another worker has index {caller.index}")
        if orders.assignment and not 0 <= caller.index < orders.assignment.total:
            raise Refused(403, f"the task has no index {caller.index}")
        return channel

    async def _until(
        self, caller: Caller, seconds: float, holds: Callable[[_TaskChannel | None], bool]
    ) -> None:
        if holds(self._channels.get(caller.owner, {}).get(caller.task)):
            return
        changed = asyncio.Event()
        listeners = self._listeners.setdefault(caller.owner, set())
        listeners.add(changed)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while not holds(self._channels.get(caller.owner, {}).get(caller.task)):
                        await changed.wait()
                        changed.clear()
        finally:
            listeners.discard(changed)
            if not listeners:
                del self._listeners[caller.owner]
