"""Scheduling a worker's virtual users: each starts its next operation when it has finished thinking."""

import heapq

from paceline_sdk.load.round_schedule import NEVER
from paceline_sdk.load.worker_share import UserShare, WorkerShare
from paceline_sdk.operation import Operation, Source, User


class UserSchedule:
    """The counterpart of `RoundSchedule` for a round with `users`. Times are monotonic nanoseconds.

    Of N users, user U makes the operations U, U + N, U + 2N and so on. So who makes which operation depends
    neither on timing nor on the number of workers. Between operations a user is only an entry in a heap.
    """

    # A closed model asks for no rate, and any operation's end may move `due` earlier.
    has_target = False
    is_full = True
    first_due = NEVER
    last_end = 0

    def __init__(self, share: WorkerShare, users: UserShare, source: Source) -> None:
        self.due = NEVER
        """When `take` should next be called."""
        self.ended = False
        self._users, self._source = users, source
        self._count, self._duration = share.indexes.stop, share.duration
        self._started = self._finished = 0
        """How many users have started their first operation, and how many their last."""
        self._waiting: list[tuple[int, int]] = []
        """For each user who is between operations, when the next one is due, and its index."""
        self._end = NEVER
        source.add_users(users.total, [User(index) for index in users.indexes])

    @property
    def active(self) -> int:
        return self._started - self._finished

    def begin(self, origin: int) -> None:
        users = self._users
        self._end = NEVER if self._duration is None else origin + self._duration
        self._waiting = [(origin + users.ramp_up * index // users.total, index) for index in users.indexes]
        self.due = self._waiting[0][0]

    def take(self, now: int) -> tuple[int, int] | None:
        """Return the index of an operation to start now, which is also when it counts as due."""
        waiting = self._waiting
        if now >= self._end:
            self.ended, self.due = True, NEVER
            return None
        if now < self.due:
            return None
        _, index = heapq.heappop(waiting)
        self.due = waiting[0][0] if waiting else NEVER
        self._started += index < self._users.total
        if index + self._users.total >= self._count:
            self._finished += 1
            self.ended = self._finished == len(self._users.indexes)
        return index, now

    def release(self, operation: Operation, now: int, succeeded: bool) -> None:
        """Queue the next operation of the user who made this one."""
        users = self._users
        if (following := operation.index + users.total) < self._count:
            shortest, longest = users.think_time
            if longest > shortest:
                # This has its own stream, so that a think time does not change what `operation.random` draws.
                shortest = self._source.random(f"think/{following}").randint(shortest, longest)
            heapq.heappush(self._waiting, (now + shortest, following))
            self.due = self._waiting[0][0]
