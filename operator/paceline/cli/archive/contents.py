"""`paceline logs` and `paceline artifacts` for an archived run."""

import sys
from collections.abc import Sequence

from paceline.api.masked_json import Masker
from paceline.api.results.artifacts import Artifact
from paceline.api.results.records import RunResult
from paceline.archive.layout import artifact_path
from paceline.archive.store import DamagedRun
from paceline.cli import exits
from paceline.cli.archive.finding import ArchivedRun
from paceline.cli.archive.location import store_errors
from paceline.cli.artifacts import Selection, check_label, show_selected
from paceline.cli.exits import Stop
from paceline.cli.logs import Log, print_logs, say_if_none
from paceline.cli.targets import Target
from paceline.client.protocol import Blobs


def show_archived_logs(run: ArchivedRun, label: str | None, worker: int | None, target: Target) -> int:
    summary, listing = run.summary, target.archive_command("list", run.reference)
    of_a_suite = summary.kind == "BenchmarkSuite"
    if of_a_suite and (label is not None or worker is not None):
        raise Stop(exits.BAD_INPUT, f"--round and --worker are for a suite's steps, which `{listing}` shows")
    with store_errors():
        stored = run.archive.files(summary)
        chosen = [log for log in stored.logs if label in (None, log.round) and worker in (None, log.worker)]
        files = {each.path: each for each in stored.files}
        contents = run.archive.each(lambda log: run.archive.read(summary, files[log.path]), chosen)
    if not chosen and label is not None and isinstance(result := run.result(), RunResult):
        check_label(run.reference, result, label)
    logs = [
        Log(log.title, log.worker, content.decode(errors="replace"))
        for log, content in zip(chosen, contents, strict=True)
    ]
    print_logs([log for log in logs if log.text], Masker(), headed=label is None or worker is None)
    if of_a_suite:
        print(f"Each step of {run.reference} has its own logs: `{listing}` shows them", file=sys.stderr)
    else:
        say_if_none(logs, run.reference, worker)
    return exits.PASSED


async def show_archived_artifacts(run: ArchivedRun, selection: Selection, target: Target) -> int:
    if not isinstance(result := run.result(), RunResult):
        listing = target.archive_command("list", run.reference)
        raise Stop(exits.BAD_INPUT, f"a suite's artifacts belong to its steps, which `{listing}` shows")

    async def read(artifacts: Sequence[Artifact]) -> Blobs:
        def content_of(sha256: str) -> bytes | None:
            try:
                return (
                    run.archive.read(run.summary, file)
                    if (file := files.get(artifact_path(sha256)))
                    else None
                )
            except DamagedRun:  # it is named, and the others are still fetched
                return None

        with store_errors():
            files = {each.path: each for each in run.archive.files(run.summary).files}
            hashes = sorted({each.sha256 for each in artifacts})
            found = zip(hashes, run.archive.each(content_of, hashes), strict=True)
        return {sha256: content for sha256, content in found if content is not None}

    return await show_selected(run.reference, result, selection, read, "the archive")
