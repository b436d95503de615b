"""A suite's curves over its numeric axes, and its trend over runs."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundSummary
from paceline.api.results.suite import StepResult, SuiteResult, VariantResult
from paceline.api.spec.tags import tags_in_words
from paceline.api.status.suite import Measure
from paceline.reports.html.axes import Axis, compact, linear_axis, setting_axis, wide_axis
from paceline.reports.html.charts import COLOURS, Plot, Series, line_chart, values_of
from paceline.reports.text import shortened
from paceline.results.compare.groups import by_group, group_name
from paceline.results.compare.leaderboards import show_value
from paceline.results.evaluate.builtin_metrics import builtin_unit
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.own_metrics import own_unit

_MOST_LINES = 4 * COLOURS
_MOST_GROUPS = 16
_NAME = 80
_MOST_OWN_METRICS = 8
_OWN_STATISTICS = {"counter": "rate", "gauge": "mean", "distribution": "p99"}

Lines = dict[str, dict[float, list[StepResult]]]
"""For each line of a chart, by name, the steps at each x."""


@dataclass(frozen=True)
class Curves:
    """The charts over one axis of the matrix, or over the runs."""

    axis: str
    rows: list[list[Plot]]
    """The charts in rows. A row has at most as many lines as there are colours."""
    lines: int
    left_out: int


def show_setting(value: float) -> str:
    return f"{value:,.12g}"


def curves_of(result: SuiteResult) -> Iterator[Curves]:
    by_variant = defaultdict(list)
    for step in result.steps:
        by_variant[step.name].append(step)
    figures = list(_figures(result, by_variant))
    for axis in _numeric_axes(result.variants):
        groups: dict[str | None, Lines] = defaultdict(lambda: defaultdict(dict))
        # A line over an axis of groupBy joins that axis' groups, but compares variants only within each.
        apart = [name for name in result.group_by if name != axis]
        for each in result.variants:
            others = ", ".join(
                f"{name}={it}" for name, it in each.values.items() if name not in (axis, *apart)
            )
            groups[group_name(each.values, apart)][others][each.values[axis]] = by_variant[each.name]
        # A search's steps are at many settings, so over any other axis only the setting that it found is
        # charted.
        yield from _grouped_curves(axis, groups, figures[:1] if is_search(result) else figures)
    if result.measure and is_search(result):
        tried: Lines = {each.name: defaultdict(list) for each in result.variants}
        for step in result.steps:
            if step.setting is not None and step.name in tried:
                tried[step.name][step.setting].append(step)
        groups = {
            group: {each.name: tried[each.name] for each in variants}
            for group, variants in by_group(result.variants).items()
        }
        yield from _grouped_curves(result.measure.metric, groups, figures[1:])


def is_search(result: SuiteResult) -> bool:
    return result.measure is not None and result.measure.round is None


def trend_of(result: SuiteResult, measure: Measure) -> Curves | None:
    """With groupBy, each group has its own charts, those with a regression first."""
    if not result.group_by:
        return _trend(result, measure, None, _MOST_LINES)
    groups = sorted(by_group(result.variants).items(), key=lambda it: not any(v.regressed for v in it[1]))
    parts = [
        _trend(result.model_copy(update={"variants": variants}), measure, group, _lines_each(len(groups)))
        for group, variants in groups[:_MOST_GROUPS]
    ]
    return _joined(list(filter(None, parts)), sum(len(variants) for _, variants in groups[_MOST_GROUPS:]))


def _trend(result: SuiteResult, measure: Measure, group: str | None, most: int) -> Curves | None:
    points = sorted(
        (each for each in result.trend if each.measure == measure.title), key=lambda each: each.run
    )
    now = {each.name: each for each in sorted(result.variants, key=lambda each: not each.regressed)}
    seen = dict.fromkeys(name for point in reversed(points) for name in point.medians)
    names = [name for name in dict.fromkeys([*now, *seen]) if name in seen and (name in now or not group)]
    if len(points) < 2 or not names:
        return None
    series = [
        Series(
            shortened(name, _NAME),
            [(point.run, point.medians.get(name)) for point in points],
            crossed={point.run for point in points if name in point.regressed},
            level=now[name].baseline if name in now else None,
        )
        for name in names[:most]
    ]
    titles = {
        float(it.run): shortened(f"run {it.run}: {tags_in_words(it.tags)}", 60) for it in points if it.tags
    }
    x = setting_axis([point.run for point in points], "run {:.0f}".format)
    x = replace(x, log=False, show=lambda run: titles.get(run, f"run {run:.0f}"))
    levels = [each.level for each in series if each.level is not None]
    y = axis_of(measure, [*values_of(series), *levels])
    rows = [
        [
            line_chart(
                measure.title, series[at : at + COLOURS], x, y, note=_noted("the median of each run", group)
            )
        ]
        for at in range(0, len(series), COLOURS)
    ]
    return Curves("run", rows, len(series), len(names) - len(series))


def axis_of(measure: Measure, values: Sequence[float]) -> Axis:
    """The y axis for a figure. Times may get a log scale, or one overloaded variant would flatten the
    others."""
    show = partial(show_value, measure)
    scale = wide_axis if measure.unit == "s" else linear_axis
    return scale(values, show, show if measure.unit in ("s", "ratio") else compact)


@dataclass(frozen=True)
class _Figure:
    """A figure to chart, and how to read its samples from a variant's steps."""

    measure: Measure
    samples: Callable[[Sequence[StepResult]], list[float]]
    crosses: bool = True


def _figures(result: SuiteResult, by_variant: dict[str, list[StepResult]]) -> Iterator[_Figure]:
    """The figures to chart: the one that ranks the variants, the throughput and p99 of the round and its
    scenarios, and its own metrics."""
    measure = result.measure
    if measure and is_search(result):
        found = {each.name: each.samples for each in result.variants}
        yield _Figure(measure, lambda steps: found[steps[0].name] if steps else [], crosses=False)
    elif measure:
        yield _Figure(measure, lambda steps: [step.value for step in steps if step.value is not None])
    rounds = [round_ for steps in by_variant.values() for step in steps for round_ in step.rounds]
    judged = [round_ for round_ in rounds if round_.thresholds] or rounds
    label = (measure and measure.round) or (judged[-1].label if judged else None)

    def of_round(metric: str, unit: str, steps: Sequence[StepResult]) -> list[float]:
        own = (each for step in steps for each in step.rounds if each.label == label and not each.partial)
        # Without latency logs a command's metric may have a built-in one's name, but its own unit.
        figures = (resolve(each, metric) for each in own if each.has_operations)
        return [it.value for it in figures if it.value is not None and it.unit == unit and not it.incomplete]

    units = {metric: builtin_unit(metric) for metric in ("throughput", "p99")}
    scenarios = dict.fromkeys(each.name for it in rounds if it.label == label for each in it.scenarios)
    units |= {f"{name}/{metric}": unit for name in scenarios for metric, unit in units.items()}
    own_units = _own_units([round_ for round_ in rounds if round_.label == label])
    for metric, unit in (units | own_units).items():
        if not (measure and measure.round and measure.metric == metric):
            yield _Figure(Measure(metric=metric, round=label, unit=unit), partial(of_round, metric, unit))


def _own_units(rounds: Sequence[RoundSummary]) -> dict[str, str]:
    """The unit of one figure of each of the workload's first few metrics, by the figure's name."""
    units: dict[str, str] = {}
    for metric in (each for round_ in rounds for each in round_.own_metrics):
        statistic = _OWN_STATISTICS[metric.kind]
        if len(units) < _MOST_OWN_METRICS:
            units.setdefault(f"{metric.name}.{statistic}", own_unit(metric, statistic))
    return units


def _numeric_axes(variants: Sequence[VariantResult]) -> Iterator[str]:
    for axis in variants[0].values if variants else ():
        values = [each.values.get(axis) for each in variants]
        numbers = [each for each in values if type(each) in (int, float) and abs(each or 0) < 1e300]
        if len(numbers) == len(values) and len(set(numbers)) > 1:
            yield axis


def _lines_each(groups: int) -> int:
    return max(COLOURS, _MOST_LINES // max(groups, 1))


def _noted(note: str, group: str | None) -> str:
    return f"{shortened(group, _NAME)}, {note}" if group else note


def _joined(parts: Sequence[Curves], left_out: int) -> Curves | None:
    if not parts:
        return None
    rows, lines = [row for each in parts for row in each.rows], sum(each.lines for each in parts)
    return Curves(parts[0].axis, rows, lines, left_out + sum(each.left_out for each in parts))


def _grouped_curves(
    axis: str, groups: dict[str | None, Lines], figures: Sequence[_Figure]
) -> Iterator[Curves]:
    """Each group has its own charts, on their own scales."""
    listed, most = list(groups.items()), _lines_each(len(groups))
    parts = [
        it for group, lines in listed[:_MOST_GROUPS] for it in _curves(axis, lines, figures, group, most)
    ]
    if joined := _joined(parts, sum(len(lines) for _, lines in listed[_MOST_GROUPS:])):
        yield joined


def _curves(
    axis: str, lines: Lines, figures: Sequence[_Figure], group: str | None, most: int
) -> Iterator[Curves]:
    shown = list(lines.items())[:most]
    if not (settings := [at for _, points in shown for at in points]):
        return
    x = setting_axis(settings, lambda value: f"{shortened(axis, 20)} {show_setting(value)}")
    rows: list[list[Plot]] = [[] for _ in range(0, len(shown), COLOURS)]
    for figure in figures:
        measure = figure.measure
        series = [_series(name or measure.metric, points, figure) for name, points in shown]
        extents = [value for each in series for _, *ends in each.ranges for value in ends]
        y = axis_of(measure, extents)
        note = _noted(f"by {axis}{' (log)' if x.log else ''}", group)
        for position, row in enumerate(rows):
            if values_of(own := series[position * COLOURS : (position + 1) * COLOURS]):
                row.append(line_chart(measure.title, own, x, y, note=note))
    if any(rows):
        yield Curves(axis, list(filter(None, rows)), len(shown), len(lines) - len(shown))


def _is_crossed(step: StepResult) -> bool:
    return (
        step.outcome == "Missed"
        or bool(step.at_least or step.failing)
        or Reason.OPERATIONS_TIMED_OUT in step.warnings
    )


def _series(name: str, points: dict[float, list[StepResult]], figure: _Figure) -> Series:
    samples = {at: figure.samples(points[at]) for at in sorted(points)}
    missed = {at for at, steps in points.items() if any(map(_is_crossed, steps))}
    return Series(
        shortened(name, _NAME),
        [(at, statistics.median(values) if values else None) for at, values in samples.items()],
        ranges=[(at, min(values), max(values)) for at, values in samples.items() if values],
        crossed=missed if figure.crosses else (),
    )
