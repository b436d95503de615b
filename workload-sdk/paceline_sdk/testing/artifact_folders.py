"""The artifacts folders of a unit test's workers."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from paceline_sdk.tasks.artifacts import ArtifactListing, cause_of
from paceline_sdk.testing.results import WorkloadResult


@contextlib.contextmanager
def artifact_folders(root: str | os.PathLike[str] | None, workers: int) -> Iterator[list[Path]]:
    """A folder for each worker. Without `root` they are temporary."""
    # A stuck worker may still be writing, and an error in cleaning up must not hide the test's own.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        if root is None
        else contextlib.nullcontext(root)
    ) as parent:
        folders = [Path(parent, f"worker-{index}").absolute() for index in range(workers)]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        yield folders


def with_artifacts(result: WorkloadResult, folders: list[Path]) -> WorkloadResult:
    """Read the folders by a real worker's rules, apart from the limit on a run's size."""
    for listing in map(ArtifactListing, folders):
        files, dropped = {}, dict(listing.dropped)
        for name, size in sorted(listing.files):
            try:
                files[name] = listing.read(name, 0, size)
            except OSError as error:
                dropped[name] = cause_of(error)
        result.artifacts.append(files)
        result.dropped_artifacts.append(dropped)
    return result
