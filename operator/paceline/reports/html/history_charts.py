"""The chart of one figure over a history's runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from paceline.api.results.history import Change, FigureSeries, HistoryRun
from paceline.reports.history import wording
from paceline.reports.html.axes import Axis, compact, wide_axis
from paceline.reports.html.charts import Band, Line, Plot, Series, Tooltip, line_chart
from paceline.reports.text import one_line, shortened
from paceline.results.history.changes import reference_of

Point = tuple[float, float | None]

# A column is then about as wide as the line.
_COLUMNS = 200
_MOST_CROSSES, _MOST_BANDS = 40, 50
_ROOM_OF_A_LETTER = 0.021
_TAGS_IN_A_TOOLTIP, _TAG_LETTERS = 3, 24


class Timeline:
    """What the charts of one history share: the axis of runs, the marks of the setup, and the tooltips."""

    def __init__(self, runs: Sequence[HistoryRun], tooltips: int) -> None:
        self._runs, self._tooltips = runs, tooltips
        last = len(runs) - 1
        one_day = wording.day_of(runs[0]) == wording.day_of(runs[-1])
        ticks = [
            (at, f"#{at + 1}" if one_day else wording.day_of(runs[at])) for at in sorted({0, last // 2, last})
        ]
        self._x = Axis(-0.5, last + 0.5, ticks, str)
        self._bands = self._setup_bands()

    def chart(self, figure: FigureSeries, changes: Sequence[Change]) -> Plot:
        values, show = wording.measurements_of(figure), partial(wording.shown, figure)
        known = [value for value in values if value is not None]
        scaled = figure.unit in ("s", "ratio")
        tick = show if scaled else compact
        y = wide_axis(known or [value for value in figure.values if value is not None], show, tick)
        series = [Series("measured", _thinned(values), "c0")] if known else []
        unit = (
            "" if scaled else "per second" if figure.unit == "1/s" else shortened(figure.unit, _TAG_LETTERS)
        )
        note = ", ".join(filter(None, [unit, figure.better and f"{figure.better} is better"]))
        plot = line_chart(figure.metric, series, self._x, y, note=note, tooltips=False)
        lines = [*plot.lines, *self._steps(changes, y), *self._excluded(figure, y)]
        return replace(plot, lines=lines, bands=self._bands, tooltips=self._tips(figure, changes))

    def _steps(self, changes: Sequence[Change], y: Axis) -> list[Line]:
        """A dashed line across the plot at each change point, with a bar from one level to the other."""
        names = {"bad": "worse", "good": "better", "warn": "changed with the setup", "plain": "changed"}
        lines = []
        for tone, name in names.items():
            ranges = [
                (
                    self._x.position(each.position - 0.5),
                    1 - y.position(each.before),
                    1 - y.position(each.after),
                )
                for each in changes
                if wording.tone_of(each) == tone
            ]
            if path := "".join(f"M{across * 1000:.0f},0V1000" for across, _, _ in ranges):
                lines.append(Line(name, tone, True, path, "", [], ranges, [], None))
        return lines

    def _excluded(self, figure: FigureSeries, y: Axis) -> list[Line]:
        """A cross for each value that is no measurement. A failed run without one has it on the axis."""
        positions = {*figure.excluded, *(at for at, run in enumerate(self._runs) if not run.measured)}
        spread = {at * _MOST_CROSSES // len(self._runs): at for at in sorted(positions)}
        crosses = [
            (self._x.position(at), 1 - y.position(figure.values[at] or y.low))
            for at in (sorted(positions) if len(positions) <= _MOST_CROSSES else spread.values())
        ]
        return (
            [Line("✕ not a measurement", "bad excluded", False, "", "", [], [], crosses, None)]
            if crosses
            else []
        )

    def _setup_bands(self) -> list[Band]:
        """Changes that are too close to tell apart share one band, and a label needs room."""
        bands: list[Band] = []
        free = 0.0
        for at, run in enumerate(self._runs):
            if not run.setup_changed:
                continue
            start, label = self._x.position(at - 0.5), ", ".join(run.setup_changed)
            if bands and start - bands[-1].end < 1 / _MOST_BANDS:
                bands[-1] = replace(bands[-1], end=start)
                continue
            end = start + _ROOM_OF_A_LETTER * (len(label) + 1)
            label = label if start >= free and end < 1.1 else ""
            free = end if label else free
            bands.append(Band(start, start, label, has_start=True))
        return bands

    def _tips(self, figure: FigureSeries, changes: Sequence[Change]) -> list[Tooltip]:
        """If not every run can have one, those of the change points and the newest run do."""
        count = len(self._runs)
        spread = range(count - 1, -1, -max(1, -(-count // self._tooltips)))
        positions = sorted({*spread, *(each.position for each in changes)})
        places = [self._x.position(at) for at in positions]
        edges = [0.0, *((one + other) / 2 for one, other in pairwise(places)), 1.0]
        tips = []
        for index, at in enumerate(positions):
            run = self._runs[at]
            rows = [("c0", "value", wording.shown(figure, figure.values[at]))]
            rows += [("bad", "ended", shortened(run.reason, _TAG_LETTERS))] * (not run.measured)
            rows += [("warn", "changed", ", ".join(run.setup_changed))] * bool(run.setup_changed)
            rows += [
                ("plain", shortened(key, _TAG_LETTERS // 2), shortened(one_line(value), _TAG_LETTERS))
                for key, value in list(run.tags.items())[:_TAGS_IN_A_TOOLTIP]
            ]
            heading = f"#{at + 1} {reference_of(run)} {wording.day_of(run)}"
            tips.append(Tooltip(edges[index], places[index], edges[index + 1], heading, rows))
        return tips


def _thinned(values: Sequence[float | None]) -> list[Point]:
    """Of more runs than a chart has pixels, keep each column's extremes, so that no spike is lost."""
    if len(values) <= 2 * _COLUMNS:
        return list(enumerate(values))
    points: list[Point] = []
    for start, end in pairwise(at * len(values) // _COLUMNS for at in range(_COLUMNS + 1)):
        known = [(value, at) for at in range(start, end) if (value := values[at]) is not None]
        points += (
            sorted({(at, value) for value, at in (min(known), max(known))}) if known else [(start, None)]
        )
    return points
