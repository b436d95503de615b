"""The stored formats of the archive: a run's summary, and the list of its files."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # pydantic needs this one on Python 3.11

from paceline.api.base import Stored
from paceline.api.fields import Instant
from paceline.api.status.common import EndPhase

ID_LENGTH = 20
RunId = Annotated[str, Field(pattern=f"^[0-9a-f]{{{ID_LENGTH}}}$")]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Group = Literal["benchmarks", "suites", "steps"]


class SummaryFigure(TypedDict):
    """One figure of a run. It is no model, since a history reads a million of them."""

    variant: NotRequired[str]
    """In a suite's run, the variant whose repetitions it is the median of."""
    round: str
    """The round's label. Empty for what a suite's search found."""
    metric: str
    """The figure's name, as a threshold would write it."""
    value: float
    unit: str
    better: NotRequired[Literal["higher", "lower"]]
    atLeast: NotRequired[bool]
    """The value is only a lower bound."""
    partial: NotRequired[bool]
    """The value leaves out a part of the round, some of its samples, or a repetition."""
    failing: NotRequired[bool]
    """Operations failed that the value says nothing of."""
    count: NotRequired[int]
    """For an errorRate, of how many operations."""
    ranks: NotRequired[bool]
    """The suite ranks its variants by this figure."""


class Fingerprints(Stored):
    """Hashes that change when something other than the system under test does. Absent if unknown."""

    plan: str | None = None
    data: str | None = None
    machine: str | None = None


class StepOf(Stored):
    """The suite's run that made a Benchmark."""

    id: RunId
    name: str
    run: int
    variant: str | None = None
    repetition: int | None = None
    setting: float | None = None


class ArchivedStep(Stored):
    """A step that was archived with its suite's run."""

    id: RunId
    name: str


class RunSummary(Stored):
    """What lists and histories need of one run. It is written last, so a run that has one is complete."""

    version: Literal[1] = 1
    id: RunId
    """The same whoever archives the run."""
    kind: Literal["Benchmark", "BenchmarkSuite"]
    name: str
    run: int
    namespace: str | None = None
    """Absent for a local run."""
    site: Literal["local", "cluster"] | None = None
    paceline: str | None = None
    """The version of Paceline that ran it."""
    description: str | None = None
    tags: dict[str, str] = Field(default_factory=dict)
    phase: EndPhase
    reason: str
    message: str
    started_at: Instant | None = None
    finished_at: Instant
    fingerprints: Fingerprints = Field(default_factory=Fingerprints)
    machine: str | None = None
    """What the fingerprint of the machine stands for, in words."""
    step_of: StepOf | None = None
    steps: list[ArchivedStep] = Field(default_factory=list)
    figures: list[SummaryFigure] = Field(default_factory=list)
    figures_left_out: int = 0
    """How many more figures the result has."""
    folder: str = ""
    """Where the run's files are, relative to the archive."""
    size: int = 0
    """The bytes of those files."""
    files_sha256: str = ""
    """The SHA-256 of files.json in that folder."""

    @property
    def group(self) -> Group:
        return "suites" if self.kind == "BenchmarkSuite" else "steps" if self.step_of else "benchmarks"


class ArchivedFile(Stored):
    """One file in a run's folder."""

    path: str
    size: int
    sha256: Sha256


class ArchivedLog(Stored):
    """The end of what one worker of one task printed."""

    path: str
    title: str
    round: str | None = None
    """The label of the round that the task belongs to."""
    worker: int


class RunFiles(Stored):
    """The files of one archived run."""

    version: Literal[1] = 1
    files: list[ArchivedFile]
    logs: list[ArchivedLog] = Field(default_factory=list)
    """In the order in which `paceline logs` shows them."""
