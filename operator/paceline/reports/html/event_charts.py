"""Marking a round's events on its charts, and charting the single seconds around them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from paceline.api.results.round import Interval, RoundResult
from paceline.reports.events import show_seconds
from paceline.reports.html.axes import Axis
from paceline.reports.html.charts import Band, Plot

# The share of a plot's width that one letter of a label takes, on a narrow page.
_LETTER = 0.025


def with_event_marks(plot: Plot, round_: RoundResult, x: Axis) -> Plot:
    """A label has the event's number and action, as far as there is room before the next event. A number
    without room goes into the next label."""
    spans = sorted(
        (each.at, each.until or (each.at if each.action == "command" else x.high), number, each)
        for number, each in enumerate(round_.events, start=1)
        if each.at is not None
    )
    spans = [span for span in spans if span[0] <= x.high and span[1] >= x.low]
    bands, said, numbers = [], [plot.description], []
    for position, (at, until, number, event) in enumerate(spans):
        start = x.position(at)
        room = (x.position(spans[position + 1][0]) if position + 1 < len(spans) else 1.1) - start
        numbers.append(str(number))
        listed = ", ".join(numbers)
        labels = (f"{number}. {event.action}" if len(numbers) == 1 else listed, listed)
        label = next((each for each in labels if len(each) * _LETTER <= room), "")
        numbers = [] if label else numbers
        bands.append(Band(start, x.position(until), label, has_start=at >= x.low))
        said.append(f"{event.title} at {show_seconds(at)}")
    return replace(plot, bands=bands, description="; ".join(said))


def fine_stretches(round_: RoundResult) -> Iterator[tuple[Sequence[Interval], Axis]]:
    """Each run of single seconds that follow each other, with its axis."""
    for _, run in groupby(enumerate(round_.fine_timeline), lambda pair: pair[1].start - pair[0]):
        seconds = [item for _, item in run]
        if len(seconds) > 1:
            low, high = int(seconds[0].start), int(seconds[-1].start) + 1
            step = next((each for each in (1, 2, 5, 10, 20, 50) if each * 5 >= high - low), 100)
            ticks = [(float(at), f"{at:,} s") for at in range(low + -low % step, high + 1, step)]
            yield seconds, Axis(low, high, ticks, lambda at: f"{at:,.1f} s")
