"""What a unit test gets back from a round or a fill."""

from collections import Counter
from dataclasses import dataclass, field

from paceline_sdk.control import Json
from paceline_sdk.histogram import Histogram


@dataclass
class Figures:
    """Of some operations, without the warm-up."""

    succeeded: int = 0
    failed: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    """The failed operations, by kind."""
    steps: Counter[str] = field(default_factory=Counter)
    """How often each step was timed."""
    _latency: Histogram = field(default_factory=Histogram, repr=False, compare=False)

    def percentile(self, percent: float) -> float | None:
        """Latency in seconds, or None if nothing succeeded."""
        return self._latency.percentile(percent) / 1e9 if self.succeeded else None

    def _add(self, operation: Json) -> None:
        if operation["latency"]:
            self._latency.add(Histogram.decode(operation["latency"]["histogram"]))
        self.errors.update({error["kind"]: error["count"] for error in operation["errors"]})
        for name, timings in operation["steps"].items():
            self.steps[name] += Histogram.decode(timings["histogram"]).count
        self.succeeded, self.failed = self._latency.count, self.errors.total()


@dataclass
class WorkloadResult(Figures):
    """What `run_workload` returns: the figures of all operations."""

    operations: dict[str, Figures] = field(default_factory=dict)
    """The same figures, by operation name."""
    worker_parameters: Json = field(default_factory=dict)
    """As `prepare_worker_parameters` left them."""
    outputs: list[Json] = field(default_factory=list)
    """What each worker published."""


@dataclass
class GeneratorResult:
    """What `run_generator` returns."""

    outputs: list[Json]
    """What each worker published."""
    progress: list[tuple[int, int] | None]
    """Each worker's last `(done, total)`."""


def workload_result(measurements: list[Json], parameters: Json) -> WorkloadResult:
    result = WorkloadResult(worker_parameters=parameters, outputs=[item["outputs"] for item in measurements])
    for measurement in measurements:
        for operation in measurement["operations"]:
            result._add(operation)
            result.operations.setdefault(operation["name"], Figures())._add(operation)
    return result
