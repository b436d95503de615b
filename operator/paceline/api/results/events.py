"""A round's events as they really happened, and its outages. Instants are seconds since the round's start."""

from typing import Literal

from paceline.api.base import Stored


class Outage(Stored):
    """A time in which operations were due or in flight, and no worker had a success."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return round(self.end - self.start, 6)


class EventResult(Stored):
    """What became of one of a round's `events`."""

    action: Literal["kill", "stop", "pause", "command"]
    system: str | None = None
    """The system that it acted on. Absent for a command."""
    member: int | None = None
    """The index of the member that it acted on. Absent for a command."""
    planned: float
    """The `at` of the spec."""
    at: float | None = None
    """When it happened. Absent if it did not."""
    until: float | None = None
    """When the member was continued or started again, or when the command ended."""
    problem: str | None = None
    """What went wrong with it."""
    outage: float | None = None
    """The length of the longest outage that followed it. Absent if the round has no `longestOutage`."""

    @property
    def title(self) -> str:
        """Such as `kill kv/0`."""
        member = "" if self.member is None else f"/{self.member}"
        return f"{self.action} {self.system}{member}" if self.system else self.action
