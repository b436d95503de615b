"""What a round of a workload and a scenario have in common: the workload, and how its load is paced."""

from typing import Annotated, Any, Protocol, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from paceline.api import limits, prechecks
from paceline.api.base import Integer, Json, Model
from paceline.api.fields import check_python_module, json_of_at_most, refuse
from paceline.api.spec.rates import RateControl
from paceline.api.units import DURATION_FORMS, Duration, parse_duration, unquoted
from paceline_sdk.shared.caliper import is_javascript
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.shared.workload_arguments import check_written_arguments

PACING = (
    *("txNumber", "txDuration", "rateControl", "users", "rampUp", "thinkTime"),
    *("trim", "operationTimeout", "maxInFlight"),
)
"""The fields that tell the workers how to pace and end their load."""
USERS_RULE = (
    "!has(self.users) || !(has(self.rateControl) || has(self.maxInFlight))",
    "users excludes rateControl and maxInFlight",
)
NEEDS_USERS_RULE = (
    f"has(self.users) || !({prechecks.is_set('rampUp')} || {prechecks.is_set('thinkTime')})",
    "rampUp and thinkTime need users",
)

OperationCount = Annotated[Integer, Field(ge=1, le=2**53)]
InFlight = Annotated[Integer, Field(ge=1, le=1_000_000)]
UserCount = Annotated[Integer, Field(ge=1, le=limits.USERS)]


def _check_module(text: str) -> str:
    """Only the whole spec says whether JavaScript is allowed, so `check_languages` decides that."""
    return text if is_javascript(text) and text.isprintable() else check_python_module(text)


class Workload(Model):
    """The Python class or the Caliper module that makes a round's operations, and its arguments."""

    module: Annotated[str, Field(max_length=253), AfterValidator(_check_module)]
    """The workload's class, as package.module:Class. The module alone is enough if it has only one
    Workload. With spec.caliper, it may be the path of a JavaScript module."""
    arguments: Annotated[Json, json_of_at_most(limits.WORKER_PARAMETER_BYTES)] = {}
    """Arguments that the workload reads as self.arguments. Values may hold references, such as $(env.NAME)
    for an environment variable of the worker."""

    @model_validator(mode="after")
    def _has_valid_arguments(self) -> Self:
        try:
            check_written_arguments(self.module, self.arguments)
        except ArgumentError as error:
            refuse(error.problem, "arguments", *error.place)
        return self


class ThinkRange(Model):
    """The bounds of a pause, which is drawn evenly between them."""

    min: Duration
    max: Duration

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.max < self.min:
            refuse("must not be shorter than min", "max")
        return self


def _as_range(value: object) -> object:
    if isinstance(value, dict | ThinkRange):
        return value
    return dict.fromkeys(("min", "max"), parse_duration(value))


_THINK_FORMS = DURATION_FORMS | {
    "type": ["number", "string", "object"],
    "properties": {"min": DURATION_FORMS, "max": DURATION_FORMS},
    "required": ["min", "max"],
    "additionalProperties": False,
}
# A structural schema cannot allow both a duration and an object, so this has no type.
ThinkTime = Annotated[
    ThinkRange,
    BeforeValidator(_as_range),
    WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True, "x-editor": _THINK_FORMS}),
]


class Paced(Protocol):
    """A round or a scenario."""

    tx_number: int | None
    rate_control: RateControl | None
    users: int | None
    ramp_up: float | None
    think_time: ThinkRange | None
    trim: float | None
    max_in_flight: int | None


def check_pacing(load: Paced, duration: float | None) -> None:
    """Refuse fields that contradict each other. `duration` is None for a load with txNumber."""
    if load.trim and load.tx_number and not load.trim.is_integer():
        refuse("with txNumber, trim is a whole number of operations", "trim")
    if load.trim and load.trim >= (load.tx_number or duration or 0):
        refuse("leaves nothing of the round to measure", "trim")
    try:
        if load.rate_control:
            load.rate_control.check_round(timed=duration is not None)
    except ValueError as error:
        refuse(str(error), "rateControl")
    _check_users(load, duration)


def check_trim_unit(data: Any) -> Any:
    """This needs the fields as they were written, since a validated duration is only a number."""
    if isinstance(data, dict) and data.get("txNumber") and isinstance(unquoted(data.get("trim")), str):
        refuse("with txNumber, trim is a number of operations, not a time", "trim")
    return data


def _check_users(load: Paced, duration: float | None) -> None:
    if load.users is None:
        for name, value in (("rampUp", load.ramp_up), ("thinkTime", load.think_time)):
            if value is not None:
                refuse("needs users", name)
    elif load.rate_control:
        refuse("excludes rateControl: a user starts an operation when its last one has ended", "users")
    elif load.max_in_flight:
        refuse("has no effect with users, since each user has one operation in flight", "maxInFlight")
    elif duration and (load.ramp_up or 0) > duration:
        refuse(
            f"is longer than the {duration:g}s that the load lasts, so some users would never start", "rampUp"
        )
