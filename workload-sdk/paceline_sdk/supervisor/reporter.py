"""The supervisor's side of the protocol. It never gives up, since a system outlasts any outage of the
coordinator."""

import contextlib
import json
import time
from collections.abc import Callable

from paceline_sdk.shared.values import Json
from paceline_sdk.worker.clock_offset import measure_offset
from paceline_sdk.worker.connection import Connection, Interrupted

_HOLD = 10
_RETRY = 0.2


class Reporter:
    """`run` has a thread of its own. It calls `deliver` with each order's signals, and `deliver` must be
    followed by `update`."""

    def __init__(self, connection: Connection, deliver: Callable[[list[Json]], None]) -> None:
        self._connection = connection
        self._deliver = deliver
        self._reports: list[Json] = []
        self._signals: list[Json] = []
        self._order: str | None = None
        self._offset = time.time() - time.monotonic()

    def clock(self) -> float:
        """The time on the coordinator's clock."""
        return time.monotonic() + self._offset

    def update(self, reports: list[Json]) -> None:
        if reports != self._reports:
            self._reports = reports
            self._connection.interrupt()

    def run(self) -> None:
        while True:
            self._connection.forget_interrupts()
            with contextlib.suppress(Interrupted):
                with contextlib.suppress(OSError, ValueError):
                    self._exchange()
                # An update cuts this short.
                self._connection.pause(_RETRY)

    def _exchange(self) -> None:
        report = {"state": "running", "signals": self._reports, "seen": self._order, "wait": _HOLD}
        answer = self._ask("/v1/report", json.dumps(report).encode())
        self._order, signals = answer.get("order"), answer.get("signals", [])
        if signals and not self._signals:  # a round begins, maybe hours after the last one
            self._offset = measure_offset(lambda: self._ask("/v1/time")["time"])
        if signals != self._signals:
            self._signals = signals
            self._deliver(signals)

    def _ask(self, path: str, body: bytes | None = None) -> Json:
        status, answer = self._connection.request(path, body, _HOLD)
        if status != 200:
            raise ConnectionError(status)
        return answer
