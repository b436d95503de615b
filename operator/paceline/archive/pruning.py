"""Chooses what to remove from an archive, and removes it so that no reader sees half of a run."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from paceline.api.results.archive import RunSummary
from paceline.archive import layout
from paceline.archive.layout import Entry
from paceline.archive.store import Archive
from paceline_sdk.shared.object_store import ObjectInfo, StoreError, folder_of

ABANDONED_AFTER = 24 * 3600
"""For how many seconds nothing must have been written to a half-written run, before it may be removed."""


@dataclass(frozen=True)
class Removal:
    """A run with its steps, or what a writer has abandoned."""

    id: str
    entry: Entry | None
    """None for files that have no summary."""
    abandoned: bool
    steps: int
    size: int
    keys: tuple[str, ...]
    """The summaries come first, so a run is no longer listed when its files begin to go."""


def expired(entries: Iterable[Entry], older_than: float | None, keep: int | None) -> list[Entry]:
    """The runs that are past every limit given. `keep` counts the runs of each name in each namespace."""
    if older_than is None and keep is None:
        return []

    def series(entry: Entry) -> tuple[str, str, str]:
        return entry.group, entry.name, entry.namespace or ""

    chosen, now = [], time.time()
    for _, group in groupby(sorted(entries, key=series), key=series):
        surplus = sorted(group, reverse=True)[keep or 0 :]
        chosen += [each for each in surplus if older_than is None or now - each.finished_at > older_than]
    return sorted(chosen)


def removals(archive: Archive, runs: Sequence[Entry], *, abandoned: bool) -> list[Removal]:
    """What removing these runs takes, and if `abandoned`, what else has been left half-written."""
    # The files are listed before the summaries, so a run that is completed meanwhile is seen as complete.
    contents = _Contents(archive)
    found = [contents.removal(entry, abandoned=False) for entry in runs]
    return [*found, *(contents.abandoned({each.id for each in runs}) if abandoned else ())]


def remove(archive: Archive, removal: Removal) -> None:
    if root := folder_of(archive.url):
        for key in removal.keys:
            if not (root / key).parent.resolve().is_relative_to(root.resolve()):
                raise StoreError(
                    "invalid", f"{archive.url}/{key}", "a symbolic link leads out of the archive"
                )
    archive.store.delete(removal.keys)


class _Contents:
    """Everything in an archive that is Paceline's. Any other file is never touched."""

    def __init__(self, archive: Archive) -> None:
        self._folders: dict[str, dict[str, list[ObjectInfo]]] = defaultdict(dict)
        for each in archive.store.objects(layout.RUNS):
            if (folder := layout.FOLDER.match(each.key)) and each.key[folder.end() :].startswith("/"):
                self._folders[folder["id"]].setdefault(folder[0], []).append(each)
        listed = archive.store.objects(layout.SUMMARIES)
        self._entries = {entry: each for each in listed if (entry := Entry.parse(each.key))}
        self._summaries = {each.id: each for each in archive.summaries(list(self._entries))[0]}
        self._steps: dict[str, list[RunSummary]] = defaultdict(list)
        for summary in self._summaries.values():
            if summary.step_of:
                self._steps[summary.step_of.id].append(summary)

    def removal(self, entry: Entry, *, abandoned: bool) -> Removal:
        entries = [entry, *map(Entry.of, self._steps.get(entry.id, ()))]
        objects = [self._entries[each] for each in entries if each in self._entries]
        objects += [file for each in entries for files in self._folders[each.id].values() for file in files]
        size, keys = sum(each.size for each in objects), tuple(each.key for each in objects)
        return Removal(entry.id, entry, abandoned, len(entries) - 1, size, keys)

    def abandoned(self, removed: set[str]) -> list[Removal]:
        """The steps whose suite's run never followed, and the folders that no summary names."""
        ids = {entry.id for entry in self._entries}
        orphans = [
            Entry.of(step)
            for suite, steps in self._steps.items()
            if suite not in ids and _are_old([self._entries[Entry.of(step)] for step in steps])
            for step in steps
            if step.id not in removed
        ]
        found = [self.removal(entry, abandoned=True) for entry in sorted(orphans)]
        gone = removed | {each.id for each in orphans}
        gone |= {step.id for suite in removed for step in self._steps.get(suite, ())}
        for id_, folders in sorted(self._folders.items()):
            summary = self._summaries.get(id_)
            if id_ in gone or (id_ in ids and summary is None):  # a damaged summary may name any of them
                continue
            for folder, files in sorted(folders.items()):
                if folder != (summary and summary.folder) and _are_old(files):
                    size, keys = sum(each.size for each in files), tuple(each.key for each in files)
                    found.append(Removal(id_, None, True, 0, size, keys))
        return found


def _are_old(objects: Iterable[ObjectInfo]) -> bool:
    return all(time.time() - each.modified.timestamp() > ABANDONED_AFTER for each in objects)
