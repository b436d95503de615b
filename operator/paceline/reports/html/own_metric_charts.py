"""The charts of a workload's own metrics over time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from paceline.api.results.own_metrics import OwnMetric
from paceline.api.results.round import RoundResult
from paceline.reports.html.axes import Axis, compact, linear_axis, time_axis
from paceline.reports.html.charts import Plot, Series, line_chart, values_of
from paceline.reports.html.round_charts import Points, length, over_time
from paceline.reports.own_metrics import SCALED_UNITS, own_metric_summary, show_own_value
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_sums import Totals

_TONES = {"mean": "c0", "max": "c1", "min": "c2"}


def own_metric_panels(round_: RoundResult) -> list[tuple[OwnMetric, str, Plot | None]]:
    """Each metric with its figures in words, and its chart if the round was long enough for one."""
    return [(each, own_metric_summary(each), _chart(round_, each)) for each in round_.own_metrics]


def compared_charts(rounds: Sequence[tuple[str, RoundResult, str]]) -> Iterator[Plot]:
    """A chart for each metric, with a line for each label, round and tone. A run in which the name has
    another kind or unit is left out."""
    for name in dict.fromkeys(each.name for _, round_, _ in rounds for each in round_.own_metrics):
        found = [(run, each) for run in rounds for each in run[1].own_metrics if each.name == name]
        first = found[0][1]
        statistic = "rate" if first.kind == "counter" else "mean"
        series = [
            Series(label, _points(round_, metric, statistic), tone)
            for (label, round_, tone), metric in found
            if (metric.kind, metric.unit) == (first.kind, first.unit)
        ]
        if values_of(series):
            x = time_axis(max(length(round_) for _, round_, _ in rounds))
            yield line_chart(f"{name}.{statistic}", series, x, _axis(first, series), note=_note(first))


def _chart(round_: RoundResult, metric: OwnMetric) -> Plot | None:
    if metric.kind == "counter":
        series = [Series("rate", _points(round_, metric, "rate"), filled=True)]
    else:
        series = [Series(name, _points(round_, metric, name), tone) for name, tone in _TONES.items()]
        # A gauge that is set once in each interval would draw three lines on top of each other.
        series = series[:1] if series[1].points == series[2].points else series
    if not values_of(series):
        return None
    return over_time(metric.name, round_, series, _axis(metric, series), _note(metric))


def _note(metric: OwnMetric) -> str:
    unit = f"{metric.unit or ''} per second".lstrip() if metric.kind == "counter" else metric.unit
    scaled = metric.kind != "counter" and metric.unit in SCALED_UNITS
    parts = [metric.kind, None if scaled else unit, metric.better and f"{metric.better} is better"]
    return ", ".join(filter(None, parts))


def _axis(metric: OwnMetric, series: Sequence[Series]) -> Axis:
    show = partial(show_own_value, metric, "rate" if metric.kind == "counter" else "mean")
    scaled = metric.kind != "counter" and metric.unit in SCALED_UNITS
    return linear_axis(values_of(series), lambda value: show(float(value)), show if scaled else compact)


def _points(round_: RoundResult, metric: OwnMetric, statistic: str) -> Points:
    """A very short last interval is joined to the one before, or a rate would show a sudden drop.

    An interval without samples has a rate of 0, and no other figure. The line then goes straight across,
    since a gauge may be set only now and then.
    """
    end, step = length(round_), metric.interval
    if step <= 0 or not metric.timeline or (count := round(min(end / step, limits.INTERVALS))) < 2:
        return []
    edges = [*(slot * step for slot in range(count)), end]
    spans = [Totals() for _ in range(count)]
    for item in metric.timeline:
        position = min(max(bisect_right(edges, item.start) - 1, 0), count - 1)
        spans[position].add(item.count, item.sum, item.min, item.max)
    return [
        ((start + stop) / 2, it.sum / (stop - start) if statistic == "rate" else getattr(it, statistic))
        for (start, stop), it in zip(pairwise(edges), spans, strict=True)
        if it.count > 0 or statistic == "rate"
    ]
