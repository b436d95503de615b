"""Reads an ended run's records from a backend, and packs them for the archive."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from paceline.archive.packing import PackedRun, Packer, RunRecords, artifact_records
from paceline.cli.lookup import KeptRun
from paceline.client.protocol import Client
from paceline.engine.archived_runs import LOG_SUFFIX, fixed_records, original_uid
from paceline.engine.base_run import kept_scope
from paceline.engine.core.damaged_records import DamagedRecord


async def packed_runs(
    client: Client, run: KeptRun, benchmarks: Sequence[KeptRun]
) -> AsyncIterator[PackedRun]:
    """A suite's steps, which are among `benchmarks`, one at a time, and then the run itself."""
    packer = Packer(await _records_of(client, run))
    for step in run.steps_among(benchmarks) if run.of_a_suite else ():
        if step.ended and step.summary.run == 1 and step.summary.result_record:
            try:
                packed = packer.step(await _records_of(client, step))
            except DamagedRecord:  # the suite's result has the step's main figures
                continue
            yield packed
    yield packer.finish()


async def _records_of(client: Client, run: KeptRun) -> RunRecords:
    owner, number = run.owner, run.summary.run
    found = await client.records(owner, kept_scope(number), LOG_SUFFIX)
    for name in fixed_records(owner, number):
        try:
            found[name] = await client.record(owner, name) or {}
        except DamagedRecord:
            if name == run.summary.result_record:
                raise
    records = RunRecords(owner.kind, owner.name, original_uid(owner), number, found)
    blobs: dict[str, bytes] = {}
    for name in artifact_records(records):
        with contextlib.suppress(DamagedRecord):
            blobs.update(await client.blobs(owner, name))
    return replace(records, blobs=blobs)
