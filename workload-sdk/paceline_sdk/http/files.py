"""Files as request bodies. A small one is read once, and a large one piece by piece for each request."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from paceline_sdk.http.errors import FileUnreadable
from paceline_sdk.http.writing import checked_fields

IN_MEMORY = 1024 * 1024
_CHUNK = 256 * 1024


class File:
    """A file to send, as a request's `body` or as a value of `multipart`.

    `source` is the file's path, or its content as bytes. `filename` defaults to the last part of the path,
    and `content_type` to `application/octet-stream`.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes,
        *,
        filename: str | None = None,
        content_type: str | None = None,
    ) -> None:
        """Raises ValueError if the file cannot be read."""
        self._source = source if isinstance(source, bytes) else Path(source).absolute()
        self._content_type = content_type or "application/octet-stream"
        checked_fields({"Content-Type": self._content_type})
        if isinstance(source, bytes):
            self._size, name = len(source), "blob"
        else:
            self._size, name = _size_of(os.fspath(source)), Path(source).name
        self._filename = name if filename is None else filename

    def _chunks(self) -> Iterator[bytes]:
        for start in range(0, self._size, _CHUNK):
            count = min(_CHUNK, self._size - start)
            if isinstance(self._source, bytes):
                yield self._source[start : start + count]
            else:
                yield _read(self._source, start, count)


class Upload:
    """A body that is too large to keep in memory."""

    def __init__(self, parts: Sequence[bytes | File]) -> None:
        self._parts = parts
        self._size = sum(part._size if isinstance(part, File) else len(part) for part in parts)

    def __len__(self) -> int:
        return self._size

    def chunks(self) -> Iterator[bytes]:
        for part in self._parts:
            yield from part._chunks() if isinstance(part, File) else (part,)


def body_of(parts: Sequence[bytes | File]) -> bytes | Upload:
    upload = Upload(parts)
    is_large = len(upload) > IN_MEMORY and any(isinstance(part, File) for part in parts)
    return upload if is_large else b"".join(upload.chunks())


def _size_of(path: str) -> int:
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for a writer.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise ValueError(
            f"the file {path!r:.100} cannot be read ({error.strerror}): check its path"
        ) from None
    status = os.fstat(descriptor)
    os.close(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path!r:.100} is not a regular file, so it cannot be sent: name a file")
    return status.st_size


def _read(path: Path, start: int, count: int) -> bytes:
    """The file is opened for each piece, so that an upload in progress holds no second file descriptor."""
    try:
        with path.open("rb") as stream:
            stream.seek(start)
            piece = stream.read(count)
    except OSError as error:
        raise FileUnreadable(f"the file {path} cannot be read any more ({error.strerror})") from None
    if len(piece) < count:
        raise FileUnreadable(f"the file {path} has become shorter: do not change it during a round")
    return piece
