"""A BenchmarkSuite's status: its Benchmarks, its leaderboard and its trend."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.fields import Instant
from paceline.api.results.records import EndMessage
from paceline.api.status.archive import ArchiveStatus
from paceline.api.status.common import CacheKey, Outcome, PastRun, Progress, Status, TaskStatus

StepOutcome = Literal["Passed", "Missed", "Unknown", "Failed", "Cancelled"]
Limit = Literal["Thresholds", "Generator", "Max"]


class Measure(Stored):
    """The figure that variants are ranked by."""

    metric: str
    """The figure's name. In a search, the name of the search's axis."""
    round: str | None = None
    """The label of the round that the figure is taken from. Absent in a search."""
    better: Literal["higher", "lower"] = "higher"
    unit: str | None = None

    @property
    def title(self) -> str:
        return f"{self.metric} of {self.round}" if self.round else f"highest {self.metric}"


class Step(Stored):
    """One Benchmark of a suite's run."""

    title: str
    """The step's variant, setting and repetition, as text for people."""
    variant: int
    """The variant's position in the matrix, counting from 0."""
    repetition: int
    """The repetition's number, counting from 1."""
    setting: float | None = None
    """In a search, the value that this step tries."""
    benchmark: str | None = None
    """The Benchmark's name. Absent if the variant failed before the Benchmark was created."""
    uid: str | None = None
    """The Benchmark's UID. Once this is set, the Benchmark is never created again."""
    outcome: StepOutcome | None = None
    """How the step ended. Missed means that its thresholds did not hold. Unknown means that, in a search, the
    load generator was at its limit."""
    value: float | None = None
    """The step's value of the figure that ranks the variants."""
    at_least: bool | None = None
    """True if the value is a latency that falls among operations that timed out, and so is only a lower
    bound."""
    failing: bool | None = None
    """True if more of the ranked round's operations failed than is tolerated without a threshold on
    failures."""
    warnings: list[str] = Field(default_factory=list)
    """The reasons of the Benchmark's warnings. In a search, they are listed only for a step that passed."""
    reason: str | None = None
    """Why the step did not pass, as one word."""
    message: EndMessage | None = None


class Standing(Stored):
    """One variant on the leaderboard."""

    name: str
    group: str | None = None
    """With groupBy, the group in which the variant is ranked, such as workload=a."""
    rank: int | None = None
    """The variant's rank, where 1 is the best. Absent if it has failed, or has no figure yet."""
    median: float | None = None
    min: float | None = None
    max: float | None = None
    samples: list[float] = Field(default_factory=list)
    """The figure of each repetition."""
    at_least: bool | None = None
    """True if a repetition's latency is only a lower bound. The variant then ranks after those without
    timeouts or failures."""
    failing: bool | None = None
    """True if a repetition had failures that no threshold allows. The variant then ranks after those without
    timeouts or failures."""
    ahead_of_next: bool = False
    """Whether its lead over the next rank is statistically significant."""
    behind_leader: bool = False
    """Whether the leader's lead over it is statistically significant."""
    p_value: float | None = None
    """The p-value of its difference from the next rank, corrected for the number of pairs. Absent with fewer
    than 3 repetitions."""
    limited_by: Limit | None = None
    """What ended its search. With Generator or Max the system's own limit was not found, and is at least this
    figure."""
    warnings: list[str] = Field(default_factory=list)
    """The reasons of its rounds' warnings."""
    reason: str | None = None
    """Why the variant failed, as one word."""
    message: EndMessage | None = None
    baseline: float | None = None
    """With maxRegression, the variant's median in earlier runs."""
    regressed: bool = False
    regressed_since: int | None = None
    """If it regressed, the first run since which it has done so in every run that measured it."""

    @property
    def unsound(self) -> bool:
        """Whether timeouts or failures make its figure unfit to compare with that of a system that
        answered."""
        return bool(self.at_least or self.failing)


class Group(Stored):
    """The variants that share their values on the axes of groupBy."""

    name: str
    leader: str | None = None
    """The group's best variant."""
    clear_lead: bool | None = None
    """Whether its lead over every other ranked variant of the group is statistically significant."""


class TrendPoint(Stored):
    """One finished run in the trend. It is kept even after the run has left the history."""

    run: int
    finished_at: Instant
    tags: dict[str, str] | None = None
    measure: str
    medians: dict[str, float] = Field(default_factory=dict)
    """The median of each ranked variant, by the variant's name."""
    regressed: list[str] = Field(default_factory=list)


class SuiteStatus(Status):
    """The state of a suite's latest run, and what is kept of earlier ones."""

    phase: Literal["Idle", "Queued", "Running", "Succeeded", "Failed", "Cancelled"] = "Idle"
    """The phase of the latest run. Idle before the first run."""
    run: int = 0
    """The latest run's number."""
    tags: dict[str, str] | None = None
    """The tags that the latest run started with."""
    reason: str | None = None
    """Why the run ended, or what it waits for, as one word."""
    message: str | None = None
    """Why the run ended, or what it waits for, as a sentence."""
    progress: Progress | None = None
    """What the run is doing now."""
    leader: str | None = None
    """The best variant so far. Absent if groupBy makes several groups: each then has a variant of rank 1."""
    clear_lead: bool | None = None
    """Whether the leader's lead over every other ranked variant is statistically significant."""
    measure: Measure | None = None
    leaderboard: list[Standing] = Field(default_factory=list)
    """The variants from best to worst, followed by the unranked ones. With groupBy, one group follows
    another. Times are in seconds."""
    steps: list[Step] = Field(default_factory=list)
    """The run's Benchmarks, in the order in which they started."""
    started_at: Instant | None = None
    """When the run started."""
    finished_at: Instant | None = None
    """When the run ended."""
    next_run_at: Instant | None = None
    """When the schedule starts the next run. This is in the past while a run is overdue."""
    result_record: str | None = None
    """The ConfigMap that holds the run's full result."""
    history: list[PastRun] = Field(default_factory=list)
    """Earlier runs, the latest first."""
    archive: ArchiveStatus | None = None
    """With spec.archive, the runs that wait for the store, and why."""
    trend: list[TrendPoint] = Field(default_factory=list)
    """The variants' medians in finished runs, the oldest run first."""
    holds: list[CacheKey] = Field(default_factory=list)
    """The cache entries that later steps need. They are not evicted while they are listed here."""
    spec_hash: str | None = None
    """A hash of the spec that the run started from."""
    run_id: str | None = None
    """The last spec.runId that the operator has seen."""
    schedule: str | None = None
    """The schedule and time zone that nextRunAt was computed from."""
    problem: str | None = None
    """What is wrong with a scheduled suite's spec."""
    files_from: list[str] = Field(default_factory=list)
    """The ConfigMaps that the run took files from."""
    files_hash: str | None = None
    """A hash of those files' content."""
    tasks: list[TaskStatus] = Field(default_factory=list)
    """The Jobs that prepare a repetition's parameters."""
    ending: Outcome | None = None
    """How the run will end, once all its Benchmarks have ended."""
