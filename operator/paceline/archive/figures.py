"""Lists every figure of a run for its summary, by the names that thresholds use."""

import math
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence

from paceline.api.figure_names import FigureName
from paceline.api.results.archive import RunSummary, SummaryFigure
from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult
from paceline.api.results.suite import SuiteResult, VariantResult
from paceline.api.results.suite_table import TableRow
from paceline.results.evaluate.builtin_metrics import builtin_direction, builtin_unit
from paceline.results.evaluate.failures import TOLERATED, share_behind
from paceline.results.evaluate.figures import figure_names, resolve, scope_of

MOST_FIGURES = 10_000
_LAST_PART = re.compile(r"(p[0-9]+\.[0-9]+|[\w-]+)$")


def within_limit(figures: Sequence[SummaryFigure]) -> list[SummaryFigure]:
    """If there are too many, those of single operation names and steps are the first to go."""
    if len(figures) <= MOST_FIGURES:
        return list(figures)
    return sorted(figures, key=lambda each: not each.get("ranks") and "." in each["metric"])[:MOST_FIGURES]


def run_figures(result: RunResult) -> list[SummaryFigure]:
    return [figure for round_ in result.rounds for figure in _of_round(round_)]


def suite_figures(result: SuiteResult, steps: Sequence[RunSummary]) -> list[SummaryFigure]:
    """Each variant's ranked figure and rows of the table, then the medians of its steps' other figures."""
    found: dict[tuple[str, str, str], SummaryFigure] = {}
    for variant in result.variants:
        rows = [figure for row in variant.figures for figure in _of_row(row, result.repetitions)]
        # The steps of a search each have another setting, so their median would mean nothing.
        own = [
            each.figures
            for each in steps
            if each.step_of and each.step_of.variant == variant.name and each.step_of.setting is None
        ]
        medians = list(_medians(own, result.repetitions))
        # A row does not say whether a threshold allows its failures, but the steps' figures do.
        allowed = {_subject(each) for each in medians} - {
            _subject(each) for each in medians if "failing" in each
        }
        for figure in rows:
            if _subject(figure) in allowed:
                figure.pop("failing", None)
        for figure in (*_ranked(result, variant), *rows, *medians):
            figure["variant"] = variant.name
            found.setdefault((variant.name, figure["round"], figure["metric"]), figure)
    return list(found.values())


def _subject(figure: SummaryFigure) -> tuple[str, str]:
    """The round, and the scenario and operation that a figure's name starts with."""
    return figure["round"], _LAST_PART.sub("", figure["metric"])


def _of_round(round_: RoundResult) -> Iterator[SummaryFigure]:
    for name in figure_names(round_):
        found = resolve(round_, name)
        if found.value is not None and math.isfinite(found.value):
            figure = SummaryFigure(round=round_.label, metric=name, value=found.value, unit=found.unit)
            if found.better:
                figure["better"] = found.better
            if found.operations is not None and found.name.metric == "errorRate":
                figure["count"] = found.operations.succeeded + found.operations.failed
            failing = share_behind(round_, found) > 0
            partial = found.incomplete or round_.partial or scope_of(round_, found.name).partial
            yield _marked(figure, at_least=found.at_least, partial=partial, failing=failing)


def _ranked(result: SuiteResult, variant: VariantResult) -> Iterator[SummaryFigure]:
    if (measure := result.measure) and variant.median is not None:
        figure = SummaryFigure(
            round=measure.round or "",
            metric=measure.metric,
            value=variant.median,
            unit=measure.unit or "",
            better=measure.better,
            ranks=True,
        )
        at_least = bool(variant.at_least) or variant.limited_by in ("Generator", "Max")
        partial = len(variant.samples) < result.repetitions or variant.limited_by == "Generator"
        yield _marked(figure, at_least=at_least, partial=partial, failing=bool(variant.failing))


def _of_row(row: TableRow, repetitions: int) -> Iterator[SummaryFigure]:
    count = row.succeeded + row.failed
    values = {**row.latency, "throughput": row.throughput, "errorRate": row.failed / count if count else None}
    for metric, value in values.items():
        if value is not None:
            figure = SummaryFigure(
                round=row.round,
                metric=str(FigureName(metric, row.operation, row.scenario)),
                value=value,
                unit=builtin_unit(metric),
                better=builtin_direction(metric),
            )
            if metric == "errorRate":
                figure["count"] = count
            failing = metric != "errorRate" and row.failed > TOLERATED * count
            partial = row.incomplete or row.repetitions < repetitions
            yield _marked(figure, at_least=metric in row.at_least, partial=partial, failing=failing)


def _medians(steps: Iterable[Sequence[SummaryFigure]], repetitions: int) -> Iterator[SummaryFigure]:
    samples: dict[tuple[str, str], list[SummaryFigure]] = {}
    for figure in (figure for figures in steps for figure in figures):
        samples.setdefault((figure["round"], figure["metric"]), []).append(figure)
    for each in samples.values():
        figure = each[0].copy()
        figure["value"] = statistics.median(one["value"] for one in each)
        yield _marked(
            figure,
            at_least=any(one.get("atLeast") for one in each),
            partial=len(each) < repetitions or any(one.get("partial") for one in each),
            failing=any(one.get("failing") for one in each),
        )


def _marked(figure: SummaryFigure, *, at_least: bool, partial: bool, failing: bool) -> SummaryFigure:
    if at_least:
        figure["atLeast"] = True
    if partial:
        figure["partial"] = True
    if failing:
        figure["failing"] = True
    return figure
