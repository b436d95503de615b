"""Pacing a round on one worker: which operation is next, when it is due, and when the round is over."""

from paceline_sdk.load import resends
from paceline_sdk.load.measured_period import MeasuredPeriod
from paceline_sdk.load.outcomes import OutcomeRecorder
from paceline_sdk.load.recorder import timings_json
from paceline_sdk.load.round_schedule import JITTER, NEVER, RoundSchedule
from paceline_sdk.load.usage import UsageMeter
from paceline_sdk.load.user_schedule import UserSchedule
from paceline_sdk.load.worker_share import WorkerShare
from paceline_sdk.operation import Operation, Source
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.limits import DEFAULT_NAME
from paceline_sdk.shared.values import Json

_DRAIN = 1_000_000_000
_LEAST_TIMEOUT = 60_000_000_000
_LIVE_BYTES = 4096
_new = object.__new__
_Schedule = RoundSchedule | UserSchedule


class Pacer:
    """The state of one worker's round, which both executors share.

    It never waits and takes no lock: the executor does both. Times are monotonic nanoseconds.
    """

    def __init__(self, share: WorkerShare, source: Source, meter: UsageMeter | None = None) -> None:
        # Keep this class to 29 attributes. Beyond that, CPython's fast attribute access would need
        # `__slots__`.
        self.share = share
        self.clock = source.clock
        self.paced = not share.is_plain_load
        """Whether slots must wait for `due`. Otherwise they take operations for as long as there are any."""
        self.closed = not share.slots
        """True once no further operation will start."""
        self.due = NEVER
        """When the next operation may start."""
        self.is_full = False
        """Whether the limit on operations in flight is reached, so that `due` may move earlier when one
        finishes."""
        self.failure: TaskError | None = None
        self.stall = 0
        self.tick = min(max(share.timeout // 4, 5_000_000), 50_000_000)
        """How often the executor checks for timeouts. One sweep over all operations is far cheaper than a
        timer for each."""
        self.source, self._meter = source, meter
        self._round_schedule: _Schedule | None = None
        if self.paced and share.slots:
            users = share.users
            self._round_schedule = UserSchedule(share, users, source) if users else RoundSchedule(share)
        self._next, self._step, self._count = share.indexes.start, share.indexes.step, share.indexes.stop
        self._zero = self._origin = self._deadline = self._halted = self._abandon_at = self._metered_from = (
            NEVER
        )
        self._warm_until = self._last_start = -NEVER
        self._late: int | None = None
        self._ended: int | None = None
        self._usage: Json | None = None
        self._resent = 0
        """The process's count of resent requests when measuring began. After `end`, how many were resent
        since then."""
        self.period = MeasuredPeriod(source.clock)
        self.outcomes = OutcomeRecorder(
            share, self.period, self._warmed_up, self._release if self._round_schedule else None
        )

    def begin(self, start: int) -> None:
        """Start the round's clock at the barrier's instant plus its delay, or now if that has passed."""
        share = self.share
        if self._meter:
            self._meter.start()
        self._zero, self._resent = start, resends.total()
        self.due = self._origin = self._metered_from = max(start + share.delay, self.clock())
        if share.duration is not None and share.slots:
            self._deadline = self._origin + share.duration
        if share.slots and (share.duration is not None or share.warm_time):
            self._warm_until = self._origin + share.warm_time
        self.outcomes.begin(start, self._warm_until)
        self.outcomes.activity.begin(start, self._origin)
        self.period.begin(share, start, self._origin)
        if round_schedule := self._round_schedule:
            try:
                round_schedule.begin(self._origin)
            except TaskError as error:
                self._lose_schedule(round_schedule, error)
            self._follow(round_schedule)

    def end(self) -> None:
        """Note that the last operation is over. What follows, such as cleanup, is not measured."""
        if self._ended is None:
            self._ended = max(self.clock(), self._zero)
            self.period.close(self._ended)
            schedule, until = self._round_schedule, min(self._halted, self._ended)
            unsent = schedule.unsent_spans(until) if isinstance(schedule, RoundSchedule) else []
            self.outcomes.activity.note_end(self._ended, unsent)
            self._resent = resends.total() - self._resent
            if self._meter:
                seconds = max(self._ended - self._metered_from, 0) / 1e9
                self._usage = {"seconds": seconds, **self._meter.used()}

    @property
    def hang_limit(self) -> int:
        """How long the executor waits for a workload in places where `operationTimeout` does not apply."""
        return max(_LEAST_TIMEOUT, self.share.timeout)

    @property
    def started(self) -> bool:
        return self.clock() >= self._zero

    def halt(self) -> None:
        """Start no more operations. Any thread may call this."""
        self._halted = min(self._halted, self.clock())
        self.closed = True

    def abort(self, failure: TaskError | None = None) -> None:
        """Halt, and give the operations in flight only a second to finish. The first failure is kept."""
        self.failure = self.failure or failure
        self._abandon_at = min(self._abandon_at, self.clock() + _DRAIN)
        self.halt()

    def is_over(self, now: int, *, in_flight: bool) -> bool:
        if now < self._zero:
            # Even a worker with nothing to send cleans up and reports only after the start.
            return False
        if (cutoff := self.share.cutoff) and now >= self._zero + cutoff and not self.closed:
            self.halt()
        if now >= self._deadline + (JITTER if self.paced else 0):
            self.closed = True
        if in_flight and now < self._abandon_at:
            return False
        return self.closed and (now >= self._deadline or self._deadline == NEVER or self._halted != NEVER)

    def slots_at(self, now: int) -> int:
        """How many operations may be in flight. A fixed load ramps up until its first operation has
        finished."""
        if self.paced or self.outcomes.succeeded or self.outcomes.failed:
            return self.share.slots
        return min(self.share.slots, 1 + max(now - self._origin, 0) // self.share.stage_shares[0].ramp)

    def next_slot_at(self, slots: int) -> int:
        """When the ramp opens the next slot, given that `slots` are open, unless an operation finishes
        first."""
        return self._origin + slots * self.share.stage_shares[0].ramp

    def take(self, now: int) -> Operation | None:
        """Start the next operation, at or after `due`. None if the pacer has closed or `due` has moved."""
        if self.closed:
            return None
        if (round_schedule := self._round_schedule) is None:
            if now >= self._deadline:
                self.closed = True
                return None
            index, due = self._next, now
            self._next = following = index + self._step
            if following >= self._count:
                self.closed, self._last_start = True, now
            if self._late is None:
                self._late = now - self._zero
        else:
            try:
                taken = round_schedule.take(now)
            except TaskError as error:
                self._lose_schedule(round_schedule, error)
                return None
            self._follow(round_schedule)
            if taken is None:
                return None
            index, due = taken
            self._last_start = now
            if self._late is None:
                self._late = self._origin - self._zero + now - due
        # This repeats Operation's constructor, at half the cost of calling it.
        operation = _new(Operation)
        operation.index = index
        operation.name = DEFAULT_NAME
        operation._due = due
        operation._started = now
        operation._source = self.source
        operation._failure = operation._steps = operation._random = operation._thought = None
        if self.period.overlapping:
            self.period.note_start(operation)
        return operation

    def has_expired(self, operation: Operation, now: int) -> bool:
        return operation._without_thinking(now) - operation._started > self.share.timeout

    def progress(self) -> Json:
        """The figures for a progress report. One thread other than the executor's may call this."""
        progress = self.outcomes.progress(now := self.clock(), self._origin)
        if isinstance(self._round_schedule, UserSchedule):
            progress["users"] = self._round_schedule.active
        if watch := self.share.watch:
            progress["soFar"] = self.outcomes.so_far(watch, self._origin, until := self._ended or now)
            if seconds := watch.get("activity"):
                activity = self._activity(until, _LIVE_BYTES, now - round(seconds * 1e9))
                progress["activity"] = activity | {"until": None if self._ended else (now - self._zero) / 1e9}
        return progress

    def measurement(self) -> Json | None:
        """The measurement to send to the coordinator, or None if the round has not started."""
        if not self.started:
            return None
        self.end()
        late = self._origin - self._zero if self._late is None else self._late
        return {
            "version": 1,
            "late": max(late - self.share.delay, 0) / 1e9,
            "ended": ((self._ended or self._zero) - self._zero) / 1e9,
            "stall": self.stall / 1e9,
            "usage": self._usage,
            "window": self._window(),
            "resent": self._resent,
            "activity": self._activity(self._ended or self._zero, self.share.timeline_bytes),
            **self._scheduled(),
            **self.outcomes.as_json(self.share.timeline_bytes),
        }

    def _activity(self, until: int, room: int, since: int = -NEVER) -> Json:
        return self.outcomes.activity.as_json(self.period.start, until, room, since)

    def _follow(self, round_schedule: _Schedule) -> None:
        self.due, self.is_full = round_schedule.due, round_schedule.is_full
        if round_schedule.ended:
            self.closed = True

    def _release(self, operation: Operation, now: int, succeeded: bool) -> None:
        if not self.closed and (round_schedule := self._round_schedule) is not None:
            try:
                round_schedule.release(operation, now, succeeded)
            except TaskError as error:
                self._lose_schedule(round_schedule, error)
            self._follow(round_schedule)

    def _lose_schedule(self, round_schedule: _Schedule, error: TaskError) -> None:
        """Abort because a user's rate controller failed. The rate that it would have asked for is unknown."""
        round_schedule.has_target = False
        self.abort(error)

    def _warmed_up(self, now: int) -> None:
        if self.share.warm_count or self.share.warm_time or self.share.delay:
            self._resent = resends.total()
            if self._meter:
                self._meter.start()
                self._metered_from = now

    def _window(self) -> Json | None:
        """The span of time that was measured, in seconds since the start. None if it had no operation."""
        outcomes, round_schedule, timed = self.outcomes, self._round_schedule, self.share.duration is not None
        if outcomes.first_start == NEVER:
            return None
        if timed:
            begin = self._warm_until
        else:
            begin = (
                min(round_schedule.first_due, outcomes.first_start)
                if round_schedule
                else outcomes.first_start
            )
        if timed and self._halted >= self._deadline:
            drain_begin = sending_end = self._deadline
        elif round_schedule and round_schedule.last_end > self._last_start:
            drain_begin = sending_end = round_schedule.last_end
        elif round_schedule and self.share.stage_shares[-1].schedule:
            drain_begin = sending_end = self._last_start
        else:
            sending_end = outcomes.last_end
            drain_begin = self._halted if self._last_start == -NEVER else self._last_start
        sending_end = max(min(sending_end, self._deadline), begin)
        times = {
            "begin": begin,
            "drainBegin": max(min(drain_begin, sending_end), begin),
            "sendingEnd": sending_end,
            # The end includes failed operations. Otherwise an operation that times out would lower the
            # throughput less than a slow one.
            "end": max(sending_end, outcomes.last_end),
        }
        return {name: (time - self._zero) / 1e9 for name, time in times.items()}

    def _scheduled(self) -> Json:
        """What the schedule asked of this worker from the end of the warm-up until the end, or until a
        halt."""
        if not isinstance(self._round_schedule, RoundSchedule) or not self._round_schedule.has_target:
            return {"scheduled": None}
        until = min(self._halted, self._deadline, self._ended or NEVER)
        operations, begin, end = self._round_schedule.asked(until)
        scheduled = {
            "operations": operations,
            "begin": max(begin - self._origin, 0) / 1e9,
            "seconds": (end - begin) / 1e9,
        }
        return {"scheduled": scheduled, "unsent": timings_json(self._round_schedule.unsent(until))}
