"""The worker's side of the protocol. It runs on its own thread, so a busy worker still reports in time."""

import contextlib
import gc
import json
import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.artifacts import ArtifactListing, has_entries
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.tracebacks import clip
from paceline_sdk.worker.artifact_upload import upload
from paceline_sdk.worker.clock_offset import measure_offset
from paceline_sdk.worker.connection import Connection, Interrupted

_FIRST_SILENCE = 120.0
_LARGEST_BODY = 8 * 1024 * 1024
_LONGEST_NAME = 300
# The first report waits this long. Most work is ready or done by then, which saves a request that would only
# be interrupted.
_QUIET_START = 0.2
_SHORTEST_POLL = 0.1
# This is the total for all workers of a task.
_REPORTS_PER_SECOND = 500


class _Refused(Exception):
    """The coordinator refused a request, and would refuse it again."""

    def __init__(self, status: int, error: object) -> None:
        super().__init__(f"{status}: {error!s:.500}")
        self.status = status


class CoordinatorClient:
    """Fetches the assignment, then sends reports and follows the orders that answer them.

    It notifies the process of the events `assigned`, `collect`, `stop` and `rejected`, and finally of
    `stored` or `dismissed`.
    """

    def __init__(self, connection: Connection, notify: Callable[[str, Any], None], artifacts: Path) -> None:
        self.control = Control(on_ready=self._at_barrier)
        self.control.fetch_blob = self._fetch_blob
        self.silence = _FIRST_SILENCE
        self.trouble = "no answer"
        self._connection = connection
        self._notify = notify
        self._answered_at = time.monotonic()
        self._final: Json | None = None
        self._artifacts = artifacts
        self._listing: ArtifactListing | None = None
        self._offset: float | None = None
        self._order = "wait"
        self._pace = 1.0

    @property
    def unanswered_for(self) -> float:
        return time.monotonic() - self._answered_at

    def conclude(self, report: Json) -> None:
        """Send this final report at once, and again until it is stored."""
        if self._listing is None and has_entries(self._artifacts):
            self._listing = ArtifactListing(self._artifacts)
        self._final = report
        self._connection.interrupt()

    def run(self, handed_over: Json | None = None) -> None:
        """A helper's assignment is `handed_over` by its gate."""
        try:
            assignment = handed_over or self._ask("/v1/assignment", wait=10)
            self.silence = assignment.get("silence", _FIRST_SILENCE)
            scenario = assignment.get("round", {}).get("scenario", {})
            workers = scenario.get("roundWorkers") or assignment.get("total", 1)
            self._pace = min(max(workers / _REPORTS_PER_SECOND, 1), 10)
            if handed_over:
                # A helper has no progress to report. Like its command, it outlasts any outage of the
                # coordinator.
                self.silence, self._pace = math.inf, 10
            self._notify("assigned", assignment)
            with contextlib.suppress(Interrupted):
                self._connection.pause(_QUIET_START)
        except _Refused as refusal:
            if refusal.status == 403:
                self._notify("dismissed", str(refusal))
                return
            self._reject(refusal)
        while True:
            self._connection.forget_interrupts()
            final = self._final
            try:
                if self._report(final):
                    self._notify("stored", final)
                    return
            except Interrupted:
                continue
            except _Refused as refusal:
                if refusal.status == 403 or (final and final["state"] == "failed" and "result" not in final):
                    self._notify("dismissed", str(refusal))
                    return
                self._reject(refusal)

    def _fetch_blob(self, sha256: str) -> bytes | None:
        """Download a blob. This runs on the thread that does the work."""
        from paceline_sdk.worker.blobs import download

        with contextlib.closing(self._connection.another()) as connection:
            return download(connection, sha256, self.control.stopping)

    def _at_barrier(self) -> None:
        # Without this, a full garbage collection during the round would walk every module and data set.
        gc.freeze()
        self._connection.interrupt()

    def _reject(self, refusal: _Refused) -> None:
        """Ask the process to replace the refused report with a plain failure, and wait until it has."""
        refused = self._final
        self._notify("rejected", str(refusal))
        while self._final is refused:
            time.sleep(0.01)

    def _report(self, final: Json | None) -> bool:
        """Send one report and follow the order that answers it. Return True once that order is `stored`."""
        ready = self.control.ready
        if ready and self._offset is None and not final:
            # At the barrier the worker is idle, so the answers are prompt.
            self._offset = measure_offset(lambda: self._ask("/v1/time")["time"])

        def body() -> bytes:
            report: Json = {
                "state": "ready" if ready else "working",
                **self.control.status(),
                **(final or {}),
            }
            if final and self._listing:
                report["artifacts"] = self._listing.as_json()
            elif self._order == "wait" and has_entries(self._artifacts):
                report["artifacts"] = {}
            if not final and (call := self.control.slow_call()):
                name = clip(call.where, _LONGEST_NAME)
                report["call"] = {"name": name, "seconds": round(call.seconds, 1), "stack": call.stack()}
            return json.dumps({**report, "seen": self._order, "wait": wait}).encode()

        # A worker at the barrier has no progress to report, and many wait on one coordinator, so it polls
        # less often.
        waiting = final or (ready and self._order == "wait")
        wait, asked = min(5 * self._pace, 10) if waiting else self._pace, time.monotonic()
        answer = self._ask("/v1/report", body, wait)
        order, earlier = answer.get("order", "wait"), self._order
        if order == "upload" and self._listing:
            upload(self._listing, answer["artifacts"], lambda path, piece: self._ask(path, lambda: piece))
            return False
        self._order = order
        if order == "start" and self._offset is not None and "startAt" in answer:
            self.control.open(round((answer["startAt"] - self._offset) * 1e9), answer["startAt"])
        elif order in ("collect", "stop") and order != earlier:
            self._notify(order, None)
        if order == earlier and time.monotonic() - asked < _SHORTEST_POLL:
            self._connection.pause(_jittered(2 * _SHORTEST_POLL))
        return bool(order == "stored")

    def _ask(self, path: str, body: Callable[[], bytes] | None = None, wait: float = 0) -> Json:
        """Retry until the answer is 200 or a refusal. The main thread decides when this has taken too
        long."""
        delay = 0.05
        while True:
            content = body() if body else None
            if content and len(content) > _LARGEST_BODY:
                raise _Refused(413, "the report is larger than 8 MiB")
            try:
                status, answer = self._connection.request(path, content, wait)
            except (OSError, ValueError) as error:
                self.trouble = str(error)
            else:
                if status == 200:
                    self._answered_at = time.monotonic()
                    return answer
                if status in (400, 403, 413):
                    raise _Refused(status, answer.get("error"))
                self.trouble = f"{status}: {answer.get('error')!s:.200}"
            self._connection.pause(_jittered(delay))
            delay = min(delay * 2, 1.0)


def _jittered(seconds: float) -> float:
    return seconds * (0.5 + os.urandom(1)[0] / 255)
