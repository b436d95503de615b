"""A variant's part of a suite's table: its figures by round, scenario and operation name."""

from pydantic import Field

from paceline.api.base import Stored

STATISTICS = ("mean", "p50", "p90", "p95", "p99", "p99.9", "max")
# This is for all variants together.
TABLE_ROWS = 8192


class TableRow(Stored):
    """The figures of a round, a scenario or an operation name, over a variant's repetitions.

    Counts are sums. The throughput and each latency are the median of the repetitions' own figures or, if a
    repetition is partial or missing, the worst of them.
    """

    round: str
    scenario: str | None = None
    """Absent for all of the round's scenarios together."""
    operation: str | None = None
    """Absent for all operation names together."""
    repetitions: int = 0
    """How many repetitions measured the whole round."""
    partial: int = 0
    """How many more measured a part of it."""
    succeeded: int = 0
    failed: int = 0
    """How many operations failed, including those that timed out."""
    timed_out: int = 0
    throughput: float | None = None
    """Successful operations per second. Absent if no repetition reached the round."""
    latency: dict[str, float] = Field(default_factory=dict)
    """The mean, p50, p90, p95, p99, p99.9 and max in seconds, as thresholds judge them. Of two middle
    repetitions the slower one counts, and max is the highest of all."""
    at_least: list[str] = Field(default_factory=list)
    """The statistics that fall among timeouts in any repetition, and so are only lower bounds."""
    incomplete: bool = False
    """Whether some operations of this name may be counted under `other`, or without a name."""

    @property
    def key(self) -> tuple[str, str | None, str | None]:
        return self.round, self.scenario, self.operation

    @property
    def title(self) -> str:
        """The row's name, as `--max-regression` would write it: `ROUND:SCENARIO/OPERATION`."""
        inside = "/".join(each for each in (self.scenario, self.operation) if each is not None)
        return f"{self.round}:{inside}" if inside else self.round


class RowsLeftOut(Stored):
    """The rows of a variant that did not fit into the table. Its steps' own results have them."""

    rows: int
    with_failures: int = 0
    """How many of them have failed operations."""
    first: list[str] = Field(default_factory=list)
    """The names of the first few."""


class VariantTable(Stored):
    """A variant's rows of the table."""

    figures: list[TableRow] = Field(default_factory=list)
    """A row for each round that has operations, each of its scenarios and each operation name."""
    left_out: RowsLeftOut | None = None
