"""Takes one sample from each line of a log that a regular expression matches."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from paceline_sdk.latency_logs.files import BadLog, Block, quoted
from paceline_sdk.latency_logs.tally import Tally
from paceline_sdk.latency_logs.times import time_reader
from paceline_sdk.shared.histogram import HIGHEST
from paceline_sdk.shared.latency_regex import (
    FAILURE_WORDS,
    GROUPS,
    NANOSECONDS,
    TIMEOUT_WORDS,
    compile_line_regex,
    widened,
)
from paceline_sdk.shared.timeouts import is_timeout
from paceline_sdk.shared.values import Json

_WORD = re.compile(f"({FAILURE_WORDS})|({TIMEOUT_WORDS})".encode(), re.IGNORECASE)
_NUMBER = re.compile(rb"\d+(?:\.\d+)?")
_BLANK_LINE = re.compile(rb"\n(?=\n)")
# How many of the lines before a last one without a line feed it is compared with.
_COMPARED_LINES = 1000


class TextLog:
    """Reads the blocks of all of a worker's files, in order."""

    def __init__(self, spec: Json, tally: Tally) -> None:
        self.skipped_lines = 0
        self._tally, self._unit, self._scale = tally, spec["unit"], NANOSECONDS[spec["unit"]]
        self._as_written = compile_line_regex(spec["regex"])
        self._regex = compile_line_regex(widened(spec["regex"]))
        self._groups = [self._regex.groupindex.get(name.encode(), 0) for name in GROUPS]
        """The number of each of `GROUPS` in the expression, or 0 if it lacks that one."""
        self._read_time: Callable[[bytes], float] | None = None
        self._first_line: bytes | None = None
        self._previous = b""
        tally.timed = bool(self._groups[-1])

    def why_empty(self) -> str:
        if self._first_line is None:
            return "the command wrote nothing there"
        return f"the regex matches no line, and the first is {quoted(self._first_line)}"

    def read(self, block: Block) -> None:
        if self._first_line is None:
            self._first_line = block.line_at(0)
        if block.first_line == 1:
            self._previous = b""
        if block.unterminated:
            self._check_last_line(block)
        self._previous = text = block.text
        # Blank lines are not worth telling of.
        lines = text.count(b"\n") - len(_BLANK_LINE.findall(text)) - text.startswith(b"\n")
        self.skipped_lines += lines - self._take_samples(block)

    def _take_samples(self, block: Block) -> int:
        """This loop runs for every sample, so successes are only collected, and then counted in batches."""
        text, scale, samples, next_line = block.text, self._scale, 0, 0
        value_group, name_group, failed_group, time_group = self._groups
        batches: defaultdict[tuple[bytes, int], list[int]] = defaultdict(list)
        name, at = b"", 0.0
        for match in self._regex.finditer(text):
            span = match.span
            start, end = span(value_group)
            position = start if start >= 0 else span()[0]
            if position < next_line or position == len(text):
                continue
            next_line = text.index(b"\n", position) + 1
            samples += 1
            try:
                latency = round(float(text[start:end]) * scale)
            except (ValueError, OverflowError):
                latency = -1
            if not 0 <= latency <= HIGHEST or (failed_group and match.group(failed_group)):
                self._take_unusual(block, position, match)
                continue
            if name_group:
                start, end = span(name_group)
                name = text[start:end]
            if time_group:
                start, end = span(time_group)
                at = self._place(block, position, text[start:end], latency)
            batches[name, int(at)].append(latency)
        for (name, second), latencies in batches.items():
            self._tally.add_successes(name, second, latencies)
        return samples

    def _take_unusual(self, block: Block, position: int, match: Any) -> None:
        """Count a line that is not a plain success, or refuse it."""
        # A line that the user's own expression matches is read as that says.
        match = self._as_written.search(block.line_at(position)) or match
        value, name, failed, time = ((group and match.group(group)) or b"" for group in self._groups)
        latency, word = self._latency(value), _WORD.fullmatch(value.strip())
        if latency is None and not (failed or word):
            raise BadLog(
                f"{block.place(position)}: {quoted(value)} is not a latency from 0 to 13 days in "
                f"{self._unit}. Write the regex so that it skips such a line, or takes it into the group "
                f"failed. The line is {quoted(block.line_at(position))}"
            )
        at = self._place(block, position, time, latency or 0) if self._tally.timed else 0.0
        if latency is not None and not failed:
            self._tally.add_successes(name, at, [latency])
            return
        kind = (failed or value).decode(errors="replace").strip()
        late = is_timeout(kind) or bool(word and word[2])
        self._tally.add_failure(name, at, latency, kind, late, lambda: _described(block, position))

    def _latency(self, value: bytes) -> int | None:
        try:
            latency = round(float(value) * self._scale)
        except (ValueError, OverflowError):
            return None
        return latency if 0 <= latency <= HIGHEST else None

    def _place(self, block: Block, position: int, time: bytes, latency: int) -> float:
        try:
            if self._read_time is None:
                self._read_time = time_reader(time)
            return self._tally.clock.place(self._read_time(time), latency / 1e9)
        except (ValueError, OverflowError):
            raise BadLog(
                f"{block.place(position)}: {quoted(time)} is not a time. The group time takes Unix time or "
                "ISO 8601, in one form for all lines and within 30 days"
            ) from None

    def _check_last_line(self, block: Block) -> None:
        """A last line needs no line feed, unless it looks like only the beginning of a sample.

        Lines are compared with their numbers blanked out.
        """
        *earlier, last = (self._previous + block.text).rsplit(b"\n", _COMPARED_LINES)[:-1]
        shape = _NUMBER.sub(b"0", last.removesuffix(b"."))
        shapes = {line: _NUMBER.sub(b"0", line) for line in earlier if b"\n" not in line}
        if not last.strip() or shape in shapes.values():
            return
        if any(each.startswith(shape) and self._regex.search(line) for line, each in shapes.items()):
            raise BadLog(
                f"{block.place(len(block.text) - 1)}: the file ends in the middle of a sample, "
                f"{quoted(last)}. Check that the tool closes its log, and that the disk has room"
            )


def _described(block: Block, position: int) -> str:
    return f"{block.place(position)}: {block.line_at(position).decode(errors='replace')}"
