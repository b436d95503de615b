"""The part of a Benchmark's or a suite's status that says which runs wait for the archive."""

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.fields import Instant
from paceline.api.status.common import TaskStatus

SPARED_RUNS = 20
"""How many runs beyond historyLimit are kept while they wait for the store."""


class Upload(Stored):
    """One attempt to write the waiting runs to the store."""

    task: str
    """The name of its Job."""
    runs: list[int]


class LostRuns(Stored):
    """The runs that will never be in the archive."""

    count: int
    run: int
    """The number of the one that was lost last."""
    message: str
    """Why that one was lost."""


class ArchiveStatus(Stored):
    """How far the runs have been written to spec.archive."""

    waiting: list[int] = Field(default_factory=list)
    """The numbers of the ended runs that are not in the archive yet, the oldest first."""
    through: int = 0
    """The number of the latest run that has been put in `waiting`."""
    adopted: list[int] | None = None
    """Locally, the earlier runs that were still waiting when this one started."""
    settings_hash: str | None = None
    """Identifies the spec.archive that was last tried."""
    attempts: int = 0
    """How many uploads have been started."""
    upload: Upload | None = None
    """The upload that is going on."""
    tasks: list[TaskStatus] = Field(default_factory=list)
    """The uploads' Jobs that still exist."""
    failures: int = 0
    """How many uploads in a row have failed."""
    retry_at: Instant | None = None
    """When the next upload is due."""
    reason: str | None = None
    """Why the last upload failed, or why this one cannot start, as one word."""
    message: str | None = None
    """The reason, as a sentence."""
    lost: LostRuns | None = None

    def lose(self, run: int, why: str) -> str:
        """Give a waiting run up, and return what to tell the user."""
        self.waiting.remove(run)
        message = f"run {run} was not archived: {why}"
        self.lost = LostRuns(count=self.lost.count + 1 if self.lost else 1, run=run, message=message)
        return message

    def spare(self, kept: set[int]) -> list[str]:
        """Give up the oldest waiting runs if too many are outside `kept`, which is the history."""
        beyond = [run for run in self.waiting if run not in kept]
        why = f"historyLimit spares only {SPARED_RUNS} runs that wait for the store, so it was deleted"
        return [self.lose(run, why) for run in beyond[:-SPARED_RUNS]]
