"""Removing and handing over the folders that users' programs have made, however deeply they are nested.

The standard library's walks recurse, and a path can be longer than the system allows. So this walk keeps
one folder open at a time, and names everything from there.
"""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def remove_tree(path: Path) -> None:
    """As much as can be removed, also where a program has made its folders read-only."""
    with contextlib.suppress(OSError):
        for parent, name, is_folder in _bottom_up(path, stat.S_IRWXU):
            with contextlib.suppress(OSError):
                (os.rmdir if is_folder else os.unlink)(name, dir_fd=parent)


def change_owner(path: Path, user: int, group: int) -> None:
    for parent, name, _ in _bottom_up(path.resolve(), 0):
        os.chown(name, user, group, dir_fd=parent, follow_symlinks=False)


def _bottom_up(path: Path, rights: int) -> Iterator[tuple[int, str, bool]]:
    """Each item's open parent, its name and whether it is a folder, which comes after what it holds.

    Folders that lack `rights` are given them. Links are not followed.
    """
    current = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    names = [path.name]
    above: list[tuple[os.stat_result, list[str], str]] = []
    try:
        while names or above:
            if not names:
                expected, names, name = above.pop()
                current, left = os.open("..", _FOLDER, dir_fd=current), current
                os.close(left)
                if not os.path.samestat(os.fstat(current), expected):
                    raise OSError(f"a folder in {path} was moved while it was being walked")
                yield current, name, True
            elif (inner := _enter(current, name := names.pop(), rights)) is None:
                yield current, name, False
            else:
                above.append((os.fstat(current), names, name))
                current, left = inner, current
                os.close(left)
                names = os.listdir(current)  # noqa: PTH208 (it is a descriptor)
    finally:
        os.close(current)


def _enter(parent: int, name: str, rights: int) -> int | None:
    """None for anything but a folder that can be opened."""
    with contextlib.suppress(OSError):
        mode = os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode
        if stat.S_ISDIR(mode):
            if mode & rights != rights:
                os.chmod(name, mode | rights, dir_fd=parent)
            return os.open(name, _FOLDER, dir_fd=parent)
    return None
