"""Reads an HdrHistogram interval log, whatever the precision of its histograms."""

import re
from collections.abc import Iterable, Iterator

from paceline_sdk.latency_logs.files import BadLog, Block, quoted
from paceline_sdk.latency_logs.tally import Tally
from paceline_sdk.shared.histogram import HIGHEST, Histogram, filled_buckets, unwrap
from paceline_sdk.shared.latency_regex import NANOSECONDS
from paceline_sdk.shared.values import Json

_INTERVAL = re.compile(rb"(?:Tag=([^,]*),)?(-?\d+(?:\.\d*)?),(-?\d+(?:\.\d*)?),[^,]*,(\S+)")
_ORIGIN = re.compile(rb"#\[(StartTime|BaseTime): *(\d+(?:\.\d*)?)")
_LEGEND = b'"StartTimestamp"'
# A timestamp below this is not Unix time, and counts from the log's StartTime.
_RELATIVE_BELOW = 1e8
_MOST_DIGITS = 5
_COUNTS_BYTES = 16 * 1024 * 1024


class HdrLog:
    """Reads the blocks of all of a worker's files, in order. An interval's tag is its operations' name."""

    skipped_lines = 0
    """A line that is neither a comment nor an interval is refused, not skipped."""

    def __init__(self, spec: Json, tally: Tally) -> None:
        self._tally, self._scale = tally, NANOSECONDS[spec.get("unit") or "ns"]
        self._origins: dict[bytes, float] = {}

    def why_empty(self) -> str:
        return "no interval has a recorded value"

    def read_file(self, name: str, blocks: Iterable[Block]) -> None:
        self._origins.clear()
        for block in blocks:
            for number, line in enumerate(block.text.split(b"\n"), block.first_line):
                try:
                    self._read_line(line.strip())
                except ValueError as error:
                    raise BadLog(f"{name}, line {number:,}: {error}") from None

    def _read_line(self, line: bytes) -> None:
        if origin := _ORIGIN.match(line):
            self._origins[origin[1]] = float(origin[2])
        if not line or line.startswith((b"#", _LEGEND)):
            return
        interval = _INTERVAL.fullmatch(line)
        if not interval:
            raise ValueError(f"it is cut off, or is no interval of an HdrHistogram log: {quoted(line)}")
        latencies = self._histogram(interval[4].decode(errors="replace"))
        start, length, end = float(interval[2]), float(interval[3]), 0.0
        unstated = self._origins.get(b"StartTime", 0) if start < _RELATIVE_BELOW else 0
        start += self._origins.get(b"BaseTime", unstated)
        if length > 0:
            try:
                end = self._tally.clock.place(start + length, length)
            except ValueError:
                raise ValueError("its time is more than 30 days from the log's first") from None
        elif latencies.counts:
            # The writer did not stamp this histogram.
            self._tally.timed, length = False, 0
        self._tally.add_interval(interval[1] or b"", end, length, latencies)

    def _histogram(self, encoded: str) -> Histogram:
        """Each sample counts as the top of its bucket, which is what HdrHistogram's percentiles give."""
        histogram, total = Histogram(), 0
        for lowest, highest, count in _buckets(encoded):
            if highest * self._scale > HIGHEST:
                raise ValueError("the histogram holds a time of more than 13 days: check latencies.unit")
            histogram.record_times(highest * self._scale, count)
            total += (lowest + highest) * self._scale * count // 2
        histogram.sum = total
        return histogram


def _buckets(encoded: str) -> Iterator[tuple[int, int, int]]:
    """The lowest value, the highest value and the count of each bucket that is not empty."""
    payload, digits, discernible = unwrap(encoded, _COUNTS_BYTES)
    if not 0 <= digits <= _MOST_DIGITS or discernible < 1:
        raise ValueError("the histogram's header is damaged")
    # The first 2 ** (half + 1) buckets have the smallest width, and it doubles after every 2 ** half more.
    half, smallest = (2 * 10**digits - 1).bit_length() - 1, discernible.bit_length() - 1
    for bucket, count in filled_buckets(payload):
        doublings = min(max((bucket >> half) - 1, 0), 64)
        lowest = (bucket - (doublings << half)) << (doublings + smallest)
        yield lowest, lowest + (1 << (doublings + smallest)) - 1, count
