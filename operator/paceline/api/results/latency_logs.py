"""What was read of a command's latency logs, in a worker's measurement and in a round's figures."""

from pydantic import Field

from paceline.api.base import Integer, Stored


class LogsRead(Stored):
    """The logs that a command's operations were read from."""

    files: Integer = Field(default=0, ge=0, lt=2**40)
    """How many files were read."""
    skipped_lines: Integer = Field(default=0, ge=0, lt=2**62)
    """How many of their lines the regex did not match. Empty lines are not counted."""
