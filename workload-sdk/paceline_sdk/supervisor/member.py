"""A member's processes: the system's command, and all that it starts."""

import contextlib
import ctypes
import os
import pwd
import signal
import socket
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from paceline_sdk.shared.readiness import PROBE_TIMEOUT, http_probe, is_success

_PR_SET_CHILD_SUBREAPER = 36


class Member:
    """This process adopts the member's orphans, so a daemon that forks twice still gets every signal."""

    def __init__(self, options: Namespace) -> None:
        self._options = options
        self._launch: dict[str, Any] = {"env": _original_environment(), "stdin": subprocess.DEVNULL}
        if user := options.user and pwd.getpwnam(options.user):
            groups = os.getgrouplist(user.pw_name, user.pw_gid)
            self._launch |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": groups}
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        self._paused: list[int] = []
        self._first = subprocess.Popen(options.command, **self._launch)

    def start(self) -> None:
        _log("starting the member again")
        self._first = subprocess.Popen(self._options.command, **self._launch)

    def pause(self) -> None:
        self._paused = self._signal_all(signal.SIGSTOP)
        _log("sent SIGSTOP")

    def resume(self) -> None:
        if self._paused:
            _log("sending SIGCONT")
        while self._paused:
            _signal(self._paused.pop(), signal.SIGCONT)

    def kill(self) -> None:
        """All are paused first, so that none can see another die and tidy up."""
        for pid in self._signal_all(signal.SIGSTOP):
            _signal(pid, signal.SIGKILL)
        _log("sent SIGKILL")

    def send(self, signal_name: str) -> None:
        """As in a container, only the first process gets the signal, and it stops its own children."""
        if self._first.returncode is None:
            _signal(self._first.pid, signal.Signals[signal_name])
            _log(f"sent {signal_name}")

    def exit_code(self) -> int | None:
        """How the first process ended, if it has. It also collects the orphans that have ended."""
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._first.pid:
                    self._first.returncode = os.waitstatus_to_exitcode(ended[1])
        return self._first.returncode

    def is_running(self) -> bool:
        """Once the first process has ended, the others are killed, as they would be in a container."""
        if self.exit_code() is None:
            return True
        return bool(self._signal_all(signal.SIGKILL))

    def is_ready(self) -> bool:
        options, quiet = self._options, subprocess.DEVNULL
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            if command := options.ready_command:
                probe = subprocess.run(
                    command, stdout=quiet, stderr=quiet, timeout=PROBE_TIMEOUT, check=False, **self._launch
                )
                return probe.returncode == 0
            with socket.create_connection((options.host.encode(), options.port), PROBE_TIMEOUT) as peer:
                if options.ready_path:
                    peer.sendall(http_probe(options.host, options.port, options.ready_path))
                return not options.ready_path or is_success(peer.recv(4096))
        return False

    def _signal_all(self, number: int) -> list[int]:
        """It repeats until it finds no new process, since one may fork while the others are listed."""
        done: list[int] = []
        found = [self._first.pid] if self._first.returncode is None else _descendants()
        while found:
            for pid in found:
                _signal(pid, number)
            done += found
            found = [pid for pid in _descendants() if pid not in done]
        return done


def _log(text: str) -> None:
    with contextlib.suppress(OSError):
        print(f"paceline: {text}", file=sys.stderr, flush=True)


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in _parents().items():
        children.setdefault(parent, []).append(pid)
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, ())
    return found[1:]


def _parents() -> dict[int, int]:
    """The SDK cannot use psutil."""
    if sys.platform != "linux":
        with subprocess.Popen(["/bin/ps", "-Ao", "pid=,ppid="], stdout=subprocess.PIPE) as listing:
            rows = map(bytes.split, listing.communicate()[0].splitlines())
        return {int(pid): int(parent) for pid, parent in rows if int(pid) != listing.pid}
    parents = {}
    for stat in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parents[int(stat.name)] = int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1])
    return parents


def _original_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own, which would change how a database sorts."""
    if sys.platform != "linux":
        return dict(os.environb)
    variables = filter(None, Path("/proc/self/environ").read_bytes().split(b"\0"))
    return {name: value for name, _, value in (variable.partition(b"=") for variable in variables)}
