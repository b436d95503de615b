"""A worker's own metrics, recorded on a clock that the test sets."""

import json

from paceline.api.protocol.own_metrics import WorkerMetrics
from paceline_sdk.load.measured_period import MeasuredPeriod
from paceline_sdk.load.worker_share import share_of
from paceline_sdk.metrics.registry import Metrics, Registry
from paceline_sdk.shared import limits
from tests.unit.results.sample_measurements import measurement


class Recording:
    """Stands in for the pacer of a round without a warm-up. `seconds` is the time since its start."""

    def __init__(self, clock=None):
        self.seconds = 0
        period = MeasuredPeriod(clock or (lambda: round(self.seconds * 1e9)))
        period.begin(share_of({"txNumber": 1}, 0, 1, threads=False), period.clock(), period.clock())
        self.registry = Registry(period)
        self.metrics = Metrics(self.registry)

    def progress(self, histograms_of=()):
        return WorkerMetrics.model_validate(self.registry.snapshot(histograms_of)["ownMetrics"])

    def measurement(self, **options):
        """Of a round of 10 s with one operation."""
        own = json.loads(json.dumps(self.registry.measurement(limits.TIMELINE_BYTES)))
        return measurement([1], **options, **own)


def recorded(kind, name, values, **options):
    """The measurement of a worker that recorded these values, evenly over 10 s."""
    recording, method = Recording(), {"counter": "add", "gauge": "set", "distribution": "record"}[kind]
    record = getattr(getattr(recording.metrics, kind)(name, **options), method)
    for position, value in enumerate(values):
        recording.seconds = 10 * position / len(values)
        record(value)
    return recording.measurement()


def exported(unit="rows"):
    """A measurement with a metric of each kind, and one that has no samples."""
    recording = Recording()
    metrics = recording.metrics
    metrics.gauge("unset")
    for step in range(100):
        recording.seconds = step / 10
        metrics.counter("rows", better="higher").add(50)
        metrics.gauge("lag", unit="s", better="lower").set((step // 10 + 1) / 10)
        metrics.distribution("batch", unit=unit).record(step - 50)
    return recording.measurement()
