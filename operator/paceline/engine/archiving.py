"""Writing a Benchmark's or a suite's ended runs to `spec.archive`, beside the runs and never as part of one.

An ended run joins `status.archive.waiting`, and leaves it when a task reports that the store has it. That
task gets the runs' records from the coordinator. Writing a run twice is harmless, so any doubt is settled by
another attempt. The rest of the engine sees neither `spec.archive` nor these tasks. So no fault of the store
or of its settings can change a verdict, or hold an exclusive group.
"""

from dataclasses import replace

from pydantic import ValidationError

from paceline.api.protocol.archive import UploadResult, WaitingRun
from paceline.api.protocol.assignment import ArchiveAssignment
from paceline.api.reasons import AnyReason, Reason
from paceline.api.spec.archive import ArchiveSpec
from paceline.api.status.archive import ArchiveStatus, Upload
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.common import END_PHASES, PastRun, Status
from paceline.api.status.suite import SuiteStatus
from paceline.api.validation import Invalid, validate
from paceline.engine.archive_condition import archived_condition
from paceline.engine.base_run import kept_scope
from paceline.engine.core.actions import Orders
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.conditions import set_conditions
from paceline.engine.core.errors import Failure
from paceline.engine.core.naming import child_name, digest
from paceline.engine.core.reads import Refresh
from paceline.engine.core.state import ObservedState
from paceline.engine.tasks.programs import bind_env
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.specs import TaskSpec
from paceline.engine.tasks.task_set import TaskSet, delete_untracked_tasks

ARCHIVE_SCOPE = "archive"
HEAD_START = 20.0
"""How long a new run waits for an upload that has just begun, so that they do not share a machine."""
_FIRST_BACKOFF, _LONGEST_BACKOFF = 2.0, 300.0
_TIMEOUT, _TIMEOUT_PER_RUN = 600.0, 5.0
_WRITER = "paceline.archive.upload:upload"
_REASONS = {
    "down": Reason.STORE_DOWN,
    "slow": Reason.STORE_SLOW,
    "full": Reason.STORE_FULL,
    "refused": Reason.STORE_REFUSED,
    "crashed": Reason.WORKER_CRASHED,
}
_NO_VOLUME = (
    "spec.archive.url: the folder would end with the pod that writes it. Mount a lasting volume there, with "
    "spec.archive.pod.volumes and volumeMounts"
)

RunStatus = BenchmarkStatus | SuiteStatus


class Archiving:
    """One reconcile of the archive's part of a status. The run's own rules work on `rest`."""

    def __init__(self, observed: ObservedState) -> None:
        resource = observed.resource
        self._settings = resource.spec.get("archive")
        self.rest = observed
        if self._settings is not None or "archive" in resource.status:
            ours = {task["name"] for task in (resource.status.get("archive") or {}).get("tasks", ())}
            spec = {name: value for name, value in resource.spec.items() if name != "archive"}
            others = {name: task for name, task in observed.tasks.items() if name not in ours}
            self.rest = replace(observed, resource=replace(resource, spec=spec), tasks=others)
            observed = replace(
                observed, tasks={name: observed.tasks[name] for name in ours & {*observed.tasks}}
            )
        self._observed = observed
        self._builder = DecisionBuilder(observed)

    def advance(self, status: RunStatus, builder: DecisionBuilder) -> None:
        """Call this once the run's phase is settled, and before the history is trimmed."""
        if status.archive is None and self._settings is None:
            return
        state = status.archive = status.archive or ArchiveStatus()
        self._follow_settings(state)
        if self._settings is not None:
            self._enqueue(status, state)
            self._upload(status, state)
        self._delete_released_tasks(state)
        if self._settings is None:
            leaving = ArchiveStatus(settings_hash=state.settings_hash, tasks=state.tasks)
            status.archive = leaving if state.tasks else None
        builder.include(self._builder)

    def set_condition(self, status: RunStatus) -> None:
        """Call this after the other conditions are set."""
        if status.archive and self._settings is not None:
            own = Status.model_validate({"conditions": self._observed.resource.status.get("conditions", [])})
            truth, reason, message = archived_condition(status, status.archive)
            set_conditions(self._observed, own, {"Archived": truth}, reason, message)
            status.conditions += own.conditions

    def _follow_settings(self, state: ArchiveStatus) -> None:
        """New settings are tried at once, and do not wait for an upload with the old ones."""
        if (hashed := digest(self._settings)[:16]) != state.settings_hash:
            self._end_upload(state)
            state.settings_hash, state.failures, state.retry_at = hashed, 0, None
            state.reason = state.message = None

    def _enqueue(self, status: RunStatus, state: ArchiveStatus) -> None:
        runs = [*(past.run for past in status.history), *([status.run] if status.phase in END_PHASES else [])]
        if new := sorted(run for run in runs if run > state.through):
            state.waiting, state.through = [*state.waiting, *new], new[-1]
            state.failures, state.retry_at = 0, None

    def _upload(self, status: RunStatus, state: ArchiveStatus) -> None:
        try:
            settings = validate(ArchiveSpec, self._settings, "spec", "archive")
        except Invalid as error:
            return self._note_problem(state, Reason.INVALID_SPEC, str(error))
        if not (settings.outlasts_its_pod or self._observed.platform.lasting_folders):
            return self._note_problem(state, Reason.INVALID_SPEC, _NO_VOLUME)
        if state.upload is None and self._is_due(state) and self._disturbs_no_run(status):
            state.attempts, state.retry_at = state.attempts + 1, None
            # The generation keeps names apart if `archive` is removed and set again, which resets the count.
            role = f"archive-{state.attempts}-{self._observed.resource.generation}"
            state.upload = Upload(
                task=child_name(self._observed.resource, status.run, role), runs=[*state.waiting]
            )
        if state.upload:
            try:
                if result := self._run_task(state, state.upload, settings):
                    self._take_result(state, result, settings)
            except Failure as failure:
                message = failure.message.replace("the startTimeout", "its time limit")
                self._fail(state, failure.reason, message)
        return None

    def _is_due(self, state: ArchiveStatus) -> bool:
        if not state.waiting or state.tasks or (state.failures and state.retry_at is None):
            return False
        return self._builder.reached_or_requeue(state.retry_at or 0)

    def _disturbs_no_run(self, status: RunStatus) -> bool:
        """Between runs, or while the next one is kept waiting by something else."""
        if status.phase == "Queued":
            return self._builder.reached_or_requeue((status.started_at or 0) + HEAD_START)
        return status.phase in END_PHASES and not status.tasks

    def _run_task(self, state: ArchiveStatus, upload: Upload, settings: ArchiveSpec) -> UploadResult | None:
        steps = self._observed.benchmarks.items()
        runs = [
            WaitingRun(
                number=run, steps=sorted(name for name, step in steps if step.scope == kept_scope(run))
            )
            for run in upload.runs
        ]
        timeout = _TIMEOUT + _TIMEOUT_PER_RUN * sum(1 + len(run.steps) for run in runs)
        spec = TaskSpec(
            name=upload.task,
            role="the archive's worker",
            deadline=2 * timeout,
            pod=settings.pod,
            env=bind_env(settings.pod, {}),
            location=SpecLocation("spec.archive"),
        )
        tasks = TaskSet(self._builder, state.tasks, ARCHIVE_SCOPE, ARCHIVE_SCOPE)
        result = tasks.step(spec, timeout, ArchiveAssignment(url=settings.url, runs=runs, writer=_WRITER))
        if tasks.obstacle and not tasks.obstacle.slow:
            self._note_problem(state, tasks.obstacle.reason, tasks.obstacle.message)
        try:
            return None if result is None else UploadResult.model_validate(result)
        except ValidationError:
            raise Failure(Reason.MALFORMED_RESULT, "the archive's worker sent a malformed result") from None

    def _take_result(self, state: ArchiveStatus, result: UploadResult, settings: ArchiveSpec) -> None:
        assert state.upload
        for run in sorted({*result.archived} & {*state.waiting} & {*state.upload.runs}):
            state.waiting = [each for each in state.waiting if each != run]
            self._builder.record_event(Reason.ARCHIVED, f"run {run} is in {settings.url}")
        for problem in result.problems:
            if problem.cause == "unreadable" and problem.run in state.waiting:
                message = state.lose(problem.run, problem.message)
                self._builder.record_event(Reason.RUN_NOT_ARCHIVED, message, warning=True)
        if {*state.waiting} & {*state.upload.runs}:
            last = next((each for each in reversed(result.problems) if each.run in state.waiting), None)
            if last is None:
                raise Failure(Reason.MALFORMED_RESULT, "the archive's worker left a run out without a cause")
            raise Failure(_REASONS.get(last.cause, Reason.STORE_FAILED), last.message)
        self._end_upload(state)
        state.failures, state.reason, state.message = 0, None, None

    def _fail(self, state: ArchiveStatus, reason: AnyReason, message: str) -> None:
        observed, most = self._observed, self._observed.platform.archive_attempts
        self._end_upload(state)
        self._note_problem(state, reason, message)
        state.failures += 1
        # Where a CLI has to wait for the retries, it does not sit out a slow store's timeouts again.
        if most is None or (state.failures < most and reason != Reason.STORE_SLOW):
            pause = min(_FIRST_BACKOFF * 2 ** min(state.failures - 1, 10), _LONGEST_BACKOFF)
            # Jitter keeps the resources that share a store from starting their pods together.
            state.retry_at = observed.now + pause * (0.75 + observed.entropy % 256 / 1024)

    def _note_problem(self, state: ArchiveStatus, reason: AnyReason, message: str) -> None:
        if reason != state.reason:
            self._builder.record_event(reason, f"runs cannot be archived now: {message}", warning=True)
        state.reason, state.message = reason, Failure(reason, message).message

    def _end_upload(self, state: ArchiveStatus) -> None:
        state.upload = None
        for task in state.tasks:
            task.released_at = task.released_at or self._observed.now
        self._builder.requeue_after(0)

    def _delete_released_tasks(self, state: ArchiveStatus) -> None:
        """Their logs are not stored, since they belong to no run. A failure's message quotes the end."""
        for task in [task for task in state.tasks if task.released_at is not None]:
            if task.name in self._observed.tasks:
                self._builder.orders[task.name] = Orders("stored")
            else:
                self._observed.read(Refresh("task", task.name))
                state.tasks.remove(task)
                self._builder.requeue_after(0)
        delete_untracked_tasks(self._builder, (task for task in state.tasks if task.released_at is None))


def upload_goes_first(builder: DecisionBuilder, status: RunStatus) -> bool:
    """Whether a run that has not yet asked for admission should wait a moment longer."""
    tasks = status.archive.tasks if status.archive else ()
    return any(not builder.reached_or_requeue(task.since + HEAD_START) for task in tasks)


def with_waiting_runs(builder: DecisionBuilder, status: RunStatus, kept: list[PastRun]) -> list[PastRun]:
    """The history that the limit keeps, and the runs that are spared because they wait for the store."""
    if status.archive is None:
        return kept
    numbers = {status.run, *(past.run for past in kept), *(status.archive.adopted or ())}
    for message in status.archive.spare(numbers):
        builder.record_event(Reason.RUN_NOT_ARCHIVED, message, warning=True)
    numbers.update(status.archive.waiting)
    return [past for past in status.history if past.run in numbers]
