"""The charts of a round's load: throughput and latency over time, and the percentile curve."""

import math
from collections.abc import Iterator, Sequence

from paceline.api.figures import Interval, OperationFigures, RoundResult
from paceline.reports.html.axes import Axis, linear_axis, percent_at, percentile_axis, time_axis, wide_axis
from paceline.reports.html.charts import Plot, Series, line_chart, values_of
from paceline.results.metrics import histogram_of
from paceline.results.wording import format_rate, format_seconds
from paceline_sdk import limits

Points = list[tuple[float, float | None]]

# Between one count of nines and the next: p0, p10 ... p80, then p90, p91 ... p98, and so on.
_WITHIN_A_NINE = [-math.log10(1 - tenths / 10) for tenths in (0, 1, 2, 3, 4, 5, 6, 7, 7.5, 8, 8.5)]
# In the order of their distance from the red of failures.
_OPERATION_TONES = ("c2", "c3", "c5", "c6", "c1", "c7")


def time_charts(round_: RoundResult) -> Iterator[Plot]:
    if len(spans(round_)) < 2:
        return
    series = [Series("succeeded", rates(round_, round_.timeline), filled=True)]
    series += [Series(each.name, rates(round_, each.timeline), tone) for each, tone in _busiest(round_)]
    if any(item.failed for item in round_.timeline):
        series.append(Series("failed", rates(round_, round_.timeline, "failed"), "bad"))
    if round_.target_rate:
        target: Points = [(at, round_.target_rate) for at, _ in series[0].points if at >= warm_up(round_)]
        series.append(Series("target (mean)", target, "plain", dashed=True))
    yield over_time("Throughput", round_, series, rate_axis(series), "operations per second")
    tones = {"p50": "c0", "p90": "c2", "p99": "c1", "max": "plain"}
    series = [Series(name, latencies(round_, name), tone, name == "max") for name, tone in tones.items()]
    if values_of(series):
        yield over_time("Latency", round_, series, latency_axis(series))


def round_percentiles(round_: RoundResult) -> Plot | None:
    operations = [(each.name, each, tone) for each, tone in _busiest(round_)]
    return percentile_chart([("all operations", round_, "c0"), *operations])


def over_time(title: str, round_: RoundResult, series: Sequence[Series], y: Axis, note: str = "") -> Plot:
    latest = max((at for each in series for at, _ in each.points), default=0)
    shade = (warm_up(round_), "warm-up") if warm_up(round_) else None
    return line_chart(title, series, time_axis(max(length(round_), latest)), y, note=note, shade=shade)


def percentile_chart(curves: Sequence[tuple[str, RoundResult | OperationFigures | None, str]]) -> Plot | None:
    """Of names, figures and tones. A curve ends with its samples: a thousand say nothing of p99.99."""
    series, reach = [], 0.0
    for name, figures, tone in curves:
        if histogram := figures and histogram_of(figures):
            most = min(max(math.log10(histogram.count), 1), 9)
            places = [whole + part for whole in range(10) for part in _WITHIN_A_NINE if whole + part <= most]
            points = [(nines, histogram.percentile(percent_at(nines)) / 1e9) for nines in places]
            series.append(Series(name, points, tone, filled=len(curves) == 1))
            reach = max(reach, places[-1])
    if not series:
        return None
    return line_chart("Latency by percentile", series, percentile_axis(reach), latency_axis(series))


def rate_axis(series: Sequence[Series]) -> Axis:
    return linear_axis(values_of(series), lambda rate: f"{format_rate(rate)}/s")


def latency_axis(series: Sequence[Series]) -> Axis:
    return wide_axis(values_of(series), format_seconds, format_seconds)


def length(round_: RoundResult) -> float:
    """From the barrier to the end of the measured time, or of failures that came after that."""
    if round_.started_at is None or round_.measured_from is None or round_.ended_at is None:
        return len(round_.timeline) * round_.interval or round_.duration
    end = round_.measured_from - round_.started_at + round_.duration
    if not round_.duration or (round_.timeline and round_.timeline[-1].start > end):
        return round_.ended_at - round_.started_at
    return end


def warm_up(round_: RoundResult) -> float:
    """A counted round's window opens a moment after the barrier even without a warm-up."""
    if round_.started_at is None or round_.measured_from is None:
        return 0.0
    seconds = round_.measured_from - round_.started_at
    return seconds if seconds > length(round_) / 100 else 0.0


def spans(round_: RoundResult) -> list[tuple[float, float]]:
    """The timeline's intervals. A last sliver joins the one before, or its rate would be a false cliff."""
    end, step = length(round_), round_.interval
    if not round_.timeline or step <= 0 or end <= 0:
        return []
    count = max(round(min(end / step, 4 * limits.INTERVALS)), 1)
    return [(slot * step, end if slot == count - 1 else (slot + 1) * step) for slot in range(count)]


def rates(round_: RoundResult, timeline: Sequence[Interval], outcome: str = "succeeded") -> Points:
    bounds = spans(round_)
    counts = [0] * len(bounds)
    for slot, item in enumerate(timeline if bounds else ()):
        counts[min(slot, len(bounds) - 1)] += getattr(item, outcome)
    return [(_middle(span), count / (span[1] - span[0])) for span, count in zip(bounds, counts, strict=True)]


def latencies(round_: RoundResult, statistic: str) -> Points:
    """A last sliver's few samples are left out, unless they hold a straggler."""
    end, timeline = length(round_), round_.timeline
    if len(timeline) > max(len(spans(round_)), 1):
        before, last = (item.latency.max if item.latency else 0 for item in timeline[-2:])
        timeline = timeline if last > before else timeline[:-1]
    middles = [_middle(span) for span in spans(round_)]
    return [
        (middles[slot] if slot < len(middles) else end, getattr(item.latency, statistic, None))
        for slot, item in enumerate(timeline)
    ]


def _middle(span: tuple[float, float]) -> float:
    return (span[0] + span[1]) / 2


def _busiest(round_: RoundResult) -> list[tuple[OperationFigures, str]]:
    if len(round_.operations) < 2:
        return []
    return list(
        zip(sorted(round_.operations, key=lambda each: -each.succeeded), _OPERATION_TONES, strict=False)
    )
