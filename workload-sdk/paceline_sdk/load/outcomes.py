"""Deciding what each finished operation counts as: warm-up, a success, or a failure of some kind."""

import sys
from collections.abc import Callable

from paceline_sdk.load.activity import ActivityRecorder
from paceline_sdk.load.measured_period import MeasuredPeriod
from paceline_sdk.load.recent import Recent
from paceline_sdk.load.recorder import BATCH, Recorder, Series
from paceline_sdk.load.round_schedule import JITTER, NEVER
from paceline_sdk.load.so_far import tallies
from paceline_sdk.load.worker_share import WorkerShare
from paceline_sdk.operation import Operation, StepTiming
from paceline_sdk.shared import limits
from paceline_sdk.shared.limits import DEFAULT_NAME
from paceline_sdk.shared.timeouts import Timeouts, is_timeout, is_timeout_error
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.tracebacks import clip, describe, user_traceback

_FAILED = "An operation failed. Further ones of this kind are only counted.\n"


class OutcomeRecorder:
    """Classifies finished operations and records them. It takes no lock. Times are monotonic nanoseconds."""

    def __init__(
        self,
        share: WorkerShare,
        period: MeasuredPeriod,
        warmed_up: Callable[[int], None],
        release: Callable[[Operation, int, bool], None] | None,
    ) -> None:
        """`warmed_up` is called for the first operation after the warm-up. In a round with a schedule,
        `release` is called for every operation."""
        self.succeeded = self.failed = 0
        """These counts include the warm-up, unlike `first_start` and `last_end`."""
        self.first_start = NEVER
        self.on_error: Callable[[BaseException], None] = self._show_once
        self._recorder = Recorder(share.delay + (share.duration or 0), share.fine_seconds)
        self.activity = ActivityRecorder(share)
        self._warmed_up, self._release = warmed_up, release
        self._warm_operations = period.warm_operations
        self._has_service_time = release is not None and share.users is None
        self._timeout, self._warm_count = share.timeout, share.warm_count
        self._series, self._recent = self._recorder.series, Recent(self._recorder)
        self._timeouts = Timeouts()
        self._zero, self._warm_until = NEVER, -NEVER
        self._plain_name, self._plain_series = DEFAULT_NAME, Series()
        self._plain_from = self._plain_until = -NEVER
        self._shown: set[type | str] = set()

    def begin(self, zero: int, warm_until: int) -> None:
        self._zero, self._warm_until = zero, warm_until

    @property
    def last_end(self) -> int:
        return max((series.end for series in self._series.values()), default=-NEVER)

    def finish(self, operation: Operation, now: int, error: BaseException | None = None) -> None:
        """Count an operation that has ended, or that has run for longer than the timeout."""
        started = operation._started
        # This is the fast path. At full speed, nearly every operation is a plain success like the previous
        # one, for which the checks further down are already decided.
        if (
            operation.name is self._plain_name
            and now < self._plain_until
            and started > self._plain_from
            and error is None
            and operation._failure is None
            and operation._steps is None
        ):
            self.succeeded += 1
            series = self._plain_series
            if now > series.end:
                series.end = now
            batch = series.batch
            batch.append(now - started)
            if len(batch) >= BATCH:
                series.flush()
            return
        self._plain_until = -NEVER
        if self._warm_operations:
            self._warm_operations.discard(operation)
        try:
            series = self._series[operation.name]
        except (KeyError, TypeError):
            series = self._recorder.series_for(operation.name)
        if now >= series.interval_end:
            self._recorder.move_on(series, now, self._zero)
        ended = now if operation._thought is None else operation._without_thinking(now)
        failure, due, waited_until = operation._failure, operation._due, ended
        if error is not None:
            failure = failure or (type(error).__name__, describe(error))
            self.on_error(error)
        elif failure is not None and failure[0] not in self._shown:
            self._show_failure(*failure)
        if ended - started > self._timeout:
            failure = ("Timeout", f"it took longer than the operationTimeout of {self._timeout / 1e9:g} s")
            waited_until = started + self._timeout
        if (release := self._release) is not None:
            release(operation, now, failure is None)
        timed_out, activity = False, self.activity
        if failure is None:
            self.succeeded += 1
            if now >= activity.covered_until or due < activity.covered_from or operation._thought is not None:
                activity.note(operation, now, True)
        else:
            self.failed += 1
            activity.note(operation, now, False)
            series.interval.failed += 1
            if timed_out := is_timeout(failure[0]) or (error is not None and is_timeout_error(type(error))):
                series.interval.timeouts.add(1, waited_until - due)
                self._timeouts.add(1, waited_until - due)

        if operation.index < self._warm_count or (
            due < self._warm_until
            and started < self._warm_until + JITTER
            # A warm-up operation that hangs into the measured time keeps others from starting there, so its
            # timeout counts.
            and not (timed_out and now > self._warm_until)
        ):
            if failure is None:
                series.interval.latency.record(ended - due)
            return
        if started < self.first_start:
            if self.first_start == NEVER:
                self._warmed_up(now)
            self.first_start = started
        if now > series.end:
            series.end = now
        if failure is None:
            batch = series.batch
            batch.append(ended - due)
            if len(batch) >= BATCH:
                series.flush()
            if self._has_service_time:
                series.service_time.record(ended - started)
            elif release is None:
                self._expect_more_like(operation, series)
        else:
            series.failure_times.record(waited_until - due, timed_out)
            series.count_error(*failure)
        # Under a fixed load an operation is due when it starts, so it is never late.
        if started != due:
            self._recorder.lateness.record(started - due)
        if operation._steps is not None:
            for timing in operation._steps:
                known = series.steps.get(timing.name)
                if known and timing.ended is not None and timing.raised is None and timing.failure is None:
                    known.latency.record(timing.ended - timing.started)
                else:
                    self._count_step(series, timing, waited_until if timed_out else None)

    def progress(self, now: int, origin: int) -> Json:
        succeeded = self.succeeded
        recent = self._recent.as_json(now, origin, succeeded, self._timeouts)
        return {"succeeded": succeeded, "failed": self.failed, "recent": recent}

    def so_far(self, watch: Json, origin: int, until: int) -> Json | None:
        """The figures since the warm-up, or None during it. Like `progress`, this is for another thread."""
        begin = self.first_start if self._warm_count else max(self._warm_until, origin)
        if begin > until:
            return None
        times = {"begin": (begin - self._zero) / 1e9, "until": (until - self._zero) / 1e9}
        return times | tallies(self._series.copy(), watch)

    def as_json(self, timeline_bytes: int) -> Json:
        # Intervals may be merged below, which invalidates the fast path.
        self._plain_until = -NEVER
        return self._recorder.as_json(timeline_bytes, self._zero)

    def _count_step(self, series: Series, timing: StepTiming, given_up: int | None) -> None:
        """`given_up` is the instant at which the operation timed out, or None if it did not."""
        ended, raised, failure = timing.ended, timing.raised, timing.failure
        if ended is None:
            if given_up is None:
                # The step belongs to a task that the operation left running.
                return
            ended, timed_out = max(given_up, timing.started), True
        elif raised is not None:
            # A time limit around the block shows up inside it as a cancellation.
            timed_out = raised.__name__ == "CancelledError" or is_timeout_error(raised)
        elif not (timed_out := failure is not None and is_timeout(failure)):
            self._recorder.record_step(series, timing.name, ended - timing.started, failure is not None)
            return
        self._recorder.step_of(series, timing.name).failure_times.record(ended - timing.started, timed_out)

    def _expect_more_like(self, operation: Operation, series: Series) -> None:
        """Enable the fast path. A later operation is also past the warm-up, and cannot time out before this
        one. Within this tick it adds nothing to the activity either."""
        self._plain_name, self._plain_series = operation.name, series
        self._plain_from = max(operation._started, self.activity.covered_from)
        self._plain_until = min(
            series.interval_end, operation._started + self._timeout, self.activity.covered_until
        )

    def _show_failure(self, kind: str, message: str) -> None:
        """Log a call of `fail`. It has no traceback, but warnings send users to the log to look for
        errors."""
        if len(self._shown) < limits.ERROR_KINDS:
            self._shown.add(kind)
            text = clip(f"{kind}: {message}" if message else kind, 2 * limits.MESSAGE_LENGTH)
            sys.stderr.write(f"{_FAILED}{text}\n")

    def _show_once(self, error: BaseException) -> None:
        """Log the traceback of the first exception of each type. The figures keep only a message."""
        if type(error) not in self._shown and len(self._shown) < limits.ERROR_KINDS:
            self._shown.add(type(error))
            text = user_traceback(error) or f"{describe(error)}\n"
            sys.stderr.write(f"{_FAILED}{text}")
