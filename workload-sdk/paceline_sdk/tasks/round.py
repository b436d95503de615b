"""The task of kind `round`: it sets up a workload, its context and a pacer, and hands them to an executor."""

import json
import threading
import time
from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING

from paceline_sdk.context import Published, WorkloadContext
from paceline_sdk.load.pacer import Pacer
from paceline_sdk.load.usage import UsageMeter
from paceline_sdk.load.worker_share import WorkerShare, round_workers, share_of
from paceline_sdk.metrics.registry import Metrics, Registry
from paceline_sdk.operation import Source
from paceline_sdk.shared import limits
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code import loading
from paceline_sdk.user_code.arguments import resolve_arguments
from paceline_sdk.user_code.descriptors import RESERVE

if TYPE_CHECKING:
    from paceline_sdk.caliper.workload import CaliperWorkload


def run_round(
    assignment: Json,
    parameters: Json,
    seed: int,
    control: Control,
    on_error: Callable[[BaseException], None] | None = None,
) -> Json | None:
    """Run the round and return this worker's measurement, or None if it was stopped before the start.

    If `on_error` is given, it gets each exception from `submit` instead of the log.
    """
    round_, worker, workers = assignment["round"], assignment["index"], assignment["total"]
    # This imports what `operation.random` needs, since the load may leave no file descriptor for an import.
    Random("")
    workload: PythonWorkload | CaliperWorkload
    if assignment.get("caliper"):
        from paceline_sdk.caliper import workload as caliper

        workload = caliper.CaliperWorkload(assignment, parameters)
    else:
        workload = PythonWorkload(round_)
    stream = f"{json.dumps(parameters.get('seed', seed), sort_keys=True)}/{round_['index']}"
    if scenario := round_.get("scenario"):
        stream += f"/{scenario['name']}"
    share = share_of(
        workload.pacing,
        worker,
        workers,
        threads=workload.on_threads,
        seed=stream,
        caches=assignment.get("caches"),
    )
    pacer = workload.create_pacer(share, Source(stream, time.monotonic_ns))
    pacer.outcomes.on_error = on_error or pacer.outcomes.on_error
    published, metrics = Published(), Registry(pacer.period)
    context = WorkloadContext(assignment, parameters, published, pacer.halt, Metrics(metrics))
    reading = threading.Lock()

    # Only the percentiles that `abortOn` judges need a histogram in every progress report.
    watched = watch["names"] if (watch := round_.get("watch")) and watch["latency"] else ()

    def status() -> Json:
        if not pacer.started:
            return {}
        return {"state": "running", "progress": pacer.progress() | metrics.snapshot(watched)}

    def measurement() -> Json | None:
        pacer.halt()
        with reading:
            if (measured := pacer.measurement()) is None:
                return None
            measured |= metrics.measurement(share.timeline_bytes)
            room = limits.TRACE_BYTES // round_workers(round_, workers) // max(len(share.recordings), 1)
            traces = [recording.as_json(room) for recording in share.recordings]
        return {**measured, "startAt": control.start_at, "outputs": published.as_json(), "traces": traces}

    control.status, control.salvage = status, measurement
    try:
        workload.run(context, control)
    finally:
        for recording in share.recordings if pacer.started else ():
            with RESERVE.borrowed():
                recording.write()
    return measurement()


class PythonWorkload:
    """A round's workload class, and the executor that suits it."""

    def __init__(self, round_: Json) -> None:
        self.pacing, self._class = round_, loading.load_workload(round_["module"])
        self.on_threads = not loading.is_async(self._class)

    def create_pacer(self, share: WorkerShare, source: Source) -> Pacer:
        self._pacer = Pacer(share, source, UsageMeter())
        return self._pacer

    def run(self, context: WorkloadContext, control: Control) -> None:
        if self.on_threads:
            from paceline_sdk.load.thread_executor import run
        else:
            from paceline_sdk.load.async_executor import run
        arguments, name = resolve_arguments(self.pacing, self._class), loading.name_of(self.pacing["module"])
        run(lambda: loading.create(self._class, arguments, context), name, self._pacer, control)
