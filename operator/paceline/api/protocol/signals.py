"""How a member's supervisor is told of a round's events, and how it reports them."""

from typing import Annotated, Literal

from pydantic import Field

from paceline.api.base import Number, Stored
from paceline.api.protocol.message import Message

UnixTime = Annotated[Number, Field(ge=0, le=1e11)]


class Signal(Message):
    """One event for this member. The supervisor carries out each id once, however often it is told."""

    id: str
    """Unique in the run."""
    action: Literal["kill", "stop", "pause"]
    """What to do to the member's processes."""
    at: float
    """When, in Unix time on the coordinator's clock. If that has passed, at once."""
    duration: float | None = None
    """After how many seconds to continue the member, or to start it again. Without it, never."""
    signal: str | None = None
    """The name of the signal with which to stop it. SIGTERM by default."""
    over: bool | None = None
    """True once the round has ended. An event that has not begun is then dropped, and a duration ends."""


class SignalReport(Stored):
    """What has become of one event."""

    id: Annotated[str, Field(max_length=32)]
    """The id that the order gave it."""
    at: UnixTime | None = None
    """When the signal was sent, on the coordinator's clock."""
    until: UnixTime | None = None
    """When the member was continued, or started again."""
    problem: Annotated[str, Field(max_length=300)] | None = None
    """Why it did not go as planned."""
    over: bool = False
    """Whether the supervisor knows that the round has ended."""
    settled: bool = False
    """True once nothing more will come of it, and a member that it started again is ready."""
