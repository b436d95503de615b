"""What a worker has measured so far in a round with `abortOn`. No stored figure depends on it."""

from typing import Annotated

from pydantic import Field

from paceline.api.base import Integer, Number, Stored
from paceline.api.limits import ABORT_CONDITIONS
from paceline_sdk.shared.limits import NAME_LENGTH

_Count = Annotated[Integer, Field(ge=0, lt=2**44)]
_Seconds = Annotated[Number, Field(ge=0, le=1e9)]
_Histogram = Annotated[str, Field(max_length=128 * 1024)]
_Name = Annotated[str, Field(max_length=NAME_LENGTH)]


class Tally(Stored):
    """The outcomes of a set of operations or steps since the warm-up."""

    succeeded: _Count = 0
    """How many succeeded."""
    failed: _Count = 0
    """How many failed, including those that timed out."""
    timed_out: _Count = 0
    """How many timed out."""
    shortest_timeout: _Seconds = 0.0
    """The shortest time that one of those had waited."""
    histogram: _Histogram | None = None
    """If the assignment asks for latencies, those of the successes, with three significant digits."""
    failure_histogram: _Histogram | None = None
    """If it does, the durations of the failures other than timeouts."""


class SoFar(Stored):
    """A worker's figures from the end of its warm-up until now. Instants are seconds from startAt."""

    begin: _Seconds
    """When the warm-up ended."""
    until: _Seconds
    """When these figures were taken, or when the worker ended its load if that was earlier."""
    whole: Tally
    """All its operations."""
    operations: dict[_Name, Tally] = Field(default_factory=dict, max_length=ABORT_CONDITIONS)
    """The operations whose names the assignment lists."""
    steps: dict[_Name, Tally] = Field(default_factory=dict, max_length=ABORT_CONDITIONS)
    """The steps whose names the assignment lists."""
