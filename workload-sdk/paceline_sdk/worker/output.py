"""Writing to a worker's log."""

import contextlib
import sys
import threading


def flush(text: str = "") -> None:
    """Write and flush on another thread, so that a full pipe or a stuck writer cannot delay a report or the
    exit."""

    def write() -> None:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        with contextlib.suppress(Exception):
            sys.stderr.write(text)
            sys.stderr.flush()

    thread = threading.Thread(target=write, daemon=True)
    # The system may have no thread left to give.
    with contextlib.suppress(RuntimeError):
        thread.start()
        thread.join(1)
