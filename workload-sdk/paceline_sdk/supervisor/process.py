"""The supervisor's main thread, which alone acts on the member."""

import argparse
import contextlib
import os
import select
import signal
import sys
import threading
from collections import deque
from pathlib import Path
from typing import NoReturn

from paceline_sdk.shared.values import Json
from paceline_sdk.supervisor.member import Member
from paceline_sdk.supervisor.reporter import Reporter
from paceline_sdk.supervisor.timetable import Timetable
from paceline_sdk.worker.connection import Connection

# An image may name any of these as its STOPSIGNAL.
_ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGWINCH, signal.SIGUSR1)
_PASSED_ON = (signal.SIGHUP, signal.SIGUSR2)
_LONGEST_SLEEP = 60.0


def main() -> NoReturn:
    parser = argparse.ArgumentParser(prog="paceline_sdk.supervisor")
    parser.add_argument("--stop-timeout", type=float, required=True)
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--ready-path")
    parser.add_argument("--ready-command", action="append", help="once for each word")
    parser.add_argument("--user")
    # argparse would drop a later `--` from the command.
    end = sys.argv.index("--")
    options = parser.parse_args(sys.argv[1:end], argparse.Namespace(command=sys.argv[end + 1 :]))
    try:
        code = _Supervisor(options).run()
    except OSError as error:
        print(f"{options.command[0]} could not be started: {error}", file=sys.stderr, flush=True)
        code = 127
    os._exit(code if code >= 0 else 128 - code)


class _Supervisor:
    def __init__(self, options: argparse.Namespace) -> None:
        self._orders: deque[list[Json]] = deque()
        self._signals: deque[int] = deque()
        self._woken, self._wake = os.pipe()
        os.set_blocking(self._wake, False)
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (*_ENDING, *_PASSED_ON):
            signal.signal(number, lambda number, _: self._signals.append(number))
        connection = Connection(os.environ["PACELINE_COORDINATOR"], Path(os.environ["PACELINE_TOKEN_FILE"]))
        self._member = Member(options)
        self._reporter = Reporter(connection, self._deliver)
        self._timetable = Timetable(self._member, self._reporter.clock, options.stop_timeout)

    def run(self) -> int:
        """The member's exit code, once it has ended in a way that no event explains."""
        member, timetable, ending = self._member, self._timetable, False
        threading.Thread(target=self._reporter.run, daemon=True).start()
        while True:
            while self._signals:
                if (number := self._signals.popleft()) in _ENDING:
                    ending = True
                    member.resume()
                member.send(signal.Signals(number).name)
            if (code := member.exit_code()) is not None and (ending or not timetable.expects_an_exit):
                return 0 if timetable.expects_an_exit else code
            while self._orders:
                timetable.take(self._orders.popleft())
            sleep = _LONGEST_SLEEP if ending else min(timetable.advance(), _LONGEST_SLEEP)
            self._reporter.update(timetable.reports())
            if select.select([self._woken], [], [], sleep)[0]:
                os.read(self._woken, 4096)

    def _deliver(self, signals: list[Json]) -> None:
        self._orders.append(signals)
        with contextlib.suppress(BlockingIOError):
            os.write(self._wake, b"!")
