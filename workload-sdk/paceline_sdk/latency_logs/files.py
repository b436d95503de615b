"""Finds a command's latency logs, and reads them in blocks of whole lines."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json

LONGEST_LINE = 4 * 1024 * 1024
"""In characters. An interval of an HdrHistogram log with five digits can take a megabyte."""
_BLOCK = 256 * 1024
_QUOTED = 160


class BadLog(TaskError):
    """Logs from which no true figures can be had."""

    def __init__(self, message: str) -> None:
        super().__init__(WorkerReason.INVALID_LATENCY_LOG, f"latencies: {message}")


@dataclass(frozen=True)
class Block:
    """Consecutive lines of one file, as UTF-8. Each ends with a line feed."""

    file: str
    first_line: int
    text: bytes
    unterminated: bool
    """Whether the last line feed is not in the file, which ends here."""

    def line_at(self, position: int) -> bytes:
        return self.text[self.text.rfind(b"\n", 0, position) + 1 : self.text.index(b"\n", position)]

    def place(self, position: int) -> str:
        number = self.first_line + self.text.count(b"\n", 0, position)
        return f"{self.file}, line {number:,}"


def quoted(text: bytes) -> str:
    return repr(text[:_QUOTED].decode(errors="replace")) + ("..." if len(text) > _QUOTED else "")


def log_files(folder: Path, spec: Json) -> list[Path]:
    """The files that `spec` names, sorted. There is at least one."""
    paths = sorted({path for path in folder.glob(spec["files"]) if not path.is_dir()})
    for path in paths:
        name = path.relative_to(folder)
        # A link could lead to the helper's own files, and a pipe would never end.
        if path.is_symlink() or not path.is_file() or path.resolve() != folder.resolve() / name:
            raise BadLog(f"{name} is not a plain file, or is reached through a link: write the log itself")
    if not paths:
        found = sorted(islice((str(each.relative_to(folder)) for each in folder.rglob("*")), 10))
        raise BadLog(
            f"no file matches {spec['files']!r}: have the command write its log below $(artifacts.path), "
            + (f"which holds {', '.join(found):.300}" if found else "which is empty")
        )
    return paths


def blocks_of(path: Path, name: str) -> Iterator[Block]:
    number = 1
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig", errors="replace"
        ) as file:
            while text := file.read(_BLOCK):
                text += file.readline(LONGEST_LINE + 1)
                lines, unterminated = text.count("\n"), not text.endswith("\n")
                last_end = len(text) - (not unterminated)
                if last_end - text.rfind("\n", 0, last_end) - 1 > LONGEST_LINE:
                    place = f"{name}, line {number + lines - (not unterminated):,}"
                    raise BadLog(f"{place}: it is longer than the limit of {LONGEST_LINE:,} characters")
                yield Block(name, number, text.encode() + b"\n" * unterminated, unterminated)
                number += lines
    except EOFError:
        raise BadLog(f"{name} is cut off: its gzip data ends too early") from None
    except PermissionError:
        raise BadLog(f"{name} cannot be read: have the command make it readable for all users") from None
    except (OSError, zlib.error) as error:
        raise BadLog(f"{name} cannot be read: {error}") from None
