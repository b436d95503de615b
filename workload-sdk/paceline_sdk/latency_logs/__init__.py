"""Turns the latency logs of any tool into a measurement, which the coordinator merges like a workload's.

A command's helper calls `read_latency_logs` once the command has ended. `files` finds the logs and reads them
in blocks of whole lines. `text_log` or `hdr_log` takes the samples from each block, and `tally` counts them,
in memory that does not grow with the logs.
"""

import threading
from pathlib import Path

from paceline_sdk.latency_logs.files import BadLog, blocks_of, log_files
from paceline_sdk.latency_logs.hdr_log import HdrLog
from paceline_sdk.latency_logs.tally import Tally
from paceline_sdk.latency_logs.text_log import TextLog
from paceline_sdk.latency_logs.times import CommandRun
from paceline_sdk.shared.values import Json

__all__ = ["CommandRun", "log_files", "read_latency_logs"]


def read_latency_logs(
    folder: Path, spec: Json, run: CommandRun, workers: int, stopping: threading.Event
) -> Json | None:
    """One worker's measurement, or None if it was told to stop. `spec` is a round's `latencies`.

    Raises TaskError rather than give figures that may lack samples.
    """
    paths, tally = log_files(folder, spec), Tally(run)
    log = HdrLog(spec, tally) if spec.get("format") == "hdr" else TextLog(spec, tally)
    for path in paths:
        for block in blocks_of(path, str(path.relative_to(folder))):
            if stopping.is_set():
                return None
            log.read(block)
    if tally.is_empty():
        files = str(paths[0].relative_to(folder)) + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
        raise BadLog(f"there is no sample in {files}: {log.why_empty()}")
    return tally.measurement(workers) | {"logs": {"files": len(paths), "skippedLines": log.skipped_lines}}
