"""Making a thread's sleeps end on time."""

import contextlib
import threading
from pathlib import Path


def sleep_precisely() -> None:
    """By default Linux lets a thread oversleep by 50 µs, which would add to every paced latency."""
    with contextlib.suppress(OSError):
        Path(f"/proc/{threading.get_native_id()}/timerslack_ns").write_bytes(b"1000")
