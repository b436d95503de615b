"""Compares this machine's clock with the coordinator's."""

import math
import time
from collections.abc import Callable

_SAMPLES = 5


def measure_offset(ask_time: Callable[[], float]) -> float:
    """The coordinator's clock minus this machine's monotonic clock."""
    earliest, latest = -math.inf, math.inf
    for _ in range(_SAMPLES):
        before = time.monotonic()
        theirs = ask_time()
        after = time.monotonic()
        earliest, latest = max(earliest, theirs - after), min(latest, theirs - before)
    # The requests only give bounds for the offset, and loose ones if the coordinator is busy. If this
    # machine's own clock lies within them, it is the better estimate, since NTP usually keeps it right.
    own = time.time() - time.monotonic()
    return own if earliest <= own <= latest else (earliest + latest) / 2
