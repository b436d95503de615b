"""Opens the archive that a command uses: the one that the user has named, or the one in PACELINE_HOME."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from paceline.archive.store import Archive
from paceline.cli.exits import BAD_INPUT, RUN_FAILED, Stop
from paceline.cli.targets import NO_ARCHIVE, Target
from paceline.local.home import Home
from paceline.reports.text import one_line
from paceline_sdk.shared.object_store import TIMEOUT_VARIABLE, StoreError

# A person or a CI job is waiting, so a request is given up sooner than in a task.
_TIMEOUT = 20.0


def home_folder() -> Path:
    return Home().path / "archive"


def open_archive(target: Target) -> Archive:
    if target.archive == NO_ARCHIVE:
        raise Stop(BAD_INPUT, f"the archive is turned off with '{NO_ARCHIVE}': name one with --archive URL")
    with store_errors():
        return archive_at(target.archive or home_folder().resolve().as_uri())


def archive_at(url: str) -> Archive:
    try:
        return Archive(url, timeout=None if os.environ.get(TIMEOUT_VARIABLE) else _TIMEOUT, retries=2)
    except ValueError as error:  # only a path below PACELINE_HOME is not checked by now
        raise StoreError("invalid", "PACELINE_HOME", str(error)) from None


@contextlib.contextmanager
def store_errors(*before: str) -> Iterator[None]:
    """End the command if the archive fails, with these lines before the cause."""
    try:
        yield
    except StoreError as error:
        raise Stop(RUN_FAILED, *before, one_line(f"the archive cannot be used: {error}")) from None
