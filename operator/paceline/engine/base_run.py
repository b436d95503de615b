"""What the runs of Benchmarks and suites share: names, the frozen plan, waiting and ending."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from paceline.api.base import RELEASE, Json
from paceline.api.reasons import Reason, ReportedReason
from paceline.api.results import records
from paceline.api.spec.tags import Tags
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.common import Outcome, Progress
from paceline.api.status.suite import SuiteStatus
from paceline.engine.cache.recipes import Recipes, load_recipes
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.core.files_from import DependencyMissing
from paceline.engine.core.naming import child_name
from paceline.engine.core.reads import AcquireStartSlot
from paceline.engine.core.state import Files
from paceline.engine.tasks.closed_ports import with_closed_ports
from paceline.engine.tasks.task_set import TaskSet

S = TypeVar("S", bound=BenchmarkStatus | SuiteStatus)


def kept_scope(run: int) -> str:
    """The scope of the records that stay for as long as the run is in the history."""
    return f"run-{run}"


def starting_tags(spec: Json) -> dict[str, str] | None:
    """The tags of a run that starts now. Invalid ones are left out: the run fails, and says what is wrong."""
    try:
        return TypeAdapter(Tags).validate_python(spec["tags"]) if spec.get("tags") else None
    except ValidationError:
        return None


class BaseRun(Generic[S]):
    """One run, for the length of one reconcile. Its `status` is changed in place.

    Each child has a scope, which says when it is deleted: `work_scope` when the run ends, and `kept_scope`
    when the run leaves the history.
    """

    def __init__(self, builder: DecisionBuilder, status: S) -> None:
        self.builder = builder
        self.observed = builder.observed
        self.status = status
        self.kept_scope = kept_scope(status.run)
        self.work_scope = f"{self.kept_scope}-work"
        self.tasks = TaskSet(
            builder, status.tasks, self.work_scope, self.kept_scope, self._acquire_start_slot
        )

    def name(self, role: str) -> str:
        """The name of the run's child with this role. A role must not change between releases."""
        return child_name(self.observed.resource, self.status.run, role)

    def set_progress(self, summary: str) -> None:
        self.status.progress = Progress(summary=summary)

    @cached_property
    def plan_files(self) -> Files:
        return self.builder.required_record(self.name("plan"))

    @cached_property
    def recipes(self) -> Recipes:
        return load_recipes(self.plan_files[records.RECIPES])

    def can_wait(self, task: str) -> bool:
        """Whether the start limiter may delay this task while the pods of other runs start."""
        return True

    def proceed(self, advance: Callable[[], Outcome | None], *, superseded: bool) -> None:
        """Call `advance`, and put in the status what the run waits for, or how it will end."""
        status = self.status
        if status.ending:
            return
        earlier_reason, status.reason, status.message = status.reason, None, None
        try:
            status.ending = self._cancellation(superseded) or advance()
        except Failure as failure:
            status.ending = with_closed_ports(failure, self.observed, status.tasks).outcome()
            if failure.reason == Reason.BAD_CLONE:
                status.ending.message += (
                    ". Run again: the entry is then checked, and filled anew if it is damaged"
                )
        except DependencyMissing as missing:
            status.ending = self._await_dependency(missing)
        if obstacle := self.tasks.obstacle or self.builder.outage:
            status.reason, status.message = obstacle.reason, obstacle.message
        if status.reason and status.reason != earlier_reason:
            ordinary_wait = status.reason.startswith("WaitingFor")
            self.builder.record_event(
                ReportedReason(status.reason), status.message or "", warning=not ordinary_wait
            )

    def result_heading(self, outcome: Outcome) -> Json:
        """The fields that every kind of result starts with."""
        resource, platform = self.observed.resource, self.observed.platform
        return dict(outcome) | {
            "name": resource.name,
            "run": self.status.run,
            "description": resource.spec.get("description"),
            "tags": self.status.tags or {},
            "started_at": self.status.started_at,
            "finished_at": self.observed.now,
            "origin": records.Origin(
                paceline=RELEASE,
                site=platform.backend,
                namespace=resource.namespace or None,
                machine=platform.machine,
            ),
        }

    def keep_result(self, outcome: Outcome, text: Callable[[], str]) -> Outcome | None:
        """Store the result. Gives the final outcome once it is stored or refused, and None until then.

        A refusal fails a run that would have succeeded. Any other run keeps its own cause.
        """
        name = self.name("result")
        if name in self.observed.records:
            self.status.result_record = name
            return outcome
        try:
            self.builder.store(name, self.kept_scope, {records.RESULT: text()})
        except Failure as failure:
            return failure.outcome() if outcome.phase == "Succeeded" else outcome
        return None

    def end(self, outcome: Outcome, summary: str) -> None:
        status = self.status
        status.phase, status.reason, status.message = outcome.phase, outcome.reason, outcome.message
        status.finished_at, status.ending = self.observed.now, None
        self.set_progress(summary)
        self.builder.record_event(
            ReportedReason(outcome.reason),
            f"run {status.run}: {outcome.message}",
            warning=outcome.phase == "Failed",
        )

    def _await_dependency(self, missing: DependencyMissing) -> Outcome | None:
        """A run waits for a missing dependency, unless it is a suite's step.

        A suite creates a step only when all its dependencies exist, so one that stays missing was deleted.
        """
        observed, status = self.observed, self.status
        if observed.resource.suite and self.builder.reached_or_requeue(
            (status.started_at or 0) + observed.platform.fill_grace_period
        ):
            return Failure(missing.reason, f"{missing.thing} was deleted while the suite needed it").outcome()
        status.reason, status.message = Reason.WAITING, str(missing)
        self.set_progress(str(missing))
        return None

    def _cancellation(self, superseded: bool) -> Outcome | None:
        if self.observed.resource.spec.get("cancel") == self.status.run:
            return Outcome(phase="Cancelled", reason=Reason.CANCELLED, message="cancelled on request")
        if superseded:
            return Outcome(
                phase="Cancelled", reason=Reason.SUPERSEDED, message="the spec or its files changed"
            )
        return None

    def _acquire_start_slot(self, task: str) -> bool:
        limit = self.observed.platform.starting_per_node
        if not limit or self.observed.read(AcquireStartSlot(task, self.can_wait(task))):
            return True
        message = (
            f"waiting for its turn: the operator starts the pods of {limit} runs at a time for each node"
        )
        self.tasks.obstacle = self.tasks.obstacle or Cause(Reason.WAITING_FOR_TURN, message)
        return False
