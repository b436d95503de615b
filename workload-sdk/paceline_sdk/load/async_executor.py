"""Runs an async workload. Each slot is a long-lived coroutine that takes one operation after another."""

import asyncio
import concurrent.futures.thread  # noqa: F401, since `initialize` may leave no descriptor for asyncio to import it
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.timer import best_timer
from paceline_sdk.operation import Operation
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.calls import NOT_RETURNED, TIMED_OUT, Call, call_of, open_calls, users_code
from paceline_sdk.user_code.tracebacks import blame, blamed, user_stack
from paceline_sdk.workload import Workload

# Operations that never suspend may keep the event loop from its other work for at most this many nanoseconds.
_SLICE = 2_000_000
# How many seconds cancelled operations get to end.
_CANCELLING = 0.5
# If the check for timeouts is this many nanoseconds late, something is blocking the event loop.
_BLOCKED = 100_000_000


def new_event_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


def run(make: Callable[[], Workload], name: str, pacer: Pacer, control: Control) -> None:
    # `asyncio.run` is avoided, because at its end it waits forever for a task that ignores its cancellation.
    loop = new_event_loop()
    asyncio.set_event_loop(loop)
    with blamed(WorkerReason.WORKLOAD_FAILED, f"a task of {name}"):
        loop.run_until_complete(drive(make, name, pacer, control))
    if not asyncio.all_tasks(loop):
        loop.close()


async def drive(make: Callable[[], Workload], name: str, pacer: Pacer, control: Control) -> None:
    """Initialize, pass the barrier, send the load and clean up."""
    task = asyncio.current_task()
    coroutine = task and task.get_coro()
    with users_code(WorkerReason.WORKLOAD_FAILED, f"initialize of {name}", coroutine):
        workload = make()
        await (workload.initialize() or asyncio.sleep(0))
    slots = _Slots(workload.submit, name, pacer, control)
    try:
        # The barrier is awaited on a thread, so that the loop keeps serving the workload's connections.
        start = await asyncio.to_thread(slots.barrier)
        if start is not None:
            pacer.begin(start)
            await slots.supervise()
            pacer.end()
    finally:
        await slots.close()
    try:
        with users_code(WorkerReason.WORKLOAD_FAILED, f"cleanup of {name}", coroutine):
            await (workload.cleanup() or asyncio.sleep(0))
    except TaskError as error:
        raise pacer.failure or error from None
    if pacer.failure:
        raise pacer.failure


class _Slot:
    """One coroutine, and the operation that it is running."""

    __slots__ = ("operation", "task")
    task: asyncio.Task[None]

    def __init__(self) -> None:
        self.operation: Operation | None = None


class _Slots:
    """Opens, wakes and cancels the slots, and times out their operations."""

    def __init__(self, submit: Callable[[Operation], Any], name: str, pacer: Pacer, control: Control) -> None:
        self._submit: Callable[[Operation], Awaitable[object]] = submit
        self._name = name
        self._pacer = pacer
        self._control = control
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()
        self._timer = best_timer(pacer.clock, self._fill)
        self._slots: set[_Slot] = set()
        # This includes the tasks of cancelled slots that have not ended yet.
        self._tasks: set[asyncio.Task[None]] = set()
        self._parked: list[asyncio.Future[None]] = []
        self._waking = False
        self._ramping = not pacer.paced
        self._latest: Operation | None = None
        self._slice_end = 0
        self._slice_ending = self._has_timed_out = False
        self._wake_supervisor = asyncio.Event()
        self._next_sweep: int | None = None
        pacer.source.is_async, pacer.source.sleep = True, asyncio.sleep
        control.check, control.oldest_operation = self._check_loop, self._oldest_operation
        pacer.outcomes.activity.in_flight = lambda: [slot.operation for slot in self._slots.copy()]

    def barrier(self) -> int | None:
        """Wait for the start, on another thread. From then on, the event loop is expected to stay
        responsive."""
        if (start := self._control.barrier()) is not None:
            self._next_sweep = max(start, self._pacer.clock())
        return start

    async def supervise(self) -> None:
        """Check for timeouts at regular times, until the round is over and no operation is in flight."""
        pacer, stopping = self._pacer, self._control.stopping
        # A late start must not be counted as a stall.
        self._next_sweep = None
        while True:
            now = pacer.clock()
            pacer.stall = max(pacer.stall, now - (self._next_sweep or now))
            if stopping.is_set():
                pacer.abort()
            for slot in tuple(self._slots):
                if slot.operation and pacer.has_expired(slot.operation, now):
                    pacer.outcomes.finish(slot.operation, now)
                    if not self._has_timed_out:
                        self._has_timed_out = True
                        self._control.show_once(self._call(slot, slot.operation), TIMED_OUT)
                    self._cancel(slot)
            if pacer.is_over(now, in_flight=any(slot.operation for slot in self._slots)):
                return
            self._fill()
            self._next_sweep = now + pacer.tick
            self._wake_supervisor.clear()
            timer = self._loop.call_later(pacer.tick / 1e9, self._wake_supervisor.set)
            await self._wake_supervisor.wait()
            timer.cancel()

    async def close(self) -> None:
        self._next_sweep = None
        self._pacer.closed = True
        self._timer.close()
        for slot in tuple(self._slots):
            if slot.operation:
                self._control.show_once(self._call(slot, slot.operation), NOT_RETURNED)
            self._cancel(slot)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CANCELLING)

    def _fill(self) -> None:
        """Wake or open a slot for whatever is due, or else set the timer for when the next operation is."""
        pacer = self._pacer
        if pacer.closed:
            return
        now = pacer.clock()
        if now < pacer.due:
            self._timer.set(pacer.due)
        elif not pacer.paced:
            allowed = pacer.slots_at(now)
            for _ in range(allowed - len(self._slots)):
                self._open_slot()
            self._ramping = allowed < pacer.share.slots
            if self._ramping:
                self._timer.set(pacer.next_slot_at(allowed))
        elif not self._waking:
            # Slots are woken one at a time, and each wakes the next, so a backlog opens only as many as it
            # needs.
            while self._parked and self._parked[-1].done():
                self._parked.pop()
            if self._parked:
                self._waking = True
                self._parked.pop().set_result(None)
            elif len(self._slots) < pacer.share.slots:
                self._waking = True
                self._open_slot()

    def _open_slot(self) -> None:
        slot = _Slot()
        slot.task = self._loop.create_task(self._run(slot))
        self._slots.add(slot)
        self._tasks.add(slot.task)
        slot.task.add_done_callback(lambda _: self._forget(slot))

    def _cancel(self, slot: _Slot) -> None:
        """Cancel a slot. It stops counting as in flight at once, even if the workload ignores the
        cancellation."""
        slot.operation = None
        self._slots.discard(slot)
        slot.task.cancel()

    def _forget(self, slot: _Slot) -> None:
        self._slots.discard(slot)
        self._tasks.discard(slot.task)
        self._waking = False
        if self._pacer.closed:
            self._wake_supervisor.set()

    async def _run(self, slot: _Slot) -> None:
        pacer, submit = self._pacer, self._submit
        clock, take, finish, paced = pacer.clock, pacer.take, pacer.outcomes.finish, pacer.paced
        self._waking = False
        while not pacer.closed:
            now = clock()
            if paced and now < pacer.due:
                self._timer.set(pacer.due)
                self._parked.append(wakeup := self._loop.create_future())
                await wakeup
                self._waking = False
                continue
            slot.operation = self._latest = operation = take(now)
            if operation is None:
                continue
            if paced:
                self._fill()
            error = None
            try:
                await submit(operation)
            except (Exception, asyncio.CancelledError) as raised:
                error = raised
            except GeneratorExit:
                raise
            except BaseException as raised:
                pacer.abort(blame(WorkerReason.WORKLOAD_FAILED, f"submit of {self._name}", raised))
                return
            now = clock()
            if slot.operation is None:
                # The slot was cancelled. If its operation timed out, that has already been counted.
                return
            slot.operation = None
            finish(operation, now, error)
            if self._ramping:
                self._fill()
            # If another operation has started since, this one did suspend, so the loop has been able to run.
            if self._latest is operation and now > self._slice_end:
                if not self._slice_ending:
                    self._slice_ending = True
                    self._loop.call_soon(self._start_slice)
                await asyncio.sleep(0)

    def _start_slice(self) -> None:
        self._slice_ending = False
        self._slice_end = self._pacer.clock() + _SLICE

    def _call(self, slot: _Slot, operation: Operation) -> Call:
        coroutine = slot.task.get_coro()
        thread = self._thread if getattr(coroutine, "cr_running", False) else None
        return call_of(f"submit of {self._name}", operation, thread, coroutine)

    def _running_controller(self) -> Call | None:
        """During the round, the only tracked call on this thread is a rate controller's."""
        return next((call for call in open_calls() if call.thread == self._thread), None)

    def _running_operation(self) -> Call | None:
        calls = (self._call(slot, operation) for slot in self._slots.copy() if (operation := slot.operation))
        return next((call for call in calls if call.thread), None)

    def _oldest_operation(self) -> Call | None:
        """Called from another thread. If the loop is blocked, return what blocks it, since everything waits
        for that."""
        if (expected := self._next_sweep) is not None and self._pacer.clock() - expected > _BLOCKED:
            blocker = self._running_controller() or self._running_operation()
            return blocker or Call(f"a task of {self._name}", expected, self._thread)
        in_flight = ((operation, slot) for slot in self._slots.copy() if (operation := slot.operation))
        busy = (pair for pair in in_flight if not ((thought := pair[0]._thought) and thought.is_running))
        operation, slot = min(busy, key=lambda pair: pair[0]._started, default=(None, None))
        return self._call(slot, operation) if slot and operation else None

    def _check_loop(self) -> None:
        """Detect a blocked loop. This runs on another thread, since no timeout can fire on a blocked loop."""
        expected, limit = self._next_sweep, self._pacer.hang_limit
        if expected is None or (overdue := self._pacer.clock() - expected) <= _BLOCKED:
            return
        controller = self._running_controller()
        if overdue > limit:
            advice = "await what it waits for, or make its methods plain, so that they run on threads"
            raise TaskError(
                WorkerReason.WORKLOAD_FAILED,
                f"{controller.where if controller else self._name} has blocked its event loop for more than "
                f"{limit / 1e9:g} s: {'do slow work in its constructor' if controller else advice}",
                user_stack(self._thread),
            )
        if overdue > self._pacer.share.timeout and not controller:
            self._control.show_once(self._running_operation(), TIMED_OUT)
