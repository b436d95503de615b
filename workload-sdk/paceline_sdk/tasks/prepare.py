"""The task of kind `prepare`: each round's workload adds to the parameters that all workers share."""

import json

from paceline_sdk.rates.options import users_controllers
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.limits import PARAMETERS_BYTES
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json, exact_json
from paceline_sdk.user_code import loading
from paceline_sdk.user_code.arguments import resolve_arguments
from paceline_sdk.workload import Workload


def run_prepare(assignment: Json) -> Json:
    parameters = json.loads(assignment["parameters"])
    text = _text(parameters, "in the benchmark")
    # All classes are loaded first, so that a misspelt name in the last round is found before any of them
    # runs.
    classes = [_load(item) for item in assignment["workloads"]]
    resolved = list(map(resolve_arguments, assignment["workloads"], classes))
    for item, workload, arguments in zip(assignment["workloads"], classes, resolved, strict=True):
        if workload.prepare_worker_parameters is not Workload.prepare_worker_parameters:
            where = f"prepare_worker_parameters of {loading.name_of(item['module'])} (round {item['label']})"
            _prepare(workload, arguments, parameters, where)
            text = _text(parameters, f"after {where}")
    return {"parameters": text}


def _load(item: Json) -> type[Workload]:
    try:
        for reference in users_controllers(item["rateControl"]) if item.get("rateControl") else ():
            loading.load_controller(reference)
        return loading.load_workload(item["module"])
    except TaskError as error:
        error.message = f"round {item['label']}: {error.message}"
        raise


def _prepare(workload: type[Workload], arguments: Json, parameters: Json, where: str) -> None:
    returned = loading.call(
        WorkerReason.WORKLOAD_FAILED,
        where,
        lambda: loading.create(workload, arguments).prepare_worker_parameters(parameters),
    )
    if isinstance(returned, dict) and returned != parameters:
        raise TaskError(
            WorkerReason.INVALID_PARAMETERS,
            f"{where} returned a dict, which would be lost: change `parameters` in place",
        )


def _text(parameters: Json, when: str) -> str:
    try:
        return exact_json(parameters, "workerParameters", PARAMETERS_BYTES)
    except ValueError as error:
        raise TaskError(WorkerReason.INVALID_PARAMETERS, f"{when}, {error}") from None
