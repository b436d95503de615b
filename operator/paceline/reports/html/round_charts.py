"""The charts of a round's load: throughput and latency over time, and the percentile curve."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, pairwise

from paceline.api.results.round import Interval, OperationFigures, RoundResult, ScenarioResult
from paceline.reports.html.axes import Axis, linear_axis, percent_at, percentile_axis, time_axis, wide_axis
from paceline.reports.html.charts import Plot, Series, line_chart, values_of
from paceline.reports.html.event_charts import fine_stretches, with_event_marks
from paceline.results.evaluate.latencies import Reading, judged_latency, latencies_of, reading_of
from paceline.results.evaluate.outages import has_noticeable_outage
from paceline.results.formatting import format_rate, format_seconds
from paceline_sdk.shared import limits

Points = list[tuple[float, float | None]]

# The points of the curve between one number of nines and the next: p0, p10 ... p80, then p90, p91 ... p98,
# and so on.
_WITHIN_A_NINE = [-math.log10(1 - tenths / 10) for tenths in (0, 1, 2, 3, 4, 5, 6, 7, 7.5, 8, 8.5)]
# The colours that look least like the red of failures come first.
_OPERATION_TONES = ("c2", "c3", "c5", "c6", "c1", "c7")
_LATENCY_TONES = {"p50": "c0", "p90": "c2", "p99": "c1", "max": "plain"}


def time_charts(round_: RoundResult) -> Iterator[Plot]:
    if len(spans(round_)) < 2:
        return
    series = [Series("succeeded", rates(round_, round_.timeline), filled=True)]
    parts = _parts(round_)
    series += [Series(name, rates(owner, each.timeline), tone) for name, each, owner, tone in parts]
    if any(item.failed for item in round_.timeline):
        series.append(Series("failed", rates(round_, round_.timeline, "failed"), "bad"))
    if round_.target_rate:
        target: Points = [(at, round_.target_rate) for at, _ in series[0].points if at >= warm_up(round_)]
        series.append(Series("target (mean)", target, "plain", dashed=True))
    yield over_time("Throughput", round_, series, rate_axis(series), "operations per second")
    series = [latency_series(name, round_, name, tone) for name, tone in _LATENCY_TONES.items()]
    if has_noticeable_outage(round_):
        end = length(round_)
        series += _outage_series([(min(it.start + round_.interval / 2, end), it) for it in round_.timeline])
    if values_of(series):
        yield over_time("Latency", round_, series, latency_axis(series), bounds_note(series))
    for statistic in ("p50", "p99"):
        series = [
            _series(name, latencies(owner, statistic, each.timeline), tone)
            for name, each, owner, tone in parts
        ]
        if values_of(series):
            title = f"Latency {statistic} by {'scenario' if round_.scenarios else 'operation'}"
            yield over_time(title, round_, series, latency_axis(series), bounds_note(series))


def fine_charts(round_: RoundResult) -> Iterator[Plot]:
    """Throughput and latency around the events, which in a long round are too brief for the other charts."""
    for seconds, x in fine_stretches(round_):
        items, when = [(each.start + 0.5, each) for each in seconds], f"from {x.low:,} s to {x.high:,} s"
        series = [Series("succeeded", [(at, each.succeeded) for at, each in items], filled=True)]
        if any(each.failed for each in seconds):
            series.append(Series("failed", [(at, each.failed) for at, each in items], "bad"))
        plot = line_chart(f"Throughput {when}", series, x, rate_axis(series), note="operations per second")
        yield with_event_marks(plot, round_, x)
        judged = [(at, judged_latency(each)) for at, each in items]
        series = [
            replace(
                _series(name, [(at, reading_of(it, name) if it else None) for at, it in judged], tone),
                dashed=name == "max",
            )
            for name, tone in _LATENCY_TONES.items()
        ]
        series += _outage_series(items)
        plot = line_chart(f"Latency {when}", series, x, latency_axis(series), note=bounds_note(series))
        yield with_event_marks(plot, round_, x)


def _outage_series(items: Sequence[tuple[float, Interval]]) -> list[Series]:
    """An operation's latency shows only once it ends. Until then, this line shows for how long users have
    been waiting for any success."""
    series = [Series("outage so far", [(at, each.outage) for at, each in items], "bad")]
    return series if values_of(series) else []


def round_percentiles(round_: RoundResult) -> Plot | None:
    operations = [(name, each, tone) for name, each, _, tone in _parts(round_)]
    return percentile_chart([("all operations", round_, "c0"), *operations])


def over_time(title: str, round_: RoundResult, series: Sequence[Series], y: Axis, note: str = "") -> Plot:
    latest = max((at for each in series for at, _ in each.points), default=0)
    shade = (warm_up(round_), "warm-up") if warm_up(round_) else None
    x = time_axis(max(length(round_), latest))
    return with_event_marks(line_chart(title, series, x, y, note=note, shade=shade), round_, x)


def percentile_chart(curves: Sequence[tuple[str, RoundResult | OperationFigures | None, str]]) -> Plot | None:
    """Chart one curve for each name, figures and tone.

    A curve ends where its samples do, since a thousand samples say nothing about p99.99.
    """
    series, reach = [], 0.0
    for name, figures, tone in curves:
        if samples := figures and latencies_of(figures):
            most = min(max(math.log10(samples.count), 1), 9)
            xs = [whole + part for whole in range(10) for part in _WITHIN_A_NINE if whole + part <= most]
            readings = [(nines, samples.percentile(percent_at(nines))) for nines in xs]
            series.append(replace(_series(name, readings, tone), filled=len(curves) == 1))
            reach = max(reach, xs[-1])
    if not series:
        return None
    x, y = percentile_axis(reach), latency_axis(series)
    return line_chart("Latency by percentile", series, x, y, note=bounds_note(series))


def latency_series(name: str, round_: RoundResult, statistic: str, tone: str) -> Series:
    return replace(_series(name, latencies(round_, statistic), tone), dashed=statistic == "max")


def bounds_note(series: Sequence[Series]) -> str:
    return "a cross is at least that, as operations timed out" if any(each.crossed for each in series) else ""


def rate_axis(series: Sequence[Series]) -> Axis:
    return linear_axis(values_of(series), lambda rate: f"{format_rate(rate)}/s")


def latency_axis(series: Sequence[Series]) -> Axis:
    return wide_axis(values_of(series), format_seconds, format_seconds)


def length(round_: RoundResult) -> float:
    """The seconds from the round's start to the end of the measured time, or to the last failure after
    that."""
    if round_.started_at is None or round_.measured_from is None or round_.ended_at is None:
        return len(round_.timeline) * round_.interval or round_.duration
    end = round_.measured_from - round_.started_at + round_.duration
    if not round_.duration or (round_.timeline and round_.timeline[-1].start > end):
        return round_.ended_at - round_.started_at
    return end


def warm_up(round_: RoundResult) -> float:
    """The length of the warm-up, or 0 if there was none.

    Measuring also begins after the start when workers are late. Only a warm-up has operations before then.
    """
    if round_.started_at is None or round_.measured_from is None:
        return 0.0
    if round_.scenarios:
        # One scenario's warm-up may lie in another's measured time, so only the part before all counts.
        first = min(round_.scenarios, key=lambda each: each.measured_from or math.inf)
        return warm_up(first)
    if sum(item.succeeded + item.failed for item in round_.timeline) <= round_.succeeded + round_.failed:
        return 0.0
    seconds = round_.measured_from - round_.started_at
    return seconds if seconds > length(round_) / 100 else 0.0


def start_after(round_: RoundResult) -> float:
    return round_.start_after if isinstance(round_, ScenarioResult) else 0.0


def spans(round_: RoundResult) -> list[tuple[float, float]]:
    """The start and end of each interval to chart.

    A very short interval at either end is joined to its neighbour, or it would show as a sudden drop.
    """
    end, step = length(round_), round_.interval
    if not round_.timeline or step <= 0 or end <= 0:
        return []
    count = max(round(min(end / step, 4 * limits.INTERVALS)), 1)
    start = _load_start(round_)
    start = start if 0 < start < min(end, count * step) else 0
    edges = [start, *(slot * step for slot in range(round(start / step) + 1, count)), end]
    return list(pairwise(edges))


def rates(round_: RoundResult, timeline: Sequence[Interval], outcome: str = "succeeded") -> Points:
    bounds = spans(round_)
    starts, counts = [start for start, _ in bounds], [0] * len(bounds)
    for slot, item in enumerate(timeline if bounds else ()):
        counts[max(bisect_right(starts, slot * round_.interval) - 1, 0)] += getattr(item, outcome)
    return [(_middle(span), count / (span[1] - span[0])) for span, count in zip(bounds, counts, strict=True)]


def latencies(
    round_: RoundResult, statistic: str, timeline: Sequence[Interval] | None = None
) -> list[tuple[float, Reading | None]]:
    """One statistic over time. A very short last interval is left out, unless it holds a slow operation."""
    bounds, step = spans(round_), round_.interval
    if not bounds:
        return []
    (start, _), (last_start, end) = bounds[0], bounds[-1]
    timeline = round_.timeline if timeline is None else timeline
    judged = [judged_latency(item) for item in timeline]
    final = math.floor(last_start / step)
    if len(judged) > final + 1:
        before, last = (each.max if each else 0 for each in judged[-2:])
        judged = judged if last > before or timeline[-1].timed_out else judged[:-1]

    def position(slot: int) -> float:
        if slot > final:
            return end
        return _middle((max(slot * step, start), end if slot == final else (slot + 1) * step))

    return [
        (position(slot), reading_of(latency, statistic) if latency else None)
        for slot, latency in enumerate(judged)
        if (slot + 1) * step > start
    ]


def _load_start(round_: RoundResult) -> float:
    """When the first worker started, since no operation can end before that."""
    late = min((each.start_lateness for each in round_.worker_figures if each.operations), default=0.0)
    return start_after(round_) + late


def _series(name: str, readings: Sequence[tuple[float, Reading | None]], tone: str) -> Series:
    points = [(at, found.value if found else None) for at, found in readings]
    return Series(name, points, tone, crossed={at for at, found in readings if found and found.at_least})


def _middle(span: tuple[float, float]) -> float:
    return (span[0] + span[1]) / 2


def _parts(round_: RoundResult) -> list[tuple[str, RoundResult | OperationFigures, RoundResult, str]]:
    """What a round's charts are split by: its scenarios, or else its busiest operation names.

    Each has a name, its figures, the round or scenario whose intervals its timeline has, and a tone.
    """
    if round_.scenarios:
        return [
            (each.name, each, each, tone) for each, tone in zip(round_.scenarios, cycle(_OPERATION_TONES))
        ]
    if len(round_.operations) < 2:
        return []
    busiest = sorted(round_.operations, key=lambda each: -each.succeeded)
    return [(each.name, each, round_, tone) for each, tone in zip(busiest, _OPERATION_TONES, strict=False)]
