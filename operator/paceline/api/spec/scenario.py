"""One of the loads that a round runs at the same time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from paceline.api import limits, prechecks
from paceline.api.base import Json, Model
from paceline.api.fields import ScenarioName, WorkerCount, refuse, suggestion
from paceline.api.figure_names import FigureName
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
from paceline.api.spec.rates import RateControl
from paceline.api.spec.thresholds import ThresholdText, parse_threshold
from paceline.api.units import Duration, PositiveDuration


class Scenario(Model):
    """A load that runs beside the round's other scenarios, on workers of its own."""

    model_config = ConfigDict(json_schema_extra=prechecks.holds(USERS_RULE, NEEDS_USERS_RULE))

    name: ScenarioName
    """The scenario's name, unique in the round. Its figures are named NAME/p99, NAME/errorRate and so on."""
    workload: Workload
    """The Python class that makes the operations."""
    required_workers: WorkerCount = 1
    """How many workers run this scenario. 1 by default."""
    start_after: Duration | None = None
    """How long after the round's start this scenario starts."""
    tx_number: OperationCount | None = None
    """How many operations the scenario makes. It still ends by the round's txDuration."""
    tx_duration: PositiveDuration | None = None
    """For how long the scenario starts new operations. By default, and at most, until the round's txDuration
    is over."""
    rate_control: RateControl | None = None
    """When operations start, such as at a fixed rate. Without it or users, each worker makes one operation
    after another."""
    users: UserCount | None = None
    """How many virtual users each make one operation after another. It excludes rateControl."""
    ramp_up: Duration | None = None
    """The time over which the users start, evenly."""
    think_time: ThinkTime | None = None
    """A user's pause between two operations: a duration, or min and max."""
    trim: Duration | None = None
    """The warm-up, from the scenario's own start: a number of operations with txNumber, and otherwise a time.
    By default the round's, which is a time."""
    operation_timeout: PositiveDuration | None = None
    """How long an operation may take before it counts as failed. By default the round's."""
    max_in_flight: InFlight | None = None
    """The most operations that may be in progress at once, over the scenario's workers."""
    thresholds: Annotated[list[ThresholdText], Field(max_length=limits.THRESHOLDS)] = []
    """Conditions on this scenario's own figures, which must hold for the run to pass."""

    @model_validator(mode="before")
    @classmethod
    def _is_written_for_a_scenario(cls, data: Any) -> Any:
        if isinstance(data, dict) and "abortOn" in data:
            refuse(
                f"belongs to the round: name this scenario there, as in {data.get('name')!s:.40}/p99 > 1s",
                "abortOn",
            )
        return check_trim_unit(data)

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if self.tx_number and self.tx_duration:
            refuse("set txNumber or txDuration, not both")
        return self

    def duration_in(self, round_duration: float | None) -> float | None:
        """For how long the scenario starts operations, or None if it has a txNumber."""
        if self.tx_number or round_duration is None:
            return self.tx_duration
        left = round(round_duration - (self.start_after or 0), 9)
        return min(self.tx_duration or left, left)

    def check_in(
        self, round_duration: float | None, round_trim: float | None, scenarios: Sequence[str]
    ) -> None:
        """Refuse a scenario that does not fit its round."""
        start, duration = self.start_after or 0, self.duration_in(round_duration)
        if round_duration and start >= round_duration:
            refuse("must be shorter than the round's txDuration", "startAfter")
        if not (self.tx_number or duration):
            refuse("set txNumber or txDuration, here or as the round's txDuration")
        longest = duration or (round_duration and round_duration - start)
        if self.trim is None and round_trim and longest and round_trim >= longest:
            refuse("the round's trim leaves nothing of this scenario to measure: give it a trim of its own")
        check_pacing(self, duration)
        for position, text in enumerate(self.thresholds):
            if named := parse_threshold(text, scenarios).figure.scenario:
                advice = (
                    f"leave out {named}/" if named == self.name else "put this one in the round's thresholds"
                )
                refuse(f"a scenario's thresholds are about its own figures: {advice}", "thresholds", position)

    @property
    def pacing(self) -> Json:
        return {name: value for name, value in self.dump().items() if name in PACING}

    @property
    def round_thresholds(self) -> list[str]:
        """Its thresholds as they would be written in the round."""
        return [f"{self.name}/{text.strip()}" for text in self.thresholds]


def check_scenario(figure: FigureName, scenarios: Sequence[str], monitors: Monitors | None) -> None:
    """Raise a ValueError if the figure is of a scenario that the round lacks, or that cannot have it."""
    if figure.scenario is None:
        return
    if figure.scenario not in scenarios:
        hint = suggestion(figure.scenario, scenarios) or f"; it has {', '.join(scenarios) or 'none'}"
        raise ValueError(f"the round has no scenario {figure.scenario!r}{hint}")
    if monitors and (query := monitors.query_of(replace(figure, scenario=None))):
        raise ValueError(f"{query.name} is a monitor, which belongs to the round and not to a scenario")
