"""Writing a tar stream into a new folder, and nowhere else.

Two rules see to that. Every item, and every hard link's target, must be directly inside a folder that this
stream has made. And nothing is ever replaced, so such a folder cannot become a link.
"""

import os
import re
import stat
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from paceline_sdk.shared.remote_entries import Damaged
from paceline_sdk.tasks.remote_cache.packing import SPARSE

_HEADER_BYTES = 1 << 20
_HOLE = bytes(1 << 16)
_EARLY_FLUSH = 1 << 20


def unpack(stream: Iterator[bytes], data: Path) -> None:
    """Create `data` and fill it. Raises Damaged for a stream that `pack` cannot have made."""
    reader = _Reader(stream)
    data.mkdir()
    folders: dict[str, tuple[int, int]] = {}
    for header in _headers(reader):
        try:
            if header.isdir():
                if folders or header.name != ".":
                    _inside(data, header.name, folders).mkdir(0o700)
                folders[header.name] = header.mode & 0o7777, _time(header)
            else:
                _create(_inside(data, header.name, folders), header, reader, data, folders)
        except (FileExistsError, FileNotFoundError, ValueError):
            raise Damaged(f"{header.name!r:.200} occurs twice, or links to nothing") from None
    # Folders' attributes come last, since filling a folder changes its time, and its mode may forbid that.
    for name, (mode, time) in reversed(folders.items()):
        os.utime(data / name, ns=(time, time))
        (data / name).chmod(mode)


def _inside(data: Path, name: str, folders: dict[str, tuple[int, int]]) -> Path:
    parent, slash, last = name.rpartition("/")
    if (parent if slash else ".") not in folders or last in ("", ".", ".."):
        raise Damaged(f"{name!r:.200} is not in a folder of the volume")
    return data / name


def _create(
    path: Path, header: tarfile.TarInfo, reader: "_Reader", data: Path, folders: dict[str, tuple[int, int]]
) -> None:
    if header.islnk():
        original = _inside(data, header.linkname, folders)
        if stat.S_ISDIR(original.lstat().st_mode):
            raise Damaged(f"{header.name!r:.200} is a hard link to a folder")
        os.link(original, path, follow_symlinks=False)
        return
    if header.issym():
        path.symlink_to(header.linkname)
    elif header.isfifo():
        os.mkfifo(path, 0o600)
    elif header.type == tarfile.REGTYPE and header.sparse is None and header.size >= 0:
        _write(path, header, reader)
    else:
        raise Damaged(f"{header.name!r:.200} is not a file, a folder, a link or a FIFO")
    time = _time(header)
    os.utime(path, ns=(time, time), follow_symlinks=False)
    if not header.issym():
        # The file now has another owner, whose rights it must not hand out.
        path.chmod(header.mode & 0o1777)


def _write(path: Path, header: tarfile.TarInfo, reader: "_Reader") -> None:
    sparse = SPARSE.items() <= header.pax_headers.items()
    with path.open("xb") as writer:
        for piece in reader.pieces(header.size, len(_HOLE) if sparse else header.size):
            if sparse and bytes(piece) == _HOLE[: len(piece)]:
                writer.seek(len(piece), os.SEEK_CUR)
                continue
            writer.write(piece)
            # This starts the writing to disk, so that the flush at the end has little left to wait for.
            if len(piece) >= _EARLY_FLUSH and hasattr(os, "posix_fadvise"):
                os.posix_fadvise(writer.fileno(), writer.tell() - len(piece), 0, os.POSIX_FADV_DONTNEED)
        if sparse:
            writer.truncate(header.size)


def _time(header: tarfile.TarInfo) -> int:
    found = re.fullmatch(r"([0-9]{1,11})\.([0-9]{9})", header.pax_headers.get("mtime", ""))
    return int(found[1] + found[2]) if found else 0


def _headers(reader: "_Reader") -> Iterator[tarfile.TarInfo]:
    try:
        archive: Any = tarfile.TarFile(fileobj=cast(Any, reader), encoding="utf-8")
        while header := archive.next():
            archive.members.clear()  # It would keep every header.
            yield header
    except (tarfile.TarError, ValueError, IndexError, RecursionError):
        raise Damaged("its parts are not a tar stream") from None


class _Reader:
    """A stream as a file that can only move forwards. A file's content passes through it without a copy."""

    def __init__(self, stream: Iterator[bytes]) -> None:
        self._stream = stream
        self._rest = memoryview(b"")
        self._position = 0

    def pieces(self, size: int, largest: int) -> Iterator[memoryview]:
        while size:
            if not self._rest:
                if (part := next(self._stream, None)) is None:
                    raise Damaged("its parts end too early")
                self._rest = memoryview(part)
            length = min(size, largest, len(self._rest))
            piece, self._rest = self._rest[:length], self._rest[length:]
            self._position += length
            size -= length
            yield piece

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _HEADER_BYTES:
            raise Damaged("its parts are not a tar stream")
        return b"".join(self.pieces(size, size))

    def seek(self, position: int) -> None:
        self.read(position - self._position)

    def tell(self) -> int:
        return self._position
