"""The helper: a worker that waits beside a command, and reports for it once it has ended.

The command may run in an image that has no Python. The helper runs in Paceline's own, and shares the work
directory with it. It gets its assignment from the gate, in a file, because the coordinator gives none once a
task is stopping, and a command can fail before its helper has started.
"""

import contextlib
import json
import os
import signal
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.command_watch import CommandProcess, CommandWatch, command_watch
from paceline_sdk.tasks.control import Control

_ASSIGNMENT = "helper.json"
_POLL = 0.05
# A command that is stopped has this many seconds to write its last files. The helper itself has 4.
_COMMAND_GRACE = 3.0


@dataclass(frozen=True)
class CommandSpan:
    """When a command ran."""

    start_at: float
    """The round's barrier, in Unix time on the coordinator's clock."""
    begin: float
    """When the command started, in seconds from `start_at`."""
    end: float
    exact: bool
    """False for a command that ended before the helper saw it. The span then only contains it."""


def hand_over(assignment: Json, workdir: Path, start: int, start_at: float | None) -> None:
    """Called by the gate. `start` is the barrier on the monotonic clock, which a pod's containers share."""
    (workdir / "artifacts").mkdir(exist_ok=True)
    fields = {name: assignment[name] for name in ("index", "total", "helper")}
    barrier = {"start": start / 1e9, "startAt": start_at}
    (workdir / _ASSIGNMENT).write_text(json.dumps({"kind": "helper", **fields, **barrier}), encoding="ascii")


def handed_over(workdir: Path) -> Json:
    return dict(json.loads((workdir / _ASSIGNMENT).read_bytes()))


def run_helper(assignment: Json, workdir: Path, control: Control, all_ended: threading.Event) -> Json | None:
    """The result for the command, or None if it was stopped. `all_ended` is set by the order `collect`."""
    span = await_command(assignment, command_watch(workdir), control, all_ended)
    if span is None:
        return None
    if not assignment["helper"].get("latencies"):
        return {"begin": span.begin, "end": span.end} if assignment["helper"].get("timed") else {}
    # Reading takes CPU from commands that still run. And if one fails, that is the cause to report, not the
    # log that it left unfinished.
    while not all_ended.wait(_POLL):
        if control.stopping.is_set():
            return None
    return _measure(assignment, workdir / "artifacts", span, control)


def _measure(assignment: Json, folder: Path, span: CommandSpan, control: Control) -> Json | None:
    """Read the latency logs. They stay among the artifacts only if that fails, or the spec asks for it."""
    from paceline_sdk.latency_logs import CommandRun, log_files, read_latency_logs

    spec, local_start = (
        assignment["helper"]["latencies"],
        time.time() - time.monotonic() + assignment["start"],
    )
    run = CommandRun(span.start_at, local_start, span.begin, span.end)
    measurement = read_latency_logs(folder, spec, run, assignment["total"], control.stopping)
    for path in log_files(folder, spec) if measurement and not spec.get("keep") else ():
        # One in a folder of the command's own user may stay, and is then an artifact like any other.
        with contextlib.suppress(OSError):
            path.unlink()
    return measurement


def await_command(
    assignment: Json, watch: CommandWatch, control: Control, all_ended: threading.Event
) -> CommandSpan | None:
    """Wait until the command has ended. If the task is stopped first, stop the command and return None."""
    start, start_at = assignment["start"], assignment["startAt"]
    while True:
        told, command = all_ended.is_set(), watch.poll()
        if command and command.ended is not None:
            begin = max(command.started - start, 0.0)
            return CommandSpan(start_at, begin, max(command.ended - start, begin), exact=True)
        if told:
            return CommandSpan(start_at, 0.0, max(time.monotonic() - start, 0.0), exact=False)
        if control.stopping.wait(_POLL):
            _stop_command(watch)
            return None


def _stop_command(watch: CommandWatch) -> None:
    """Many tools write their summary when they get SIGTERM, so the files are collected only after that."""
    command = watch.poll()
    if command is None or command.ended is not None:
        return
    with contextlib.suppress(OSError):
        os.kill(command.pid, signal.SIGTERM)
    deadline = time.monotonic() + _COMMAND_GRACE
    while _is_running(watch.poll()) and time.monotonic() < deadline:
        time.sleep(_POLL)


def _is_running(command: CommandProcess | None) -> bool:
    return command is not None and command.ended is None
