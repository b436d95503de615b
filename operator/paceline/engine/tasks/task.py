"""One task that exists: its assignment, its barrier, and the ways in which it can fail."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from paceline.api.base import Json
from paceline.api.protocol.assignment import Assignment
from paceline.api.protocol.assignment_parts import Blob
from paceline.api.protocol.report import Report
from paceline.api.reasons import Reason, ReportedReason
from paceline.api.status.common import TaskStatus
from paceline.engine.core.actions import Orders, ScenarioOrders
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadLogs, Refresh
from paceline.engine.core.state import ObservedState, ObservedTask, ObservedWorker
from paceline.engine.tasks.specs import TaskSpec
from paceline_sdk.shared.errors import EXIT_UNANSWERED, UNANSWERED, signal_name
from paceline_sdk.shared.reasons import WorkerReason

LOGGED_WORKERS = 8
# A pod's status can lag behind its worker's first report. This is the longest that it is waited for.
STATUS_LAG = 40.0
# How long the output of a command that has ended may stay unreadable.
OUTPUT_TIMEOUT = 60.0
_LEAD_PER_POD = 0.002
_QUOTED_BYTES = 1500
# The SDK of release 0.1.0 exits with 1 when it cannot reach the coordinator, as for any other failure.
# Only this line of its log shows the cause.
_GAVE_UP = re.compile(rf"^Stopping: {UNANSWERED} for [0-9.]+ s \(.*\)\.$", re.MULTILINE)


@dataclass
class Task:
    """A task that has been created and whose UID is in the status, as one reconcile sees it."""

    builder: DecisionBuilder
    spec: TaskSpec
    task_status: TaskStatus
    state: ObservedTask
    scope: str

    @property
    def reports(self) -> Mapping[int, Report]:
        return self.builder.observed.reports.get(self.spec.name, {})

    @property
    def digest(self) -> str | None:
        """The digest of the image that the workers run, once a pod's status shows it."""
        return next((worker.digest for worker in self.state.workers if worker.digest), None)

    def assign(self, assignment: Assignment, scenarios: Sequence[ScenarioOrders] = ()) -> None:
        """Order the work, adding the task's size, its bundle and its volumes, unless others were chosen."""
        self.builder.orders[self.spec.name] = Orders(
            assignment=self._completed(assignment, self.spec.workers),
            task_uid=self.state.uid,
            packing=self.task_status.packing,
            scenarios=tuple(
                replace(each, assignment=self._completed(each.assignment or assignment, len(each.workers)))
                for each in scenarios
            ),
        )

    def _completed(self, assignment: Assignment, workers: int) -> Assignment:
        common: Json = {"total": workers}
        if "volumes" not in assignment.model_fields_set:
            common["volumes"] = [mount.setup() for mount in self.spec.mounts]
        if bundle := self.spec.bundle:
            common["bundle"] = Blob(sha256=bundle.sha256, size=bundle.size)
        return assignment.model_copy(update=common)

    def ready_workers(self) -> int:
        return sum(report.state == "ready" for report in self.reports.values())

    def has_barrier(self) -> bool:
        return f"{self.spec.name}-go" in self.builder.observed.records

    def pass_barrier(self, *, hold: bool = False) -> bool:
        """Order the start once all workers are ready, unless `hold`, and return whether it has been ordered.

        The start instant and the admitted workers are stored in a record first, so that a restarted operator
        gives the same order.
        """
        name, observed = f"{self.spec.name}-go", self.builder.observed
        orders = self.builder.orders[self.spec.name]
        if stored := self.builder.record(name):
            barrier = json.loads(stored["barrier.json"])
            self.task_status.started_at = barrier["startAt"]
            orders = replace(orders, start_at=barrier["startAt"], admitted=frozenset(barrier["admitted"]))
        elif self.task_status.started_at is None:
            if self.ready_workers() == self.spec.workers and not hold:
                lead = observed.platform.barrier_lead + _LEAD_PER_POD * self.spec.packing.pods
                barrier = {
                    "startAt": round(observed.now + (lead if self.spec.workers > 1 else 0), 3),
                    "admitted": sorted({report.sender for report in self.reports.values()}),
                }
                self.builder.store(name, self.scope, {"barrier.json": json.dumps(barrier)})
            return False
        self.builder.orders[self.spec.name] = replace(
            orders, order="start", start_at=self.task_status.started_at
        )
        return True

    def open_gate(self) -> None:
        """Order the start at once. This is for a program that measures nothing, and so needs no barrier."""
        orders = self.builder.orders[self.spec.name]
        self.builder.orders[self.spec.name] = replace(orders, order="start", start_at=self.task_status.since)

    def check(self) -> None:
        """Raise if a worker has failed or died."""
        packing = self.spec.packing
        for index, report in sorted(self.reports.items()):
            if error := report.state == "failed" and report.error:
                message = f"{self._who(index)}: {error.message}"
                if error.reason != WorkerReason.TERMINATED:
                    raise Failure(ReportedReason(error.reason), f"{message}\n{error.traceback}")
                # The worker knows only that it got a signal. Its pod shows the cause once it has ended.
                worker = next(
                    (each for each in self.state.workers if each.index == packing.pod_of(index)), None
                )
                if worker is None or worker.over:
                    raise Failure(Reason.WORKER_LOST, message + (_cause_of(worker) if worker else ""))
            elif report.final and (report.state == "failed" or report.result is None):
                raise Failure(Reason.WORKER_LOST, f"{self._who(index)} gave up without a result")
        if len({worker.index for worker in self.state.workers}) < len(self.state.workers):
            raise Failure(Reason.WORKER_LOST, f"{self.spec.role}: a worker was started a second time")
        for worker in self.state.workers:
            if worker.over and not self._finished(worker):
                raise self._death(worker)
            if worker.helper_exit is not None and not self._has_reported(worker.index):
                ending = ending_of(ObservedWorker(worker.index, worker.uid, "ended", worker.helper_exit))
                raise Failure(Reason.WORKER_LOST, f"{self._who(worker.index)}: its command's helper {ending}")

    def results(self) -> dict[int, Json]:
        return {index: report.result for index, report in self.reports.items() if report.result is not None}

    def done(self) -> bool:
        if self.spec.program and not self.spec.program.helper:
            return self._all_finished()
        reported = sum(report.state == "done" for report in self.reports.values()) == self.spec.workers
        return reported and (not self.spec.program or self._all_finished())

    def prompt_helpers(self) -> None:
        """Once all commands have ended, tell their helpers, which cannot see one that ended very quickly."""
        if self.spec.program and self.spec.program.helper and self._all_finished():
            self.task_status.ended_at = self.task_status.ended_at or self.builder.observed.now
            orders = self.builder.orders
            orders[self.spec.name] = replace(orders[self.spec.name], order="collect")

    def release(self) -> None:
        release_task(self.builder.observed, self.task_status)

    def log_tail(self, index: int) -> str:
        return (
            self.builder.observed.read(ReadLogs(self.spec.name, (index,), _QUOTED_BYTES))
            .get(index, "")
            .strip()
        )

    def log_suffix(self, index: int) -> str:
        """The end of a worker's log, as text to append to a failure's message."""
        tail = self.log_tail(index)
        return f". Its log ends with:\n{tail}" if tail else ""

    def _has_reported(self, index: int) -> bool:
        return index in self.reports and self.reports[index].final

    def _all_finished(self) -> bool:
        return sum(map(self._finished, self.state.workers)) == self.spec.workers

    def _finished(self, worker: ObservedWorker) -> bool:
        if self.spec.program:
            return not self.spec.program.server and worker.phase == "ended" and worker.exit_code == 0
        own = self.spec.packing.workers_in(worker.index) or [worker.index]
        return all(index in self.reports and self.reports[index].state == "done" for index in own)

    def _death(self, worker: ObservedWorker) -> Failure:
        program = self.spec.program
        if worker.phase == "lost":
            self.builder.observed.read(Refresh("task", self.spec.name))
        pod = f", {self.spec.packing.describe(worker.index)}" if self.spec.workers > 1 else ""
        message = f"{self.spec.role}{pod} {ending_of(worker)}{self.log_suffix(worker.index)}"
        if self._lost_the_coordinator(worker):
            return Failure(Reason.COORDINATOR_UNREACHABLE, message)
        if self.spec.server:
            return Failure(Reason.SYSTEM_FAILED, message)
        if worker.phase == "lost":
            return Failure(Reason.WORKER_LOST, message)
        return Failure(Reason.COMMAND_FAILED if program else Reason.WORKER_CRASHED, message)

    def _lost_the_coordinator(self, worker: ObservedWorker) -> bool:
        """Only the SDK's exit code and log can show this. Those of a command or a system are its own."""
        if self.spec.program and not worker.at_gate:
            return False
        if worker.exit_code == 1:
            return bool(_GAVE_UP.search(self.log_tail(worker.index)))
        return worker.exit_code == EXIT_UNANSWERED

    def _who(self, index: int) -> str:
        return f"{self.spec.role}, worker {index}" if self.spec.workers > 1 else self.spec.role


def release_task(observed: ObservedState, task_status: TaskStatus) -> None:
    """Mark a task as no longer needed. `TaskSet.clean_up_released` then stores its logs and deletes it."""
    if task_status.released_at is None:
        task_status.released_at = observed.now
        note_reporting_workers(observed, task_status)


def note_reporting_workers(observed: ObservedState, task_status: TaskStatus) -> None:
    """Store in the status which workers have reported, failed ones first, so that their logs are kept.

    This must happen before the order `stored`, at which the coordinator drops the reports.
    """
    reports = {} if task_status.program else observed.reports.get(task_status.name, {})
    failed_first = sorted(reports, key=lambda index: (reports[index].state != "failed", index))
    task_status.heard = task_status.heard or failed_first[:LOGGED_WORKERS] or None


def _cause_of(worker: ObservedWorker) -> str:
    return f" ({worker.cause})" if worker.cause else ""


def ending_of(worker: ObservedWorker) -> str:
    """How a worker ended, as a phrase such as "exited with code 1"."""
    cause = _cause_of(worker)
    if worker.phase == "lost" or worker.exit_code is None:
        return f"was lost{cause}"
    if worker.exit_code < 0:
        return f"was killed by {signal_name(-worker.exit_code)}{cause}"
    return f"exited with code {worker.exit_code}{cause}"
