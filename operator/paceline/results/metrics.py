"""One figure of a stored round, by the name that a threshold would give it."""

import re
from dataclasses import replace
from typing import Literal

from paceline.api.figures import MonitorFigures, OperationFigures, RoundResult
from paceline.api.thresholds import STATISTICS, Threshold, parse_threshold
from paceline.results.wording import format_number, format_rate, format_seconds
from paceline_sdk.histogram import Histogram

Direction = Literal["higher", "lower"]

_SUBJECT = re.compile(r"(?:(?P<operation>.*)\.)?(?P<metric>p\d+\.\d+|[A-Za-z]\w*)", re.ASCII | re.DOTALL)


def figure(round_: RoundResult, metric: str) -> float | None:
    """None if the round has no such metric, or no samples of it. Times are seconds, and shares fractions."""
    if metric in round_.metrics:
        return round_.metrics[metric]
    if found := _monitor(round_, metric):
        value: float | None = getattr(*found)
        return value
    subject = _builtin(round_, metric)
    if subject is None:
        return None
    by_name = {operation.name: operation for operation in round_.operations}
    figures = round_ if subject.operation is None else by_name.get(subject.operation)
    return None if figures is None else builtin_figure(figures, subject.metric)


def builtin_figure(figures: RoundResult | OperationFigures, metric: str) -> float | None:
    """Of a whole round or of one operation name. The metric must be a built-in one."""
    subject = parse_threshold(f"{metric} > 0")
    if not figures.succeeded + figures.failed:
        return None
    if subject.on_latency:
        return _latency(figures, subject)
    if metric == "errorRate":
        return figures.failed / (figures.succeeded + figures.failed)
    return float(getattr(figures, metric))


def has(round_: RoundResult, metric: str) -> bool:
    """Whether the name means something in this round, with or without samples."""
    if metric in round_.metrics or metric in round_.metric_info or _monitor(round_, metric):
        return True
    subject = _builtin(round_, metric)
    return subject is not None and subject.operation in (None, *(each.name for each in round_.operations))


def better(round_: RoundResult, metric: str) -> Direction | None:
    """None where nothing says: a monitor or a command's metric without `better`, or an unknown name."""
    if metric in round_.metric_info:
        return round_.metric_info[metric].better
    if found := _monitor(round_, metric):
        return found[0].better
    if subject := _builtin(round_, metric):
        return "higher" if subject.metric in ("throughput", "succeeded") else "lower"
    return None


def unit_of(round_: RoundResult, metric: str) -> str:
    """`s`, `1/s`, `ratio` or nothing for a built-in metric, and what the user wrote for any other."""
    if metric in round_.metric_info:
        return round_.metric_info[metric].unit or ""
    if found := _monitor(round_, metric):
        return found[0].unit or ""
    if subject := _builtin(round_, metric):
        return (
            "s" if subject.on_latency else {"throughput": "1/s", "errorRate": "ratio"}.get(subject.metric, "")
        )
    return ""


def show(round_: RoundResult, metric: str, value: float) -> str:
    """A value of this metric for people, with its unit."""
    subject = _builtin(round_, metric)
    if subject is None:
        return f"{format_number(value)} {unit_of(round_, metric)}".rstrip()
    if subject.on_latency:
        return format_seconds(value)
    if subject.metric == "errorRate":
        return f"{value * 100:.3g}%"
    return f"{format_rate(value)}/s" if subject.metric == "throughput" else format_number(value)


def histogram_of(figures: RoundResult | OperationFigures) -> Histogram | None:
    """The stored latencies with their exact extremes. None if there are none, or they cannot be read."""
    if not figures.histogram or not figures.latency:
        return None
    try:
        histogram = Histogram.decode(figures.histogram)
    except ValueError:
        return None
    histogram.min, histogram.max = round(figures.latency.min * 1e9), round(figures.latency.max * 1e9)
    return histogram if histogram.counts else None


def _latency(figures: RoundResult | OperationFigures, subject: Threshold) -> float | None:
    if figures.latency is None:
        return None
    stored: float | None = getattr(figures.latency, subject.metric, None)
    if stored is not None or subject.percentile is None:
        return stored
    histogram = histogram_of(figures)
    return histogram.percentile(subject.percentile) / 1e9 if histogram else None


def _monitor(round_: RoundResult, metric: str) -> tuple[MonitorFigures, str] | None:
    for monitor in round_.monitors:
        for statistic in STATISTICS:
            if metric == f"{monitor.name}.{statistic}":
                return monitor, statistic
        if metric == monitor.name:
            return monitor, "mean"
    return None


def _builtin(round_: RoundResult, metric: str) -> Threshold | None:
    """The operation's name is set aside first, as it may hold what no threshold can: `GET /?page=1`."""
    parts = _SUBJECT.fullmatch(metric)
    if round_.command or _monitor(round_, metric) or not parts:
        return None
    try:
        subject = parse_threshold(f"{parts['metric']} > 0")
    except ValueError:
        return None
    return replace(subject, operation=parts["operation"]) if subject.builtin else None
