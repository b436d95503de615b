"""Decides when each event of one member begins and ends. All times are on the coordinator's clock."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from paceline_sdk.shared.values import Json

_POLL = 0.02
_PROBE_INTERVAL = 0.2


class Controls(Protocol):
    """What can be done to a member."""

    def start(self) -> None: ...
    def pause(self) -> None: ...
    def resume(self) -> None: ...
    def kill(self) -> None: ...
    def send(self, signal_name: str) -> None: ...
    def is_running(self) -> bool: ...
    def is_ready(self) -> bool: ...


@dataclass
class _Event:
    order: Json
    at: float | None = None
    until: float | None = None
    problem: str | None = None
    over: bool = False
    settled: bool = False


class Timetable:
    """It acts once on each id, so an operator that has restarted can repeat its orders."""

    def __init__(self, member: Controls, clock: Callable[[], float], stop_timeout: float) -> None:
        self._member = member
        self._clock = clock
        self._stop_timeout = stop_timeout
        self._events: dict[str, _Event] = {}
        self._ordered: list[str] = []
        self._active: _Event | None = None

    @property
    def expects_an_exit(self) -> bool:
        return self._active is not None and self._active.order["action"] != "pause"

    def take(self, signals: Sequence[Json]) -> None:
        self._ordered = [order["id"] for order in signals]
        for order in signals:
            self._events.setdefault(order["id"], _Event(order)).over |= bool(order.get("over"))

    def reports(self) -> list[Json]:
        fields = ("at", "until", "problem", "over", "settled")
        return [
            {"id": id_, **{name: getattr(self._events[id_], name) for name in fields}}
            for id_ in self._ordered
        ]

    def advance(self) -> float:
        """Do what is due, and return the seconds until something else may be."""
        wake = self._follow(self._active) if self._active else math.inf
        for event in sorted(self._events.values(), key=lambda each: each.order["at"]):
            if event.settled or event is self._active:
                continue
            wake = min(wake, self._begin(event) if event.at is None else self._await_recovery(event))
        return max(wake - self._clock(), 0)

    def _begin(self, event: _Event) -> float:
        order = event.order
        if event.over:
            event.settled = True
        elif self._clock() < order["at"]:
            return float(order["at"])
        elif self._active is None:
            self._active, event.at = event, self._clock()
            if order["action"] == "stop":
                self._member.send(order.get("signal") or "SIGTERM")
            else:
                (self._member.pause if order["action"] == "pause" else self._member.kill)()
            return event.at
        elif self._is_down_for_good():
            event.problem, event.settled = "an earlier event had left the member down", True
        return math.inf

    def _follow(self, event: _Event) -> float:
        assert event.at is not None
        now, duration, is_pause = self._clock(), event.order.get("duration"), event.order["action"] == "pause"
        if not is_pause and self._member.is_running():
            if now >= event.at + self._stop_timeout and event.order["action"] == "stop":
                limit = f"its stopTimeout of {self._stop_timeout:g}s"
                event.problem = f"the member did not stop within {limit}, and was killed"
                self._member.kill()
            return now + _POLL
        if duration is None:
            event.settled = True
        elif now < event.at + duration and not event.over:
            return float(event.at + duration)
        else:
            self._active, event.until, event.settled = None, now, is_pause
            (self._member.resume if is_pause else self._member.start)()
        return math.inf

    def _await_recovery(self, event: _Event) -> float:
        """The member is probed only after the round, so that no probe disturbs the measurement."""
        if not event.over:
            return math.inf
        event.settled = self._is_down_for_good() or (self._active is None and self._member.is_ready())
        return math.inf if event.settled else self._clock() + _PROBE_INTERVAL

    def _is_down_for_good(self) -> bool:
        return self._active is not None and self._active.order.get("duration") is None
