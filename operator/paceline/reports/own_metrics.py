"""The wording of a workload's own metrics, which the reports and the live progress share."""

from collections.abc import Iterable

from paceline.api.results.own_metrics import OwnMetricSummary
from paceline.reports.quantities import with_unit
from paceline.reports.text import one_line
from paceline.results.formatting import format_number, format_value
from paceline_sdk.shared.metric_sums import STATISTICS

SCALED_UNITS = ("s", "ratio")
"""The units in which a value is shown like a built-in one, as 120 ms or 90%."""

# A line of progress has room for one figure of each metric. This is the first that the metric has.
_HEADLINES = ("total", "last", "p99", "mean")
_MOST_HEADLINES = 8


def own_figures(metrics: Iterable[OwnMetricSummary]) -> dict[str, float | None]:
    """Every listed figure by its name in thresholds, for the formats that programs read."""
    return {
        f"{metric.name}.{statistic}": metric.figures.get(statistic)
        for metric in metrics
        for statistic in STATISTICS[metric.kind]
    }


def show_own_value(metric: OwnMetricSummary, statistic: str, value: float) -> str:
    if statistic == "count":
        return f"{value:,.0f}"
    if statistic == "rate":
        return f"{with_unit(value, metric.unit)}/s"
    if metric.unit in SCALED_UNITS:
        return format_value(value, metric.unit)
    if value.is_integer() and abs(value) < 1e15 and metric.unit not in ("B", "bytes"):
        return f"{format_number(value)} {metric.unit or ''}".rstrip()
    return with_unit(value, metric.unit)


def own_metric_summary(metric: OwnMetricSummary) -> str:
    shown = [
        f"{statistic} {show_own_value(metric, statistic, float(metric.figures[statistic]))}"
        for statistic in STATISTICS[metric.kind]
        if statistic in metric.figures
    ]
    if not shown:
        return f"no value ({metric.problem or 'nothing was recorded after the warm-up'})"
    return ", ".join(shown) + (f" (incomplete: {metric.problem})" if metric.problem else "")


def own_headlines(metrics: Iterable[OwnMetricSummary] | None) -> list[str]:
    """One figure of each of the first few metrics that have any, such as `lag.last 120 ms`."""
    headlines = [
        f"{metric.name}.{statistic} {show_own_value(metric, statistic, float(metric.figures[statistic]))}"
        for metric in metrics or ()
        if (statistic := next((each for each in _HEADLINES if each in metric.figures), None))
    ]
    return [one_line(each) for each in headlines[:_MOST_HEADLINES]]
