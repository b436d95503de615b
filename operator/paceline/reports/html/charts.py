"""The geometry of line, column and bar charts. The macro `chart` in charts.html draws any of them.

`Series` and `Bar` are the input, and `Plot` and `Bars` the output. Positions are fractions of the plot, so a
chart fits any width without scaling its text.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import ClassVar

from paceline.reports.html.axes import Axis, Show, linear_axis
from paceline.reports.text import one_line, shortened

COLOURS = 8

_MOST_TOOLTIPS, _MOST_DOTS = 130, 24
_NAME_IN_A_TOOLTIP = 18


@dataclass(frozen=True)
class Series:
    """The data of one line, and how to draw it."""

    name: str
    points: Sequence[tuple[float, float | None]]
    """The points in order of x. A y of None leaves a gap in the line."""
    tone: str = ""
    """The colour: `c0` to `c7`, `good`, `bad` or `plain`. By default it follows from the series' position."""
    dashed: bool = False
    filled: bool = False
    ranges: Sequence[tuple[float, float, float]] = ()
    """Vertical ranges, each as an x with the lowest and the highest y there."""
    crossed: Collection[float] = ()
    """The x of each point that is marked as bad."""
    level: float | None = None
    """A reference value, which is drawn as a dashed horizontal line."""


@dataclass(frozen=True)
class Bar:
    """The data of one bar or column."""

    label: str
    value: float | None
    low: float | None = None
    """With `high`, the range that is drawn over the bar."""
    high: float | None = None
    tone: str = "c0"


@dataclass(frozen=True)
class Line:
    """A series as it is drawn, with its SVG paths and the positions of its markers."""

    name: str
    tone: str
    dashed: bool
    path: str
    area: str
    dots: list[tuple[float, float]]
    ranges: list[tuple[float, float, float]]
    crosses: list[tuple[float, float]]
    level: float | None


@dataclass(frozen=True)
class Tooltip:
    """The tooltip that shows while the pointer is between `left` and `right`."""

    left: float
    at: float
    right: float
    heading: str
    rows: list[tuple[str, str, str]]
    """A tone, a name and a value for each row."""

    @property
    def letters(self) -> int:
        return max([len(self.heading), *(len(name) + len(value) + 4 for _, name, value in self.rows)])


@dataclass(frozen=True)
class Mark:
    """A bar as it is drawn: from `start` to `end` along its axis, with an optional range."""

    label: str
    shown: str
    tone: str
    start: float
    end: float
    spread: tuple[float, float] | None


@dataclass(frozen=True)
class Band:
    """A shaded stretch of a plot, as for an event."""

    start: float
    end: float
    label: str
    has_start: bool
    """False if it began before the plot does."""


@dataclass(frozen=True)
class Plot:
    """A line chart or a column chart, ready to draw."""

    kind: ClassVar[str] = "plot"
    title: str
    note: str
    description: str
    """The text that a screen reader says instead of the chart."""
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    tooltips: list[Tooltip]
    lines: list[Line] = field(default_factory=list)
    columns: list[Mark] = field(default_factory=list)
    shade: tuple[float, str] | None = None
    bands: list[Band] = field(default_factory=list)


@dataclass(frozen=True)
class Bars:
    """A chart of horizontal bars, ready to draw."""

    kind: ClassVar[str] = "bars"
    title: str
    note: str
    marks: list[Mark]


Chart = Plot | Bars


def values_of(series: Sequence[Series]) -> list[float]:
    return [y for each in series for _, y in each.points if y is not None]


def line_chart(
    title: str,
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    *,
    note: str = "",
    shade: tuple[float, str] | None = None,
    tooltips: bool = True,
) -> Plot:
    """`shade` is an x and a caption. The plot is shaded up to that x, as for a warm-up."""
    lines = [_line(each, each.tone or f"c{position % COLOURS}", x, y) for position, each in enumerate(series)]
    ranges = [
        f"{each.name} from {y.show(min(values))} to {y.show(max(values))}"
        for each in series
        if (values := values_of([each]))
    ]
    return Plot(
        title,
        ", ".join(filter(None, [note, "log scale" if y.log else ""])),
        f"{title}: {'; '.join(ranges)}",
        _ticks(x),
        _ticks(y),
        _tooltips(series, lines, x, y) if tooltips else [],
        lines=lines,
        shade=shade and (x.position(shade[0]), shade[1]),
    )


def column_chart(title: str, bars: Sequence[Bar], y: Axis, *, note: str = "", noun: str = "") -> Plot:
    """A chart of vertical bars. Only as many of their labels are written along the axis as fit."""
    marks, count = [_mark(bar, y) for bar in bars], len(bars)
    every = math.ceil(count * (max(len(bar.label) for bar in bars) + 2) / 30)
    ticks = [((index + 0.5) / count, bars[index].label) for index in range(0, count, every)]
    tooltips = [
        Tooltip(index / count, (index + 0.5) / count, (index + 1) / count, f"{noun} {mark.label}".strip(),
              [(mark.tone, "", mark.shown)])
        for index, mark in enumerate(marks)
    ]  # fmt: skip
    values = _extents(bars) or [0.0]
    description = f"{title}: from {y.show(min(values))} to {y.show(max(values))}"
    return Plot(title, note, description, ticks, _ticks(y), tooltips, columns=marks)


def bar_chart(title: str, bars: Sequence[Bar], show: Show, *, note: str = "") -> Bars:
    """A chart of horizontal bars, each with its label and value, for a ranking or for runs side by side."""
    values = _extents(bars)
    whole = linear_axis(values, show)
    axis = Axis(whole.low, min(max([0, *values]), whole.high) or whole.high, (), show)
    return Bars(title, note, [_mark(bar, axis) for bar in bars])


def _extents(bars: Sequence[Bar]) -> list[float]:
    return [value for bar in bars for value in (bar.value, bar.low, bar.high) if value is not None]


def _mark(bar: Bar, axis: Axis) -> Mark:
    start, end = sorted((axis.position(0), axis.position(bar.value or 0)))
    shown, spread = "no value" if bar.value is None else axis.show(bar.value), None
    if bar.low is not None and bar.high is not None and bar.low < bar.high:
        shown += f" ({axis.show(bar.low)} to {axis.show(bar.high)})"
        spread = (axis.position(bar.low), axis.position(bar.high))
    return Mark(bar.label, shown, bar.tone, start, end, spread)


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    return [(axis.position(value), label) for value, label in axis.ticks]


def _line(series: Series, tone: str, x: Axis, y: Axis) -> Line:
    """Lay out a series. Its paths are drawn in a box of 1000 by 1000."""
    runs = [
        [(x.position(across), 1 - y.position(up)) for across, up in points if up is not None]
        for missing, points in groupby(series.points, lambda point: point[1] is None)
        if not missing
    ]
    paths = ["M" + " ".join(f"{across * 1000:.0f},{down * 1000:.0f}" for across, down in run) for run in runs]
    areas = [f"{path}V1000H{run[0][0] * 1000:.0f}Z" for path, run in zip(paths, runs, strict=True)]
    sparse = len(series.points) <= _MOST_DOTS and not series.dashed
    dots = [point for run in runs if sparse or len(run) == 1 for point in run]
    return Line(
        series.name,
        tone,
        series.dashed,
        "".join(paths),
        "".join(areas) if series.filled and not sparse else "",
        dots,
        [
            (x.position(at), 1 - y.position(low), 1 - y.position(high))
            for at, low, high in series.ranges
            if low < high
        ],
        [
            (x.position(at), 1 - y.position(up))
            for at, up in series.points
            if up is not None and at in series.crossed
        ],
        None if series.level is None else 1 - y.position(series.level),
    )


def _tooltips(series: Sequence[Series], lines: Sequence[Line], x: Axis, y: Axis) -> list[Tooltip]:
    xs = sorted({across for each in series for across, up in each.points if up is not None})
    xs = xs[:: math.ceil(len(xs) / _MOST_TOOLTIPS) or 1]
    middles = [(x.position(one) + x.position(other)) / 2 for one, other in pairwise(xs)]
    edges, values = [0.0, *middles, 1.0], [dict(each.points) for each in series]
    return [
        Tooltip(
            edges[position],
            x.position(across),
            edges[position + 1],
            x.show(across),
            [
                (line.tone, shortened(one_line(line.name), _NAME_IN_A_TOOLTIP), y.show(value))
                for line, own in zip(lines, values, strict=True)
                if (value := own.get(across)) is not None
            ],
        )
        for position, across in enumerate(xs)
    ]
