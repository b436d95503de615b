"""Stand-ins for a system's member and for its supervisor's threads. The timetable is the real one."""

import asyncio
import contextlib
import math

from paceline.api.protocol.report import Report
from paceline.coordinator.caller import Refused
from paceline_sdk.supervisor.timetable import Timetable
from tests.unit.engine.calls import post_report
from tests.unit.engine.virtual_time import Clock

_TICK = 0.001


def supervisor_option(pod, name):
    """None if the pod has no supervisor."""
    command = pod["spec"]["containers"][-1].get("command", ())
    options = command[: command.index("--")] if "paceline_sdk.supervisor" in command else ()
    return next((word.partition("=")[2] for word in options if word.startswith(f"--{name}=")), None)


def command_of(pod):
    """As the user wrote it."""
    command = pod["spec"]["containers"][-1].get("command", [])
    return command[command.index("--") + 1 :] if "paceline_sdk.supervisor" in command else command


class StandInMember:
    """A timetable's controls. It calls `note` with what is done to it."""

    def __init__(self, note, stop_time, recovery_time):
        self._note, self._stop_time, self._recovery_time = note, stop_time, recovery_time
        self._ends_at, self._ready_at, self._paused = math.inf, 0, False

    def start(self):
        self._ends_at, self._ready_at = math.inf, Clock.time() + self._recovery_time
        self._note("start")

    def pause(self):
        self._paused = True
        self._note("pause")

    def resume(self):
        self._paused = False
        self._note("resume")

    def kill(self):
        self._note("kill" if self._ends_at == math.inf else "end the stop")
        self._ends_at = 0

    def send(self, signal_name):
        self._ends_at = Clock.time() + self._stop_time
        self._note("stop")

    def is_running(self):
        return Clock.time() < self._ends_at

    def is_ready(self):
        return self.is_running() and not self._paused and Clock.time() >= self._ready_at


class StandInSupervisor:
    """One task acts and one reports, as the threads of `supervisor.process` and `supervisor.reporter` do."""

    def __init__(self, simulation, caller, member, stop_timeout):
        self._simulation, self._caller = simulation, caller
        self._timetable = Timetable(member, Clock.time, stop_timeout)
        self._reports, self._signals, self._order = [], [], None
        self._ordered, self._exchange = asyncio.Event(), None

    async def run(self):
        reporting = self._simulation.spawn(self._report())
        try:
            while True:
                self._ordered.clear()
                sleep = min(self._timetable.advance(), 60)
                if self._reports != (reports := self._timetable.reports()):
                    self._reports = reports
                    if self._exchange:
                        self._exchange.cancel()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(max(sleep, _TICK)):
                        await self._ordered.wait()
        finally:
            reporting.cancel()
            if self._exchange:
                self._exchange.cancel()

    async def _report(self):
        while True:
            self._exchange = self._simulation.spawn(self._exchange_once())
            await asyncio.wait([self._exchange])

    async def _exchange_once(self):
        report = Report(state="running", signals=self._reports, seen=self._order, wait=10)
        with contextlib.suppress(Refused):
            answer = await self._simulation.call(lambda broker: post_report(broker, self._caller, report))
            self._order = answer["order"]
            if self._signals != (signals := answer.get("signals", [])):
                self._signals = signals
                self._timetable.take(signals)
                self._ordered.set()
        await asyncio.sleep(0.2)
