"""The format of `paceline history -o json`."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.fields import Instant
from paceline.api.status.common import EndPhase

Setup = Literal["plan", "data", "machine"]


class HistoryRun(Stored):
    """One run of a history."""

    id: str
    """Its id in the archive. `paceline report @ID` writes its report."""
    run: int
    """Its number, which is not unique: in CI every run is run 1."""
    tags: dict[str, str]
    finished_at: Instant
    phase: EndPhase
    reason: str
    measured: bool
    """Whether it ran to its end. A run that only missed a threshold, or regressed, did."""
    machine: str | None
    setup_changed: list[Setup]
    """What is different from the measured run before it, apart from the system under test."""


class NamedFigure(Stored):
    """Says which figure something is about."""

    variant: str | None
    """The suite's variant. Null for a Benchmark."""
    round: str
    """The round's label. Empty for what a suite's search found."""
    metric: str
    """The figure's name, as a threshold would write it."""
    unit: str
    better: Literal["higher", "lower"] | None


class FigureSeries(NamedFigure):
    """One figure over all runs."""

    values: list[float | None]
    """Its value in each of `runs`, or null."""
    excluded: list[int]
    """The positions of the values that are no measurements: the run failed, or the value is partial, a lower
    bound, or flattered by failures."""


class Change(NamedFigure):
    """A figure's move to another level."""

    position: int
    """The position in `runs` of the first run at the new level."""
    id: str
    """That run's id."""
    run: int
    """That run's number."""
    tags: dict[str, str]
    """That run's tags."""
    previous_tags: dict[str, str]
    """The tags of the figure's last measurement before it."""
    before: float
    """The median of the old level."""
    after: float
    """The median of the new level. For a regression, the newest run's value."""
    change: float | None
    """The difference, as a fraction of `before`. Null for a change from 0."""
    worse: bool | None
    """Null if nothing says which way is better."""
    gradual: bool
    """Whether the figure drifted. The run is then only near the middle of the drift."""
    setup_changed: list[Setup]
    """What else changed within one run of it, and so may be the cause instead of the system under test."""


class Gate(Stored):
    """The verdict of `--fail-on-regression` on the newest run."""

    passed: bool
    outcome: Literal["passed", "tooFewRuns", "regressed", "setupChanged", "unevaluated"]
    """The first two pass. With setupChanged, every figure that got worse did so along with the setup."""
    message: str
    figures: int
    """How many figures were tested."""
    regressions: list[Change] = Field(default_factory=list)
    problems: list[str] = Field(default_factory=list)
    """Why the newest run cannot pass, whatever its figures are."""
    notes: list[str] = Field(default_factory=list)
    """What was not tested, and which worse levels have become the baseline."""


class History(Stored):
    """The figures of a Benchmark or a suite over its archived runs."""

    version: Literal[1] = 1
    kind: Literal["Benchmark", "BenchmarkSuite"]
    name: str
    namespace: str | None
    runs: list[HistoryRun]
    """In the order in which they ended."""
    series: list[FigureSeries]
    changes: list[Change]
    """The change points, in the order of their runs."""
    gate: Gate | None = None
    """Null without `--fail-on-regression`."""
    warnings: list[str] = Field(default_factory=list)
