"""What is kept of each worker, once a measurement's histograms have been added to the round's sums."""

from paceline.api.protocol.measurement import (
    MalformedMeasurement,
    Measurement,
    Operation,
    Timings,
)
from paceline.api.protocol.worker_record import WorkerRecord

Remainder = tuple[Measurement, int]
"""A worker's measurement without histograms, and how many operations it made."""

_OWN_FIELDS = tuple(WorkerRecord.model_fields)


def remainders(worker: int, measurement: Measurement, operations: int) -> dict[int, Remainder]:
    """By worker index. `worker` sent the measurement, and `operations` is how many it holds in all."""
    if measurement.workers is None:
        latency = sum(each.latency.sum for each in measurement.operations if each.latency)
        lateness = measurement.lateness.sum if measurement.lateness else None
        return {worker: (_remainder(measurement, measurement, latency, lateness), operations)}
    if sum(each.operations for each in measurement.workers) != operations:
        raise MalformedMeasurement(worker, "workers: their operations do not add up to the measurement's")
    return {
        each.index: (_remainder(measurement, each, each.latency_sum, each.lateness_sum), each.operations)
        for each in measurement.workers
    }


def _remainder(whole: Measurement, own: WorkerRecord, latency: float, lateness: float | None) -> Measurement:
    """The warnings need only the operations' total time."""

    def only(seconds: float) -> Timings:
        return Timings.model_construct(histogram="", min=0, max=0, sum=seconds)

    fields = {name: getattr(own, name) for name in _OWN_FIELDS} | {
        "operations": [Operation(name="", latency=only(latency))],
        "lateness": None if lateness is None else only(lateness),
        "fine_timeline": [],
    }
    return whole.model_copy(update=fields | dict.fromkeys(("unsent", "own_metrics", "activity", "workers")))
