"""Following a round's stages on one worker: when its next operation is due, and how many were asked of it."""

import sys
from collections.abc import Iterator

from paceline_sdk.load.worker_share import StageShare, WorkerShare
from paceline_sdk.operation import Operation
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.user_code import loading

NEVER = 2**63
# An operation that starts within this many nanoseconds of its schedule is counted by when it was due, both at
# the end of the warm-up and at the end of a stage. Otherwise a timer's jitter would decide the counts.
JITTER = 50_000_000


class RoundSchedule:
    """One worker's position in the stages of a paced round.

    It never waits and takes no lock. Times are monotonic nanoseconds.
    """

    def __init__(self, share: WorkerShare) -> None:
        self.due = NEVER
        """When `take` should next be called."""
        self.is_full = False
        """Whether the next operation waits for one in flight to finish, so that `release` may move `due`
        earlier."""
        self.ended = False
        self.first_due = NEVER
        """When this worker's first operation after the warm-up was due."""
        self.last_end = 0
        """The end of the stretch of the schedule that belongs to this worker's latest operation."""
        # With `txNumber`, a single stage without a target rate leaves the round's length open, so the round
        # has no target rate either.
        targets = [
            bool(stage_share.schedule and stage_share.schedule.has_target)
            for stage_share in share.stage_shares
        ]
        self.has_target = any(targets) if share.duration else all(targets)
        self._share = share
        self._timed = share.duration is not None
        self._number, self._current = -1, share.stage_shares[0]
        self._planned = self._stage_end = NEVER
        self._index = share.indexes.start
        self._in_flight = self._asked = self._paused = 0
        self._dropped = Histogram()
        self._dropped_spans: list[tuple[int, int]] = []

    def begin(self, origin: int) -> None:
        self._origin = self._stage_end = origin
        self._warm_until = origin + self._share.warm_time
        self._next_stage()
        self._settle(origin)

    def take(self, now: int) -> tuple[int, int] | None:
        """Return the index of an operation to start now and when it was due, or None if none may start after
        all."""
        planned, stage_share = self._planned, self._current
        if self._in_flight >= stage_share.slots or planned > now or self._is_stage_over(now):
            self._settle(now)
            return None
        if self._timed:
            index = self._index
            self._index += self._share.indexes.step
        else:
            index = stage_share.stage.span.start + self._position
        self._in_flight += 1
        stage_share.progress.in_flight = self._in_flight
        stage_share.progress.elapsed = (now - self._stage_start) / 1e9
        for recording in stage_share.stage.recordings:
            recording.note(now)
        if stage_share.schedule:
            self.last_end = self._instant(stage_share.schedule.after(self._position))
        else:
            self.last_end = planned = now
        if planned >= self._warm_until and index >= self._share.warm_count:
            self._asked += 1
            if planned < self.first_due:
                self.first_due = planned
        self._position += stage_share.positions.step
        self._plan()
        self._settle(now)
        return index, planned

    def release(self, operation: Operation, now: int, succeeded: bool) -> None:
        """Note that an operation has finished."""
        stage_share = self._current
        self._in_flight = stage_share.progress.in_flight = self._in_flight - 1
        if succeeded:
            stage_share.progress.succeeded += 1
        else:
            stage_share.progress.failed += 1
        if self.ended or (stage_share.schedule and not self.is_full):
            return
        if stage_share.schedule and now > self._planned:
            stage_share.schedule.was_full((now - self._planned) / 1e9)
        self._plan()
        self._settle(now)

    def asked(self, until: int) -> tuple[int, int, int]:
        """How many operations were due after the warm-up, and the start and the end of the time that they
        span.

        `until` is the round's end, or the instant of a halt.
        """
        operations = self._asked + sum(self._count(*backlog) for backlog in self._backlogs(until))
        paused, schedule = self._paused, self._current.schedule
        if schedule and not self.ended:
            paused += round(schedule.paused * 1e9)
        if self._timed:
            end = min(max(until, self.last_end), self._origin + (self._share.duration or 0))
            return operations, self._warm_until, max(end, self._warm_until)
        end = self._stage_end - paused if self.ended else max(until, self.last_end - paused)
        return operations, min(self.first_due, end), end

    def unsent(self, until: int) -> Histogram:
        """How long the operations that were due, but never started, had waited when they were dropped."""
        waits = Histogram()
        waits.add(self._dropped)
        for backlog in self._backlogs(until):
            self._record_waits(waits, *backlog)
        return waits

    def unsent_spans(self, until: int) -> list[tuple[int, int]]:
        """For each stage, from when until when operations were due that never started."""
        current = [] if self.ended else [(self._planned, min(until, self._stage_end))]
        return self._dropped_spans + (current if self._current.schedule else [])

    def _is_stage_over(self, now: int) -> bool:
        if self._position >= self._current.positions.stop:
            return True
        if not self._timed:
            return False
        if not self._current.schedule:
            return now >= self._stage_end
        return self._planned >= self._stage_end or (now >= self._stage_end and now - self._planned > JITTER)

    def _settle(self, now: int) -> None:
        """Move past the stages that have nothing more to start, and set `due`."""
        while not self.ended and self._is_stage_over(now):
            if self._timed and now < self._stage_end and self._number + 1 < len(self._share.stage_shares):
                self.is_full, self.due = False, self._stage_end
                return
            self._leave_stage(now)
        if self.ended:
            self.is_full, self.due = False, NEVER
            return
        self.is_full = full = self._in_flight >= self._current.slots
        if self._current.schedule:
            self.due = self._stage_end + JITTER if full else self._planned
        else:
            # A fixed load stops ramping up as soon as its first operation finishes.
            self.is_full = full or self._planned > now
            self.due = self._stage_end if full else min(self._planned, self._stage_end)

    def _leave_stage(self, now: int) -> None:
        stage_share = self._current
        if self._timed:
            backlog = (stage_share, self._position, self._stage_start, self._stage_end)
            self._asked += self._count(*backlog)
            self._record_waits(self._dropped, *backlog)
            if stage_share.schedule:
                self._dropped_spans.append((self._planned, self._stage_end))
        elif (
            stage_share.schedule
            and (end := self._instant(stage_share.schedule.after(stage_share.positions.stop - 1))) < NEVER
        ):
            self._stage_end = end
            self._paused += round(stage_share.schedule.paused * 1e9)
        else:
            self._stage_end = max(now, self._stage_start)
        if self._number + 1 < len(self._share.stage_shares):
            self._next_stage()
        else:
            self.ended = True

    def _next_stage(self) -> None:
        self._number += 1
        self._current = stage_share = self._share.stage_shares[self._number]
        self._position = stage_share.positions.start
        self._stage_start = self._stage_end
        self._stage_end = self._origin + stage_share.stage.span.stop if self._timed else NEVER
        for recording in stage_share.stage.recordings:
            if recording.origin is None:
                recording.origin = self._stage_start
        if stage_share.stage.announced and self._number:
            seconds = (self._stage_start - self._origin) / 1e9
            sys.stderr.write(
                f"From {seconds:g} s on, the rate controller is {loading.name_of(stage_share.stage.kind)}.\n"
            )
        self._plan()

    def _plan(self) -> None:
        stage_share = self._current
        if self._position >= stage_share.positions.stop:
            self._planned = NEVER
        elif stage_share.schedule:
            self._planned = self._instant(stage_share.schedule.at(self._position))
        elif stage_share.progress.succeeded or stage_share.progress.failed:
            self._planned = self._stage_start
        else:
            self._planned = (
                self._stage_start + self._position // stage_share.positions.step * stage_share.ramp
            )

    def _instant(self, seconds: float) -> int:
        return self._stage_start + round(seconds * 1e9) if seconds < 1e10 else NEVER

    def _backlogs(self, until: int) -> Iterator[tuple[StageShare, int, int, int]]:
        """The arguments for `_count`, for the current stage and each later one."""
        if not self.ended:
            yield self._current, self._position, self._stage_start, min(until, self._stage_end)
        for stage_share in self._share.stage_shares[self._number + 1 :] if self._timed else ():
            start, stop = (
                self._origin + edge for edge in (stage_share.stage.span.start, stage_share.stage.span.stop)
            )
            yield stage_share, stage_share.positions.start, start, min(until, stop)

    def _record_waits(
        self, waits: Histogram, stage_share: StageShare, position: int, start: int, until: int
    ) -> None:
        """Record how long a backlog had waited. It may hold millions, so waits are rounded down in steps of
        2%."""
        if not (stage_share.schedule and stage_share.schedule.catches_up):
            return
        wait, recorded, total = until - start, 0, self._count(stage_share, position, start, until)
        while recorded < total:
            wait = wait * 49 // 50
            if (longer := self._count(stage_share, position, start, until - wait)) > recorded:
                waits.record_times(wait, longer - recorded)
                recorded = longer

    def _count(self, stage_share: StageShare, position: int, start: int, until: int) -> int:
        """How many of a stage's operations, from this position on, are due between the warm-up's end and
        `until`."""
        if not stage_share.schedule or until <= start:
            return 0
        if self._timed:
            warm = stage_share.schedule.count_before(max(self._warm_until - start, 0) / 1e9)
        else:
            warm = self._share.warm_count - stage_share.stage.span.start
        stop, step = (
            min(stage_share.schedule.count_before((until - start) / 1e9), stage_share.positions.stop),
            stage_share.positions.step,
        )
        return len(range(position, stop, step)) - len(range(position, min(warm, stop), step))
