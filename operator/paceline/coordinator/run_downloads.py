"""Serving an ended run's records to the task that archives them."""

import asyncio
import contextlib
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable

from paceline.api.protocol.assignment import ArchiveAssignment, Assignment
from paceline.coordinator.broker import LONGEST_HOLD
from paceline.coordinator.caller import Refused
from paceline.engine.core.state import ObjectRef

ExportRun = Callable[[ObjectRef, int, str | None], Awaitable[bytes | None]]
"""Takes a resource, a run's number and perhaps a step's name. Gives None if there is no readable result."""

RUNS = re.compile(rb"/v1/runs/([0-9]{1,18})(?:/([a-z0-9.-]{1,253}))?")
_AT_ONCE = 4
"""For all resources together, since each run is in the operator's memory while it is sent."""

log = logging.getLogger(__name__)


async def no_runs(owner: ObjectRef, number: int, step: str | None) -> None:
    return None


class RunDownloads:
    """A task gets only the runs that its assignment lists."""

    def __init__(self, export: ExportRun) -> None:
        self._export = export
        self._slots = asyncio.Semaphore(_AT_ONCE)

    @contextlib.asynccontextmanager
    async def open(
        self, owner: ObjectRef, assignment: Assignment | None, target: re.Match[bytes]
    ) -> AsyncIterator[bytes]:
        number, step = int(target[1]), target[2].decode() if target[2] else None
        runs = assignment.runs if isinstance(assignment, ArchiveAssignment) else ()
        if not any(run.number == number and step in (None, *run.steps) for run in runs):
            raise Refused(403, "the task's assignment names no such run")
        try:
            await asyncio.wait_for(self._slots.acquire(), LONGEST_HOLD)
        except TimeoutError:
            raise Refused(503, "other runs are being sent") from None
        try:
            yield await self._read(owner, number, step)
        finally:
            self._slots.release()

    async def _read(self, owner: ObjectRef, number: int, step: str | None) -> bytes:
        try:
            content = await self._export(owner, number, step)
        except Exception as error:
            log.warning("run %d of %s/%s cannot be read: %r", number, owner.namespace, owner.name, error)
            raise Refused(503, "the run's records cannot be read now") from None
        if content is None:
            raise Refused(410, "the run has no readable result")
        return content
