"""Archives a run that the CLI has followed. Whatever goes wrong here is a warning, and changes no verdict."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from paceline.archive.layout import Entry
from paceline.archive.packing import PackedRun
from paceline.cli.archive.gathering import packed_runs
from paceline.cli.archive.location import home_folder, open_archive
from paceline.cli.archive.outbox import PATIENCE, Outbox, sent_in_words
from paceline.cli.lookup import kept_runs, runs_in
from paceline.cli.targets import Target
from paceline.client.protocol import Client
from paceline.engine.core.state import Kind
from paceline.reports.quantities import format_bytes
from paceline_sdk.shared.object_store import StoreError

# Runs and caches need the disk more than the archive does, so it leaves them the lesser of these two.
_RESERVE_BYTES, _RESERVE_SHARE = 256 * 2**20, 0.05
LARGE = 10**9
_SIZE_CHECK_INTERVAL = 24 * 3600


async def keep(client: Client, target: Target, kind: Kind, name: str, number: int) -> list[str]:
    """Returns what to tell the user."""
    try:
        resource = await client.get(kind, name)
        run = (
            next((run for run in runs_in(resource) if run.summary.run == number), None) if resource else None
        )
        if run is None:
            return [f"warning: {name}/{number} is not archived: it has been deleted"]
        keeper = _Named(target) if target.archive else _AtHome(target)
        async for packed in packed_runs(client, run, await kept_runs(client) if run.of_a_suite else ()):
            await asyncio.to_thread(keeper.write, packed)
        return await asyncio.to_thread(list, keeper.notes(Entry.of(packed.summary)))
    except Exception as error:
        command = target.command("archive", "import", name, *_flag(target))
        return [f"warning: {name}/{number} is not archived: {error}", f"To archive it later: {command}"]


class _AtHome:
    """Writes to the archive in PACELINE_HOME, of which the user hears only if it has grown large."""

    def __init__(self, target: Target) -> None:
        self._archive, self._folder = open_archive(target), home_folder()

    def write(self, run: PackedRun) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        _require_room(self._folder, run)
        self._archive.write(run)

    def notes(self, entry: Entry) -> Iterator[str]:
        """Adding up the size takes a while, so it is done once a day."""
        stamp = self._folder / ".size-checked"
        with contextlib.suppress(OSError, StoreError):
            if stamp.exists() and time.time() - stamp.stat().st_mtime < _SIZE_CHECK_INTERVAL:
                return
            stamp.touch()
            if (size := sum(each.size for each in self._archive.store.objects())) > LARGE:
                advice = "`paceline archive prune --older-than 90d` removes old runs"
                yield f"The archive in {self._folder} has grown to {format_bytes(size)}: {advice}"


class _Named:
    """Writes to the outbox first, so that the run is kept even if the CLI is killed while the store hangs."""

    def __init__(self, target: Target) -> None:
        self._target, self._outbox = target, Outbox(open_archive(target))

    def write(self, run: PackedRun) -> None:
        try:
            self._outbox.folder.mkdir(parents=True, exist_ok=True)
            _require_room(self._outbox.folder, run)
            self._outbox.add(run)
        except (OSError, StoreError):  # the home is full or read-only
            self._outbox.destination.write(run, deadline=time.monotonic() + PATIENCE)

    def notes(self, entry: Entry) -> Iterator[str]:
        outbox, title = self._outbox, f"{entry.name}/{entry.run}"
        try:
            sent = outbox.send(PATIENCE)
        except StoreError as error:
            if entry in outbox.waiting():
                yield f"warning: {title} is not archived yet: {error}"
                yield f"It waits in {outbox.folder} for the next command, or for: paceline archive sync"
                return
            yield f"warning: other runs still wait for the archive: {error}"
            sent = []
        if earlier := [each for each in sent if each != entry]:
            yield sent_in_words(earlier, outbox.destination)
        yield f"Archived {title} as @{entry.id} in {outbox.destination.url}"


def _require_room(folder: Path, run: PackedRun) -> None:
    disk = shutil.disk_usage(folder)
    if disk.free - sum(map(len, run.files.values())) < min(_RESERVE_BYTES, disk.total * _RESERVE_SHARE):
        raise StoreError("full", str(folder), f"only {format_bytes(disk.free)} of its disk are free")


def _flag(target: Target) -> list[str]:
    return ["--archive", target.archive] if target.archive else []
