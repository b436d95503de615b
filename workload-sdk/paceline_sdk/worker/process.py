"""The worker's main thread. It runs no user code, so it can always handle a signal, report and exit."""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NoReturn, Protocol

from paceline_sdk.shared.errors import EXIT_UNANSWERED, TaskError
from paceline_sdk.shared.packing import WORKERS_PER_POD
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.dispatch import perform
from paceline_sdk.user_code.calls import NOT_RETURNED
from paceline_sdk.user_code.descriptors import RESERVE
from paceline_sdk.worker.connection import Connection
from paceline_sdk.worker.coordinator_client import CoordinatorClient
from paceline_sdk.worker.output import flush

SIGNALS = (signal.SIGTERM, signal.SIGINT)
_TICK = 0.1
# After an order to stop, a round has this many seconds to finish its operations and clean up.
_ROUND_GRACE = 4.0
_OTHER_GRACE = 0.3
# After a signal, the final report has this many seconds to be stored.
FINAL_REPORT_TIMEOUT = 2.0


class Client(Protocol):
    """What a worker reports through: the coordinator's client, or that of its pod's parent."""

    control: Control

    def run(self, handed_over: Json | None) -> None: ...

    def conclude(self, report: Json) -> None: ...

    def why_to_give_up(self) -> str | None: ...


_Connect = Callable[[Callable[[str, Any], None]], Client]


def main() -> NoReturn:
    """Carry out one task, as the environment and the coordinator specify, and exit the process."""
    try:
        token_file = Path(os.environ["PACELINE_TOKEN_FILE"]).absolute()
        connection = Connection(os.environ["PACELINE_COORDINATOR"], token_file)
        workdir = Path(os.environ["PACELINE_WORKDIR"]).absolute()
    except KeyError as error:
        sys.exit(f"{error.args[0]} is not set: workers are started by `paceline run` or by the operator")
    except ValueError as error:
        sys.exit(f"PACELINE_COORDINATOR is unfit: {error}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    if WORKERS_PER_POD in os.environ:
        from paceline_sdk.pod.parent import run_pod

        os._exit(run_pod(connection, workdir))

    def handed_over() -> Json | None:
        if sys.argv[1:] != ["--helper"]:
            return None
        from paceline_sdk.tasks import helper

        return helper.handed_over(workdir)

    run_worker(partial(CoordinatorClient, connection, workdir / "artifacts"), workdir, handed_over)


def run_worker(connect: _Connect, workdir: Path, handed_over: Callable[[], Json | None]) -> NoReturn:
    """`handed_over` gives the assignment, if that need not be fetched from the coordinator."""
    RESERVE.open()
    code = _Process(connect, workdir).run(handed_over)
    flush()
    # An ordinary exit would wait for the user's threads, which may be stuck.
    os._exit(code)


class _Process:
    """The main loop. Other threads and signal handlers send it events, and it decides when the task is
    over."""

    def __init__(self, connect: _Connect, workdir: Path) -> None:
        # SimpleQueue is the only queue that a signal handler may safely write to.
        self._events: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._coordinator = connect(self._notify)
        self._control = self._coordinator.control
        # Log text is queued, so that no thread that sends load has to wait for the log.
        self._unwritten: SimpleQueue[str] = SimpleQueue()
        self._control.log = self._unwritten.put
        self._workdir = workdir
        self._kind: str | None = None
        self._working = False
        self._failure: TaskError | None = None
        self._concluded: float | None = None
        self._give_up_at: float | None = None
        self._signalled: float | None = None
        # This becomes true once there is no coordinator left to report to.
        self._disconnected = False
        self._exit_code = 1
        self._commands_ended = threading.Event()

    def run(self, handed_over: Callable[[], Json | None]) -> int:
        for number in SIGNALS:
            signal.signal(number, lambda number, _: self._notify("signal", number))
        os.register_at_fork(after_in_child=restore_signals)
        self._start(lambda: self._coordinator.run(handed_over()), "broken")
        while True:
            try:
                event, value = self._events.get(timeout=_TICK)
            except Empty:
                event, value = "tick", None
            if event == "stored" and value:
                # A gate that was stopped must not let its command start.
                return 0 if value["state"] == "done" and self._kind != "gate" else 1
            if event == "worked" and self._kind == "gate" and value is not None and self._give_up_at is None:
                return 0
            self._handle(event, value)
            self._watch()
            self._write_log()
            if not self._working and (self._disconnected or self._is_final_report_overdue()):
                return self._exit_code

    def _work(self, assignment: Json) -> Json | None:
        if self._kind != "helper":
            return perform(assignment, self._workdir, self._control)
        from paceline_sdk.tasks.helper import run_helper

        return run_helper(assignment, self._workdir, self._control, self._commands_ended)

    def _notify(self, event: str, value: object) -> None:
        self._events.put((event, value))

    def _start(self, work: Callable[[], None], on_error: str) -> None:
        def guarded() -> None:
            try:
                work()
            except TaskError as error:
                self._notify(on_error, error)
            except BaseException as error:
                message = f"the worker itself failed with {type(error).__name__}: {error!s:.500}"
                self._notify(on_error, TaskError(WorkerReason.WORKER_FAILED, message))

        threading.Thread(target=guarded, daemon=True).start()

    def _handle(self, event: str, value: Any) -> None:
        match event:
            case "assigned" if self._give_up_at is None:
                self._kind, self._working = value.get("kind"), True
                self._start(lambda: self._notify("worked", self._work(value)), "failed")
            case "worked" if self._working:
                self._conclude(value)
            case "failed" if self._working:
                self._failure = self._failure or value
                self._conclude(self._control.salvage())
            case "collect":
                self._commands_ended.set()
            case "stop":
                self._stop()
            case "signal" if self._signalled is None:
                self._signalled = time.monotonic()
                message = f"the worker was ended by {signal.Signals(value).name}"
                self._failure = self._failure or TaskError(WorkerReason.TERMINATED, message)
                self._disconnected = self._disconnected or (self._kind is None and self._concluded is None)
                self._stop()
            case "rejected":
                message = f"the coordinator refused this worker's request with {value}"
                self._failure = self._failure or TaskError(WorkerReason.REPORT_REJECTED, message)
                self._control.salvage = lambda: None
                self._stop()
                if not self._working:
                    self._conclude(None)
            case "stored":
                self._leave("the coordinator needs nothing more from this worker")
            case "dismissed":
                self._leave(f"the coordinator turned this worker away with {value}")
            case "orphaned":
                self._leave("the first process of this worker's pod has ended")
            case "broken":
                self._leave(value.message)

    def _watch(self) -> None:
        if why := self._coordinator.why_to_give_up():
            self._leave(why, EXIT_UNANSWERED)
        if not self._working:
            return
        try:
            self._control.check()
        except TaskError as error:
            self._handle("failed", error)
        if self._working and self._give_up_at is not None and time.monotonic() >= self._give_up_at:
            self._conclude(self._control.salvage())

    def _stop(self) -> None:
        if self._give_up_at is None:
            grace = _ROUND_GRACE if self._kind in ("round", "helper") else _OTHER_GRACE
            self._give_up_at = time.monotonic() + grace
            # The stuck call is logged at once, since the log may be read, or the process killed, before the
            # grace period is over.
            self._control.show_once(self._control.slow_call(), NOT_RETURNED)
        self._control.stop()

    def _leave(self, why: str, exit_code: int = 1) -> None:
        if not self._disconnected:
            self._disconnected, self._exit_code = True, exit_code
            flush(f"Stopping: {why}.\n")
            self._stop()

    def _conclude(self, result: Json | None) -> None:
        self._working = False
        self._concluded = time.monotonic()
        report: Json = {"state": "done"} if result is None else {"state": "done", "result": result}
        said = ""
        if not (self._failure and self._failure.traceback):
            self._control.show_once(self._control.slow_call(_OTHER_GRACE), NOT_RETURNED)
        if failure := self._failure:
            message = failure.message.encode(errors="backslashreplace").decode()
            error = {"reason": failure.reason, "message": message, "traceback": failure.traceback}
            report |= {"state": "failed", "error": error}
            said = f"{failure.traceback}{failure.reason}: {message}\n"
        self._write_log()
        flush(said)
        if not self._disconnected:
            RESERVE.close()
            self._coordinator.conclude(report)

    def _write_log(self) -> None:
        while not self._unwritten.empty():
            flush(self._unwritten.get())

    def _is_final_report_overdue(self) -> bool:
        if self._signalled is None or self._concluded is None:
            return False
        return time.monotonic() > max(self._signalled, self._concluded) + FINAL_REPORT_TIMEOUT


def restore_signals() -> None:
    """A forked child has no main loop to act on a signal, and `multiprocessing` ends its children by
    SIGTERM."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)
