"""A pod's side of the protocol: the parent reports for all its workers, and passes the orders on."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from paceline_sdk.load.usage import available_cpus
from paceline_sdk.pod.child import Child
from paceline_sdk.pod.merge import Unmergeable, merge_measurements
from paceline_sdk.shared.packing import Packing
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.artifacts import ArtifactListing, has_entries
from paceline_sdk.worker.artifact_upload import upload
from paceline_sdk.worker.connection import Connection, Interrupted
from paceline_sdk.worker.requests import Refused, Requests, fits_in_a_request

# For how many seconds the workers' answers are waited for. A late one goes with the next report.
_ANSWER_TIMEOUT = 0.25
# This many seconds after the order to stop, finished workers no longer wait for one that is stuck.
_STOP_TIMEOUT = 6.0


@dataclass(eq=False)
class _Batch:
    """Workers whose reports go in one request, with their merged measurement if they have one."""

    children: Sequence[Child]
    result: Json | None = None
    refusal: str | None = None


class PodClient:
    """A finished worker's measurement waits for the others of its scenario, unless one of them has failed."""

    def __init__(
        self, connection: Connection, requests: Requests, children: list[Child], packing: Packing, pod: int
    ) -> None:
        self._connection = connection
        self._requests = requests
        self._children = children
        self._packing = packing
        self._pod = {"index": pod, "workers": len(children), "cpus": available_cpus()}
        self._unfinished = children
        """The workers that are in no final batch yet."""
        self._finals: list[_Batch] = []
        self._listings: dict[int, ArtifactListing] = {}
        self._received: set[int] = set()
        self._order = "wait"
        self._stopped_at: float | None = None

    def notice_change(self) -> None:
        """Report at once if the operator can act on it. Any thread may call this."""
        if self._all_are_ready() or self._due():
            self._connection.interrupt()

    def run(self) -> None:
        """Returns at the order `stored`, and raises Refused if the coordinator turns the pod away."""
        self._requests.pause_at_start()
        while self._order != "stored":
            self._connection.forget_interrupts()
            with contextlib.suppress(Interrupted):
                self._report()

    def _report(self) -> None:
        if self._all_are_ready():
            self._requests.measure_offset()
        self._ask_workers()
        while due := self._due():
            self._unfinished = [child for child in self._unfinished if child not in due]
            self._listings |= {
                each.index: ArtifactListing(each.artifacts) for each in due if has_entries(each.artifacts)
            }
            for _, alike in groupby(sorted(due, key=_has_result), _has_result):
                self._finals += self._batches(list(alike), final=True)
        batches = [each for each in self._finals if any(c.index not in self._received for c in each.children)]
        batches += self._batches(self._unfinished, final=False) if self._unfinished or not batches else []
        # A pod at the barrier has no progress to report, and many wait on one coordinator.
        is_idle = not self._unfinished or (self._all_are_ready() and self._order == "wait")
        for batch in batches:
            self._send(batch, self._requests.hold(is_idle=is_idle) if batch is batches[-1] else 0)

    def _all_are_ready(self) -> bool:
        return all(child.report["state"] == "ready" for child in self._children)

    def _ask_workers(self) -> None:
        if self._all_are_ready() and self._order == "wait":
            return
        for child in self._unfinished:
            child.ask_for_report()
        deadline = time.monotonic() + _ANSWER_TIMEOUT
        for child in self._unfinished:
            child.answered.wait(max(deadline - time.monotonic(), 0))

    def _due(self) -> list[Child]:
        """Workers of one scenario whose final reports are to be sent now."""
        is_late = self._stopped_at is not None and time.monotonic() > self._stopped_at + _STOP_TIMEOUT
        for _, grouped in groupby(self._unfinished, lambda child: child.scenario):
            children = list(grouped)
            final = [child for child in children if child.is_final]
            if final and (is_late or final == children or any("error" in each.report for each in final)):
                return final
        return []

    def _batches(self, children: Sequence[Child], *, final: bool) -> Iterator[_Batch]:
        """As few as the limits of a measurement and of a request allow."""
        with contextlib.suppress(Unmergeable):
            batch = _Batch(children)
            if final and _has_result(children[0]):
                results = {child.index: child.report["result"] for child in children}
                batch.result = merge_measurements(results, self._packing.workers) | {"pod": self._pod}
            if len(children) <= 1 or fits_in_a_request(self._body(batch)):
                yield batch
                return
        for half in (children[: len(children) // 2], children[len(children) // 2 :]):
            yield from self._batches(half, final=final)

    def _body(self, batch: _Batch) -> Json:
        if batch.refusal:
            message = f"the coordinator refused this worker's request with {batch.refusal}"
            failed = {
                "state": "failed",
                "error": {"reason": WorkerReason.REPORT_REJECTED, "message": message},
            }
            return {"workers": {child.index: failed for child in batch.children}}
        reports = {child.index: self._report_of(child) for child in batch.children}
        return {"workers": reports} | ({"result": batch.result} if batch.result else {})

    def _report_of(self, child: Child) -> Json:
        report = {name: value for name, value in child.report.items() if name != "result"}
        if report["state"] in ("done", "failed") and child in self._unfinished:
            state = "running" if _has_result(child) else "working"
            return {"state": state, "finished": True, "progress": report.get("progress")}
        listing = self._listings.get(child.index)
        return report | ({"artifacts": listing.as_json()} if listing else {})

    def _send(self, batch: _Batch, wait: float) -> None:
        if self._order == "stored":
            return
        try:
            answer = self._requests.report("/v1/reports", partial(self._body, batch), self._order, wait)
        except Refused as refusal:
            if refusal.status == 403 or batch.refusal:
                raise
            batch.refusal = str(refusal)
            if batch not in self._finals:
                self._send(batch, wait)
            return
        self._received = set(answer["received"])
        for worker, positions in answer.get("artifactsOf", {}).items():
            upload(self._listings[int(worker)], positions, self._requests, f"?worker={worker}")
        if answer["order"] not in ("upload", self._order):
            self._follow(answer)

    def _follow(self, answer: Json) -> None:
        if answer["order"] == "start":
            self._requests.measure_offset()
        self._order = answer["order"]
        if (start := self._requests.start_of(answer)) is not None:
            for child in self._children:
                child.order("start", start=start, startAt=answer["startAt"])
            # Asking the workers for their progress now would delay their first operations.
            self._requests.pause_at_start(max(start / 1e9 - time.monotonic(), 0))
        elif self._order == "stop":
            self._stopped_at = time.monotonic()
            for child in self._children:
                child.order("stop")


def _has_result(child: Child) -> bool:
    return "result" in child.report
