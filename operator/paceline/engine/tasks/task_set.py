"""The life cycle of tasks.

A task is created by name, again in each reconcile, until its UID is in the status. When it is no longer
needed it is released: its workers are told to exit, its logs are stored, and it is deleted.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from paceline.api.base import Json
from paceline.api.protocol.assignment import Assignment
from paceline.api.reasons import Reason
from paceline.api.status.common import Refit, TaskStatus
from paceline.engine.core.actions import CreateTask, Delete, Orders
from paceline.engine.core.builder import RETRY, DecisionBuilder
from paceline.engine.core.causes import Cause
from paceline.engine.core.errors import Failure
from paceline.engine.core.naming import sibling_name
from paceline.engine.core.reads import ReadLogs, ReadObstacle, Refresh
from paceline.engine.core.state import ObservedTask
from paceline.engine.tasks.refused_claims import check_claim_refusal
from paceline.engine.tasks.slow_calls import failure_note
from paceline.engine.tasks.spec_location import SpecLocation, explain
from paceline.engine.tasks.specs import TaskSpec
from paceline.engine.tasks.step_resources import MOST_REFITS, fit_resources, named_resources
from paceline.engine.tasks.task import LOGGED_WORKERS, STATUS_LAG, Task, release_task
from paceline_sdk.shared.packing import Packing

_LINGER = 5.0
_LOG_BYTES = 256 * 1024
_CUT = "[only the end of the pod's log is kept]\n"


class TaskSet:
    """The tasks of one run or one cache fill. It keeps `task_statuses`, a list in the owner's status, up to
    date."""

    def __init__(
        self,
        builder: DecisionBuilder,
        task_statuses: list[TaskStatus],
        work_scope: str,
        log_scope: str,
        acquire_start_slot: Callable[[str], bool] = lambda task: True,
        location: Callable[[], SpecLocation] = SpecLocation,
    ) -> None:
        """`location` gives the place in the manifest for tasks whose spec has none."""
        self.builder = builder
        self.task_statuses = task_statuses
        self.obstacle: Cause | None = None
        """Why a task has not started, as found by this reconcile."""
        self._work_scope = work_scope
        self._log_scope = log_scope
        self._acquire_start_slot = acquire_start_slot
        self._location = location

    def task_status(self, name: str) -> TaskStatus | None:
        """A task that was recreated with other resources is also found by its original name."""
        return next(
            (each for each in self.task_statuses if name in (each.name, each.refit and each.refit.task)), None
        )

    def ensure(self, spec: TaskSpec, start_timeout: float) -> Task | None:
        """Create the task if need be, and return it once it exists. From then on its absence is a failure."""
        observed = self.builder.observed
        task_status, state = self.task_status(spec.name), observed.tasks.get(spec.name)
        if task_status is None:
            if not self._acquire_start_slot(spec.name):
                return None
            task_status = TaskStatus(name=spec.name, since=observed.now, program=spec.program is not None)
            if spec.workers_per_pod > 1:
                task_status.workers, task_status.workers_per_pod = spec.packing
            self.task_statuses.append(task_status)
        if task_status.uid is None:
            if state is None or not state.fully_created:
                self._wait(spec, task_status, start_timeout, observed.refusals.get(spec.name), "")
                self.builder.actions.append(CreateTask(spec, self._work_scope))
                return None
            task_status.uid = state.uid
        if state is None or state.uid != task_status.uid or state.deleting:
            observed.read(Refresh("task", spec.name))
            raise Failure(Reason.TASK_LOST, f"{spec.role} was deleted while it was needed ({spec.name})")
        return Task(self.builder, spec, task_status, state, self._work_scope)

    def step(self, spec: TaskSpec, timeout: float, assignment: Assignment) -> Json | None:
        """Run a task of one worker that has no barrier, and return its result once there is one."""
        if (task_status := self.task_status(spec.name)) and task_status.refit:
            pod = spec.pod.model_copy(update={"resources": task_status.refit.resources})
            spec = replace(spec, name=task_status.name, pod=pod)
        task = self.ensure(spec, timeout)
        if task is None:
            return None
        task.assign(assignment)
        task.check()
        if task.done():
            return task.results()[0]
        # These tasks run the user's code, so Paceline cannot choose resources for them.
        if assignment.kind in ("prepare", "setup") or not self._refit(task):
            self.await_start(
                task,
                timeout,
                "it has not finished" if task.reports else "it has not contacted the coordinator",
            )
        return None

    def await_start(self, task: Task, start_timeout: float, state: str) -> None:
        """Find out why the task has not started, and fail once its start timeout has passed."""
        obstacle = check_claim_refusal(task, self._obstacle_of(task), start_timeout)
        self._wait(task.spec, task.task_status, start_timeout, obstacle, f": {state}")

    def _obstacle_of(self, task: Task) -> Cause | None:
        observed = self.builder.observed
        if len(task.reports) >= task.spec.workers and not task.spec.program:
            return None
        for volume in (mount.volume for mount in task.spec.mounts):
            if volume and volume not in observed.volumes and volume in observed.refusals:
                return observed.refusals[volume]
        if observed.now - task.task_status.since < RETRY:
            return None
        return observed.read(
            ReadObstacle(task.spec.name, frozenset(map(task.spec.packing.pod_of, task.reports)))
        )

    def _refit(self, task: Task) -> bool:
        """Recreate a built-in task whose pod is refused for its resources, and return whether it did.

        The new task has resources that fit. The old one is then in no status, so it is deleted.
        """
        task_status, obstacle, given = (
            task.task_status,
            self._obstacle_of(task),
            task.spec.pod.resources or {},
        )
        attempt = task_status.refit.attempt + 1 if task_status.refit else 1
        if obstacle is None or task.state.workers or attempt > MOST_REFITS:
            return False
        # For an amount that the user has set, it waits for room in a quota, as the user's own pods do.
        users = set() if task_status.refit else named_resources(given)
        constraints = [c for c in obstacle.constraints if c.rule != "room" or c.resource not in users]
        resources = fit_resources(given, constraints)
        if resources == given:
            return False
        first = task_status.refit.task if task_status.refit else task_status.name
        del self.builder.orders[task_status.name]
        task_status.name, task_status.uid = sibling_name(first, attempt), None
        task_status.refit = Refit(task=first, attempt=attempt, resources=resources)
        self.builder.requeue_after(0)
        return True

    def _wait(
        self, spec: TaskSpec, task_status: TaskStatus, timeout: float, obstacle: Cause | None, state: str
    ) -> None:
        self.builder.requeue_after(RETRY)
        deadline = task_status.since + timeout
        if obstacle:
            location = spec.location or self._location()
            why = explain(obstacle, location, own_image=spec.image is None, needs_node=spec.needs_node)
            verb = "has not started" if obstacle.slow else "cannot start"
            described = Cause(obstacle.reason, f"{spec.role} {verb}: {why}")
            if not obstacle.slow and (obstacle.final or self.builder.task_overdue(spec.name, deadline)):
                raise Failure(described.reason, described.message)
            # When systems start together, one that cannot start is reported in preference to a slow one.
            if not obstacle.brief and not (obstacle.slow and self.obstacle):
                self.obstacle = described
            state += f"; {why}"
        if self.builder.task_overdue(spec.name, deadline):
            state += failure_note(self.builder.observed, spec.name)
            raise Failure(
                Reason.START_TIMEOUT, f"{spec.role} exceeded the startTimeout of {timeout:g}s{state}"
            )

    def release(self, names: Iterable[str] | None = None) -> None:
        """Release the tasks with these names, or all of them."""
        for task_status in (
            self.task_statuses if names is None else filter(None, map(self.task_status, names))
        ):
            release_task(self.builder.observed, task_status)

    def logged(self) -> bool:
        """Whether no task has logs that are still to be stored."""
        observed = self.builder.observed
        return all(
            self._logged(task_status, observed.tasks.get(task_status.name))
            for task_status in self.task_statuses
        )

    def clean_up_released(self) -> None:
        """Advance each released task: tell its workers to exit, then store its logs, then delete it."""
        observed = self.builder.observed
        for task_status in [
            task_status for task_status in self.task_statuses if task_status.released_at is not None
        ]:
            state = observed.tasks.get(task_status.name)
            if state is None:
                observed.read(Refresh("task", task_status.name))
                self.task_statuses.remove(task_status)
                continue
            self.builder.orders[task_status.name] = Orders("stored")
            if not self._logged(task_status, state):
                self._store_logs(task_status, state)
            else:
                _delete(self.builder, task_status.name, state)

    def _logged(self, task_status: TaskStatus, state: ObservedTask | None) -> bool:
        name, observed = f"{task_status.name}-log", self.builder.observed
        return state is None or state.deleting or name in observed.records or name in observed.refusals

    def _store_logs(self, task_status: TaskStatus, state: ObservedTask) -> None:
        packing, wanted = task_status.packing or Packing(len(state.workers)), task_status.heard or []
        heard = set(map(packing.pod_of, wanted))
        chosen = sorted(
            state.workers, key=lambda worker: (not worker.exit_code, worker.index not in heard, worker.index)
        )[:LOGGED_WORKERS]
        if task_status.packing:
            # A pod has many workers' logs, so no room goes to one that only fills up the number.
            chosen = [each for each in chosen if each.exit_code or each.index in heard] or chosen[:1]
        # A quick worker can finish before its pod's status shows that it started. Until then it has no log.
        unseen = any(worker.phase == "pending" and worker.index in heard for worker in chosen)
        leaving = not task_status.program and not all(worker.over for worker in state.workers)
        if leaving and not self.builder.reached_or_requeue(
            (task_status.released_at or 0) + (STATUS_LAG if unseen else _LINGER)
        ):
            return
        if unseen:
            self.builder.observed.read(Refresh("task", task_status.name))
        indexes = tuple(worker.index for worker in chosen)
        room = _LOG_BYTES // max(len(indexes), 1)
        logs = self.builder.observed.read(ReadLogs(task_status.name, indexes, room))
        # A worker whose lines a neighbour has pushed out must not seem to have printed nothing.
        cut = {pod for pod, log in logs.items() if task_status.packing and len(log.encode()) > room * 0.9}
        files = {
            f"worker-{worker}.log": _CUT * (pod in cut) + text
            for pod, log in logs.items()
            for worker, text in packing.logs_by_worker(pod, log).items()
        }
        self.builder.store(f"{task_status.name}-log", self._log_scope, files)


def delete_untracked_tasks(builder: DecisionBuilder, task_statuses: Iterable[TaskStatus]) -> None:
    """Delete the tasks that are in no status, such as one whose creation completed after it was given up."""
    tracked = {task_status.name for task_status in task_statuses}
    for name, state in builder.observed.tasks.items():
        if name not in tracked:
            _delete(builder, name, state)


def _delete(builder: DecisionBuilder, name: str, state: ObservedTask) -> None:
    if state.deleting:
        # Workers on a lost node count as ended after a fixed time, and no watch event announces that.
        builder.requeue_after(_LINGER)
    else:
        builder.actions.append(Delete("task", name, state.uid))
