"""Requests to the coordinator, repeated until they are answered. Workers and pods' parents share them."""

import contextlib
import json
import math
import os
import time
from collections.abc import Callable

from paceline_sdk.shared import limits
from paceline_sdk.shared.errors import UNANSWERED
from paceline_sdk.shared.values import Json
from paceline_sdk.worker.clock_offset import measure_offset
from paceline_sdk.worker.connection import Connection, Interrupted
from paceline_sdk.worker.output import flush

_FIRST_SILENCE = 120.0
# A silent coordinator is logged after this long, which is longer than it ever holds a request.
_FIRST_COMPLAINT = 15.0
# The first report waits this long. Most work is ready or done by then, which saves a request that would only
# be interrupted.
_QUIET_START = 0.2
_SHORTEST_POLL = 0.1
# This is the total for all workers of a task.
_REPORTS_PER_SECOND = 500


class Refused(Exception):
    """The coordinator refused a request, and would refuse it again."""

    def __init__(self, status: int, error: object) -> None:
        super().__init__(f"{status}: {error!s:.500}")
        self.status = status


class Requests:
    """One thread makes the requests. Another may call `why_to_give_up`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._silence = _FIRST_SILENCE
        self._trouble = "no answer"
        self._answered_at = time.monotonic()
        self._may_complain = True
        self._pace = 1.0
        self._offset: float | None = None

    def why_to_give_up(self) -> str | None:
        """It also logs, once, that the coordinator has not been reached yet."""
        silent_for = time.monotonic() - self._answered_at
        if silent_for > self._silence:
            return f"{UNANSWERED} for {self._silence:g} s ({self._trouble})"
        if silent_for > _FIRST_COMPLAINT and self._may_complain:
            self._may_complain = False
            flush(f"Waiting: {UNANSWERED} at {os.environ['PACELINE_COORDINATOR']} ({self._trouble}).\n")
        return None

    def assignment(self, query: str = "", before_retry: Callable[[], None] = lambda: None) -> Json:
        assignment = self.ask(f"/v1/assignment{query}", wait=10, before_retry=before_retry)
        self._silence, self._may_complain = assignment.get("silence", _FIRST_SILENCE), False
        scenario = assignment.get("round", {}).get("scenario", {})
        workers = scenario.get("roundWorkers") or assignment.get("total", 1)
        self._pace = min(max(workers / _REPORTS_PER_SECOND, 1), 10)
        return assignment

    def never_give_up(self) -> None:
        """For a helper. It has no progress to report and, like its command, outlasts any outage."""
        self._silence, self._pace, self._may_complain = math.inf, 10, False

    def pause_at_start(self, longer: float = 0) -> None:
        with contextlib.suppress(Interrupted):
            self._connection.pause(_QUIET_START + longer)

    def measure_offset(self) -> None:
        """Call this at the barrier, where the workers are idle and so the answers are prompt."""
        if self._offset is None:
            self._offset = measure_offset(lambda: self.ask("/v1/time")["time"])

    def start_of(self, answer: Json) -> int | None:
        """If the order is to start, the instant in this machine's monotonic nanoseconds."""
        if answer.get("order") != "start" or self._offset is None or "startAt" not in answer:
            return None
        return round(float(answer["startAt"] - self._offset) * 1e9)

    def hold(self, *, is_idle: bool) -> float:
        """For how long the coordinator may hold a report. Without progress to report, that is longer."""
        return min(5 * self._pace, 10) if is_idle else self._pace

    def report(self, path: str, report: Callable[[], Json], seen: str, wait: float) -> Json:
        """`report` is called again for each attempt, so that it is up to date."""
        asked = time.monotonic()
        answer = self.ask(path, lambda: json.dumps({**report(), "seen": seen, "wait": wait}).encode(), wait)
        if wait and answer.get("order", "wait") == seen and time.monotonic() - asked < _SHORTEST_POLL:
            with contextlib.suppress(Interrupted):
                self._connection.pause(_jittered(2 * _SHORTEST_POLL))
        return answer

    def ask(
        self,
        path: str,
        body: Callable[[], bytes] | None = None,
        wait: float = 0,
        before_retry: Callable[[], None] = lambda: None,
    ) -> Json:
        """Retry until the answer is 200 or a refusal."""
        delay = 0.05
        while True:
            content = body() if body else None
            if content and len(content) > limits.BODY_BYTES:
                raise Refused(413, f"the report is larger than {limits.BODY_BYTES >> 20} MiB")
            try:
                status, answer = self._connection.request(path, content, wait)
            except (OSError, ValueError) as error:
                self._trouble = str(error)
            else:
                if status == 200:
                    self._answered_at = time.monotonic()
                    return answer
                if status in (400, 403, 413):
                    raise Refused(status, answer.get("error"))
                self._trouble = f"{status}: {answer.get('error')!s:.200}"
            before_retry()
            self._connection.pause(_jittered(delay))
            delay = min(delay * 2, 1.0)


def fits_in_a_request(body: Json) -> bool:
    """Whether it takes at most half of what the coordinator accepts, since progress may yet grow."""
    text = json.dumps(body)
    return 2 * len(text) <= limits.BODY_BYTES and 2 * sum(map(text.count, ",[{")) <= limits.BODY_VALUES


def _jittered(seconds: float) -> float:
    return seconds * (0.5 + os.urandom(1)[0] / 255)
