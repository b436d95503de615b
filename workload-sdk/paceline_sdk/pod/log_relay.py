"""Passing a worker's output on to its pod's log, with the worker's index in front of each line."""

import contextlib
import os
import sys
import threading

from paceline_sdk.shared.packing import log_prefix

_TAIL_BYTES = 1500
_LONGEST_LINE = 64 * 1024
# A process that the worker has started may keep the pipe open for ever.
_DRAIN_TIMEOUT = 0.5
# Only the end of a pod's log is kept, and after so many bytes a worker's last lines may not be in it.
_PUSHED_OUT = 8 * 1024
_WRITING = threading.Lock()


class LogRelay(threading.Thread):
    _written_by_all = 0

    def __init__(self, worker: int, pipe: int) -> None:
        super().__init__(daemon=True)
        self.pipe = pipe
        self._prefix = log_prefix(worker)
        self._tail = b""
        self._last_line_at = 0

    def run(self) -> None:
        unfinished = b""
        while chunk := os.read(self.pipe, _LONGEST_LINE):
            self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            if len(unfinished) >= _LONGEST_LINE:
                lines, unfinished = [*lines, unfinished], b""
            self._write(lines)
        self._write([unfinished] if unfinished else [])

    def drain(self) -> str:
        """Wait for the last output of a worker that has ended, and return the end of its log."""
        self.join(_DRAIN_TIMEOUT)
        return self._tail.decode(errors="replace").strip()

    def repeat_if_pushed_out(self) -> None:
        if self._tail and LogRelay._written_by_all - self._last_line_at > _PUSHED_OUT:
            self._write([b"[its last lines again]", *self._tail.splitlines()])

    def _write(self, lines: list[bytes]) -> None:
        if not lines:
            return
        text = memoryview(b"".join(b"%s%s\n" % (self._prefix, line) for line in lines))
        # The pipe must be emptied even if the log cannot be written, or the worker would block.
        with _WRITING, contextlib.suppress(OSError):
            self._last_line_at = LogRelay._written_by_all = LogRelay._written_by_all + len(text)
            while text:
                text = text[os.write(sys.stdout.fileno(), text) :]
