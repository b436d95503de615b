"""What an archive task is given, and what it reports."""

from typing import Annotated

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.protocol.message import Message
from paceline.api.protocol.report import Prose


class WaitingRun(Message):
    """An ended run, whose records are at /v1/runs/NUMBER."""

    number: int
    """The run's number."""
    steps: list[str]
    """A suite's Benchmarks in this run. The records of each are at /v1/runs/NUMBER/NAME."""


class UploadProblem(Stored):
    """Why a run was not written."""

    run: int
    cause: Annotated[str, Field(max_length=64)]
    """A cause of the object store's errors, `crashed`, or `unreadable` if no retry can archive the run."""
    message: Prose


class UploadResult(Stored):
    """A run that is in neither list was not tried, since the store had failed."""

    archived: list[int] = Field(default_factory=list)
    problems: list[UploadProblem] = Field(default_factory=list)
