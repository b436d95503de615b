"""One worker of a pod: forking it, and what the parent knows of it."""

import contextlib
import os
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from paceline_sdk.pod.channel import Channel
from paceline_sdk.pod.log_relay import LogRelay
from paceline_sdk.pod.parent_client import ParentClient
from paceline_sdk.shared.errors import signal_name
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.worker.connection import Connection
from paceline_sdk.worker.process import restore_signals, run_worker


class Child:
    """A worker's process, as the parent sees it. Creating one forks it."""

    def __init__(
        self, index: int, assignment: Json, workdir: Path, connection: Connection, earlier: Sequence["Child"]
    ) -> None:
        """`index` is the worker's in the round. No thread may have been started yet."""
        self.index = index
        self.scenario: str | None = assignment["round"].get("scenario", {}).get("name")
        self.artifacts = workdir / "artifacts"
        self.report: Json = {"state": "working"}
        """The latest. A final one is never replaced."""
        self.answered = threading.Event()
        """Whether it has reported since it was last asked to."""
        self.answered.set()
        self.has_ended = False
        self._signalled = False
        workdir.mkdir()
        (ours, theirs), (log, output) = socket.socketpair(), os.pipe()
        self._channel, self._log = Channel(ours), LogRelay(index, log)
        self._pid = os.fork()
        if not self._pid:
            for child in (*earlier, self):
                child._close()
            _become_worker(index, assignment, workdir, connection, Channel(theirs), output)
        theirs.close()
        os.close(output)

    @property
    def is_final(self) -> bool:
        return self.report["state"] in ("done", "failed")

    def listen(self, on_change: Callable[[], None]) -> None:
        """`on_change` is called when the worker has reached the barrier or has made its final report."""
        self._on_change = on_change
        self._log.start()
        threading.Thread(target=self._receive, daemon=True).start()

    def order(self, order: str, **fields: object) -> None:
        if not self.has_ended:
            self._channel.send({"order": order, **fields})

    def ask_for_report(self) -> None:
        """A worker that stands still is asked only once, so that its socket never fills up."""
        if self.answered.is_set() and not self.is_final:
            self.answered.clear()
            self.order("report")

    def send_signal(self, number: int) -> None:
        self._signalled = True
        if not self.has_ended:
            os.kill(self._pid, number)

    def reap(self) -> None:
        """Notice if the process has ended. It does so only after its final report, unless it has died."""
        if self.has_ended or not (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
            return
        self.has_ended, code, tail = True, os.waitstatus_to_exitcode(ended[1]), self._log.drain()
        how = f"was killed by {signal_name(-code)}" if code < 0 else f"exited with code {code}"
        message = f"its process {how}" + (f". Its log ends with:\n{tail}" if tail else "")
        self._take({"state": "failed", "error": {"reason": WorkerReason.WORKER_CRASHED, "message": message}})

    def repeat_log_if_failed(self) -> None:
        if self.report["state"] == "failed":
            self._log.repeat_if_pushed_out()

    def _receive(self) -> None:
        for report in self._channel.messages():
            error = report.get("error", {})
            # Otherwise the operator would wait for the pod to end, to learn who sent the signal.
            if error.get("reason") == WorkerReason.TERMINATED and not self._signalled:
                error["reason"] = WorkerReason.WORKER_LOST
            self._take(report)
            if self.is_final:
                self.order("stored")
                return

    def _take(self, report: Json) -> None:
        if not self.is_final:
            earlier, self.report = self.report["state"], report
            self.answered.set()
            if report["state"] not in (earlier, "running"):
                self._on_change()

    def _close(self) -> None:
        self._channel.close()
        os.close(self._log.pipe)


def _become_worker(
    index: int, assignment: Json, workdir: Path, connection: Connection, channel: Channel, output: int
) -> NoReturn:
    try:
        restore_signals()
        connection.close()
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output, stream.fileno())
        os.close(output)
        os.chdir(workdir)
        os.environ.setdefault("PACELINE_PACKAGES_DIR", str(workdir.with_name("packages")))
        if os.environ.get("HOME") == os.environ["PACELINE_WORKDIR"]:
            os.environ["HOME"] = str(workdir)
        os.environ.update(PACELINE_WORKDIR=str(workdir), PACELINE_WORKER_INDEX=str(index))
        run_worker(partial(ParentClient, channel, connection, workdir), workdir, lambda: assignment)
    except BaseException:
        with contextlib.suppress(BaseException):
            traceback.print_exc()
    # The forked process must never return into the parent's code.
    os._exit(1)
