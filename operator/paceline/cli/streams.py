"""Standard output and error that never raise, so that a lost terminal or a full disk ends a command tidily.

A stream drops everything after its first error, and keeps that error for the command's exit code.
"""

import io
import os
import sys
from typing import Any, TextIO


class _Descriptor(io.FileIO):
    error: OSError | None = None

    def write(self, data: Any) -> int:
        if self.error is None:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return len(data)


def guard_streams() -> None:
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)


def _guarded(stream: TextIO | None) -> TextIO:
    """Python has None for a stream that was closed before it started."""
    raw = _Descriptor(stream.fileno(), "w", closefd=False) if stream else _Descriptor(os.devnull, "w")
    # A terminal that lacks µ, or a character of a label, must not cost the user the result.
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding if stream else None, "backslashreplace", line_buffering=True
    )


def error_of(stream: TextIO) -> OSError | None:
    raw = getattr(getattr(stream, "buffer", None), "raw", None)
    return raw.error if isinstance(raw, _Descriptor) else None


def reader_has_left() -> bool:
    """Of a pipe. A terminal that closes sends SIGHUP instead, unless the command was meant to outlast it."""
    return any(isinstance(error_of(stream), ConnectionError) for stream in (sys.stdout, sys.stderr))
