"""Collecting the actions, orders and status of one reconcile into a Decision."""

from collections.abc import Callable
from typing import Any

from paceline.api.base import Json
from paceline.api.masking import masked_text
from paceline.api.reasons import AnyReason, Reason
from paceline.api.status.common import Status
from paceline.engine.core.actions import Action, Decision, Delete, Orders, RecordEvent, WriteRecord
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadRecord, Refresh
from paceline.engine.core.state import Files, ObservedState
from paceline.results.masking import masked_messages

_RESEND_TIME = 30.0
RETRY = 2.0


class DecisionBuilder:
    """Passed through the engine during one reconcile. It only records what is to be done."""

    def __init__(self, observed: ObservedState) -> None:
        self.observed = observed
        self.actions: list[Action] = []
        self.orders: dict[str, Orders] = {}
        self.outage: Cause | None = None
        """Why a record cannot be stored for now."""
        self._wake_at: float | None = None

    def record_event(self, reason: AnyReason, message: str, *, warning: bool = False) -> None:
        self.actions.append(RecordEvent(reason, masked_text(message), warning))

    def requeue_after(self, seconds: float) -> None:
        instant = self.observed.now + seconds
        self._wake_at = instant if self._wake_at is None else min(self._wake_at, instant)

    def include(self, other: "DecisionBuilder") -> None:
        """Add what was decided about another part of the same resource."""
        self.actions += other.actions
        self.orders |= other.orders
        if other._wake_at is not None:
            self.requeue_after(other._wake_at - self.observed.now)

    def reached_or_requeue(self, instant: float) -> bool:
        """Whether the instant has come. If not, a reconcile is scheduled for it."""
        if self.observed.now < instant:
            self.requeue_after(instant - self.observed.now)
        return self.observed.now >= instant

    def overdue(self, deadline: float) -> bool:
        """Like `reached_or_requeue`, but after a restart workers first get time to resend their reports."""
        return self.reached_or_requeue(max(deadline, self.observed.platform.up_since + _RESEND_TIME))

    def task_overdue(self, task: str, deadline: float) -> bool:
        """Like `overdue`, confirmed by a live read: a stalled watch may hide that the task was in time."""
        if overdue := self.overdue(deadline):
            self.observed.read(Refresh("task", task))
        return overdue

    def record(self, name: str) -> Files | None:
        if name not in self.observed.records:
            return None
        return self.observed.read(ReadRecord(name, self.observed.resource.uid))

    def required_record(self, name: str) -> Files:
        files = self.observed.read(ReadRecord(name, self.observed.resource.uid))
        if files is None:
            raise Failure(Reason.RECORD_LOST, f"the record {name} was deleted")
        return files

    def store(self, name: str, scope: str, files: Files) -> None:
        """Ask for a record to be written. A later reconcile sees it, or an earlier record of that name."""
        self.check_refusal(name)
        self.actions.append(WriteRecord(name, scope, files))

    def check_refusal(self, name: str) -> None:
        """Raise if this record has been refused. After an outage it is to be tried again."""
        if refusal := self.observed.refusals.get(name):
            message = refusal.explain_refusal(f"the record {name} cannot be stored")
            if not refusal.outage:
                raise Failure(Reason.RECORD_REFUSED, message)
            self.outage = Cause(refusal.reason, message)
            self.requeue_after(RETRY)

    def collect_garbage(self, keep: Callable[[str, str], bool]) -> None:
        """Delete the snapshots, volumes and records that `keep(name, scope)` does not want."""
        observed = self.observed
        for name, child in observed.snapshots.items():
            if not child.deleting and not keep(name, child.scope):
                self.actions.append(Delete("snapshot", name, child.uid))
        for name, child in observed.volumes.items():
            if not child.deleting and not keep(name, child.scope):
                self.actions.append(Delete("volume", name, child.uid))
        for name, child in observed.records.items():
            if not child.deleting and not keep(name, child.scope):
                self.actions.append(Delete("record", name, child.uid))

    def finish(self, status: Status, growing: str | None = None) -> Decision:
        """Build the Decision. A change in progress alone is written at most once per progress interval.

        `growing` names a list in the status to which a run only appends. Its stored items are passed on
        without being serialized again, so a long run's reconciles do not get slower.
        """
        stored = self.observed.resource.status
        settled: list[Json] = []
        if growing:
            items = getattr(status, growing)
            settled = stored.get(growing, [])[: len(items)]
            status = status.model_copy(update={growing: items[len(settled) :]})
        # An older CRD drops new fields. Comparing through the model restores their defaults, since the
        # status would otherwise always differ and be written for ever.
        old = type(status).model_validate({name: stored[name] for name in stored.keys() - {growing}}).dump()
        new = masked_messages(status.dump(), old)
        due = (status.updated_at or 0) + self.observed.platform.progress_interval
        if new != old and (_steady(new) != _steady(old) or self.reached_or_requeue(due)):
            status.updated_at = self.observed.now
            stored = masked_messages(status.dump(), old)
            if growing:
                stored[growing] = settled + stored[growing]
        return Decision(stored, tuple(self.actions), self.orders, self._wake_at)


def _steady(value: Any) -> Any:
    """A status without its `progress` fields."""
    if isinstance(value, dict):
        return {key: _steady(item) for key, item in value.items() if key != "progress"}
    return [_steady(item) for item in value] if isinstance(value, list) else value
