"""What a round measured: a small summary for the status, and the full result. Times are in seconds."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from paceline.api.base import Json, Stored
from paceline.api.results.events import EventResult, Outage
from paceline.api.results.latency import JudgedLatency, Latency, timeouts_among
from paceline.api.results.latency_logs import LogsRead
from paceline.api.results.monitors import MonitorFigures
from paceline.api.results.own_metrics import OwnMetric, OwnMetricSummary
from paceline.api.results.usage import SystemFigures, WorkerFigures


class RoundWarning(Stored):
    """A reason why a round's figures may be misleading."""

    reason: str
    """The kind of warning, such as `RateNotReached` or `GeneratorSaturated`."""
    message: str
    """What happened, and what to change."""


class Verdict(Stored):
    """How a round did against one threshold."""

    threshold: str
    """The threshold, as it was written."""
    passed: bool
    """Whether the round met the threshold."""
    actual: float | None = None
    """The figure's value. Absent if it had no samples, in which case the threshold is missed."""
    at_least: bool | None = None
    """True if the value falls among operations that timed out, and so is only a lower bound."""
    message: str = ""
    """The figure's value, or why it has none, as text for people."""


class RoundSummary(Stored):
    """A round's main figures. They leave out the warm-up."""

    label: str
    """The round's label."""
    workers: int
    """How many workers the round had."""
    workers_per_pod: int | None = None
    """How many of them shared a pod, if more than one did."""
    command: bool = False
    """Whether the round ran a command. It then has `metrics`, and has operations only with `logs`."""
    logs: LogsRead | None = None
    """For a command with `latencies`, what its workers read."""
    succeeded: int = 0
    """How many operations succeeded."""
    failed: int = 0
    """How many operations failed, including those that timed out."""
    timed_out: int = 0
    """How many of the failed operations timed out."""
    send_rate: float = 0.0
    """Operations started per second."""
    throughput: float = 0.0
    """Successful operations per second."""
    latency: Latency | None = None
    """The latency of the successful operations. In a paced round it counts from when each was due. Absent if
    none succeeded."""
    judged_latency: JudgedLatency | None = None
    """The latency that thresholds use. Present only if failed or unsent operations make it differ from
    `latency`."""
    duration: float = 0.0
    """The length of the measured part of the round, in seconds."""
    longest_outage: float | None = None
    """The longest time in which operations were due or in flight, and no worker had a success."""
    partial: bool = False
    """Whether the round was cut short, or a worker's measurement is missing."""
    warnings: list[RoundWarning] = Field(default_factory=list)
    """Reasons why these figures may be misleading."""
    thresholds: list[Verdict] = Field(default_factory=list)
    """A verdict for each of the round's thresholds."""
    metrics: dict[str, float] = Field(default_factory=dict)
    """The figures read from a command's output."""
    own_metrics: Sequence[OwnMetricSummary] = Field(default_factory=list)
    """The workload's own counters, gauges and distributions."""
    scenarios: "Sequence[ScenarioSummary]" = Field(default_factory=list)
    """Each scenario's main figures. The round's other figures are those of all scenarios together."""
    abridged: bool | None = None
    """True in a status if messages, verdicts or metrics were left out to save space. The result has them
    all."""

    @property
    def has_operations(self) -> bool:
        """Whether the round has the built-in metrics: it ran a workload, or read a command's logs."""
        return not self.command or self.logs is not None


class ScenarioSummary(RoundSummary):
    """A scenario's main figures. Its verdicts and warnings are among the round's."""

    name: str
    """The scenario's name, which `label` repeats."""
    scenarios: SkipJsonSchema[tuple[()]] = Field(default=(), exclude=True)


class ErrorCount(Stored):
    """How many operations failed with one kind of error, and the message of one of them."""

    kind: str
    count: int
    message: str = ""

    @property
    def cause(self) -> str:
        """The kind and the message as one text. An exception's message starts with its kind, which is not
        repeated."""
        return f"{self.kind}: {self.detail}" if self.detail else self.kind

    @property
    def detail(self) -> str:
        """The message without the kind at its start."""
        message = self.message.strip()
        return "" if message == self.kind else message.removeprefix(f"{self.kind}: ")


class Interval(Stored):
    """The operations that ended in one interval of a round's timeline. The timeline includes the warm-up."""

    start: float
    """When the interval starts, in seconds since the round's start."""
    succeeded: int = 0
    failed: int = 0
    timed_out: int = 0
    latency: Latency | None = None
    judged_latency: JudgedLatency | None = None
    outage: float | None = None
    """If an outage reached into the interval, how long it had lasted by the interval's end or its own."""


class StepFigures(Stored):
    """The timings of one named step inside an operation."""

    name: str
    count: int
    """How often the step ran to its end, even if it called `fail`."""
    succeeded: int = 0
    """How often it succeeded. `latency` is the time that those runs took."""
    failed: int = 0
    """How often the step raised an exception, called `fail` or timed out."""
    latency: Latency
    judged_latency: JudgedLatency | None = None

    @model_validator(mode="after")
    def _read_successes(self) -> Self:
        """Release 0.1.0 did not tell a step's successes from its failures."""
        if "succeeded" not in self.model_fields_set:
            self.succeeded = self.count
        return self


class OperationFigures(Stored):
    """The figures of the operations, or the steps, that share a name."""

    name: str
    succeeded: int = 0
    failed: int = 0
    timed_out: int = 0
    throughput: float = 0.0
    duration: float | None = None
    """The seconds that `throughput` is computed over. They run from the end of the warm-up until the round
    stopped sending, or until this name's last operation ended if that was later."""
    incomplete: bool = False
    """Whether some operations of this name may be counted under `other`, or without a name."""
    latency: Latency | None = None
    judged_latency: JudgedLatency | None = None
    service_time: Latency | None = None
    errors: list[ErrorCount] = Field(default_factory=list)
    steps: list[StepFigures] = Field(default_factory=list)
    histogram: str | None = None
    timeout: float | None = None
    failure_histogram: str | None = None
    timeline: list[Interval] = Field(default_factory=list)
    """Empty if the round has only one operation name, since it would repeat the round's timeline."""

    @model_validator(mode="after")
    def _read_timeouts(self) -> Self:
        _fill_in_timeouts(self)
        return self


class MetricInfo(Stored):
    """The unit of one of a command's metrics, and which direction is better."""

    unit: str | None = None
    better: Literal["higher", "lower"] | None = None


class RoundResult(RoundSummary):
    """Everything that is kept of a round."""

    outputs: list[Json] = Field(default_factory=list)
    """The outputs that each worker published, in the order of the workers' indexes."""
    errors: list[ErrorCount] = Field(default_factory=list)
    """The kinds of error, the most frequent first."""
    operations: list[OperationFigures] = Field(default_factory=list)
    steps: list[OperationFigures] = Field(default_factory=list)
    """The figures of each step, combined over all operation names."""
    service_time: Latency | None = None
    """In a paced round, latency counted from when each operation really started instead of when it was
    due."""
    histogram: str | None = None
    """The successes' latencies in nanoseconds, in HdrHistogram's compressed encoding, as base64."""
    timeout: float | None = None
    """The shortest time that an operation waited before it timed out."""
    failure_histogram: str | None = None
    """How long the failed operations took, other than timeouts, and how long the unsent ones had waited.
    Encoded like `histogram`."""
    unsent: int = 0
    """In a paced round, how many operations were due but had not started when their round or stage ended."""
    resent: int = 0
    """How many requests the HTTP client sent again, because a kept-alive connection closed without an
    answer."""
    target_rate: float | None = None
    """In a paced round, the operations per second that its schedule asked for."""
    start_skew: float = 0.0
    """The time between the first worker's start and the last one's."""
    lateness: Latency | None = None
    """In a paced round, how long after they were due operations started."""
    started_at: float | None = None
    """When the workers were released to start, in Unix time on the coordinator's clock."""
    measured_from: float | None = None
    """When the warm-up ended, on the same clock as `startedAt`."""
    ended_at: float | None = None
    """When the last operation of any worker ended, on the same clock as `startedAt`."""
    worker_figures: list[WorkerFigures] = Field(default_factory=list)
    """The figures of each worker that sent a measurement."""
    machines: list[str] = Field(default_factory=list)
    """The kinds of machine that the workers ran on, up to eight."""
    system_figures: list[SystemFigures] = Field(default_factory=list)
    """What each system used. Available locally, and on a cluster that serves metrics.k8s.io."""
    monitors: list[MonitorFigures] = Field(default_factory=list)
    own_metrics: Sequence[OwnMetric] = Field(default_factory=list)
    """The workload's own counters, gauges and distributions, with their timelines."""
    scenarios: "Sequence[ScenarioResult]" = Field(default_factory=list)  # type: ignore[assignment]
    """Each scenario's own figures. The round's `thresholds` and `warnings` include theirs."""
    metric_info: dict[str, MetricInfo] = Field(default_factory=dict)
    """The unit and the better direction of each of a command's `metrics`."""
    traces: dict[str, str] = Field(default_factory=dict)
    """The files that `record-rate` wrote, by name, as base64."""
    interval: float = 1.0
    """The length of each interval of a timeline, in seconds."""
    timeline: list[Interval] = Field(default_factory=list)
    fine_timeline: list[Interval] = Field(default_factory=list)
    """The single seconds around the round's events, if `interval` is longer. `timeline` counts them too."""
    outages: list[Outage] = Field(default_factory=list)
    """The longest outages, in order of time. They include the warm-up."""
    outage_resolution: float | None = None
    """Present if the outages are true only to this many seconds. `longestOutage` is then an upper bound."""
    events: list[EventResult] = Field(default_factory=list)
    """What became of each of the round's events, in the order of the spec."""

    @model_validator(mode="after")
    def _read_timeouts(self) -> Self:
        _fill_in_timeouts(self)
        return self

    def summary(self) -> RoundSummary:
        return RoundSummary(**self._summary_fields())

    def _summary_fields(self) -> Json:
        scenarios = [
            ScenarioSummary(
                **each._summary_fields()
                | {"name": each.name, "thresholds": [], "warnings": [], "scenarios": ()}
            )
            for each in self.scenarios
        ]
        own_metrics = [each.summary() for each in self.own_metrics]
        fields = {name: getattr(self, name) for name in RoundSummary.model_fields}
        return fields | {"own_metrics": own_metrics, "scenarios": scenarios}


class ScenarioResult(RoundResult):
    """Everything that is kept of a scenario. Its workers' outputs and traces are in the round."""

    name: str
    """The scenario's name, which `label` repeats."""
    start_after: float = 0.0
    """How many seconds after the round it started. Its timeline counts from the round's start too."""
    scenarios: SkipJsonSchema[tuple[()]] = Field(default=(), exclude=True)


def _fill_in_timeouts(figures: RoundResult | OperationFigures) -> None:
    """Derive the timeouts from the errors in a result of release 0.1.0, which did not count them."""
    if "timed_out" not in figures.model_fields_set:
        count, shortest = timeouts_among(figures.errors, figures.latency.max if figures.latency else 0.0)
        if count:
            figures.timed_out, figures.timeout = count, shortest
