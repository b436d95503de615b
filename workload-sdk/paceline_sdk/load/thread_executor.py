"""Runs a plain workload. Each slot is a thread with its own instance, taking one operation after another."""

import sys
import threading
import time
from collections.abc import Callable
from types import CoroutineType

from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.timer_slack import sleep_precisely
from paceline_sdk.load.worker_share import MOST_THREADS
from paceline_sdk.operation import Operation
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.calls import NOT_RETURNED, TIMED_OUT, Call, call_of, calling, users_code
from paceline_sdk.user_code.tracebacks import blame, describe, user_stack
from paceline_sdk.workload import Workload

_LONGEST_SLEEP = 0.05
_LOCK_RETRY = 0.0001
_STUCK_CLEANUP = 1.5


def run(make: Callable[[], Workload], name: str, pacer: Pacer, control: Control) -> None:
    """Initialize, pass the barrier, send the load and clean up."""
    slots = _Slots(make, name, pacer, control)
    try:
        if slots.initialize() and (start := control.barrier()) is not None:
            pacer.begin(start)
            slots.supervise()
            pacer.end()
    finally:
        slots.close()
    if pacer.failure:
        raise pacer.failure


class _Slot:
    thread: threading.Thread

    def __init__(self, opened: int) -> None:
        self.opened = opened
        self.workload: Workload | None = None  # set once `initialize` has returned
        self.operation: Operation | None = None
        self.stuck = False
        self.cleaned = False


class _Slots:
    """Runs the threads. A thread may send only while it holds a permit.

    A thread cannot be interrupted. So if its operation times out, its permit goes to a spare or a new thread,
    and it becomes a spare itself if the operation ever returns.
    """

    def __init__(self, make: Callable[[], Workload], name: str, pacer: Pacer, control: Control) -> None:
        self._make = make
        self._name = name
        self._pacer = pacer
        self._control = control
        self._slots: list[_Slot] = []
        self._lock = threading.Lock()  # guards the pacer, the permits and each slot's fields
        self._sleeper = threading.Lock()  # held by the one thread that sleeps until an operation is due
        self._slot_freed = threading.Event()  # wakes that thread if it waits for an operation to finish
        self._free_permits = threading.Semaphore(0)
        self._permits = 0
        self._ended = threading.Event()
        self._wake_supervisor = threading.Event()
        self._timed_out: Call | None = None
        control.oldest_operation, pacer.source.sleep = self._oldest_operation, self._think
        pacer.outcomes.activity.in_flight = lambda: [slot.operation for slot in self._slots]

    def initialize(self) -> bool:
        for _ in range(max(self._pacer.share.slots, 1)):
            self._open_slot()
        while not (self._pacer.failure or self._control.stopping.is_set()):
            if all(slot.workload is not None for slot in self._slots):
                return True
            self._wait(_LONGEST_SLEEP)
        return False

    def supervise(self) -> None:
        """Check for timeouts at regular times, until the round is over and no operation is in flight."""
        pacer, stopping = self._pacer, self._control.stopping
        expected = pacer.clock()
        while True:
            with self._lock:
                now = pacer.clock()
                if pacer.started:
                    pacer.stall = max(pacer.stall, now - expected)
                if stopping.is_set():
                    pacer.abort()
                self._sweep(now)
                if pacer.is_over(now, in_flight=any(slot.operation for slot in self._slots)):
                    return
                expected = now + pacer.tick
                if not pacer.closed:
                    self._add_permits(now)
                    self._replace_stuck()
                    if self._permits < pacer.share.slots:
                        expected = min(expected, pacer.next_slot_at(self._permits))
            self._control.show_once(self._timed_out, TIMED_OUT)  # outside the lock, which all threads need
            self._wait((expected - now) / 1e9)

    def close(self) -> None:
        self._control.show_once(self._timed_out, TIMED_OUT)
        with self._lock:
            self._pacer.closed = True
            for slot in self._slots:
                if slot.operation:
                    self._control.show_once(self._call(slot, slot.operation), NOT_RETURNED)
                    slot.operation, slot.stuck = None, True
            stuck = [slot for slot in self._slots if slot.stuck and not slot.cleaned]
            for slot in stuck:
                slot.cleaned = True
            healthy = [slot.thread for slot in self._slots if slot.workload is not None and not slot.stuck]
            may_hang = [slot.thread for slot in self._slots if slot.workload is None]
        self._ended.set()
        self._free_permits.release(len(self._slots) + 1)
        for slot in stuck:
            may_hang.append(threading.Thread(target=self._clean_up_stuck, args=(slot,), daemon=True))
            may_hang[-1].start()
        deadline = time.monotonic() + _STUCK_CLEANUP
        for thread in healthy:
            thread.join()
        for thread in may_hang:
            thread.join(max(deadline - time.monotonic(), 0))

    def _call(self, slot: _Slot, operation: Operation) -> Call:
        return call_of(f"submit of {self._name}", operation, slot.thread.ident)

    def _oldest_operation(self) -> Call | None:
        calls = (self._call(slot, operation) for slot in self._slots if (operation := slot.operation))
        return min(calls, key=lambda call: -call.seconds, default=None)

    def _think(self, seconds: float) -> None:
        if self._ended.wait(seconds):
            raise InterruptedError("the round was stopped while this operation was thinking")

    def _wait(self, seconds: float) -> None:
        self._wake_supervisor.wait(seconds)
        self._wake_supervisor.clear()

    def _sweep(self, now: int) -> None:
        pacer, hang_limit = self._pacer, self._pacer.hang_limit
        for slot in self._slots:
            if slot.operation and pacer.has_expired(slot.operation, now):
                pacer.outcomes.finish(slot.operation, now)
                self._timed_out = self._timed_out or self._call(slot, slot.operation)
                slot.operation, slot.stuck = None, True
                self._permits -= 1
            elif slot.workload is None and now - slot.opened > hang_limit and not pacer.failure:
                message = (
                    f"initialize of {self._name} has run for {hang_limit / 1e9:g} s, on a thread that "
                    "replaces one whose operation timed out: check that the system under test still answers"
                )
                self._fail(
                    TaskError(WorkerReason.WORKLOAD_FAILED, message, user_stack(slot.thread.ident or 0))
                )

    def _add_permits(self, now: int) -> None:
        if (more := self._pacer.slots_at(now) - self._permits) > 0:
            self._permits += more
            self._free_permits.release(more)

    def _replace_stuck(self) -> None:
        stuck = sum(slot.stuck for slot in self._slots)
        if stuck > MOST_THREADS:
            message = (
                f"{stuck} threads of {self._name} are stuck in operations that timed out: set a timeout "
                "in the client that it uses"
            )
            self._fail(TaskError(WorkerReason.WORKLOAD_FAILED, message))
            return
        for _ in range(self._permits - (len(self._slots) - stuck)):
            self._open_slot()

    def _open_slot(self) -> None:
        slot = _Slot(self._pacer.clock())
        slot.thread = threading.Thread(target=self._run, args=(slot,), daemon=True)
        try:
            slot.thread.start()
        except RuntimeError:
            message = (
                f"the system refuses more than {len(self._slots)} threads: lower the load, or add workers"
            )
            self._fail(TaskError(WorkerReason.WORKLOAD_FAILED, message))
        else:
            self._slots.append(slot)

    def _fail(self, failure: TaskError) -> None:
        self._pacer.abort(failure)
        self._wake_supervisor.set()

    def _run(self, slot: _Slot) -> None:
        try:
            with users_code(WorkerReason.WORKLOAD_FAILED, f"initialize of {self._name}"):
                workload = self._make()
                self._refuse_coroutine("initialize", workload.initialize())
            if self._pacer.paced:
                sleep_precisely()
            slot.workload = workload
            self._wake_supervisor.set()
            while self._free_permits.acquire() and not self._pacer.closed:
                self._send(slot, workload.submit)
                self._wake_supervisor.set()
                if self._pacer.closed:
                    break
            self._ended.wait()
            if not slot.cleaned:
                with users_code(WorkerReason.WORKLOAD_FAILED, f"cleanup of {self._name}"):
                    self._refuse_coroutine("cleanup", workload.cleanup())
        except TaskError as error:
            self._fail(error)

    def _send(self, slot: _Slot, submit: Callable[[Operation], object]) -> None:
        """Send operations until the pacer closes or this thread loses its permit."""
        pacer, clock = self._pacer, self._pacer.clock
        acquire, release = self._lock.acquire, self._lock.release
        take, finish, slots = pacer.take, pacer.outcomes.finish, pacer.share.slots
        operation = self._wait_for_next(slot)
        while operation is not None:
            error = None
            try:
                if (returned := submit(operation)) is not None:
                    self._refuse_coroutine("submit", returned)
            except TaskError as raised:
                self._fail(raised)
                slot.operation = None
            except Exception as raised:
                error = raised
            except BaseException as raised:
                self._fail(blame(WorkerReason.WORKLOAD_FAILED, f"submit of {self._name}", raised))
                slot.operation = None
            ended = clock()
            # A thread that blocked on the lock would get it without the GIL, and all others would then block
            # too. Ten threads would switch at every operation, and run at a sixth of the speed.
            while not acquire(False):
                time.sleep(_LOCK_RETRY)
            try:
                if slot.operation is None:
                    slot.stuck = False
                    return
                was_full = pacer.is_full
                finish(operation, ended, error)
                now = clock()
                if self._permits < slots:
                    self._add_permits(now)
                slot.operation = operation = take(now) if now >= pacer.due else None
                if was_full and (operation is None or not pacer.is_full) and self._sleeper.locked():
                    self._slot_freed.set()
            finally:
                release()
            if operation is None:
                operation = self._wait_for_next(slot)

    def _wait_for_next(self, slot: _Slot) -> Operation | None:
        pacer = self._pacer
        with self._sleeper:
            while not pacer.closed:
                if (delay := pacer.due - pacer.clock()) > 0:
                    if pacer.is_full:
                        self._slot_freed.wait(min(delay / 1e9, _LONGEST_SLEEP))
                        self._slot_freed.clear()
                    else:
                        time.sleep(min(delay / 1e9, _LONGEST_SLEEP))
                    continue
                with self._lock:
                    if (now := pacer.clock()) >= pacer.due and (operation := pacer.take(now)):
                        slot.operation = operation
                        return operation
        return None

    def _refuse_coroutine(self, method: str, returned: object) -> None:
        """Otherwise a plain decorator around an async method would be measured doing nothing."""
        if isinstance(returned, CoroutineType):
            returned.close()
            raise TaskError(
                WorkerReason.INVALID_MODULE,
                f"{method} of {self._name} is plain but returns a coroutine, which nothing would run: "
                "declare it, and any decorator's wrapper, with async def",
            )

    def _clean_up_stuck(self, slot: _Slot) -> None:
        """Clean up for a stuck thread. On another thread this may well fail, which must not fail the run."""
        try:
            if slot.workload is not None:
                with calling(f"cleanup of {self._name}"):
                    slot.workload.cleanup()
        except BaseException as error:
            sys.stderr.write(
                f"cleanup of {self._name}, for a thread that is stuck, raised {describe(error)}\n"
            )
