"""Reading a volume's data as a tar stream. Owners are left out, since files belong to whoever pulls them."""

import os
import stat
import tarfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from paceline_sdk.shared.trees import walk

SPARSE = {"comment": "sparse"}
"""Marks a file that has holes. Its zeros are in the stream, so any tar can unpack it."""
_CHUNK = 1 << 20


def pack(data: Path) -> Iterator[bytes]:
    first_names: dict[tuple[int, int], str] = {}
    for name, status in chain([(".", data.stat())], walk(data)):
        header = _header(data, name, status, first_names)
        yield header.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")
        if header.size:
            yield from _content(data / name, header.size)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _header(
    data: Path, name: str, status: os.stat_result, first_names: dict[tuple[int, int], str]
) -> tarfile.TarInfo:
    header, mode = tarfile.TarInfo(name), status.st_mode
    header.mode = stat.S_IMODE(mode)
    seconds, nanoseconds = divmod(max(status.st_mtime_ns, 0), 10**9)
    extended = {"mtime": f"{seconds}.{nanoseconds:09}"}
    if stat.S_ISDIR(mode):
        header.type = tarfile.DIRTYPE
    elif (
        status.st_nlink > 1
        and (first := first_names.setdefault((status.st_dev, status.st_ino), name)) != name
    ):
        header.type, header.linkname = tarfile.LNKTYPE, first
    elif stat.S_ISLNK(mode):
        header.type = tarfile.SYMTYPE
        header.linkname = os.readlink(data / name)  # noqa: PTH115 (a Path would drop a closing slash)
    elif stat.S_ISFIFO(mode):
        header.type = tarfile.FIFOTYPE
    elif stat.S_ISREG(mode):
        header.size = status.st_size
        extended |= SPARSE if status.st_blocks * 512 < status.st_size else {}
    else:
        raise OSError(f"{name!r:.200} is a device or a socket, which a remote cache does not hold")
    header.pax_headers = extended
    return header


def _content(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as reader:
        left = size
        while left:
            if not (chunk := reader.read(min(left, _CHUNK))):
                raise OSError(f"{path.name!r:.200} shrank while it was read")
            left -= len(chunk)
            yield chunk
    yield bytes(-size % tarfile.BLOCKSIZE)
