"""The parts of a status that describe the use of a remote cache."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.fields import Instant

DataSource = Literal["local", "remote", "generated"]


class RemoteWarning(Stored):
    """Why an entry was not pulled from its remote cache, or not pushed to it."""

    reason: str
    """RemotePullFailed or RemotePushFailed."""
    message: str


class RemoteState(Stored):
    """What a fill has done with its remote cache."""

    pull: Literal["Pulled", "Absent", "Failed"] | None = None
    """How the pull ended."""
    push: Literal["Pushed", "Present", "Failed"] | None = None
    """How the push ended. Present means that another push came first."""
    image: str | None = None
    """The digest of the system's image, which a remote entry must have been loaded by."""
    replace: str | None = None
    """The damaged or expired upload that a push replaces."""
    generated_at: Instant | None = None
    """When the data that was pulled had been generated."""
    warnings: list[RemoteWarning] = Field(default_factory=list)
