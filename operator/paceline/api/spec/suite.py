"""The spec of a BenchmarkSuite."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from paceline.api import limits, prechecks
from paceline.api.base import Flag, Integer, Json, Model, Number
from paceline.api.fields import Name, refuse, suggestion
from paceline.api.spec.archive import ArchiveSpec
from paceline.api.spec.schedules import check_schedule, check_zone
from paceline.api.spec.tags import Tags

SUITE_HISTORY_LIMIT = 3
# Changing one of these fields does not start a new run.
QUIET_SUITE_FIELDS = frozenset({
    "description", "suspend", "cancel", "historyLimit", "schedule", "timeZone",
    "maxRegression", "baselineFrom", "archive",
})  # fmt: skip
# A template may not set these. Each of a suite's Benchmarks has one run, which the suite starts, ends and
# deletes.
NOT_IN_A_TEMPLATE = ("suspend", "cancel", "runId", "historyLimit", "archive")
_DEFAULT_STEPS = 50


def label_of(value: Any, position: int) -> str:
    """The text that stands for one value of an axis in a variant's name."""
    if isinstance(value, dict):
        return str(value.get("name", f"#{position + 1}"))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _axis(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("an axis needs at least one value")
    seen: set[str] = set()
    for position, value in enumerate(values):
        if value is None or isinstance(value, list):
            refuse("a value is text, a number, true or false, or a mapping of fields", position)
        if len(label := label_of(value, position)) > limits.AXIS_LABEL:
            refuse(f"is longer than {limits.AXIS_LABEL} characters: make it a mapping with a name", position)
        if label in seen:
            refuse(f"{label!r} is on this axis twice: use repetitions to run it again", position)
        seen.add(label)
    return values


def _percentage(text: object) -> object:
    if not (isinstance(text, str) and re.fullmatch(r"\d{1,4}(\.\d{1,6})? ?%", text, re.ASCII)):
        raise ValueError(f"{text!r:.40} is not a percentage such as 5%")
    return text


_PERCENTAGE_PRECHECK = prechecks.text_matches("[0-9.]+ ?%", "write a percentage such as 5%")
Percentage = Annotated[
    str, BeforeValidator(_percentage), Field(max_length=16, json_schema_extra=_PERCENTAGE_PRECHECK)
]
Setting = Annotated[Number, Field(ge=-1e15, le=1e15)]
AxisValue = Annotated[Any, WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})]
Axis = Annotated[list[AxisValue], Field(max_length=limits.VARIANTS), AfterValidator(_axis)]


class Template(Model):
    """A Benchmark with references to the matrix, which are replaced for each variant."""

    spec: Json
    """A Benchmark's spec. Any part of it may be $(matrix.AXIS) or $(matrix.AXIS.FIELD), or hold one."""


class RankBy(Model):
    """The figure that ranks a suite's variants."""

    round: Annotated[str, Field(max_length=128)] | None = None
    """The label of the round to take the figure from. The last round by default."""
    metric: Annotated[str, Field(max_length=150)] | None = None
    """The figure's name, as in a threshold, such as p99 or login.p95. By default throughput or, for a
    command, its first metric that has `better`."""
    better: Literal["higher", "lower"] | None = None
    """Whether a higher or a lower value is better. Needed only for a monitor, a command's metric or a
    workload's own metric that does not set `better` itself."""


class Search(Model):
    """A binary search for the highest value of one setting at which the thresholds hold."""

    axis: Name
    """The setting's name. The template uses it as $(matrix.AXIS), but it must not be in the matrix."""
    min: Setting
    """The lowest setting to try."""
    max: Setting
    """The highest setting to try."""
    tolerance: Annotated[Number, Field(gt=0)] | None = None
    """The search ends once the highest passing setting is known to within this much. A fiftieth of the range
    by default."""

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        if self.max <= self.min:
            refuse("must be greater than min", "max")
        if (self.max - self.min) / self.resolution > 2 ** (limits.SEARCH_STEPS - 2):
            refuse(f"is so fine that a search would take over {limits.SEARCH_STEPS} steps", "tolerance")
        return self

    @property
    def whole(self) -> bool:
        """Whether only whole numbers are tried."""
        return self.min.is_integer() and self.max.is_integer() and (self.tolerance or 1) >= 1

    @property
    def resolution(self) -> float:
        step = self.tolerance or (self.max - self.min) / _DEFAULT_STEPS
        return max(1, math.floor(step)) if self.whole else step

    @property
    def most_steps(self) -> int:
        return 2 + max(0, math.ceil(math.log2((self.max - self.min) / self.resolution)))


class SuiteSpec(Model):
    """A Benchmark that runs once for each combination of a matrix's values, with the results ranked."""

    description: Annotated[str, Field(max_length=10_000)] | None = None
    """A description of the suite, which the report shows."""
    tags: Tags | None = None
    """Texts that say what a run measures, such as its commit. Its Benchmarks get them too. A change starts a
    new run, unless the suite has a schedule."""
    matrix: Annotated[dict[Name, Axis], Field(max_length=limits.AXES)] = {}
    """The values to try, by axis. A value is a scalar, or a mapping with a name. Each combination of values
    is one variant."""
    template: Template
    """The Benchmark that each variant runs."""
    repetitions: Annotated[Integer, Field(ge=1, le=limits.REPETITIONS)] = 1
    """How often each variant runs. 1 by default. It takes at least 3 to tell a real difference from
    chance."""
    parallelism: Annotated[Integer, Field(ge=1, le=limits.VARIANTS)] = 1
    """How many Benchmarks run at once. 1 by default, so that they do not disturb each other."""
    rank_by: RankBy | None = None
    """The figure that ranks the variants. The last round's throughput by default."""
    group_by: Annotated[list[Name], Field(max_length=limits.AXES)] | None = None
    """Axes of the matrix. Only variants with the same values on these axes are ranked against each other, so
    each value has its own leaderboard."""
    search: Search | None = None
    """Find, for each variant, the highest value of one setting at which the thresholds hold."""
    max_regression: Percentage | None = None
    """Fail the run if a variant's figure is worse than in earlier runs by more than this percentage, such as
    5%."""
    baseline_from: Annotated[Integer, Field(ge=1)] | None = None
    """Makes maxRegression compare only with runs from this number on. Set it to accept a regression."""
    schedule: Annotated[str, Field(max_length=200), AfterValidator(check_schedule)] | None = None
    """When to run, in a CronJob's format. With a schedule, only its times and a new runId start a run."""
    time_zone: Annotated[str, Field(max_length=64), AfterValidator(check_zone)] | None = None
    """The schedule's time zone, such as Europe/Berlin. UTC by default."""
    run_id: Annotated[str, Field(max_length=253)] | None = None
    """Any text. Change it to run the suite again."""
    suspend: Flag = False
    """If true, no new run starts. A run in progress continues."""
    cancel: Annotated[Integer, Field(ge=1)] | None = None
    """Set this to a run's number to cancel that run."""
    history_limit: Annotated[Integer, Field(ge=1, le=limits.HISTORY)] = SUITE_HISTORY_LIMIT
    """How many runs keep their Benchmarks and stored results, including the latest. 3 by default."""
    archive: ArchiveSpec | None = None
    """An object store to which each run is written with its Benchmarks when it has ended."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.time_zone and not self.schedule:
            refuse("has no effect without a schedule", "timeZone")
        if self.baseline_from and not self.max_regression:
            refuse("has no effect without maxRegression", "baselineFrom")
        if self.search and self.rank_by:
            refuse("a search ranks by the setting that it finds: leave this out", "rankBy")
        if self.search and self.search.axis in self.matrix:
            refuse("the search chooses this axis' values: take it out of the matrix", "search", "axis")
        for name in NOT_IN_A_TEMPLATE:
            if name in self.template.spec:
                refuse("belongs in the suite's own spec", "template", "spec", name)
        return self

    @model_validator(mode="after")
    def _groups_by_its_axes(self) -> Self:
        axes = self.group_by or []
        for position, axis in enumerate(axes):
            if self.search and axis == self.search.axis:
                refuse(
                    "the search chooses this axis' values: name an axis of the matrix", "groupBy", position
                )
            if axis not in self.matrix:
                known = f"its axes are {', '.join(sorted(self.matrix))}" if self.matrix else "it is empty"
                advice = suggestion(axis, self.matrix) or f": {known}"
                refuse(f"the matrix has no axis {axis!r}{advice}", "groupBy", position)
            if axis in axes[:position]:
                refuse(f"{axis!r} is in this list twice: leave one out", "groupBy", position)
        return self

    @model_validator(mode="after")
    def _keeps_to_the_limits(self) -> Self:
        variants = math.prod(map(len, self.matrix.values()))
        if variants > limits.VARIANTS:
            refuse(f"has {variants:,} variants, and the limit is {limits.VARIANTS}", "matrix")
        if self.most_steps > limits.SUITE_STEPS:
            counted = "variants times repetitions" + (" times the search's steps" if self.search else "")
            problem = (
                f"{counted} make {self.most_steps:,} Benchmarks, and the limit is {limits.SUITE_STEPS:,}"
            )
            refuse(problem, "repetitions")
        return self

    @property
    def most_steps(self) -> int:
        each = self.repetitions * (self.search.most_steps if self.search else 1)
        return each * math.prod(map(len, self.matrix.values()))

    @property
    def allowed_regression(self) -> float | None:
        return float(self.max_regression.rstrip("%")) / 100 if self.max_regression else None
