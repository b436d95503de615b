"""Keeps the files that a round's workers wrote.

Their content is stored as a record of blobs, which stays while the run is in the history. A second record
lists them, and is written only after the first is complete. A round without artifacts has neither.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from paceline.api.protocol.artifacts import ArtifactRoom, ReceivedArtifacts
from paceline.api.protocol.report import Report
from paceline.api.reasons import Reason
from paceline.api.results.artifacts import Artifact, DroppedArtifacts, RoundArtifacts
from paceline.api.results.round import RoundWarning
from paceline.engine.benchmark.run import Run
from paceline.engine.core.actions import Delete, WriteBlobs, WriteRecord
from paceline.engine.core.builder import RETRY
from paceline.engine.core.errors import Failure
from paceline.engine.core.naming import digest
from paceline_sdk.shared.artifacts import DROPPED_NAMED, FILES

_LISTING = "artifacts.json"
_NAME_SHOWN = 120


def offer_room(run: Run, index: int, task: str) -> None:
    """Add to the task's orders how much the coordinator may accept from its workers."""
    orders = run.builder.orders
    orders[task] = replace(orders[task], artifact_room=_room(run, index))


def store_artifacts(run: Run, index: int, reports: Mapping[int, Report]) -> bool:
    """Whether the artifacts in these reports are stored, or have been given up, or there are none."""
    name = _listing_record(run, index)
    if name in run.observed.records:
        _delete_unlisted_blobs(run, index)
        return True
    received = {
        worker: report.artifacts
        for worker, report in sorted(reports.items())
        if isinstance(report.artifacts, ReceivedArtifacts)
    }
    if not received:
        return True
    blobs = {file.sha256: file.content for each in received.values() for file in each.received}
    # After a restart other files may fit, so the name depends on the content.
    record = f"{name}-{digest(sorted(blobs))[:12]}"
    refusal = run.observed.refusals.get(record)
    listing = _listing(run, index, received, record)
    if refusal and not refusal.outage:
        listing = _given_up(listing, refusal.explain_refusal("they cannot be stored"))
    files = {_LISTING: json.dumps(listing.dump())}
    if not listing.kept:
        run.builder.store(name, run.work_scope, files)
        return False
    if refusal:
        run.builder.requeue_after(RETRY)
    run.builder.check_refusal(name)
    run.builder.actions.append(
        WriteBlobs(record, run.kept_scope, blobs, then=WriteRecord(name, run.work_scope, files))
    )
    return False


def artifact_warnings(run: Run, index: int) -> list[RoundWarning]:
    dropped = _stored_listing(run, index).dropped
    return [RoundWarning(reason=Reason.ARTIFACTS_DROPPED, message=dropped.message)] if dropped else []


def stored_listings(run: Run) -> list[RoundArtifacts]:
    """Those of the rounds that have a summary, and of the next, which may have failed without one."""
    return [_stored_listing(run, index) for index in range(len(run.status.rounds) + 1)]


def _room(run: Run, index: int) -> ArtifactRoom:
    """What the earlier rounds have left. Each of their listings is read only once."""
    rooms = run.observed.once(run.name("artifacts"), list[ArtifactRoom])
    if not rooms:
        rooms.append(ArtifactRoom(run.observed.platform.artifact_bytes, FILES))
    while len(rooms) <= index:
        kept, last = _stored_listing(run, len(rooms) - 1).kept, rooms[-1]
        rooms.append(ArtifactRoom(last.size - sum(each.size for each in kept), last.files - len(kept)))
    return rooms[index]


def _listing_record(run: Run, index: int) -> str:
    return run.name(f"artifacts-{index + 1}")


def _stored_listing(run: Run, index: int) -> RoundArtifacts:
    try:
        files = run.builder.record(_listing_record(run, index))
        return RoundArtifacts.model_validate(json.loads(files[_LISTING])) if files else RoundArtifacts()
    except Failure as damage:  # a damaged listing must not cost the run its figures
        message = f"the list of its artifacts is lost: {damage.message}"
        label = run.spec.rounds[index].label
        return RoundArtifacts(dropped=DroppedArtifacts(round=label, count=0, message=message))


def _listing(run: Run, index: int, received: Mapping[int, ReceivedArtifacts], record: str) -> RoundArtifacts:
    label = run.spec.rounds[index].label
    kept = [
        Artifact(
            round=label,
            worker=worker,
            name=file.name,
            size=len(file.content),
            sha256=file.sha256,
            record=record,
        )
        for worker, each in received.items()
        for file in sorted(each.received, key=lambda file: file.name)
    ]
    if not (count := sum(each.dropped_count for each in received.values())):
        return RoundArtifacts(kept=kept)
    named = [
        f"{_named(worker, file.name)} ({file.cause})"
        for worker, each in received.items()
        for file in each.dropped
    ]
    limit = (
        f"A run keeps up to {FILES:,} plain files, of {run.observed.platform.artifact_bytes >> 20} MiB in all"
    )
    message = f"{_not_kept(named, count)}. {limit}"
    return RoundArtifacts(kept=kept, dropped=DroppedArtifacts(round=label, count=count, message=message))


def _given_up(listing: RoundArtifacts, why: str) -> RoundArtifacts:
    """The listing of a round whose files the backend has refused."""
    kept, earlier = listing.kept, listing.dropped
    message = f"{_not_kept((_named(each.worker, each.name) for each in kept), len(kept))}; {why}"
    dropped = DroppedArtifacts(round=kept[0].round, count=len(kept), message=message)
    if earlier:
        dropped.count += earlier.count
        dropped.message += f". Besides, {earlier.message}"
    return RoundArtifacts(dropped=dropped)


def _named(worker: int, name: str) -> str:
    return f"{name if len(name) <= _NAME_SHOWN else f'{name[:_NAME_SHOWN]}…'} of worker {worker}"


def _not_kept(names: Iterable[str], count: int) -> str:
    shown = list(names)[:DROPPED_NAMED]
    rest = [f"{count - len(shown):,} more"] if count > len(shown) else []
    return (
        f"{count:,} {'artifact was' if count == 1 else 'artifacts were'} not kept: {', '.join(shown + rest)}"
    )


def _delete_unlisted_blobs(run: Run, index: int) -> None:
    """These are left by an attempt that was refused halfway, or cut short by a restart."""
    prefix = f"{_listing_record(run, index)}-"
    listed = {each.record for each in _stored_listing(run, index).kept}
    for name, child in run.observed.records.items():
        # A long listing's own parts have the same prefix, but the other scope.
        if name.startswith(prefix) and child.scope == run.kept_scope and name not in listed:
            run.builder.actions.append(Delete("record", name, child.uid))
