"""The stored result of a suite's run."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Json, Stored
from paceline.api.results.records import Result
from paceline.api.results.round import RoundSummary
from paceline.api.results.suite_table import VariantTable
from paceline.api.status.common import CacheKey
from paceline.api.status.remote import DataSource
from paceline.api.status.suite import Group, Measure, Standing, Step, TrendPoint


class VariantResult(VariantTable, Standing):
    """One variant's entry on the leaderboard, with its values from the matrix and its rows of the table."""

    values: Json = Field(default_factory=dict)
    """The variant's value on each axis. A mapping is given by its name."""


class StepCache(CacheKey):
    """A cache entry that a step used, and whether it was ready."""

    hit: bool | None = None
    source: DataSource | None = None


class StepResult(Step):
    """One Benchmark of a suite's run, with its rounds' main figures."""

    name: str
    """The name of the step's variant."""
    caches: list[StepCache] = Field(default_factory=list)
    rounds: list[RoundSummary] = Field(default_factory=list)
    """The Benchmark's rounds. Empty if the Benchmark was deleted before the suite ended."""


class _OfASuite(Stored):
    """Pydantic puts the last base class's fields first, so this keeps these two at the top of the JSON."""

    version: Literal[1] = 1
    kind: Literal["BenchmarkSuite"] = "BenchmarkSuite"


class SuiteResult(Result, _OfASuite):
    """The result of one run of a BenchmarkSuite."""

    repetitions: int = 0
    measure: Measure | None = None
    leader: str | None = None
    """The best variant. Absent if there are several groups."""
    clear_lead: bool | None = None
    group_by: list[str] = Field(default_factory=list)
    """The axes whose values make the groups."""
    groups: list[Group] = Field(default_factory=list)
    """With groupBy, each group's leader."""
    max_regression: float | None = None
    """The spec's maxRegression, as a fraction."""
    variants: list[VariantResult] = Field(default_factory=list)
    """The leaderboard, the best variant first. With groupBy, one group follows another."""
    steps: list[StepResult] = Field(default_factory=list)
    trend: list[TrendPoint] = Field(default_factory=list)
    """The variants' medians in finished runs, ending with this run."""
