"""The failures that end a worker's task."""

import signal

from paceline_sdk.shared.reasons import WorkerReason

UNANSWERED = "the coordinator has not answered"
"""The operator looks for this text in a worker's log. While the worker runs, it has no other way to learn
that the worker cannot reach it."""
EXIT_UNANSWERED = 69
"""The exit code of a worker that has given up on the coordinator: EX_UNAVAILABLE of sysexits.h."""


def signal_name(number: int) -> str:
    return {each.value: each.name for each in signal.Signals}.get(number, f"signal {number}")


class TaskError(Exception):
    """The failure of a task, with a reason, a message for the user, and a traceback of the user's code."""

    def __init__(self, reason: WorkerReason, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        """The kind of failure, such as `InvalidModule`."""
        self.message = message
        """What went wrong, and what to do about it."""
        self.traceback = traceback
        """The traceback of the user's code. Empty if there is none."""
