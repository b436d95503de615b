"""Tracking the calls into users' code that have not returned, so that a worker can say where it is stuck."""

import contextlib
import threading
import time
from collections.abc import Iterator

from paceline_sdk.operation import Operation
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.user_code.tracebacks import awaiting_stack, blamed, user_stack

TIMED_OUT = "took longer than the operationTimeout, and further timeouts are only counted"
NOT_RETURNED = "had not returned when the worker stopped"


class Call:
    """A call into the user's code that is in progress."""

    def __init__(
        self, where: str, since: int | None, thread: int | None = None, coroutine: object = None
    ) -> None:
        self.where = where
        """What was called, such as `initialize of shop:Orders`."""
        self.since = since
        """When the call began, in monotonic nanoseconds. None while it is a generator that is paused at a
        yield, or an operation that thinks."""
        self.thread = thread
        self._coroutine = coroutine

    @property
    def seconds(self) -> float:
        return 0.0 if (since := self.since) is None else (time.monotonic_ns() - since) / 1e9

    def stack(self) -> str:
        """The user's frames on the call's thread, or else those of its suspended coroutine."""
        return user_stack(self.thread or 0) or awaiting_stack(self._coroutine)


def call_of(where: str, operation: Operation, thread: int | None, coroutine: object = None) -> Call:
    """An operation in flight as a call. Think time does not make it slow."""
    thought = operation._thought
    if thought is None:
        return Call(where, operation._started, thread, coroutine)
    return Call(
        where, None if thought.is_running else operation._started + thought.until(0), thread, coroutine
    )


_open: set[Call] = set()


def open_calls() -> list[Call]:
    return [call for call in _open.copy() if call.since is not None]


@contextlib.contextmanager
def calling(where: str, coroutine: object = None) -> Iterator[Call]:
    """Track a block as a call. A block that awaits passes its coroutine, since no thread has its frames
    then."""
    _open.add(call := Call(where, time.monotonic_ns(), threading.get_ident(), coroutine))
    try:
        yield call
    finally:
        _open.discard(call)


@contextlib.contextmanager
def users_code(reason: WorkerReason, where: str, coroutine: object = None) -> Iterator[Call]:
    """Track a block as a call, and turn any exception from it into a TaskError that names `where`."""
    with calling(where, coroutine) as call, blamed(reason, where):
        yield call
