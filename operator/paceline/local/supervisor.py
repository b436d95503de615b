"""Starts the CLI's programs, and ends every process that they have started, even if the CLI is killed.

For each program the CLI sends this process a socket, and it forks a supervisor, which is far quicker than
starting Python. On Linux a supervisor is a subreaper and inherits its program's orphans, so none escapes by
`setsid` or by forking twice. It ends them when the program ends, as a container would.

The CLI writes one line of JSON with the arguments for Popen, and later STOP or KILL. The supervisor answers
with `{"pid", "supervisor"}` or `{"error"}`, and finally with `{"code"}`. If the socket closes, the CLI has
ended. This file runs as a script, and uses only the standard library.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from typing import Any

STOP, KILL = b"s", b"k"
_GRACE = 2.0
_PR_SET_CHILD_SUBREAPER = 36


class _Supervisor:
    """Waits for one program, and ends the processes that it leaves behind."""

    def __init__(self, program: int) -> None:
        self._program = program
        self.code: int | None = None
        self._handles_sigterm = False

    def follow(self, cli: socket.socket, child_ended: int) -> None:
        """Returns when the program has ended or is to be killed."""
        while self._reap() and self.code is None:
            ready, _, _ = select.select([cli.fileno(), child_ended], [], [])
            if child_ended in ready:
                os.read(child_ended, 4096)
                continue
            order = b""
            with contextlib.suppress(ConnectionError):
                order = cli.recv(1)
            if order == STOP:
                # As in a container, only the first process gets SIGTERM, and it stops its own children.
                self._handles_sigterm = _handles(self._program, signal.SIGTERM)
                _signal(self._program, signal.SIGTERM)
                continue
            if order != KILL:
                self._ask_all_to_end()
            return

    def kill_all(self) -> None:
        """Repeats until no child is left, because the children of a killed process become ours."""
        _signal(-self._program, signal.SIGKILL)
        while self._reap():
            children = _children() | ({self._program} if self.code is None else set())
            if not [child for child in children if _signal(child, signal.SIGKILL)]:
                return  # what is left belongs to another user
            time.sleep(0.002)

    def _ask_all_to_end(self) -> None:
        for group in {os.getpgid(child) for child in _children()} | {self._program}:
            _signal(-group, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE
        while (self._reap() or _signal(-self._program, 0)) and time.monotonic() < deadline:
            time.sleep(0.02)

    def _reap(self) -> bool:
        """Collects the children that have ended, and returns whether any is still running."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._program:
                    self.code = os.waitstatus_to_exitcode(ended[1])
                    if self._handles_sigterm and self.code == -signal.SIGTERM:
                        # Like etcd, it shut down and then raised the signal again. A shell would say this.
                        self.code = 128 + signal.SIGTERM
        except ChildProcessError:
            return False
        return True


def _signal(target: int, number: int) -> bool:
    """Returns whether the signal was sent. A negative target is a process group."""
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _handles(pid: int, number: int) -> bool:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/status", "rb") as status:  # noqa: PTH123
        return any(line.startswith(b"SigCgt:") and int(line[7:], 16) >> (number - 1) & 1 for line in status)
    return False


def _children() -> set[int]:
    found = set()
    for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as stat:  # noqa: PTH123
            if stat.read().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                found.add(int(name))
    return found


def _answer(cli: socket.socket, **fields: Any) -> None:
    with contextlib.suppress(ConnectionError):
        cli.sendall(f"{json.dumps(fields)}\n".encode())


def _supervise(cli: socket.socket, lock: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    child_ended, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    # A service manager may send SIGTERM to all of the CLI's processes, and this one must be the last to end.
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    try:
        launch = json.loads(cli.makefile("rb").readline())
        with open(launch.pop("log"), "ab") as log:  # noqa: PTH123 (pathlib is slow to import)
            program = subprocess.Popen(
                **launch,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
            )
    except (OSError, ValueError) as error:
        _answer(cli, error=str(error))
        return
    _answer(cli, pid=program.pid, supervisor=os.getpid())
    supervisor = _Supervisor(program.pid)
    try:
        supervisor.follow(cli, child_ended)
    finally:
        supervisor.kill_all()
    _answer(cli, code=supervisor.code)


def main() -> None:
    requests = socket.socket(fileno=sys.stdin.fileno())
    signal.signal(signal.SIGTERM, lambda *_: None)
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        # If no process can be forked, the CLI learns it from the closed connection.
        with contextlib.suppress(OSError):
            if os.fork() == 0:
                try:
                    requests.close()
                    _supervise(socket.socket(fileno=descriptors[0]), descriptors[1])
                finally:
                    os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    main()
