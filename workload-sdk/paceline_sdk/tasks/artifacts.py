"""Listing and reading a worker's artifacts folder.

No symbolic link is followed, so nothing outside the folder is ever read. The user's threads may still be
changing the folder, so each path is opened one name at a time, from the folder above it.
"""

import contextlib
import os
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from paceline_sdk.shared.artifacts import DROPPED_NAMED, FILES, NAME_BYTES, name_problem
from paceline_sdk.shared.values import Json

# A folder with millions of files must not hold up the worker's report.
_MOST_ENTRIES = 100_000
# Without O_NONBLOCK, opening a file that has been replaced by a pipe would wait for a writer.
_NO_LINK = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def has_entries(folder: Path) -> bool:
    """A folder that may not be read counts as having some, so that the run warns of it."""
    try:
        with os.scandir(folder) as entries:
            return any(True for _ in entries)
    except OSError as error:
        return isinstance(error, PermissionError)


class ArtifactListing:
    """The files of a folder that can be kept, and those that cannot."""

    def __init__(self, folder: Path) -> None:
        self.files: list[tuple[str, int]] = []
        """Names and sizes. The smallest come first, so that one large file does not push out the others."""
        self.dropped: list[tuple[str, str]] = []
        """Names and causes."""
        self._folder = folder
        for name, size_or_cause in islice(self._walk(""), _MOST_ENTRIES):
            if isinstance(size_or_cause, int):
                self.files.append((name, size_or_cause))
            elif size_or_cause:
                self.dropped.append((name, size_or_cause))
        self.files.sort(key=lambda file: (file[1], file[0]))
        self.dropped.sort()
        self.dropped += [(name, f"more than {FILES:,} files") for name, _ in self.files[FILES:]]
        del self.files[FILES:]

    def as_json(self) -> Json:
        """The `artifacts` of a report."""
        return {
            "files": [{"name": name, "size": size} for name, size in self.files],
            "dropped": [
                {"name": name.encode(errors="backslashreplace").decode()[:NAME_BYTES], "cause": cause}
                for name, cause in self.dropped[:DROPPED_NAMED]
            ],
            "droppedCount": len(self.dropped),
        }

    def drop(self, causes: dict[str, str]) -> None:
        """Give up files that could not be read, by their names."""
        self.files = [file for file in self.files if file[0] not in causes]
        self.dropped[:0] = causes.items()

    def read(self, name: str, offset: int, size: int) -> bytes:
        """Exactly `size` bytes, or an OSError. So a log that has grown is kept as it was when listed."""
        with self._opened(name) as descriptor:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise OSError("it is no longer a plain file")
            with open(descriptor, "rb", closefd=False) as file:
                file.seek(offset)
                content = file.read(size)
        if len(content) < size:
            raise OSError("it became shorter while it was read")
        return content

    def _walk(self, folder: str) -> Iterator[tuple[str, int | str | None]]:
        """Each entry with its size, or with why it is dropped, or with None if it is a folder."""
        try:
            with self._opened(folder) as descriptor, os.scandir(descriptor) as entries:
                found = [(f"{folder}{each.name}", _status(each)) for each in islice(entries, _MOST_ENTRIES)]
        except OSError as error:
            yield folder or ".", cause_of(error)
            return
        for name, status in found:
            if status is None:
                continue
            if problem := name_problem(name):
                yield name, problem
            elif stat.S_ISDIR(status.st_mode):
                yield name, None
                yield from self._walk(f"{name}/")
            elif stat.S_ISREG(status.st_mode):
                yield name, status.st_size
            else:
                yield name, "a symbolic link" if stat.S_ISLNK(status.st_mode) else "not a plain file"

    @contextlib.contextmanager
    def _opened(self, name: str) -> Iterator[int]:
        descriptor = os.open(self._folder, _NO_LINK)
        try:
            for part in filter(None, name.split("/")):
                descriptor, above = os.open(part, _NO_LINK, dir_fd=descriptor), descriptor
                os.close(above)
            yield descriptor
        finally:
            os.close(descriptor)


def cause_of(error: OSError) -> str:
    return f"it cannot be read: {error.strerror}" if error.strerror else str(error)


def _status(entry: os.DirEntry[str]) -> os.stat_result | None:
    """None for an entry that has been deleted since its folder was read."""
    try:
        return entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None
