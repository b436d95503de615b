"""`paceline archive sync`: sends the runs that wait in an outbox, and the local ones of `spec.archive`."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Sequence

from paceline.archive.layout import Entry
from paceline.archive.store import Archive
from paceline.cli import exits
from paceline.cli.archive.finding import described
from paceline.cli.archive.gathering import packed_runs
from paceline.cli.archive.location import archive_at
from paceline.cli.archive.outbox import Outbox, destinations
from paceline.cli.exits import Stop
from paceline.cli.lookup import KeptRun, kept_runs, suite_runs
from paceline.client.protocol import Client
from paceline.engine.core.damaged_records import DamagedRecord
from paceline.reports.text import one_line
from paceline_sdk.shared.object_store import StoreError


async def sync(client: Client, only: str | None) -> int:
    """`only` is the URL of the one archive to send to."""
    benchmarks = await kept_runs(client)
    by_spec = _waiting_by_url([*benchmarks, *await suite_runs(client)])
    problems, sent = [], 0
    for url in [only] if only else sorted({*destinations(), *by_spec}):
        try:
            archive = archive_at(url)
            entries = await asyncio.to_thread(Outbox(archive).send)
            entries += await _send(client, by_spec.get(url, ()), benchmarks, archive)
        except (StoreError, DamagedRecord) as error:
            problems.append(one_line(f"runs still wait for the archive: {error}"))
            continue
        sent += len(entries)
        for entry in entries:
            print(one_line(f"Archived {described(entry)} in {url}"))
    if problems:
        raise Stop(exits.RUN_FAILED, *problems)
    if not sent:
        print(one_line(f"No run waits for {only or 'an archive'}."), file=sys.stderr)
    return exits.PASSED


def _waiting_by_url(runs: Sequence[KeptRun]) -> dict[str, list[KeptRun]]:
    """A name's latest run has adopted the earlier ones that wait, and its URL is the one that counts."""
    latest = {(run.owner.kind, run.owner.name): run.owner for run in runs}
    waiting = defaultdict(list)
    for run in runs:
        owner = latest[run.owner.kind, run.owner.name]
        settings, state = owner.spec.get("archive"), owner.status.get("archive") or {}
        if settings and run.summary.result_record and run.summary.run in state.get("waiting", ()):
            waiting[settings["url"].rstrip("/")].append(run)
    return waiting


async def _send(
    client: Client, runs: Sequence[KeptRun], benchmarks: Sequence[KeptRun], archive: Archive
) -> list[Entry]:
    """The runs that were new. They stay in the status, until the next run finds them in the archive."""
    new = []
    for run in runs:
        async for packed in packed_runs(client, run, benchmarks):
            if await asyncio.to_thread(archive.write, packed) and not packed.summary.step_of:
                new.append(Entry.of(packed.summary))
    return new
