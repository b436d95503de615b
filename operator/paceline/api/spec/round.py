"""One round of a Benchmark."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from paceline.api import limits, prechecks
from paceline.api.base import Flag, Json, Model
from paceline.api.fields import (
    Command,
    FieldPath,
    Image,
    Name,
    Requirements,
    WorkerCount,
    WorkersPerPod,
    placed_under,
    refuse,
    require_unique,
)
from paceline.api.figure_names import FigureName, is_builtin
from paceline.api.spec.command_metrics import Metric
from paceline.api.spec.events import Event, Restart, check_times
from paceline.api.spec.figure_checks import check_figure
from paceline.api.spec.journey_figures import check_journey_figure
from paceline.api.spec.latency_logs import LatencyLogs
from paceline.api.spec.load import (
    NEEDS_USERS_RULE,
    PACING,
    USERS_RULE,
    InFlight,
    OperationCount,
    ThinkTime,
    UserCount,
    Workload,
    check_pacing,
    check_trim_unit,
)
from paceline.api.spec.monitors import Monitors
from paceline.api.spec.pod import Pod
from paceline.api.spec.rates import RateControl
from paceline.api.spec.scenario import Scenario, check_scenario
from paceline.api.spec.thresholds import Threshold, ThresholdText, parse_threshold
from paceline.api.units import Duration, PositiveDuration

ABORT_AFTER = 5.0
_WORKLOAD_ONLY = {*PACING, "requirements", "abortOn", "abortAfter", "workersPerPod"}
_OWN_IN_SCENARIOS = {*PACING, "requiredWorkers"} - {"txDuration", "trim", "operationTimeout"}
_NOT_FOR_COMMANDS = ("txDuration", "trim", "operationTimeout", "maxInFlight", "requirements")
_PRECHECKS = prechecks.holds(
    (
        f"!has(self.workload) || has(self.txNumber) != ({prechecks.is_set('txDuration')})",
        "set either txNumber or txDuration",
    ),
    (
        f"!has(self.command) || !({' || '.join(map(prechecks.is_set, _NOT_FOR_COMMANDS))})",
        f"these apply to a workload, not to a command: {', '.join(_NOT_FOR_COMMANDS)}",
    ),
    (
        "!has(self.workload) || !has(self.metrics) || size(self.metrics) == 0",
        "metrics applies to a command, not to a workload",
    ),
    ("!has(self.latencies) || has(self.command)", "latencies applies to a command, not to a workload"),
    (
        "!has(self.scenarios) || self.scenarios.all(a, self.scenarios.exists_one(b, a.name == b.name))",
        "two scenarios have the same name",
    ),
    USERS_RULE,
    NEEDS_USERS_RULE,
)


_PLAIN = Field(json_schema_extra=prechecks.without_messages())


class Round(Model):
    """One measured phase of a Benchmark. It runs a workload, several scenarios or a command."""

    model_config = ConfigDict(
        json_schema_extra={
            "x-kubernetes-validations": [
                {
                    "rule": "[has(self.workload), has(self.command), has(self.scenarios)].exists_one(a, a)",
                    "message": "set workload or command or scenarios, but only one of them",
                },
                {
                    "rule": "!has(self.command) || !(has(self.txNumber) || has(self.rateControl))",
                    "message": "txNumber and rateControl apply to a workload, not to a command",
                },
            ],
            **_PRECHECKS,
        }
    )

    label: Annotated[str, Field(min_length=1, max_length=128)]
    """The round's name, unique in the benchmark."""
    description: Annotated[str, Field(max_length=2000)] | None = None
    """A description of the round, which the report shows."""
    required_workers: WorkerCount | None = None
    """How many workers run this round. By default workers.number, or 1 for a command. With scenarios it is
    the sum of theirs."""
    workers_per_pod: WorkersPerPod | None = None
    """How many of this round's workers share a pod, instead of workers.workersPerPod. Not for a command."""
    workload: Workload | None = None
    """The Python class or the Caliper module that makes the operations."""
    scenarios: Annotated[list[Scenario], Field(min_length=1, max_length=limits.SCENARIOS), _PLAIN] | None = (
        None
    )
    """Workloads that run at the same time, each with its own workers, pacing, figures and thresholds."""
    tx_number: OperationCount | None = None
    """How many operations the round makes, over all its workers. A workload needs this or txDuration."""
    tx_duration: PositiveDuration | None = None
    """For how long the round starts new operations. A workload needs this or txNumber. Scenarios end by
    then."""
    rate_control: RateControl | None = None
    """When operations start, such as at a fixed rate. Without it or users, each worker makes one operation
    after another."""
    users: UserCount | None = None
    """How many virtual users each make one operation after another. They are split among the workers. It
    excludes rateControl."""
    ramp_up: Duration | None = None
    """The time over which the users start, evenly."""
    think_time: ThinkTime | None = None
    """A user's pause between two operations: a duration, or min and max. It is in no latency."""
    trim: Duration | None = None
    """The warm-up, which is left out of the figures. It is a number of operations with txNumber, and a time
    with txDuration."""
    operation_timeout: PositiveDuration | None = None
    """How long an operation may take before it counts as failed."""
    max_in_flight: InFlight | None = None
    """The most operations that may be in progress at once, over all workers."""
    command: Command | None = None
    """A program and its arguments, to run instead of a workload. It is not run through a shell."""
    metrics: Annotated[list[Metric], Field(max_length=limits.METRICS)] = []
    """Figures to read from the command's output."""
    latencies: LatencyLogs | None = None
    """The logs in which the command records its operations, to merge into the round's built-in metrics."""
    thresholds: Annotated[list[ThresholdText], Field(max_length=limits.THRESHOLDS)] = []
    """Conditions that must hold for the run to pass, such as 'p99 < 20ms', 'login.p95 < 1s' for an operation
    or a step, 'orders/p99 < 20ms' for a scenario, or 'cpu.max < 0.8' for a monitor."""
    abort_on: Annotated[list[ThresholdText], Field(max_length=limits.ABORT_CONDITIONS), _PLAIN] | None = None
    """Conditions on the figures so far, written like thresholds, such as 'errorRate > 20%'. When one is true,
    the load stops and the run fails."""
    abort_after: Duration | None = None
    """For how long a figure must have been measured before abortOn judges it. 5s by default."""
    timeout: PositiveDuration | None = None
    """How long the round may take once all its workers have started. By default txDuration plus 10m, or 24h
    without txDuration."""
    caches: Annotated[list[Name], Field(max_length=limits.CACHES)] | None = None
    """The names of the caches that this round mounts. All of them by default."""
    reset: Flag = False
    """Before this round, restart the systems that come from caches on fresh clones of their data, and give
    PerRun caches fresh clones too."""
    restart: Annotated[list[Restart], Field(max_length=limits.SYSTEMS), _PLAIN] | None = None
    """Systems to stop cleanly before this round, and to start again on the same data."""
    events: Annotated[list[Event], Field(max_length=limits.EVENTS), _PLAIN] | None = None
    """Faults and commands at set times of this round."""
    image: Image | None = None
    """The workers' image for this round, instead of workers.image."""
    requirements: Requirements | None = None
    """The Python packages to install for this round, instead of workers.requirements."""
    pod: Pod = Field(default_factory=Pod)
    """Pod settings for this round's workers, applied on top of workers.pod."""

    @model_validator(mode="after")
    def _has_one_kind_of_work(self) -> Self:
        if [self.workload, self.command, self.scenarios].count(None) != 2:
            refuse("set either workload or command or scenarios")
        if self.abort_after is not None and self.abort_on is None:
            refuse("needs abortOn", "abortAfter")
        if self.command:
            for name in sorted(_WORKLOAD_ONLY & self.dump().keys()):
                refuse("applies to a workload, not to a command", name)
            require_unique((metric.name for metric in self.metrics), "metrics", "name")
        elif self.metrics or self.latencies:
            refuse("applies to a command, not to a workload", "metrics" if self.metrics else "latencies")
        elif self.scenarios:
            for name in sorted(_OWN_IN_SCENARIOS & self.dump().keys()):
                refuse("belongs in each scenario, not in a round of scenarios", name)
            require_unique((scenario.name for scenario in self.scenarios), "scenarios", "name")
            if (workers := sum(each.required_workers for each in self.scenarios)) > limits.WORKERS:
                refuse(f"these have {workers} workers in all, and the limit is {limits.WORKERS}", "scenarios")
        elif (self.tx_number is None) == (self.tx_duration is None):
            refuse("set either txNumber or txDuration")
        return self

    @model_validator(mode="after")
    def _leaves_something_to_measure(self) -> Self:
        if self.workload:
            check_pacing(self, self.tx_duration)
        for position, scenario in enumerate(self.scenarios or ()):
            with placed_under("scenarios", position):
                scenario.check_in(self.tx_duration, self.trim, self.scenario_names)
        check_times(self.events or (), self.length or self.timeout)
        require_unique((each.system for each in self.restart or ()), "restart", "system")
        if self.timeout and self.length and self.timeout <= self.length:
            refuse("must be longer than txDuration", "timeout")
        if self.abort_after and self.length and self.abort_after >= self.length - (self.trim or 0):
            refuse(
                "is not shorter than the time that the round measures, so it could never abort", "abortAfter"
            )
        return self

    @model_validator(mode="before")
    @classmethod
    def _trims_in_its_own_unit(cls, data: Any) -> Any:
        return check_trim_unit(data)

    def check_names(self, monitors: Monitors | None) -> None:
        """Check that each threshold names exactly one thing: a built-in metric, a command's metric or a
        monitor."""
        monitored = [query.name for query in monitors.queries] if monitors else []
        for position, metric in enumerate(self.metrics):
            if metric.name in monitored:
                refuse(f"{metric.name!r} is the name of a monitor too", "metrics", position, "name")
            if self.latencies and is_builtin(metric.name):
                refuse(
                    f"with latencies, {metric.name!r} is a built-in metric too", "metrics", position, "name"
                )
        for place, text in self.conditions():
            try:
                threshold = parse_threshold(text, self.scenario_names)
                self.check_figure(threshold.figure, monitors, threshold)
                if place[0] == "abortOn" and monitors and monitors.query_of(threshold.figure):
                    raise ValueError("a monitor is evaluated only after the round, so it cannot abort it")
            except ValueError as error:
                refuse(str(error), *place)

    def conditions(self) -> Iterator[tuple[FieldPath, str]]:
        """Every threshold and abortOn condition with its place. A scenario's have its name in front."""
        yield from ((("thresholds", at), text) for at, text in enumerate(self.thresholds))
        yield from ((("abortOn", at), text) for at, text in enumerate(self.abort_on or ()))
        for position, scenario in enumerate(self.scenarios or ()):
            for at, text in enumerate(scenario.round_thresholds):
                yield ("scenarios", position, "thresholds", at), text

    def commands(self) -> Iterator[tuple[FieldPath, list[str]]]:
        """Its own command and its events', each with its place."""
        if self.command:
            yield ("command",), self.command
        for position, event in enumerate(self.events or ()):
            if event.program:
                yield ("events", position, *(() if event.command else ("member",)), "command"), event.program

    def check_figure(
        self, figure: FigureName, monitors: Monitors | None, threshold: Threshold | None = None
    ) -> None:
        """Raise a ValueError if this round cannot have the figure, or the threshold does not suit it."""
        check_scenario(figure, self.scenario_names, monitors)
        units = {metric.name: metric.unit for metric in self.metrics} if self.command else None
        check_figure(figure, monitors, units, threshold, self.latencies)
        workloads: dict[str | None, Workload] = {None: self.workload} if self.workload else {}
        workloads |= {each.name: each.workload for each in self.scenarios or ()}
        check_journey_figure(figure, workloads, monitors, threshold)

    def check_merging(self, *place: str | int) -> None:
        for position, metric in enumerate(self.metrics):
            where = (*place, "metrics", position, "merge")
            if metric.merge is None:
                refuse("is needed in a round of several workers: sum, min, max or mean", *where)
            if metric.merge in ("mean", "sum") and re.search(r"(^|_)[pP]\d|[a-z]P\d|[mM]edian", metric.name):
                refuse("percentiles cannot be averaged or added: use max, which bounds the true one", *where)

    @property
    def has_operations(self) -> bool:
        """Whether its result will have the built-in metrics. A command has them only with `latencies`."""
        return not self.command or self.latencies is not None

    @property
    def time_limit(self) -> float:
        return self.timeout or (self.length + 600 if self.length else 86400)

    @property
    def length(self) -> float | None:
        """For how long the round starts operations at most, or None if that depends on a txNumber."""
        if self.tx_duration or not self.scenarios or any(each.tx_number for each in self.scenarios):
            return self.tx_duration
        return max((each.start_after or 0) + (each.tx_duration or 0) for each in self.scenarios)

    @property
    def scenario_names(self) -> list[str]:
        return [scenario.name for scenario in self.scenarios or ()]

    @property
    def abort_conditions(self) -> list[Threshold]:
        return [parse_threshold(text, self.scenario_names) for text in self.abort_on or ()]

    @property
    def all_thresholds(self) -> list[str]:
        """Its scenarios' thresholds, each with the scenario's name in front, and then its own."""
        return [*(text for each in self.scenarios or () for text in each.round_thresholds), *self.thresholds]

    @property
    def pacing(self) -> Json:
        """The fields that tell the workers how to pace and end the round."""
        return {name: value for name, value in self.dump().items() if name in PACING}
