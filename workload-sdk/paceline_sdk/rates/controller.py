"""The class that users subclass to pace a round in their own way."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from random import Random


class Progress:
    """A rate controller's `self.progress`: what one worker has done under it, warm-up included."""

    def __init__(self) -> None:
        self.elapsed = 0.0
        """Seconds from the controller's start to the start of this worker's latest operation."""
        self.succeeded = 0
        """Operations that have succeeded."""
        self.failed = 0
        """Operations that have failed or timed out."""
        self.in_flight = 0
        """Operations that have started and not ended."""


class RateController:
    """A schedule for a whole round. Each worker runs its own instance, and takes every n-th instant."""

    opts: dict[str, Any]
    """The round's `rateControl.opts`."""
    duration: float | None
    """The seconds to fill, with `txDuration`."""
    count: int | None
    """The operations to start, with `txNumber`."""
    random: "Random"
    """Random numbers that follow from the run's seed, and are the same on every worker."""
    progress: Progress
    """This worker's own counts, for a schedule that reacts to them."""

    def instants(self) -> Iterable[float]:
        """Yield when each operation is due, in seconds from the start. The instants never fall.

        It runs between operations, so it must not wait: do slow work in `__init__`, before the barrier.
        """
        raise NotImplementedError
