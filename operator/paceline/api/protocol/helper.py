"""What the helper beside a command is told to do. Its gate passes that on."""

from typing import Literal

from paceline.api.protocol.message import Message


class LogsToRead(Message):
    """A round's `latencies`."""

    files: str
    """A pattern for the logs' paths below the artifacts folder."""
    format: Literal["text", "hdr", "k6"] | None = None
    """Text by default."""
    regex: str | None = None
    """For a text log, the RE2 expression that matches a sample's line."""
    unit: Literal["ns", "us", "ms", "s"] | None = None
    """The unit of the latencies, ns by default. That of k6 is always ms."""
    keep: bool | None = None
    """Whether the logs stay among the artifacts."""


class HelperTask(Message):
    """The work of a helper, which waits beside a command until that has ended, and then reports for it."""

    latencies: LogsToRead | None = None
    """The logs to read once every command has ended. The helper's result is then a measurement."""
    timed: bool | None = None
    """Whether its result is {begin, end}: when the command ran, in seconds from startAt."""
