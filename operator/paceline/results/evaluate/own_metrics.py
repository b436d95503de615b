"""Reading the figures of a workload's own metrics, and warning when they leave samples out."""

from collections.abc import Iterable, Iterator

from paceline.api.figure_names import FigureName
from paceline.api.reasons import Reason
from paceline.api.results.own_metrics import OwnMetric, OwnMetricSummary
from paceline.api.results.round import RoundResult, RoundWarning
from paceline_sdk.shared import limits
from paceline_sdk.shared.metric_buckets import decode_buckets, percentile_of
from paceline_sdk.shared.metric_sums import STATISTICS

_MESSAGE_LENGTH = 600


def own_figure_names(metrics: Iterable[OwnMetricSummary]) -> list[str]:
    """The names of the figures that reports list. A distribution also has any other percentile."""
    return [f"{metric.name}.{statistic}" for metric in metrics for statistic in STATISTICS[metric.kind]]


def has_statistic(metric: OwnMetricSummary, name: FigureName) -> bool:
    if metric.problem and not metric.figures:
        # The workers may disagree on its kind, and then that is the cause to report for any figure.
        return True
    if metric.kind == "distribution" and name.percentile is not None:
        return name.percentile <= 100
    return name.metric in STATISTICS[metric.kind]


def own_value(metric: OwnMetricSummary, name: FigureName) -> float | None:
    """The usual statistics are stored. Any other percentile is read from the histogram."""
    figures = metric.figures
    if name.metric in figures or name.percentile is None or not isinstance(metric, OwnMetric):
        return figures.get(name.metric)
    try:
        counts = decode_buckets(metric.histogram or "", 2 * limits.METRIC_BUCKETS)
        return percentile_of(counts, name.percentile, figures["min"], figures["max"])
    except (KeyError, ValueError):
        return None


def own_unit(metric: OwnMetricSummary, statistic: str) -> str:
    if statistic == "rate":
        return f"{metric.unit or 1}/s"
    return "" if statistic == "count" else metric.unit or ""


def why_no_value(metric: OwnMetricSummary, name: FigureName) -> str:
    if metric.figures:
        return f"{name} cannot be computed from what is kept of the {metric.kind}"
    if metric.problem:
        return f"{name} has no value: {metric.problem}"
    hint = "; add(0) records that there was nothing to count" if metric.kind == "counter" else ""
    return f"{name} has no value: nothing was recorded after the warm-up{hint}"


def own_metric_warnings(result: RoundResult, *, overflowed: bool) -> Iterator[RoundWarning]:
    problems = [f"{each.name}: {each.problem}" for each in result.own_metrics if each.problem]
    if overflowed:
        problems.insert(0, "the workload passed the limit on metrics, so keep ids out of their names")
    if problems:
        message = f"no threshold passes on a metric that lacks samples: {'; '.join(problems)}"
        yield RoundWarning(reason=Reason.METRIC_INCOMPLETE, message=message[:_MESSAGE_LENGTH])
    taken = {each.name for each in (*result.operations, *result.steps)}
    # A counter shares no figure's name with an operation.
    if hidden := [each.name for each in result.own_metrics if each.name in taken and each.kind != "counter"]:
        yield RoundWarning(
            reason=Reason.METRIC_NAME_TAKEN,
            message=f"an operation or a step is also named {hidden[0]}, so {hidden[0]}.max is its latency "
            "and not the metric's figure: rename one of them",
        )
