"""A run's records on their way from a backend, through the coordinator, to the task that archives them.

They travel as one line of JSON, followed by the artifacts' bytes end to end.
"""

import contextlib
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace

from paceline.api.status.common import PastRun
from paceline.archive.packing import RunRecords, artifact_records
from paceline.engine.archived_runs import fixed_records, original_uid, record_names
from paceline.engine.core.damaged_records import DamagedRecord
from paceline.engine.core.state import Files, Resource


async def export_run(
    owner: Resource,
    number: int,
    kept: Iterable[str],
    read_record: Callable[[str], Awaitable[Files | None]],
    read_blobs: Callable[[str], Awaitable[Mapping[str, bytes]]],
) -> bytes | None:
    """`kept` names the records in the run's kept scope. None means that it has no readable result."""
    records, listed = {}, {*kept, *fixed_records(owner, number)}
    for name in record_names(owner, PastRun(run=number, phase="Succeeded"), listed):
        with contextlib.suppress(DamagedRecord):
            if (files := await read_record(name)) is not None:
                records[name] = dict(files)
    run = RunRecords(owner.kind, owner.name, original_uid(owner), number, records)
    blobs: dict[str, bytes] = {}
    try:
        names = artifact_records(run)
    except (DamagedRecord, AttributeError, KeyError, TypeError):
        return None
    for name in names:
        blobs.update(await read_blobs(name))
    return encode(replace(run, blobs=blobs))


def encode(run: RunRecords) -> bytes:
    sizes = {sha256: len(content) for sha256, content in run.blobs.items()}
    return b"".join([json.dumps(vars(run) | {"blobs": sizes}).encode(), b"\n", *run.blobs.values()])


def decode(content: bytes) -> RunRecords:
    """Raises ValueError if the content is cut short, or has more than its first line says."""
    start = content.index(b"\n") + 1
    fields, blobs = json.loads(content[:start]), {}
    for sha256, size in fields["blobs"].items():
        blobs[sha256], start = content[start : start + size], start + size
    if start != len(content):
        raise ValueError("the run's records did not arrive whole")
    return RunRecords(**fields | {"blobs": blobs})
