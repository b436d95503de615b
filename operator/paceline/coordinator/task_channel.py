"""What the coordinator holds for one task."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from paceline.api.base import Json
from paceline.api.protocol.artifacts import Artifacts
from paceline.api.protocol.assignment import GateAssignment, RoundAssignment
from paceline.api.protocol.report import Report
from paceline.coordinator.artifact_intake import ArtifactIntake
from paceline.coordinator.assignment_encoder import AssignmentEncoder
from paceline.coordinator.caller import Refused
from paceline.coordinator.result_intake import ResultIntake
from paceline.engine.core.actions import Orders
from paceline.results.aggregate.measured_report import MeasuredReport


@dataclass
class TaskChannel:
    """One task's current orders, and the latest report of each of its workers."""

    orders: Orders
    reports: dict[int, Report] = field(default_factory=dict)
    senders: dict[int, str] = field(default_factory=dict)
    """The UID of each pod that has reported, by its index."""
    results: ResultIntake = field(default_factory=ResultIntake)
    artifacts: ArtifactIntake = field(default_factory=ArtifactIntake)
    templates: dict[str | None, AssignmentEncoder] = field(default_factory=dict)
    """By scenario."""
    _states: Counter[str] = field(default_factory=Counter)

    def change(self, orders: Orders) -> "TaskChannel":
        """The order `stored` gives an empty channel, which frees the reports."""
        if orders.order == "stored":
            return TaskChannel(orders)
        if (orders.assignment, orders.scenarios) != (self.orders.assignment, self.orders.scenarios):
            self.templates = {}
        self.orders = orders
        return self

    def workers_in(self, pod: int) -> range:
        return self.orders.packing.workers_in(pod) if self.orders.packing else range(pod, pod + 1)

    @property
    def workers(self) -> int | None:
        """How many workers the task has, while it has an assignment."""
        return self.orders.assignment.total if self.orders.assignment else None

    def wants(self, index: int) -> bool:
        return self.orders.order != "stored" and not (index in self.reports and self.reports[index].final)

    def _is_measurement(self, result: Json) -> bool:
        """A helper may have measured. For it, and after an order to stop, the result's fields must tell."""
        assignment = self.orders.assignment
        if assignment is None or isinstance(assignment, GateAssignment):
            return "operations" in result
        return isinstance(assignment, RoundAssignment)

    async def with_result(self, reports: Mapping[int, Report], result: Json) -> Mapping[int, Report]:
        """Take in the result of these workers, and return their reports as they are to be held."""
        if not (self.orders.packing or self._is_measurement(result)):
            self.results.keep(result)
            return reports
        scenario = self.orders.scenario_of(next(iter(reports)))
        aggregated = await self.results.aggregate(list(reports), result, scenario.name if scenario else None)
        return {worker: MeasuredReport.of(report, aggregated[worker]) for worker, report in reports.items()}

    def check_state(self, report: Report, *, has_result: bool) -> None:
        waiting = self.orders.order == "wait" and isinstance(self.orders.assignment, RoundAssignment)
        if waiting and (report.state == "running" or has_result):
            raise Refused(400, "state: the round has not started, so nothing can have been measured")
        if has_result and not report.final:
            raise Refused(400, "result: it comes only with the state done or failed")

    def take_artifacts(self, index: int, report: Report) -> bool:
        """Whether the report lacks none of its artifacts. It then has those, in place of its listing."""
        listing, room = report.artifacts, self.orders.artifact_room
        if not report.final:
            report.artifacts = listing and Artifacts()
        elif listing is None or room is None:
            report.artifacts = None
            self.artifacts.withdraw(index)
        else:
            self.artifacts.offer(index, listing, room)
            if self.artifacts.missing(index):
                return False
            report.artifacts = self.artifacts.received(index)
        return True

    def has_new_signals(self, index: int) -> bool:
        """Whether a supervisor's last report shows that it lacks some of the orders."""
        if (report := self.reports.get(index)) is None or report.signals is None:
            return False
        known = {each.id: each.over for each in report.signals}
        return any(each.id not in known or (each.over and not known[each.id]) for each in self.orders.signals)

    def _is_news(self, report: Report) -> bool:
        """Whether to wake the engine: it can act on a failure, or once all workers are in one state."""
        if report.state == "failed" or self.workers is None:
            return True
        return self._states[report.state] == self.workers

    def file(self, index: int, report: Report) -> bool:
        """Replace a worker's report, and return whether the engine should hear of it now."""
        earlier = self.reports.get(index)
        report.progress = report.progress or (earlier.progress if earlier else None)
        self.reports[index] = report
        self._states[report.state] += 1
        if earlier:
            self._states[earlier.state] -= 1
        if report.final:
            self.artifacts.settle(index)
        has_changed = earlier is None or (earlier.state, earlier.signals) != (report.state, report.signals)
        return has_changed and self._is_news(report)
