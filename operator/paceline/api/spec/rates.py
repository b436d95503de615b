"""Rate controllers and their options, which carry Hyperledger Caliper's names and defaults."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator
from pydantic.alias_generators import to_camel

from paceline.api import prechecks
from paceline.api.base import Flag, Integer, Json, Model, Number
from paceline.api.fields import json_of_at_most, refuse, suggestion
from paceline_sdk.shared.caliper import is_javascript
from paceline_sdk.shared.rate_defaults import DEFAULTS
from paceline_sdk.shared.traces import CACHE_REFERENCE

_SLOWEST, _FASTEST = 1e-6, 1e9
_DEEPEST, _MOST_CONTROLLERS, _OPTS_BYTES = 8, 256, 64 * 1024
_QUOTED = r"\d+(\.\d+)?"


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _unquoted(value: object) -> object:
    """Caliper documents that a weight may be a number in quotes."""
    return float(value) if isinstance(value, str) and re.fullmatch(_QUOTED, value) else value


Rate = Annotated[Number, Field(ge=_SLOWEST, le=_FASTEST)]
Load = Annotated[Integer, Field(ge=1, le=1_000_000)]
Milliseconds = Annotated[Number, Field(ge=0.001, le=86_400_000)]
Weight = Annotated[
    Number,
    Field(ge=0, le=1e15),
    BeforeValidator(_unquoted),
    Field(json_schema_extra={"x-editor": {"type": ["number", "string"], "pattern": f"^{_QUOTED}$"}}),
]
TraceFormat = Annotated[Literal["TEXT", "BIN_LE", "BIN_BE"], BeforeValidator(_upper)]


def _precheck_type(schema: Json) -> None:
    """Add the precheck for `type`. This runs only when a schema is made, as OPTIONS is defined further
    down."""
    message = f"use one of {', '.join(OPTIONS)}, or package.module:Class"
    schema |= prechecks.text_matches("|".join([*OPTIONS, "[^:]+:[^:]+", ".*/.*", ".*[.][cm]?js"]), message)


class RateControl(Model):
    """The controller that decides when operations start."""

    type: Annotated[str, Field(max_length=253, json_schema_extra=_precheck_type)]
    """fixed-rate, fixed-load, fixed-feedback-rate, linear-rate, poisson-rate, maximum-rate, composite-rate,
    zero-rate, record-rate, replay-rate, or package.module:Class for a controller of your own. With
    spec.caliper, it may be the path of a JavaScript controller."""

    opts: Annotated[Json, json_of_at_most(_OPTS_BYTES)] = Field(default_factory=dict, validate_default=True)
    """The controller's options, such as `tps` or `transactionLoad`. They are totals for the round."""

    @field_validator("type")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if is_javascript(kind) and kind.isprintable():
            return kind
        module, _, name = kind.partition(":")
        if kind not in OPTIONS and not all(map(str.isidentifier, [*module.split("."), name])):
            hint = suggestion(kind, OPTIONS) or f"; use one of {', '.join(OPTIONS)}, or package.module:Class"
            raise ValueError(f"{kind!r:.80} is not a rate controller{hint}")
        return kind

    @field_validator("opts", mode="before")
    @classmethod
    def _fit_the_type(cls, opts: object, info: ValidationInfo) -> object:
        opts = {} if opts is None else opts
        model = OPTIONS.get(info.data.get("type", ""))
        if model is None or not isinstance(opts, dict):
            # A user's controller checks its own options. Anything else here is reported by another validator.
            return opts
        if _depth(opts) > _DEEPEST:
            raise ValueError(f"controllers are nested more than {_DEEPEST} deep: flatten them")
        known = {to_camel(name) for name in model.model_fields}
        given = {name: value for name, value in opts.items() if value is not None or name not in known}
        return model.model_validate(given).dump()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if sum(1 for _ in _in_use(self.type, self.opts)) > _MOST_CONTROLLERS:
            refuse(f"a round has at most {_MOST_CONTROLLERS} controllers: use replay-rate for more", "opts")
        paths = trace_templates(self, "record-rate")
        if len(set(paths)) < len(paths):
            refuse("two record-rate controllers have one pathTemplate: give each its own", "opts")
        return self

    def check_round(self, *, timed: bool) -> None:
        """Raise a ValueError if this cannot pace a round with txDuration (`timed`), or with txNumber."""
        if not timed and any(kind == "zero-rate" for kind, _ in _in_use(self.type, self.opts)):
            raise ValueError("zero-rate starts nothing, so it would never reach txNumber: use txDuration")


class FixedRate(Model):
    """Operations start at even intervals, whether or not earlier ones have finished."""

    tps: Rate = DEFAULTS["fixed-rate"]["tps"]
    """Operations per second, over all workers."""


class FixedLoad(Model):
    """A fixed number of operations is in flight: one starts whenever another finishes."""

    transaction_load: Load = DEFAULTS["fixed-load"]["transactionLoad"]
    """Operations in flight, over all workers."""
    start_tps: Rate = DEFAULTS["fixed-load"]["startTps"]
    """How fast the load ramps up until the first operation finishes, per second over all workers."""


class FixedFeedbackRate(Model):
    """A fixed rate that pauses while too many operations are unfinished."""

    tps: Rate = DEFAULTS["fixed-feedback-rate"]["tps"]
    """Operations per second, over all workers."""
    transaction_load: Load = DEFAULTS["fixed-feedback-rate"]["transactionLoad"]
    """Sending pauses while this many operations are in flight, over all workers."""
    sleep_time: Milliseconds = DEFAULTS["fixed-feedback-rate"]["sleepTime"]
    """The length of a pause, in milliseconds."""


class LinearRate(Model):
    """The rate changes linearly over time."""

    starting_tps: Annotated[Number, Field(ge=0, le=_FASTEST)]
    """Operations per second at the start, over all workers."""
    finishing_tps: Annotated[Number, Field(ge=0, le=_FASTEST)]
    """Operations per second at the end, over all workers."""

    @model_validator(mode="after")
    def _sends_something(self) -> Self:
        if max(self.starting_tps, self.finishing_tps) < _SLOWEST:
            refuse("one of the two rates must be above 0: for a pause, use zero-rate", "finishingTps")
        return self


class PoissonRate(Model):
    """Operations arrive independently of each other, at random times that the run's seed determines."""

    tps: Rate = DEFAULTS["poisson-rate"]["tps"]
    """The mean number of operations per second, over all workers."""


class MaximumRate(Model):
    """The rate rises for as long as the system keeps up."""

    tps: Rate = DEFAULTS["maximum-rate"]["tps"]
    """Operations per second at the start, over all workers."""
    step: Rate = DEFAULTS["maximum-rate"]["step"]
    """How much the rate rises in each step, over all workers."""
    sample_interval: Annotated[Number, Field(ge=0.01, le=86_400)] = DEFAULTS["maximum-rate"]["sampleInterval"]
    """The seconds between two changes of the rate."""
    include_failed: Flag = DEFAULTS["maximum-rate"]["includeFailed"]
    """Whether failed operations count towards the throughput that must keep up."""


class CompositeRate(Model):
    """Several controllers, one after another."""

    weights: Annotated[list[Weight], Field(min_length=1, max_length=_MOST_CONTROLLERS)]
    """Each controller's share of txDuration or txNumber. One with a weight of 0 is left out."""
    rate_controllers: Annotated[list[RateControl], Field(min_length=1, max_length=_MOST_CONTROLLERS)]
    """The controllers, in order."""
    log_change: Flag = DEFAULTS["composite-rate"]["logChange"]
    """Whether a worker logs each change of controller."""

    @model_validator(mode="after")
    def _weighs_each_controller(self) -> Self:
        if len(self.weights) != len(self.rate_controllers):
            refuse(f"needs one weight for each of the {len(self.rate_controllers)} controllers", "weights")
        if not any(self.weights):
            refuse("at least one weight must be above 0", "weights")
        return self


class ZeroRate(Model):
    """No operation starts."""


class _Traced(Model):
    """The options of the controllers that write or read a trace."""

    path_template: Annotated[str, Field(min_length=1, max_length=200)]
    """The trace's path. <R> stands for the round's index and <C> for the worker's, both from 0."""

    @field_validator("path_template")
    @classmethod
    def _names_a_file(cls, path: str) -> str:
        if not path.isprintable() or path.rpartition("/")[2] in ("", ".", ".."):
            raise ValueError("must name a file, such as traces/worker<C>.txt")
        return path


class RecordRate(_Traced):
    """Runs another controller, and writes the operations' start times to a trace."""

    rate_controller: RateControl
    """The controller that paces the operations."""
    output_format: TraceFormat = DEFAULTS["record-rate"]["outputFormat"]
    """The trace's format: text, or binary in little-endian or big-endian order."""
    log_end: Flag = DEFAULTS["record-rate"]["logEnd"]
    """Whether a worker logs that it has written the trace."""

    @field_validator("path_template")
    @classmethod
    def _has_no_reference(cls, path: str) -> str:
        if "$(" in path:
            raise ValueError("takes no $(...) reference: use <R> for the round and <C> for the worker")
        return path


class ReplayRate(_Traced):
    """Operations start at the times that a trace lists."""

    input_format: TraceFormat = DEFAULTS["replay-rate"]["inputFormat"]
    """The trace's format: text, or binary in little-endian or big-endian order."""
    default_sleep_time: Milliseconds = DEFAULTS["replay-rate"]["defaultSleepTime"]
    """The milliseconds between operations once the trace has run out."""
    log_warnings: Flag = DEFAULTS["replay-rate"]["logWarnings"]
    """Whether a worker logs that the trace has run out."""

    @field_validator("path_template")
    @classmethod
    def _is_within_reach(cls, path: str) -> str:
        if "$(" in CACHE_REFERENCE.sub("", path):
            raise ValueError("takes no reference but $(caches.NAME.path), at its start")
        if is_packed(path) and ".." in path.split("/"):
            raise ValueError("lies outside `files`, where a worker looks for it: write it without '..'")
        return path


OPTIONS: dict[str, type[Model]] = {
    "fixed-rate": FixedRate,
    "fixed-load": FixedLoad,
    "fixed-feedback-rate": FixedFeedbackRate,
    "linear-rate": LinearRate,
    "poisson-rate": PoissonRate,
    "maximum-rate": MaximumRate,
    "composite-rate": CompositeRate,
    "zero-rate": ZeroRate,
    "record-rate": RecordRate,
    "replay-rate": ReplayRate,
}
OPTION_NAMES = frozenset(to_camel(name) for model in OPTIONS.values() for name in model.model_fields)


def modules_named(rate_control: RateControl | None) -> list[str]:
    """The user's own controllers, each in the same form that names a workload."""
    found = _in_use(rate_control.type, rate_control.opts) if rate_control else ()
    return list(dict.fromkeys(kind for kind, _ in found if kind not in OPTIONS))


def is_packed(path: str) -> bool:
    """Whether a trace travels in `files`, and is not in the image or in a cache."""
    return not path.startswith(("/", "$("))


def trace_templates(rate_control: RateControl | None, wanted: str) -> list[str]:
    found = _in_use(rate_control.type, rate_control.opts) if rate_control else ()
    return [opts["pathTemplate"] for kind, opts in found if kind == wanted]


def _in_use(kind: str, opts: Json) -> Iterator[tuple[str, Json]]:
    """Yield a valid controller and all those inside it, except those that have a weight of 0."""
    yield kind, opts
    if kind == "record-rate":
        yield from _in_use(opts["rateController"]["type"], opts["rateController"]["opts"])
    elif kind == "composite-rate":
        for weight, inner in zip(opts["weights"], opts["rateControllers"], strict=True):
            if weight:
                yield from _in_use(inner["type"], inner["opts"])


def _depth(opts: object, above: int = 0) -> int:
    """How deeply controllers nest. This runs before validation, which would itself recurse."""
    if not isinstance(opts, dict) or above > _DEEPEST:
        return above
    listed = opts.get("rateControllers")
    inner = [opts.get("rateController"), *(listed if isinstance(listed, list) else ())]
    return max(
        (_depth(item.get("opts"), above + 1) for item in inner if isinstance(item, dict)), default=above
    )
