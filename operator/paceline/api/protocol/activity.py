"""When a worker's operations succeeded, failed and waited, from which a round's outages are found."""

from pydantic import Field

from paceline.api.base import Integer, Number, Stored
from paceline_sdk.shared import limits


class TickSpans(Stored):
    """A set of ticks. A tick is 10 ms, and tick 0 begins at startAt."""

    spans: str = Field(max_length=2 * limits.TIMELINE_BYTES)
    """Each span's distance from the end of the one before, and then each one's length, as little-endian
    unsigned 32-bit integers, compressed with zlib, as base64."""
    filled: Integer = Field(default=0, ge=0, lt=2**40)
    """Holes of up to this many ticks between spans may have been filled, to save room."""


class WorkerActivity(Stored):
    """What one worker did when, including the warm-up. An empty set is left out."""

    begin: Number | None = Field(default=None, ge=0, le=1e9)
    """When the warm-up ended, in seconds from startAt. It is null if it never did."""
    since: Number = Field(default=0, ge=0, le=1e9)
    """In a progress report, the instant before which everything is left out."""
    until: Number | None = Field(default=None, ge=0, le=1e9)
    """While the worker's load is running, the instant up to which this is complete."""
    succeeded: TickSpans | None = None
    """The ticks in which an operation succeeded."""
    failed: TickSpans | None = None
    """The ticks in which an operation failed."""
    waiting: TickSpans | None = None
    """The ticks in which an operation was due or in flight, and not thinking. A success that took at most
    one tick may be left out."""
    sending: TickSpans | None = None
    """The ticks from the start of the worker's load to its end, except for stages of zero-rate."""
