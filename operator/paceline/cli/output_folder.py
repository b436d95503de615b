"""Writes files below one folder and nowhere else, whatever their names and whatever the folder holds."""

import contextlib
import errno
import os
import secrets
import stat
from pathlib import Path

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class OutputFolder:
    """The folder itself may be a symbolic link, since the user named it. No link below it is followed."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._root = os.open(path, _FOLDER)
        self._written: set[tuple[int, int]] = set()

    def close(self) -> None:
        os.close(self._root)

    def write(self, name: str, content: bytes) -> None:
        """Raises OSError. A file that is there already is replaced, unless this object wrote it."""
        *folders, last = parts = name.split("/")
        if {"", ".", ".."} & set(parts) or "\0" in name:
            raise OSError(errno.EINVAL, "its name is not a plain relative path")
        with contextlib.ExitStack() as opened:
            folder = self._root
            for part in folders:
                folder = _enter(folder, part)
                opened.callback(os.close, folder)
            # Two names can be one file, as on a file system that ignores case.
            if _identity(folder, last) in self._written:
                raise OSError(errno.EEXIST, "another artifact has the same path")
            _replace(folder, last, content)
            self._written.update(filter(None, [_identity(folder, last)]))


def _enter(parent: int, name: str) -> int:
    with contextlib.suppress(FileExistsError):
        os.mkdir(name, dir_fd=parent)
    if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
        raise OSError(errno.ELOOP, f"{name} is a symbolic link")
    return os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=parent)


def _identity(folder: int, name: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino


def _replace(folder: int, name: str, content: bytes) -> None:
    """A rename replaces a symbolic or a hard link, where opening the name would write through it."""
    draft = f".paceline-{secrets.token_hex(8)}"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)
