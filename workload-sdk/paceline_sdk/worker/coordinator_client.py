"""The worker's side of the protocol. It runs on its own thread, so a busy worker still reports in time."""

import contextlib
import gc
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.artifacts import ArtifactListing, has_entries
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.tracebacks import clip
from paceline_sdk.worker.artifact_upload import upload
from paceline_sdk.worker.connection import Connection, Interrupted
from paceline_sdk.worker.requests import Refused, Requests

_LONGEST_NAME = 300


class CoordinatorClient:
    """Fetches the assignment, then sends reports and follows the orders that answer them.

    It notifies the process of the events `assigned`, `collect`, `stop` and `rejected`, and finally of
    `stored` or `dismissed`.
    """

    def __init__(self, connection: Connection, artifacts: Path, notify: Callable[[str, Any], None]) -> None:
        self.control = Control(on_ready=self._at_barrier)
        self.control.fetch_blob = lambda sha256: fetch_blob(connection, self.control, sha256)
        self.control.fetch_run = lambda path: _fetch_run(connection, self.control, path)
        self._connection = connection
        self._requests = Requests(connection)
        self._notify = notify
        self._final: Json | None = None
        self._artifacts = artifacts
        self._listing: ArtifactListing | None = None
        self._order = "wait"

    def why_to_give_up(self) -> str | None:
        return self._requests.why_to_give_up()

    def conclude(self, report: Json) -> None:
        """Send this final report at once, and again until it is stored."""
        if self._listing is None and has_entries(self._artifacts):
            self._listing = ArtifactListing(self._artifacts)
        self._final = report
        self._connection.interrupt()

    def run(self, handed_over: Json | None = None) -> None:
        """A helper's assignment is `handed_over` by its gate."""
        try:
            if handed_over:
                self._requests.never_give_up()
            self._notify("assigned", handed_over or self._requests.assignment())
            self._requests.pause_at_start()
        except Refused as refusal:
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
            except Refused as refusal:
                if refusal.status == 403 or (final and final["state"] == "failed" and "result" not in final):
                    self._notify("dismissed", str(refusal))
                    return
                self._reject(refusal)

    def _at_barrier(self) -> None:
        # Without this, a full garbage collection during the round would walk every module and data set.
        gc.freeze()
        self._connection.interrupt()

    def _reject(self, refusal: Refused) -> None:
        """Ask the process to replace the refused report with a plain failure, and wait until it has."""
        refused = self._final
        self._notify("rejected", str(refusal))
        while self._final is refused:
            time.sleep(0.01)

    def _report(self, final: Json | None) -> bool:
        """Send one report and follow the order that answers it. Return True once that order is `stored`."""
        ready = self.control.ready
        if ready and not final:
            self._requests.measure_offset()

        def body() -> Json:
            report = report_of(self.control, final, ready=ready)
            if final and self._listing:
                report["artifacts"] = self._listing.as_json()
            elif self._order == "wait" and has_entries(self._artifacts):
                report["artifacts"] = {}
            return report

        # A worker at the barrier has no progress to report, and many wait on one coordinator.
        wait = self._requests.hold(is_idle=bool(final) or (ready and self._order == "wait"))
        answer = self._requests.report("/v1/report", body, self._order, wait)
        order, earlier = answer.get("order", "wait"), self._order
        if order == "upload" and self._listing:
            upload(self._listing, answer["artifacts"], self._requests)
            return False
        self._order = order
        if (start := self._requests.start_of(answer)) is not None:
            self.control.open(start, answer["startAt"])
        elif order in ("collect", "stop") and order != earlier:
            self._notify(order, None)
        return bool(order == "stored")


def report_of(control: Control, final: Json | None, *, ready: bool) -> Json:
    """A worker's report, without its artifacts."""
    report: Json = {"state": "ready" if ready else "working", **control.status(), **(final or {})}
    if not final and (call := control.slow_call()):
        name = clip(call.where, _LONGEST_NAME)
        report["call"] = {"name": name, "seconds": round(call.seconds, 1), "stack": call.stack()}
    return report


def _fetch_run(connection: Connection, control: Control, path: str) -> bytes | None:
    from paceline_sdk.worker.runs import download_run

    with contextlib.closing(connection.another()) as own:
        return download_run(own, path, control.stopping)


def fetch_blob(connection: Connection, control: Control, sha256: str) -> bytes | None:
    """Download a blob on a connection of its own. This runs on the thread that does the work."""
    from paceline_sdk.worker.blobs import download

    with contextlib.closing(connection.another()) as own:
        return download(own, sha256, control.stopping)
