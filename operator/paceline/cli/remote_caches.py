"""Listing and pruning a remote cache. The CLI talks to the store itself, with this shell's credentials."""

import json
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rich.filesize import decimal

from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.reports.tables import console_for, print_table
from paceline.reports.text import one_line
from paceline_sdk.shared.object_store import ObjectInfo, Store, StoreError, to_url
from paceline_sdk.shared.remote_entries import KEYS, ROOT, Damaged, read_entry

ABANDONED_AFTER = 24 * 3600.0
"""A push that has written nothing for this long has ended."""
_HEADINGS = ("cache", "key", "state", "stored", "pushed", "only for")


@dataclass
class Stored:
    """A complete entry, an unreadable `entry.json`, or an upload that no entry names."""

    folder: str
    state: str
    objects: list[ObjectInfo]
    """An entry's `entry.json` is first, so that it is invisible before any part of it is deleted."""
    entry: Json = field(default_factory=dict)

    @property
    def written_at(self) -> float:
        return max(each.modified for each in self.objects).timestamp()

    def as_json(self) -> Json:
        return {
            "cache": self.entry.get("dataCache"),
            "key": self.folder.split("/")[1].partition("-")[0],
            "state": self.state,
            "match": self.entry.get("match"),
            "bytes": self.entry.get("bytes"),
            "storedBytes": sum(each.size for each in self.objects),
            "pushedAt": f"{datetime.fromtimestamp(self.written_at, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "folder": self.folder,
        }


def list_remote(location: str, name: str | None, output: str) -> int:
    store = _open(location)
    rows = [each.as_json() for each in _contents(store) if name in (None, each.entry.get("dataCache"))]
    if output == "json":
        print(json.dumps(rows, indent=2))
    elif not rows:
        print("no entries")
    else:
        print_table(console_for(sys.stdout), _HEADINGS, list(map(_cells, rows)), left=(0, 1, 2, 4, 5))
    return exits.PASSED


def prune_remote(
    location: str, name: str | None, older_than: float | None, keep: int | None, dry_run: bool, output: str
) -> int:
    store, rows = _open(location), []
    verb, contents = "Would remove" if dry_run else "Removed", _contents(store)
    if name is not None and name not in (names := {it.entry["dataCache"] for it in contents if it.entry}):
        print(
            one_line(f"warning: {store.url} has no entry of {name}{suggestion(name, names)}"), file=sys.stderr
        )
    for each in _unwanted(contents, name, older_than, keep):
        try:
            store.delete([] if dry_run else [info.key for info in each.objects])
        except StoreError as error:
            raise Stop(exits.RUN_FAILED, str(error)) from None
        rows.append(row := each.as_json())
        if output != "json":
            cache, key, state, size, pushed, _ = _cells(row)
            what = f"{cache} {key}" if state == "complete" else f"{state} {each.folder}"
            print(f"{verb} {what}: {size}, pushed {pushed}", flush=True)
    if output == "json":
        print(json.dumps(rows, indent=2))
    total = f"{verb} {len(rows):,} from {store.url}: {decimal(sum(row['storedBytes'] for row in rows))}"
    print(one_line(total if rows else f"There is nothing to remove from {store.url}"), file=sys.stderr)
    return exits.PASSED


def _unwanted(
    contents: list[Stored], name: str | None, older_than: float | None, keep: int | None
) -> Iterator[Stored]:
    now, newer = time.time(), Counter[str]()
    for each in contents:
        age = now - each.written_at
        if each.state != "complete":
            if age >= ABANDONED_AFTER:
                yield each
        elif name in (None, cache := each.entry["dataCache"]) and (older_than, keep) != (None, None):
            newer[cache] += 1
            if newer[cache] > (keep or 0) and (older_than is None or age >= older_than):
                yield each


def _contents(store: Store) -> list[Stored]:
    """Everything that pushes have written, newest first. Other objects are never touched."""
    folders: dict[str, dict[str | None, list[ObjectInfo]]] = defaultdict(lambda: defaultdict(list))
    try:
        store.require_folder()
        for info in store.objects(ROOT):
            if match := KEYS.fullmatch(info.key):
                folders[match["folder"]][match["upload"]].append(info)
        found = [each for folder, uploads in folders.items() for each in _in_folder(store, folder, uploads)]
    except StoreError as error:
        raise Stop(exits.RUN_FAILED, str(error)) from None
    return sorted(found, key=lambda each: (-each.written_at, each.folder))


def _in_folder(store: Store, folder: str, uploads: dict[str | None, list[ObjectInfo]]) -> Iterator[Stored]:
    if index := uploads.pop(None, None):
        try:
            if entry := read_entry(store, folder):
                yield Stored(folder, "complete", index + uploads.pop(entry["upload"], []), entry)
        except Damaged:
            yield Stored(folder, "damaged", index)
    for upload, objects in uploads.items():
        yield Stored(f"{folder}/{upload}", "orphaned", objects)


def _cells(row: Json) -> list[str]:
    match = " ".join(f"{name}={value!s:.40}" for name, value in (row["match"] or {}).items())
    cells = row["cache"] or "-", row["key"][:12], row["state"], decimal(row["storedBytes"]), row["pushedAt"]
    return list(map(one_line, (*cells, match)))


def _open(location: str) -> Store:
    try:
        return Store(to_url(location))
    except (ValueError, StoreError) as error:
        raise Stop(exits.BAD_INPUT, str(error)) from None
