"""Who has sent a request, and how one is refused."""

from dataclasses import dataclass

from paceline.engine.core.state import ObjectRef


@dataclass(frozen=True)
class Caller:
    """The pod, or the local process, that a token belongs to. `home` is its directory."""

    owner: ObjectRef
    task: str
    task_uid: str
    index: int
    """The pod's. With one worker in each pod, it is the worker's too."""
    uid: str
    home: str


class Refused(Exception):
    """A worker's request is answered with this HTTP status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
