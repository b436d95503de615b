"""The gate, which holds back a command or a system until it may start. In a pod it is the init container."""

import contextlib
import json
import os
import socket
import sys
import time
from pathlib import Path

from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.calls import calling

# Twice the time for which a cluster's DNS usually keeps an answer.
_DNS_TIMEOUT = 60.0


def run_gate(assignment: Json, workdir: Path, control: Control) -> Json | None:
    (workdir / "context.json").write_text(json.dumps(assignment.get("context", {})), encoding="ascii")
    if folder := os.environ.get("PACELINE_SUPERVISOR_DIR"):
        import subprocess

        with calling("copying the supervisor"):
            subprocess.run(
                [sys.executable, "-I", "-m", "paceline_sdk.supervisor.portable", folder], check=True
            )
    if host := assignment.get("ownHost"):
        _await_own_name(host, control)
    start = control.barrier()
    if start is None or control.stopping.wait(max(start - time.monotonic_ns(), 0) / 1e9):
        return None
    if assignment.get("helper") is not None:
        from paceline_sdk.tasks.helper import hand_over

        hand_over(assignment, workdir, start, control.start_at)
    return {}


def _await_own_name(host: str, control: Control) -> None:
    """Many servers exit if a member's name is not in DNS yet, and after a restart it leads to the old pod.

    If the name never leads here, the system starts all the same, and its own error says what it lacks.
    """
    deadline = time.monotonic() + _DNS_TIMEOUT
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            for family, kind, _, _, address in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM):
                with socket.socket(family, kind) as own:
                    own.bind(address)
            return
        if control.stopping.wait(0.25):
            return
