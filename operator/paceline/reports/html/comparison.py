"""The page of runs side by side."""

from collections.abc import Iterator, Sequence
from functools import partial

from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult
from paceline.reports import side_by_side
from paceline.reports.html import round_charts
from paceline.reports.html.axes import time_axis
from paceline.reports.html.charts import COLOURS, Bar, Chart, Series, bar_chart, line_chart, values_of
from paceline.reports.html.own_metric_charts import compared_charts
from paceline.reports.html.page import render_page
from paceline.results.compare.comparison import ComparedRound, Comparison, rounds_labelled
from paceline.results.evaluate.figures import resolve


def comparison_page(comparison: Comparison, results: Sequence[RunResult]) -> str:
    labels = [run.label for run in comparison.runs]
    return render_page(
        "comparison.html",
        title=side_by_side.title_of(comparison),
        conclusion=side_by_side.conclusion_of(comparison),
        headings=side_by_side.headings_of(comparison),
        noise=side_by_side.NOISE,
        runs=[(label, _tone(index), results[index]) for index, label in enumerate(labels)],
        verdicts=[
            (verdict, labels[verdict.run], *side_by_side.OUTCOMES[verdict.outcome])
            for verdict in comparison.verdicts
        ],
        differences=list(side_by_side.differences_of(comparison)),
        rounds=[
            (
                round_.label,
                list(side_by_side.cells_of(round_, results)),
                list(_charts(round_, labels, rounds_labelled(results, round_.label))),
            )
            for round_ in comparison.rounds
        ],
    )


def _charts(compared: ComparedRound, labels: list[str], rounds: list[RoundResult | None]) -> Iterator[Chart]:
    timed = list(_over_time("", labels, rounds))
    yield from timed
    for name in dict.fromkeys(scenario.name for each in rounds if each for scenario in each.scenarios):
        own = [each and next((it for it in each.scenarios if it.name == name), None) for each in rounds]
        yield from _over_time(f" of {name}", labels, own)
    if chart := round_charts.percentile_chart(
        [(labels[at], each, _tone(at)) for at, each in enumerate(rounds)]
    ):
        yield chart
    yield from compared_charts([(labels[at], each, _tone(at)) for at, each in enumerate(rounds) if each])
    for metric in compared.metrics:
        owner = next(each for each in rounds if each and resolve(each, metric.metric).exists)
        of_command = metric.metric in owner.metric_info or not owner.has_operations
        wanted = of_command or (not timed and metric.metric == "throughput")
        if wanted and any(value is not None for value in metric.values):
            bars = [Bar(labels[index], value, tone=_tone(index)) for index, value in enumerate(metric.values)]
            note = f"{metric.better} is better" if metric.better else ""
            yield bar_chart(metric.metric, bars, resolve(owner, metric.metric).format, note=note)


def _over_time(suffix: str, labels: list[str], rounds: Sequence[RoundResult | None]) -> Iterator[Chart]:
    timed = [(index, each) for index, each in enumerate(rounds) if each and len(round_charts.spans(each)) > 1]
    if timed:
        x = time_axis(max(round_charts.length(each) for _, each in timed))
        warm_up = min(round_charts.warm_up(each) for _, each in timed)
        draw = partial(line_chart, x=x, shade=(warm_up, "warm-up") if warm_up else None)
        series = [
            Series(labels[at], round_charts.rates(each, each.timeline), _tone(at)) for at, each in timed
        ]
        yield draw(
            f"Throughput{suffix}", series, y=round_charts.rate_axis(series), note="operations per second"
        )
        series = [round_charts.latency_series(labels[at], each, "p99", _tone(at)) for at, each in timed]
        if values_of(series):
            yield draw(
                f"Latency p99{suffix}",
                series,
                y=round_charts.latency_axis(series),
                note=round_charts.bounds_note(series),
            )


def _tone(position: int) -> str:
    return f"c{position % COLOURS}"
