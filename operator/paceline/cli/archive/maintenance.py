"""`paceline archive import` and `prune`."""

import asyncio
import json
import sys
from collections.abc import Sequence

from paceline.api.base import Json
from paceline.archive import pruning
from paceline.archive.layout import Entry
from paceline.archive.pruning import Removal
from paceline.cli import exits
from paceline.cli.archive.finding import described, in_place, named_entries
from paceline.cli.archive.gathering import packed_runs
from paceline.cli.archive.location import open_archive, store_errors
from paceline.cli.exits import Stop
from paceline.cli.lookup import find_runs, kept_runs, suite_runs
from paceline.cli.run_names import ID_REFERENCE
from paceline.cli.targets import Target
from paceline.client.protocol import Client
from paceline.engine.archived_runs import run_id
from paceline.engine.core.damaged_records import DamagedRecord
from paceline.reports.quantities import format_bytes
from paceline.reports.text import one_line


async def import_runs(client: Client, name: str | None, target: Target) -> int:
    """A damaged run is named, and the others are still archived."""
    archive, benchmarks = open_archive(target), await kept_runs(client)
    runs = await find_runs(client, name, target) if name else [*benchmarks, *await suite_runs(client)]
    if name and runs[0].owner.suite:
        raise Stop(exits.BAD_INPUT, f"{name} is a suite's step, which is archived with it: name the suite")
    problems = list(dict.fromkeys(run.owner.damage for run in runs if run.owner.damage))
    ended = [run for run in runs if run.ended and not run.owner.suite and not run.owner.damage]
    new = known = 0
    with store_errors():
        there = {entry.id for entry in archive.entries()}
        for run in ended:
            if run_id(run.owner, run.summary) in there:
                known += 1
            elif not run.summary.result_record:
                _note(f"warning: {run.reference} has left no result ({run.summary.reason})")
            else:
                try:
                    async for packed in packed_runs(client, run, benchmarks):
                        await asyncio.to_thread(archive.write, packed)
                except DamagedRecord as error:
                    problems.append(f"{run.reference} is not archived: {error}")
                else:
                    new += 1
                    print(f"Archived {described(Entry.of(packed.summary))}", flush=True)
    _note(f"Archived {_runs(new)} in {archive.url}" + (f", which had {known:,} already" if known else ""))
    if problems:
        raise Stop(exits.RUN_FAILED, *map(one_line, problems))
    return exits.PASSED


def prune(
    name: str | None,
    target: Target,
    *,
    older_than: float | None,
    keep: int | None,
    dry_run: bool,
    output: str,
) -> int:
    archive, one_run = open_archive(target), bool(name and ID_REFERENCE.fullmatch(name))
    if one_run and (older_than is not None or keep is not None):
        raise Stop(exits.BAD_INPUT, f"{name} is one run: leave out --older-than and --keep to remove it")
    if name and not one_run and older_than is None and keep is None:
        raise Stop(exits.BAD_INPUT, f"say which runs of {name} to remove, with --older-than or --keep")
    if target.context or (target.cluster and not target.namespace):
        raise Stop(exits.BAD_INPUT, "an archive knows namespaces, but no cluster or context: give only -n")
    done: list[Removal] = []
    with store_errors():
        if target.archive:
            archive.store.require_folder()
        entries = named_entries(archive, name, target) if name else in_place(archive.entries(), target)
        chosen = entries if one_run else pruning.expired(entries, older_than, keep)
        try:
            for removal in pruning.removals(archive, chosen, abandoned=name is None):
                if not dry_run:
                    pruning.remove(archive, removal)
                done.append(removal)
                if output != "json":
                    print(f"{'Would remove' if dry_run else 'Removed'} {_in_words(removal)}", flush=True)
        finally:
            if output == "json":
                print(json.dumps([_as_json(each) for each in done], indent=2))
    _note(_total(done, archive.url, dry_run=dry_run))
    return exits.PASSED


def _in_words(removal: Removal) -> str:
    size = format_bytes(removal.size)
    if removal.entry is None:
        return f"an abandoned, half-written copy of @{removal.id}: {size}"
    steps = f" with {removal.steps:,} {'step' if removal.steps == 1 else 'steps'}" if removal.steps else ""
    why = ", a step whose suite's run is not there" if removal.abandoned else ""
    return f"{described(removal.entry)}{steps}{why}: {size}"


def _as_json(removal: Removal) -> Json:
    entry = removal.entry
    return {
        "id": removal.id,
        "name": entry and entry.name,
        "run": entry and entry.run,
        "namespace": entry and entry.namespace,
        "steps": removal.steps,
        "abandoned": removal.abandoned,
        "size": removal.size,
    }


def _total(removals: Sequence[Removal], url: str, *, dry_run: bool) -> str:
    if not removals:
        return f"There is nothing to remove from {url}"
    abandoned = sum(each.abandoned for each in removals)
    what = _runs(len(removals) - abandoned) + (f" and {abandoned:,} abandoned" if abandoned else "")
    size = format_bytes(sum(each.size for each in removals))
    return f"{'Would remove' if dry_run else 'Removed'} {what} from {url}: {size}"


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"


def _note(text: str) -> None:
    print(one_line(text), file=sys.stderr)
