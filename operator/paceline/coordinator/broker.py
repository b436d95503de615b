"""Passes the engine's orders to workers, and their reports to the engine. It all lives in memory."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence

from paceline.api.base import Json
from paceline.api.protocol.assignment import Assignment
from paceline.api.protocol.order import Order
from paceline.api.protocol.pod_report import PodOrder, PodReport
from paceline.api.protocol.report import Report
from paceline.coordinator.assignment_encoder import AssignmentEncoder
from paceline.coordinator.caller import Caller, Refused
from paceline.coordinator.task_channel import TaskChannel
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef

LONGEST_HOLD = 10.0
"""The most seconds for which a request is kept waiting for its answer."""


class Broker:
    """The controller calls `post` and `reports`. The server calls the rest, for one pod each."""

    def __init__(self, wake: Callable[[ObjectRef], None]) -> None:
        self._wake = wake
        self._channels: dict[ObjectRef, dict[str, TaskChannel]] = {}
        self._listeners: dict[ObjectRef, set[asyncio.Event]] = {}

    def reports(self, owner: ObjectRef) -> dict[str, dict[int, Report]]:
        return {task: dict(channel.reports) for task, channel in self._channels.get(owner, {}).items()}

    def post(self, owner: ObjectRef, orders: Mapping[str, Orders]) -> None:
        """Replace all of a resource's orders."""
        old = self._channels.pop(owner, {})
        before = {task: (channel.orders.order, channel.orders.signals) for task, channel in old.items()}
        if orders:
            self._channels[owner] = {
                task: old[task].change(new) if task in old else TaskChannel(new)
                for task, new in orders.items()
            }
        if before != {task: (new.order, new.signals) for task, new in orders.items()}:
            for listener in self._listeners.get(owner, ()):
                listener.set()

    async def admit(self, caller: Caller) -> None:
        """Wait until the caller's task has orders. Refuse a caller that is not one of its workers."""
        await self._until(caller, LONGEST_HOLD, lambda channel: channel is not None)
        self._channel(caller)

    async def assignment(
        self, caller: Caller, worker: int | None = None, *, outputs: bool = True
    ) -> list[bytes]:
        """A worker's assignment as JSON, in pieces. Most pieces are shared by all workers."""
        await self.admit(caller)
        channel = self._channel(caller)
        if channel.orders.assignment is None:
            raise Refused(403, "the task has ended")
        index = self._worker(channel, caller, worker)
        scenario = channel.orders.scenario_of(index)
        name, first = (scenario.name, scenario.workers.start) if scenario else (None, 0)
        if name not in channel.templates:
            own = scenario and scenario.assignment
            channel.templates[name] = AssignmentEncoder(own or channel.orders.assignment)

        numbers = {"index": index - first, "position": index - channel.workers_in(caller.index).start}
        return channel.templates[name].fill(lambda slot: numbers.get(slot.kind, caller.home), outputs=outputs)

    async def current_assignment(self, caller: Caller) -> Assignment | None:
        """What says which blobs and runs the caller may download. None once its task has ended."""
        await self.admit(caller)
        return self._channel(caller).orders.assignment

    async def admit_to_blob(self, caller: Caller, sha256: str) -> None:
        """Refuse a caller whose current assignment does not name this blob."""
        assignment = await self.current_assignment(caller)
        if assignment is None or sha256 not in assignment.blobs():
            raise Refused(403, "the task's assignment names no such blob")

    async def take(self, caller: Caller, report: Report | PodReport) -> None:
        """Accept a report. A worker's first final report stands, so resending it is harmless."""
        if isinstance(report, PodReport):
            await self._take_from_pod(caller, report)
        elif self._channel(caller).orders.packing:
            raise Refused(400, "a pod with several workers reports to /v1/reports")
        else:
            measured = [] if report.result is None else [caller.index]
            await self._take(caller, {caller.index: report}, measured, report.result)

    async def _take_from_pod(self, caller: Caller, sent: PodReport) -> None:
        channel = self._channel(caller)
        if channel.orders.order == "stored":
            return
        if not channel.orders.packing:
            raise Refused(400, "a pod with one worker reports to /v1/report")
        for worker, report in sent.workers.items():
            self._worker(channel, caller, worker)
            if report.result is not None:
                raise Refused(400, f"workers.{worker}.result: a pod's report has one result for all")
        measured = sent.measured_workers()
        if sent.result is not None and not (measured and sent.workers.keys() >= set(measured)):
            raise Refused(400, "result.workers: it must list workers whose reports it comes with")
        if len({each and each.name for each in map(channel.orders.scenario_of, measured)}) > 1:
            raise Refused(400, "result.workers: they are of several scenarios")
        await self._take(caller, sent.workers, measured, sent.result)

    def take_artifact(
        self, caller: Caller, position: int, offset: int, piece: bytes, worker: int | None = None
    ) -> bool:
        """Whether this piece of a file was asked for."""
        channel = self._channel(caller)
        if channel.orders.order == "stored":
            return False
        try:
            return channel.artifacts.receive(self._worker(channel, caller, worker), position, offset, piece)
        except ValueError as error:
            raise Refused(400, str(error)) from None

    async def order(self, caller: Caller, seen: str | None, wait: float) -> Json:
        """A long poll: it answers once the order differs from `seen`, or after `wait` seconds."""
        if missing := self._channel(caller).artifacts.missing(caller.index):
            return Order(order="upload", artifacts=missing).wire_fields()
        orders = await self._next_orders(caller, seen, wait)
        signals = {"signals": [each.wire_fields() for each in orders.signals]} if orders.signals else {}
        return Order(order=orders.order, start_at=orders.start).wire_fields() | signals

    async def order_for_pod(self, caller: Caller, seen: str | None, wait: float) -> Json:
        """Like `order`, for all of a pod's workers."""
        channel = self._channel(caller)
        workers = channel.workers_in(caller.index)
        missing = {worker: files for worker in workers if (files := channel.artifacts.missing(worker))}
        is_complete = not missing and all(worker in channel.reports for worker in workers)
        orders = await self._next_orders(caller, seen, wait if is_complete else 0)
        received = [worker for worker in workers if not channel.wants(worker)]
        if missing:
            return PodOrder(order="upload", artifacts_of=missing, received=received).wire_fields()
        return PodOrder(order=orders.order, start_at=orders.start, received=received).wire_fields()

    async def _next_orders(self, caller: Caller, seen: str | None, wait: float) -> Orders:
        def has_changed(channel: TaskChannel | None) -> bool:
            return channel is None or channel.orders.order != seen or channel.has_new_signals(caller.index)

        await self._until(caller, min(wait, LONGEST_HOLD), has_changed)
        return self._channel(caller).orders

    async def _take(
        self, caller: Caller, reports: Mapping[int, Report], measured: Sequence[int], result: Json | None
    ) -> None:
        """`result` is that of the workers in `measured`, whose reports count only all together."""
        channel = self._channel(caller)
        wanted = {worker: report for worker, report in reports.items() if channel.wants(worker)}
        for worker, report in wanted.items():
            channel.check_state(report, has_result=worker in measured)
        whole = {worker: each for worker, each in wanted.items() if channel.take_artifacts(worker, each)}
        self._file(
            channel, caller, {worker: each for worker, each in whole.items() if worker not in measured}
        )
        if result is None or not whole.keys() >= set(measured):
            return
        async with channel.results.lock:
            if self._channel(caller) is not channel:
                raise Refused(503, "the task's orders have changed")
            if all(map(channel.wants, measured)):
                try:
                    taken = await channel.with_result({worker: whole[worker] for worker in measured}, result)
                except ValueError as error:
                    raise Refused(400, str(error)) from None
                self._file(channel, caller, taken)

    def _file(self, channel: TaskChannel, caller: Caller, reports: Mapping[int, Report]) -> None:
        for worker, report in reports.items():
            report.sender = channel.senders[caller.index] = caller.uid
            if channel.file(worker, report):
                self._wake(caller.owner)

    def _worker(self, channel: TaskChannel, caller: Caller, worker: int | None) -> int:
        """The worker for which a pod acts, which is its first unless it names another."""
        workers = channel.workers_in(caller.index)
        if worker is not None and worker not in workers:
            raise Refused(403, f"worker {worker} is not in this pod")
        return workers[0] if worker is None else worker

    def _channel(self, caller: Caller) -> TaskChannel:
        channel = self._channels.get(caller.owner, {}).get(caller.task)
        if channel is None:
            raise Refused(503, "there are no orders for this task yet")
        orders, sender = channel.orders, channel.senders.get(caller.index, caller.uid)
        if orders.task_uid not in (None, caller.task_uid):
            raise Refused(403, "this is not the task that the run started")
        if (orders.admitted and caller.uid not in orders.admitted) or sender != caller.uid:
            raise Refused(403, f"another worker has index {caller.index}")
        pods = orders.packing.pods if orders.packing else channel.workers
        if pods is not None and not 0 <= caller.index < pods:
            raise Refused(403, f"the task has no index {caller.index}")
        return channel

    async def _until(
        self, caller: Caller, seconds: float, holds: Callable[[TaskChannel | None], bool]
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
