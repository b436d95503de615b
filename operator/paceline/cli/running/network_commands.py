"""Runs the `start` and `end` commands of a Caliper network file around a run.

They run on this machine also for a cluster, since that is where Caliper's manager runs them, and where the
user's docker, helm or kubectl is.
"""

import asyncio
import contextlib
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from paceline.cli.exits import RUN_FAILED, Stop
from paceline.cli.manifests.project import NetworkCommands
from paceline.cli.progress import ProgressDisplay


@contextlib.asynccontextmanager
async def network_running(commands: NetworkCommands, display: ProgressDisplay) -> AsyncIterator[None]:
    """As in Caliper, `end` runs even if `start` failed, since that may have started a part of the network."""
    try:
        await _run("start", commands.start, commands.folder, display)
        yield
    except BaseException:
        try:
            await _run("end", commands.end, commands.folder, display)
        except Stop as second:
            display.note(str(second))
        raise
    await _run("end", commands.end, commands.folder, display)


async def _run(step: str, command: str | None, folder: Path, display: ProgressDisplay) -> None:
    if command:
        display.note(f"Running the network file's {step} command.")
        # Standard output is kept for the result.
        process = await asyncio.create_subprocess_shell(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr.fileno()
        )
        if code := await process.wait():
            raise Stop(RUN_FAILED, f"the network file's caliper.command.{step} exited with code {code}")
