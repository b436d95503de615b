"""In simulation: what a run costs the operator when many Benchmarks wait under a worker budget."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.table import Row
from tests.unit.engine.long_queue import LongQueue

_MOST = 2


def measure(_: Path, quick: bool) -> Iterator[Row]:
    """The simulation is seeded and has a virtual clock, so one sample of each size is exact."""
    sizes, turns = ((20, 40), 8) if quick else ((100, 1000), 40)
    small, large = (LongQueue(size).run(turns, to_the_end=True) for size in sizes)
    for what, few, many, judged in (
        ("objects read for each run", small.whole.read, large.whole.read, True),
        ("of those, in answers to requests", small.whole.requested, large.whole.requested, False),
        ("of those, in watch events", small.whole.watched, large.whole.watched, False),
        ("of those, in the periodic lists", small.whole.relisted, large.whole.relisted, False),
        ("function calls for each that joins the queue", small.joining.calls, large.joining.calls, False),
        ("function calls for each run while others wait", small.turn.calls, large.turn.calls, True),
    ):
        yield Row(
            f"{sizes[1]:,} simulated Benchmarks under a budget: {what}",
            f"{many:,.1f}",
            f"{sizes[0]} Benchmarks: {few:,.1f}",
            many / few if few else None,
            f"at most {_MOST}x" if judged else "",
            many <= _MOST * few if judged else None,
        )
