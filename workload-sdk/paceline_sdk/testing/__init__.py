"""Run a workload or a generator in a unit test. It runs on the real worker's code, with no operator or
CLI."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from paceline_sdk.context import System
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.generate import run_generate
from paceline_sdk.tasks.prepare import run_prepare
from paceline_sdk.tasks.round import run_round
from paceline_sdk.testing.artifact_folders import artifact_folders, with_artifacts
from paceline_sdk.testing.own_metrics import MetricFigures
from paceline_sdk.testing.results import Figures, GeneratorResult, WorkloadResult, workload_result
from paceline_sdk.testing.scenario import Scenario, assigned_round
from paceline_sdk.testing.worker_threads import WorkerThreads
from paceline_sdk.workload import Generator, Workload

__all__ = [
    "Figures",
    "GeneratorResult",
    "MetricFigures",
    "Scenario",
    "TaskError",
    "WorkloadResult",
    "run_generator",
    "run_scenarios",
    "run_workload",
]

Folder = str | os.PathLike[str]
Address = tuple[str, int] | System | Json | list[tuple[str, int]]


def run_workload(
    workload: type[Workload] | str,
    arguments: Mapping[str, Any] | None = None,
    *,
    tx_number: int | None = None,
    tx_duration: float | None = None,
    workers: int = 1,
    rate_control: Mapping[str, Any] | None = None,
    users: int | None = None,
    ramp_up: float = 0,
    think_time: float | tuple[float, float] = 0,
    trim: float = 0,
    operation_timeout: float = 60,
    max_in_flight: int | None = None,
    worker_parameters: Mapping[str, Any] | None = None,
    systems: Mapping[str, Address] | None = None,
    caches: Mapping[str, Folder | Json] | None = None,
    outputs: Mapping[str, Sequence[Json]] | None = None,
    seed: int = 0,
    raise_errors: bool = True,
    artifacts: Folder | None = None,
) -> WorkloadResult:
    """Prepare the worker parameters, run one round, and return its figures.

    The options mirror a round's fields, with times in seconds. A `think_time` may be a pair of the shortest
    and the longest. By default each worker, or each user, makes one operation.

    An exception from the workload is raised to the caller unchanged. With `raise_errors=False`, an exception
    from `submit` counts as a failed operation instead, as in a real round.

    Artifacts folders are temporary. With `artifacts`, they are `worker-N` in that folder, and stay.
    """
    load = Scenario(
        workload,
        arguments,
        tx_number=tx_number,
        tx_duration=tx_duration,
        workers=workers,
        rate_control=rate_control,
        users=users,
        ramp_up=ramp_up,
        think_time=think_time,
        trim=trim,
        operation_timeout=operation_timeout,
        max_in_flight=max_in_flight,
    )
    surroundings = _surroundings(systems, caches, outputs)
    return _run_round([(None, load)], surroundings, worker_parameters, seed, raise_errors, artifacts)[0]


def run_scenarios(
    scenarios: Mapping[str, Scenario],
    *,
    worker_parameters: Mapping[str, Any] | None = None,
    systems: Mapping[str, Address] | None = None,
    caches: Mapping[str, Folder | Json] | None = None,
    outputs: Mapping[str, Sequence[Json]] | None = None,
    seed: int = 0,
    raise_errors: bool = True,
    artifacts: Folder | None = None,
) -> dict[str, WorkloadResult]:
    """Run several workloads at the same time, as a round's scenarios, and return each one's figures by its
    name. The other options are those of `run_workload`."""
    surroundings = _surroundings(systems, caches, outputs)
    results = _run_round([*scenarios.items()], surroundings, worker_parameters, seed, raise_errors, artifacts)
    return dict(zip(scenarios, results, strict=True))


def _run_round(
    loads: Sequence[tuple[str | None, Scenario]],
    surroundings: Json,
    worker_parameters: Mapping[str, Any] | None,
    seed: int,
    raise_errors: bool,
    artifacts: Folder | None,
) -> list[WorkloadResult]:
    workers = sum(load.workers for _, load in loads)
    rounds = [assigned_round(load, len(surroundings["outputs"]), name, workers) for name, load in loads]
    preparation = {"parameters": json.dumps(dict(worker_parameters or {})), "workloads": rounds}
    (prepared,) = WorkerThreads(1).run(lambda *_: run_prepare(preparation))
    assignments = [
        surroundings | {"index": index, "total": load.workers, "round": round_}
        for (_, load), round_ in zip(loads, rounds, strict=True)
        for index in range(load.workers)
    ]
    threads, parameters = WorkerThreads(workers), json.loads(prepared["parameters"])
    on_error = threads.fail if raise_errors else lambda _: None
    with artifact_folders(artifacts, workers) as folders:
        for assignment, folder in zip(assignments, folders, strict=True):
            assignment["artifactsPath"] = folder
        measurements = iter(
            threads.run(
                lambda index, control: run_round(assignments[index], parameters, seed, control, on_error)
            )
        )
        results = [workload_result([*islice(measurements, load.workers)], parameters) for _, load in loads]
        in_order = iter(folders)
        return [with_artifacts(result, [*islice(in_order, len(result.outputs))]) for result in results]


def run_generator(
    generator: type[Generator] | str,
    path: Folder | None = None,
    parameters: Mapping[str, Any] | None = None,
    *,
    workers: int = 1,
    system: Address | None = None,
    inputs: Mapping[str, Folder | Json] | None = None,
) -> GeneratorResult:
    """Run a generator that fills the directory `path` or loads `system`. A missing directory is created."""
    if workers <= 0:
        raise ValueError("workers must be above 0")
    if path is not None:
        os.makedirs(path, exist_ok=True)  # noqa: PTH103
    recipe = {
        "module": generator,
        "parameters": dict(parameters or {}),
        "path": path,
        "system": system and _system(system),
        "inputs": _caches(inputs),
    }
    threads = WorkerThreads(workers)
    results = threads.run(
        lambda index, control: run_generate({"index": index, "total": workers, "generator": recipe}, control)
    )
    progress = [control.status().get("progress") for control in threads.controls]
    return GeneratorResult(
        outputs=[result["outputs"] for result in results],
        progress=[(item["done"], item["total"]) if item else None for item in progress],
    )


def _surroundings(
    systems: Mapping[str, Address] | None,
    caches: Mapping[str, Folder | Json] | None,
    outputs: Mapping[str, Sequence[Json]] | None,
) -> Json:
    return {
        "systems": {name: _system(system) for name, system in (systems or {}).items()},
        "caches": _caches(caches),
        "outputs": {label: list(published) for label, published in (outputs or {}).items()},
    }


def _system(given: Address) -> Json:
    if isinstance(given, list):
        return _system(given[0]) | {"members": list(map(_system, given))}
    return given if isinstance(given, dict) else dict(zip(System._fields, given, strict=False))


def _caches(given: Mapping[str, Folder | Json] | None) -> Json:
    return {name: item if isinstance(item, dict) else {"path": item} for name, item in (given or {}).items()}
