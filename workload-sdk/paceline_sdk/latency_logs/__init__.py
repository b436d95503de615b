"""Turns the latency logs of any tool into a measurement, which the coordinator merges like a workload's.

A command's helper calls `read_latency_logs` once the command has ended. `files` finds the logs and reads them
in blocks of whole lines. `text_log`, `k6_log` or `hdr_log` takes the samples from them, and `tally` counts
those, in memory that does not grow with the logs.
"""

import threading
from collections.abc import Iterator
from pathlib import Path

from paceline_sdk.latency_logs.files import BadLog, Block, blocks_of, log_files
from paceline_sdk.latency_logs.hdr_log import HdrLog
from paceline_sdk.latency_logs.k6_log import K6Log
from paceline_sdk.latency_logs.tally import Tally
from paceline_sdk.latency_logs.text_log import TextLog
from paceline_sdk.latency_logs.times import CommandRun
from paceline_sdk.shared.values import Json

__all__ = ["CommandRun", "log_files", "read_latency_logs"]


class _Stopped(Exception):
    """The helper was told to stop in the middle of a file."""


def read_latency_logs(
    folder: Path, spec: Json, run: CommandRun, workers: int, stopping: threading.Event
) -> Json | None:
    """One worker's measurement, or None if it was told to stop. `spec` is a round's `latencies`.

    Raises TaskError rather than give figures that may lack samples.
    """
    paths, tally = log_files(folder, spec), Tally(run)
    log = _reader(spec, tally)
    try:
        for path in paths:
            name = str(path.relative_to(folder))
            log.read_file(name, _until_stopped(blocks_of(path, name), stopping))
    except _Stopped:
        return None
    if tally.is_empty():
        files = str(paths[0].relative_to(folder)) + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
        raise BadLog(f"there is no sample in {files}: {log.why_empty()}")
    return tally.measurement(workers) | {"logs": {"files": len(paths), "skippedLines": log.skipped_lines}}


def _reader(spec: Json, tally: Tally) -> TextLog | K6Log | HdrLog:
    if spec.get("format") == "k6":
        return K6Log(tally)
    return HdrLog(spec, tally) if spec.get("format") == "hdr" else TextLog(spec, tally)


def _until_stopped(blocks: Iterator[Block], stopping: threading.Event) -> Iterator[Block]:
    for block in blocks:
        if stopping.is_set():
            raise _Stopped
        yield block
