"""Downloading an ended run's records from the coordinator, for the archive task."""

import threading

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.worker.connection import Connection

# The coordinator answers once it has read all of a run's records, and a long run has hundreds.
_READING_TIME = 120.0


def download_run(connection: Connection, path: str, stopping: threading.Event) -> bytes | None:
    """None only if the run has no readable result. Any other failure is retried until the task is stopped."""
    delay = 0.05
    while not stopping.is_set():
        try:
            status, content = connection.request_bytes(f"/v1/runs/{path}", wait=_READING_TIME)
        except (OSError, ValueError):
            status, content = 0, b""
        if status in (200, 410):
            return content if status == 200 else None
        stopping.wait(delay := min(delay * 2, 5.0))
    raise TaskError(WorkerReason.WORKER_FAILED, "it was stopped before it had the run's records")
