"""The task of kind `prepare`: each round's workload adds to the parameters that all workers share."""

import contextlib
import json
from typing import TYPE_CHECKING, Protocol

from paceline_sdk.rates.options import users_controllers
from paceline_sdk.shared.caliper import is_javascript
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.limits import PARAMETERS_BYTES
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json, exact_json
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code import loading
from paceline_sdk.user_code.arguments import resolve_arguments
from paceline_sdk.workload import Workload

if TYPE_CHECKING:
    from paceline_sdk.caliper.workspace import Workspace


class _Preparing(Protocol):
    """A loaded workload, in either language."""

    where: str

    def prepare(self, parameters: Json) -> bool:
        """Change the parameters in place. False if the workload has no such method."""


def run_prepare(assignment: Json, control: Control | None = None) -> Json:
    parameters = json.loads(assignment["parameters"])
    text = _text(parameters, "in the benchmark")
    with contextlib.ExitStack() as stack:
        workspace = None
        if assignment.get("caliper"):
            from paceline_sdk.caliper.workspace import open_workspace

            workspace = stack.enter_context(open_workspace(assignment, {}, control or Control()))
        # All are loaded first, so that a misspelt name in the last round is found before any of them runs.
        for workload in [_load(item, workspace) for item in assignment["workloads"]]:
            if workload.prepare(parameters):
                text = _text(parameters, f"after {workload.where}")
    return {"parameters": text}


def _load(item: Json, workspace: "Workspace | None") -> _Preparing:
    try:
        control = item.get("rateControl")
        for reference in users_controllers(control) if control and not is_javascript(control["type"]) else ():
            loading.load_controller(reference)
        if workspace and is_javascript(item["module"]):
            from paceline_sdk.caliper.preparing import PreparingModule

            return PreparingModule(workspace, item)
        workload = loading.load_workload(item["module"])
    except TaskError as error:
        if error.reason != WorkerReason.INVALID_ARGUMENTS:
            error.message = f"round {item['label']}: {error.message}"
        raise
    return _PreparingClass(workload, item)


class _PreparingClass:
    def __init__(self, workload: type[Workload], item: Json) -> None:
        self.where = f"prepare_worker_parameters of {loading.name_of(item['module'])} (round {item['label']})"
        self.arguments, self._workload = resolve_arguments(item, workload), workload

    def prepare(self, parameters: Json) -> bool:
        if self._workload.prepare_worker_parameters is Workload.prepare_worker_parameters:
            return False
        returned = loading.call(
            WorkerReason.WORKLOAD_FAILED,
            self.where,
            lambda: loading.create(self._workload, self.arguments).prepare_worker_parameters(parameters),
        )
        if isinstance(returned, dict) and returned != parameters:
            raise TaskError(
                WorkerReason.INVALID_PARAMETERS,
                f"{self.where} returned a dict, which would be lost: change `parameters` in place",
            )
        return True


def _text(parameters: Json, when: str) -> str:
    try:
        return exact_json(parameters, "workerParameters", PARAMETERS_BYTES)
    except ValueError as error:
        raise TaskError(WorkerReason.INVALID_PARAMETERS, f"{when}, {error}") from None
