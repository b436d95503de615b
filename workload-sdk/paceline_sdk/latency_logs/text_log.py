"""Takes one sample from each line of a log that a regular expression matches."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from paceline_sdk.latency_logs.files import BadLog, Block, quoted
from paceline_sdk.latency_logs.shapes import ShapedLines, treats_digits_alike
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

_Batches = defaultdict[tuple[bytes, int], list[int]]
"""The latencies of successes, by their name and the second of the round in which they ended."""


class TextLog:
    """Reads the blocks of all of a worker's files, in order."""

    def __init__(self, spec: Json, tally: Tally) -> None:
        self.skipped_lines = 0
        self._tally, self._unit, self._scale = tally, spec["unit"], NANOSECONDS[spec["unit"]]
        self._as_written = compile_line_regex(spec["regex"])
        self._regex = compile_line_regex(widened(spec["regex"]))
        self._groups = [self._regex.groupindex.get(name.encode(), 0) for name in GROUPS]
        """The number of each of `GROUPS` in the expression, or 0 if it lacks that one."""
        self._by_shape = treats_digits_alike(spec["regex"])
        self._read_time: Callable[[bytes], float] | None = None
        self._first_line: bytes | None = None
        self._previous = b""
        tally.timed = bool(self._groups[-1])

    def why_empty(self) -> str:
        if self._first_line is None:
            return "the command wrote nothing there"
        return f"the regex matches no line, and the first is {quoted(self._first_line)}"

    def read_file(self, _name: str, blocks: Iterable[Block]) -> None:
        self._previous = b""
        for block in blocks:
            self._read(block)

    def _read(self, block: Block) -> None:
        if self._first_line is None:
            self._first_line = block.line_at(0)
        if block.unterminated:
            self._check_last_line(block)
        self._previous = text = block.text
        # Blank lines are not worth telling of.
        lines = text.count(b"\n") - len(_BLANK_LINE.findall(text)) - text.startswith(b"\n")
        self.skipped_lines += lines - self._take_samples(block)

    def _take_samples(self, block: Block) -> int:
        """Returns their number. Successes are only collected at first, and then counted in batches."""
        batches: _Batches = defaultdict(list)
        shaped = ShapedLines(block.text) if self._by_shape else None
        if shaped and shaped.are_repetitive():
            samples, left = 0, set()
            for shape, lines in shaped.by_shape.items():
                if match := self._regex.search(shape):
                    if self._collect_alike(lines, match, batches):
                        samples += len(lines)
                    else:
                        left.add(shape)
            if left:
                samples += self._collect_each(replace(block, text=shaped.only(left)), batches)
        else:
            samples = self._collect_each(block, batches)
        for (name, second), latencies in batches.items():
            self._tally.add_successes(name, second, latencies)
        return samples

    def _collect_alike(self, lines: list[bytes], match: Any, batches: _Batches) -> bool:
        """Collect lines that have the shape of `match`, if they all are plain successes."""
        value, name, failed, time = (
            slice(*match.span(group)) if group else slice(0) for group in self._groups
        )
        if lines[0][failed]:
            return False
        try:
            scale, seconds = self._scale, [0] * len(lines)
            latencies = [round(float(line[value]) * scale) for line in lines]
            if min(latencies) < 0 or max(latencies) > HIGHEST:
                return False
            if self._tally.timed:
                read_time = self._read_time = self._read_time or time_reader(lines[0][time])
                seconds = self._tally.clock.place_all([read_time(line[time]) for line in lines], latencies)
        except (ValueError, OverflowError):
            return False
        for line, second, latency in zip(lines, seconds, latencies, strict=True):
            batches[line[name], second].append(latency)
        return True

    def _collect_each(self, block: Block, batches: _Batches) -> int:
        """Match the lines one by one, and return the number of samples."""
        text, scale, samples, next_line = block.text, self._scale, 0, 0
        value_group, name_group, failed_group, time_group = self._groups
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
        return samples

    def _take_unusual(self, block: Block, position: int, match: Any) -> None:
        """Count a line that is not a plain success, or refuse it."""
        if self._latency(match.group(self._groups[0]) or b"") is None:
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

        Lines are compared with each number replaced by 0.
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
