"""What a unit test gets back from a round or a fill."""

import math
from collections import Counter
from dataclasses import dataclass, field

from paceline_sdk.shared.histogram import HIGHEST, Histogram
from paceline_sdk.shared.outages import ActivitySum, read_activity
from paceline_sdk.shared.values import Json
from paceline_sdk.testing.own_metrics import MetricFigures, metric_figures


@dataclass
class Figures:
    """The figures of a set of operations. They leave out the warm-up."""

    succeeded: int = 0
    """How many operations succeeded."""
    failed: int = 0
    """How many operations failed, including those that timed out."""
    errors: Counter[str] = field(default_factory=Counter)
    """How many operations failed with each kind of error."""
    steps: Counter[str] = field(default_factory=Counter)
    """How often each step ran to its end, by name."""
    _latency: Histogram = field(default_factory=Histogram, repr=False, compare=False)

    def percentile(self, percent: float) -> float | None:
        """A percentile of the latency, in seconds. It is infinity if it falls among operations that timed
        out, and None if no operation succeeded."""
        if not self.succeeded:
            return None
        nanoseconds = self._latency.percentile(percent)
        return math.inf if nanoseconds == HIGHEST else nanoseconds / 1e9

    def _add(self, operation: Json) -> None:
        if operation["latency"]:
            self._latency.add(successes := Histogram.decode(operation["latency"]["histogram"]))
            self.succeeded += successes.count
        if timeouts := operation.get("timeouts"):
            self._latency.record_times(HIGHEST, timeouts["count"])
        self.errors.update({error["kind"]: error["count"] for error in operation["errors"]})
        for name, timings in operation["steps"].items():
            self.steps[name] += Histogram.decode(timings["histogram"]).count
        for name, failures in operation.get("stepFailures", {}).items():
            if finished := failures.get("finished"):
                self.steps[name] += finished
        self.failed = self.errors.total()


@dataclass
class WorkloadResult(Figures):
    """What `run_workload` returns: the figures of all operations."""

    operations: dict[str, Figures] = field(default_factory=dict)
    """The same figures for each operation name."""
    metrics: dict[str, MetricFigures] = field(default_factory=dict)
    """The workload's own counters, gauges and distributions, by name."""
    worker_parameters: Json = field(default_factory=dict)
    """The worker parameters, as `prepare_worker_parameters` left them."""
    outputs: list[Json] = field(default_factory=list)
    """What each worker published, in the order of the workers' indexes."""
    artifacts: list[dict[str, bytes]] = field(default_factory=list)
    """For each worker, the content of the files below its `context.artifacts`, by their paths."""
    dropped_artifacts: list[dict[str, str]] = field(default_factory=list)
    """For each worker, what a run would not keep, such as a symbolic link: the cause, by the path."""
    longest_outage: float | None = None
    """The most seconds in which operations were due or in flight, and none succeeded."""


@dataclass
class GeneratorResult:
    """What `run_generator` returns."""

    outputs: list[Json]
    """What each worker published, in the order of the workers' indexes."""
    progress: list[tuple[int, int] | None]
    """The last `(done, total)` that each worker reported, or None if it reported none."""


def workload_result(measurements: list[Json], parameters: Json) -> WorkloadResult:
    result = WorkloadResult(worker_parameters=parameters, outputs=[item["outputs"] for item in measurements])
    result.metrics = metric_figures(measurements)
    activity = ActivitySum()
    for measurement in measurements:
        activity.add(read_activity(measurement["activity"]))
        for operation in measurement["operations"]:
            result._add(operation)
            result.operations.setdefault(operation["name"], Figures())._add(operation)
    result.longest_outage = activity.outages().longest
    return result
