"""The local side of `spec.archive`: which earlier runs still wait for the store, and their records.

Each local run of a Benchmark is a resource of its own, and no process runs between two commands. So a run
adopts the earlier runs that wait, and archives them with its own.
"""

import contextlib
from collections.abc import Callable, Mapping

from paceline.api.status.archive import ArchiveStatus
from paceline.engine.base_run import kept_scope
from paceline.engine.core.state import Files, ObjectRef
from paceline.local.home import Home
from paceline.local.resource_dir import Damaged, ResourceDir, StateError


def adopt_waiting_runs(
    home: Home, name: str, limit: int, in_use: Callable[[ResourceDir], bool]
) -> ArchiveStatus:
    """The archive's status for a run that is about to be added. `limit` is its historyLimit."""
    folders, waiting = home.runs(name), set[int]()
    for folder in folders:
        with contextlib.suppress(StateError):
            if (run := folder.read()) and run.spec.get("archive"):
                number, state = (
                    int(folder.path.name),
                    ArchiveStatus.model_validate(run.status.get("archive") or {}),
                )
                waiting -= {*(state.adopted or ())} - {*state.waiting}
                # A run whose CLI died before its end never got as far as waiting.
                if (number in state.waiting or state.through < number) and not in_use(folder):
                    waiting.add(number)
    adopting = ArchiveStatus(waiting=sorted(waiting), adopted=sorted(waiting) or None)
    adopting.spare({int(folder.path.name) for folder in folders[::-1][: limit - 1]})
    return adopting


async def export_from_home(home: Home, ref: ObjectRef, number: int, step: str | None) -> bytes | None:
    from paceline.archive.transfer import export_run  # a run without an archive starts sooner without it

    if step:
        folder, number = home.run(step, 1), 1
    else:
        folder = home.run(ref.name, number) if ref.kind == "Benchmark" else home.suite(ref.name)

    async def record(name: str) -> Files | None:
        return folder.record(name)

    async def blobs(name: str) -> Mapping[str, bytes]:
        return folder.blobs(name)

    try:
        owner = folder.read()
    except Damaged:
        return None
    if owner is None:
        return None
    kept = [name for name, child in folder.children("records").items() if child.scope == kept_scope(number)]
    return await export_run(owner, number, kept, record, blobs)
