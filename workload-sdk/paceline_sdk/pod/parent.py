"""The first process of a pod with several workers. Its main thread starts them, and waits for their end."""

import contextlib
import gc
import importlib
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue

from paceline_sdk.pod.child import Child
from paceline_sdk.pod.pod_client import PodClient
from paceline_sdk.shared.errors import EXIT_UNANSWERED
from paceline_sdk.shared.packing import ROUND_WORKERS, WORKERS_PER_POD, Packing
from paceline_sdk.shared.values import Json
from paceline_sdk.worker.connection import Connection
from paceline_sdk.worker.output import flush
from paceline_sdk.worker.process import FINAL_REPORT_TIMEOUT, SIGNALS
from paceline_sdk.worker.requests import Refused, Requests

_TICK = 0.2
# Workers that were told to leave are killed after this many seconds, which is longer than their own grace.
_LEAVE_TIMEOUT = 8.0
_STANDARD_LIBRARY_ONLY = (
    "paceline_sdk.tasks.round", "paceline_sdk.load.async_executor", "paceline_sdk.load.thread_executor",
)  # fmt: skip


class _GivenUp(Exception):
    """The coordinator has been silent for too long."""


def run_pod(connection: Connection, workdir: Path) -> int:
    """Returns the process's exit code."""
    # They are removed so that a program which a worker starts is never taken for a pod.
    packing = Packing(int(os.environ.pop(ROUND_WORKERS)), int(os.environ.pop(WORKERS_PER_POD)))
    pod, requests = int(os.environ["PACELINE_WORKER_INDEX"]), Requests(connection)
    # Without a handler, a container's first process ignores these.
    for number in SIGNALS:
        signal.signal(number, lambda *_: os._exit(1))
    try:
        children = _fork_all(packing.workers_in(pod), requests, connection, workdir)
    except Refused as refusal:
        flush(f"Stopping: the coordinator turned this worker away with {refusal}.\n")
        return 1
    except _GivenUp as why:
        flush(f"Stopping: {why}.\n")
        return EXIT_UNANSWERED
    return _Parent(children, PodClient(connection, requests, children, packing, pod), requests).run()


def _fork_all(workers: range, requests: Requests, connection: Connection, workdir: Path) -> list[Child]:
    """One assignment at a time is fetched, since each may hold megabytes."""

    def check_silence() -> None:
        if why := requests.why_to_give_up():
            raise _GivenUp(why)

    children: list[Child] = []
    outputs: Json | None = None
    for position, worker in enumerate(workers):
        # Earlier rounds' outputs are the same for all, and grow with the number of workers.
        query = f"?worker={worker}" + ("" if outputs is None else "&outputs=false")
        assignment = requests.assignment(query, check_silence)
        outputs = assignment["outputs"] = assignment["outputs"] if outputs is None else outputs
        _import_shared_modules(assignment)
        # A collection in a worker would otherwise write to every object, and so copy the shared memory.
        gc.freeze()
        children.append(Child(worker, assignment, workdir / str(position), connection, children))
    return children


def _import_shared_modules(assignment: Json) -> None:
    """Import the SDK's modules that a worker will need, so that all share their memory and start sooner."""
    module, names = assignment["round"]["module"].partition(":")[0], [*_STANDARD_LIBRARY_ONLY]
    # These may import packages, of which `requirements` can still bring other versions.
    if not assignment.get("requirements"):
        names += ["uvloop", module] if module.startswith("paceline_sdk.") else ["uvloop"]
    if assignment.get("caliper"):
        names.append("paceline_sdk.caliper.workload")
    for name in names:
        # A worker that needs the module fails in the same way, and reports it.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


class _Parent:
    """The main loop. Other threads and signal handlers send it functions to call."""

    def __init__(self, children: list[Child], client: PodClient, requests: Requests) -> None:
        self._children = children
        self._client = client
        self._requests = requests
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._exit_code: int | None = None
        """It is set once there is nothing left to report."""
        self._signalled = False
        self._deadline: float | None = None

    def run(self) -> int:
        for number in SIGNALS:
            signal.signal(number, lambda number, _: self._calls.put(lambda: self._pass_on(number)))
        signal.signal(signal.SIGCHLD, lambda *_: self._calls.put(lambda: None))
        for child in self._children:
            child.listen(self._client.notice_change)
        threading.Thread(target=self._report, daemon=True).start()
        while not self._is_over():
            with contextlib.suppress(Empty):
                self._calls.get(timeout=_TICK)()
            for child in self._children:
                child.reap()
            if why := self._requests.why_to_give_up():
                self._leave(EXIT_UNANSWERED, why)
        for child in self._children:
            child.send_signal(signal.SIGKILL)
            child.repeat_log_if_failed()
        return 1 if self._exit_code is None else self._exit_code

    def _is_over(self) -> bool:
        if all(child.has_ended for child in self._children):
            if self._exit_code is not None:
                return True
            if self._signalled:
                self._end_within(FINAL_REPORT_TIMEOUT)
        return self._deadline is not None and time.monotonic() > self._deadline

    def _report(self) -> None:
        code, why = 1, ""
        try:
            self._client.run()
            code = int(any(child.report["state"] != "done" for child in self._children))
        except Refused as refusal:
            why = f"the coordinator turned this worker away with {refusal}"
        except Exception:
            why = f"the pod's parent process failed:\n{traceback.format_exc()}"
        self._calls.put(lambda: self._leave(code, why))

    def _pass_on(self, number: int) -> None:
        self._signalled = True
        self._end_within(_LEAVE_TIMEOUT)
        for child in self._children:
            child.send_signal(number)

    def _leave(self, exit_code: int, why: str) -> None:
        if self._exit_code is None:
            self._exit_code = exit_code
            self._end_within(_LEAVE_TIMEOUT)
            flush(why and f"Stopping: {why}.\n")
            for child in self._children:
                child.order("stored")

    def _end_within(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._deadline = min(self._deadline or deadline, deadline)
