"""How a helper sees the process of the command beside it.

In a pod the two containers share a process namespace, so the helper looks in /proc. Locally the backend,
which started the command, describes it in a file.
"""

import contextlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class CommandProcess:
    """A command that has started. Instants are on the monotonic clock."""

    pid: int
    started: float
    ended: float | None = None


class CommandWatch(Protocol):
    def poll(self) -> CommandProcess | None:
        """The command's state now, or None if it has not been seen."""


def command_watch(workdir: Path) -> CommandWatch:
    if path := os.environ.get("PACELINE_COMMAND_FILE"):
        return FileWatch(Path(path))
    return NamespaceWatch(Path("/proc"), workdir, Path(os.environ["PACELINE_TOKEN_FILE"]).parent)


class FileWatch:
    """Reads the file that the local backend replaces when the command starts and when it ends."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def poll(self) -> CommandProcess | None:
        try:
            return CommandProcess(**json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return None


class NamespaceWatch:
    """Finds the command among a pod's processes, which may include a service mesh's proxy.

    The command is the first process of the one container that mounts the work directory but not the token.
    """

    def __init__(self, proc: Path, workdir: Path, token_directory: Path) -> None:
        self._proc = proc
        self._workdir = os.fsencode(workdir)
        self._token_directory = os.fsencode(token_directory)
        self._command: CommandProcess | None = None
        self._absent_at = 0.0

    def poll(self) -> CommandProcess | None:
        command, now = self._command, time.monotonic()
        if command is None:
            self._command, self._absent_at = self._find(), now
        elif command.ended is None and not (self._proc / str(command.pid)).exists():
            self._command = CommandProcess(command.pid, command.started, now)
        return self._command

    def _find(self) -> CommandProcess | None:
        """`kubectl exec` adds more processes like the command's, so the oldest is taken."""
        found = []
        for entry in self._proc.iterdir():
            with contextlib.suppress(OSError):  # it has ended meanwhile
                if entry.name.isdecimal() and (ticks := self._start_of_command(entry)) is not None:
                    found.append((ticks, int(entry.name)))
        if not found:
            return None
        ticks, pid = min(found)
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
        # The kernel's figure is when the runtime forked, which is a little before the command itself began.
        return CommandProcess(pid, max(time.monotonic() - age, self._absent_at))

    def _start_of_command(self, process: Path) -> int | None:
        """When the process started, in clock ticks since the boot, or None if it is not the command."""
        name, _, rest = (process / "stat").read_bytes().partition(b"(")[2].rpartition(b")")
        fields = rest.split()
        # A container's first process has its parent outside the namespace, which shows as 0.
        if fields[1:2] != [b"0"] or name.startswith(b"runc:"):
            return None
        mounts = {line.split()[4] for line in (process / "mountinfo").read_bytes().splitlines()}
        return int(fields[19]) if self._workdir in mounts and self._token_directory not in mounts else None
