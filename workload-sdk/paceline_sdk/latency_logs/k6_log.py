"""Reads the HTTP requests in k6's CSV output. Its columns depend on the script, so the header names them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from paceline_sdk.latency_logs.files import BadLog, Block, quoted
from paceline_sdk.latency_logs.tally import Tally
from paceline_sdk.latency_logs.times import time_reader
from paceline_sdk.shared.histogram import HIGHEST
from paceline_sdk.shared.timeouts import is_timeout

_FIRST_COLUMNS = ["metric_name", "timestamp", "metric_value"]
_NEEDED_TAGS = ("name", "error_code", "expected_response")
# The request's own timeout, and that of opening a connection.
_TIMEOUT_CODES = ("1050", "1211")
# For a status of 400 or more, the code is 1000 plus the status, even if the script expects that status.
_STATUS_CODE = re.compile(r"1[45]\d\d")
_BATCH = 4096


class K6Log:
    """Reads a worker's files, one after the other."""

    skipped_lines = 0
    """A row that cannot be read is refused, and k6's other metrics are no requests."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._read_time: Callable[[bytes], float] | None = None
        self._successes: defaultdict[tuple[bytes, int], list[int]] = defaultdict(list)
        """Latencies that have not been counted yet, by their name and the second in which they ended."""

    def why_empty(self) -> str:
        return "k6 logged no http_req_duration, so the script finished no HTTP request"

    def read_file(self, name: str, blocks: Iterable[Block]) -> None:
        rows = csv.reader(_lines(blocks), strict=True)
        try:
            if (header := next(rows, None)) is None:
                return
            _check_header(header)
            for number, row in enumerate(rows, 1):
                if row and len(row) != len(header):
                    raise ValueError(f"it has {len(row)} columns, but the header has {len(header)}")
                if row and row[0] == "http_req_duration":
                    self._take(dict(zip(header, row, strict=True)), f"{name}, line {rows.line_num:,}")
                if number % _BATCH == 0:
                    self._count_successes()
        except (ValueError, csv.Error) as error:
            raise BadLog(f"{name}, line {rows.line_num:,}: {error}") from None
        self._count_successes()

    def _take(self, request: dict[str, str], place: str) -> None:
        name, latency = request["name"].encode(), _latency(request["metric_value"])
        at = self._place(request["timestamp"].encode(), latency)
        code, error = request["error_code"], request.get("error", "")
        if _has_failed(code, request["expected_response"]):
            late = code in _TIMEOUT_CODES or is_timeout(error)
            kind = code or "unexpected status"
            cause = error or (f"status {request['status']}" if request.get("status") else kind)
            self._tally.add_failure(name, at, latency, kind, late, lambda: f"{place}: {cause}")
        else:
            self._successes[name, int(at)].append(latency)

    def _place(self, time: bytes, latency: int) -> float:
        try:
            self._read_time = self._read_time or time_reader(time)
            return self._tally.clock.place(self._read_time(time), latency / 1e9)
        except (ValueError, OverflowError):
            raise ValueError(f"{quoted(time)} is not a time within 30 days of the first") from None

    def _count_successes(self) -> None:
        for (name, second), latencies in self._successes.items():
            self._tally.add_successes(name, second, latencies)
        self._successes.clear()


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if block.unterminated:
            place = block.place(len(block.text) - 1)
            raise BadLog(f"{place}: the file ends in the middle of a row. Check that the disk has room")
        yield from io.StringIO(block.text.decode())


def _check_header(header: list[str]) -> None:
    if header[: len(_FIRST_COLUMNS)] != _FIRST_COLUMNS:
        raise ValueError("it is not the header of k6's CSV output: run k6 with --out=csv=fileName=...")
    if missing := [tag for tag in _NEEDED_TAGS if tag not in header]:
        raise ValueError(
            f"the header lacks {' and '.join(missing)}, so names or failures would be lost: add that to the "
            f"script's systemTags, or run k6 with --system-tags={','.join(_NEEDED_TAGS)}"
        )


def _latency(milliseconds: str) -> int:
    try:
        latency = round(float(milliseconds) * 1e6)
    except (ValueError, OverflowError):
        latency = -1
    if not 0 <= latency <= HIGHEST:
        raise ValueError(f"{quoted(milliseconds.encode())} is not a latency from 0 to 13 days in ms")
    return latency


def _has_failed(code: str, expected: str) -> bool:
    """`expected` is empty if the script has turned off k6's judging of statuses."""
    if expected == "true" and _STATUS_CODE.fullmatch(code):
        return False
    return bool(code) or expected == "false"
