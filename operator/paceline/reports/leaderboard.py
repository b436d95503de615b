"""A suite's leaderboard: the cells and notes that all formats share, and its form on a terminal."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console

from paceline.api.base import Json
from paceline.api.results.suite import SuiteResult
from paceline.api.status.suite import Measure, Standing, Step
from paceline.reports import suite_table
from paceline.reports.summary import Tone, tags_line, tone_of, verdict_of
from paceline.reports.tables import STYLES, console_for, line, print_table
from paceline.reports.text import one_line
from paceline.results.compare.groups import by_group, leads_in_words, name_in_group
from paceline.results.compare.leaderboards import (
    regression_in_words,
    show_median,
    show_step_value,
    show_value,
)
from paceline.results.compare.ranking import FEWEST_REPETITIONS, TEST

_OUTCOME_STYLES = {"Passed": "green", "Failed": "red"}
# Output that goes to a file or a log has no width of its own.
_USUAL_WIDTH = 100
_BOUNDS = {
    "Generator": "the generator reached its limit first: give it more workers",
    "Max": "the thresholds held at the search's max: raise it",
}


def step_line(suite: str, stored: Json, stored_measure: Json | None) -> tuple[str, str]:
    """The line to print when a step has ended, and its style."""
    step = Step.model_validate(stored)
    details = [f"{step.reason}: {step.message}"] if step.reason else []
    if stored_measure and step.value is not None:
        measure = Measure.model_validate(stored_measure)
        details.insert(0, f"{measure.metric} {show_step_value(step, measure)}")
    outcome = str(step.outcome)
    text = f"{suite}: {step.title}: {', '.join([outcome.lower(), *details])}"
    return text, _OUTCOME_STYLES.get(outcome, "yellow")


def print_suite(result: SuiteResult, stream: TextIO) -> None:
    console, measure = console_for(stream), result.measure
    passed = result.phase == "Succeeded"
    verdict = verdict_of(result)
    console.print(line(f"{result.name}, run {result.run}: {verdict}", f"bold {STYLES[tone_of(result)]}"))
    if result.description:
        console.print(line(result.description.strip()))
    if result.tags:
        console.print(line(one_line(tags_line(result))))
    if suite_table.has_table(result):
        _print_figures(console, result, console.width if stream.isatty() else _USUAL_WIDTH)
    if measure and result.variants:
        console.print()
        headings, *rows = grouped_cells_of(result, measure)
        left = [0, 2, 6] if result.group_by else [1, 5]
        print_table(console, headings, rows, left, spare=["runs", "range"] if result.group_by else [])
    notes = [line(text, "dim" if index else "bold") for index, (_, text) in enumerate(lead_of(result))]
    notes += [line(text, STYLES[tone]) for tone, text in notes_of(result)]
    if not (passed or any(each.reason or each.regressed for each in result.variants)):
        notes.append(line(result.message, "red"))
    if notes:
        console.print()
        console.print(*notes, sep="\n")


def _print_figures(console: Console, result: SuiteResult, width: int) -> None:
    """Print the variants side by side if they fit, and otherwise one below the other."""
    layout = suite_table.side_by_side(result)
    if layout is None or _width(layout) > width:
        layout = suite_table.listed(result)
    headings = [f"{one_line(title)}\n{it}" if title else it for title, it in layout.titled_headings]
    rows, rest = layout.for_text()
    cells = [["  " * row.depth + one_line(row.name), *row.cells] for row in rows]
    console.print()
    print_table(console, ["", *headings], cells, left=[0], spare=["max", "succeeded"])
    for tone, text in [*suite_table.notes_of(result), *([("warn", rest)] if rest else [])]:
        console.print(line(one_line(text), "yellow" if tone == "warn" else "dim"))


def _width(layout: suite_table.Layout) -> int:
    columns = zip(layout.titled_headings, *(row.cells for row in layout.rows), strict=True)
    names = max(2 * row.depth + cell_len(row.name) for row in layout.rows)
    return names + sum(2 + max(map(cell_len, [*headings, *cells])) for headings, *cells in columns)


def cells_of(result: SuiteResult, measure: Measure) -> list[list[str]]:
    """The headings, and a row for each variant."""
    boards = by_group(result.variants).values()
    pairs = (pair for board in boards for pair in zip_longest(board, board[1:]))
    headings = ["rank", "variant", measure.title, "range", "runs", "over the next"]
    return [headings, *(_row(each, after, measure) for each, after in pairs)]


def grouped_cells_of(result: SuiteResult, measure: Measure) -> list[list[str]]:
    """Like `cells_of`. With groupBy, a first column has each group's name beside its first variant."""
    headings, *rows = cells_of(result, measure)
    if not result.group_by:
        return [headings, *rows]
    names, grouped, last = names_in_groups(result), [["group", *headings]], None
    for each, (rank, _, *cells) in zip(result.variants, rows, strict=True):
        grouped.append(["" if each.group == last else each.group or "", rank, names[each.name], *cells])
        last = each.group
    return grouped


def names_in_groups(result: SuiteResult) -> dict[str, str]:
    return {each.name: name_in_group(each.name, each.values, result.group_by) for each in result.variants}


def most_ranked(result: SuiteResult) -> int:
    """The most variants that are ranked against each other."""
    boards = by_group(result.variants).values()
    return max((sum(each.rank is not None for each in board) for board in boards), default=0)


def _row(standing: Standing, following: Standing | None, measure: Measure) -> list[str]:
    spread = "-"
    if standing.min is not None and standing.max is not None and len(standing.samples) > 1:
        spread = f"{show_value(measure, standing.min)} to {show_value(measure, standing.max)}"
    lead = ""
    if standing.rank and following and following.rank:
        tested = standing.p_value is not None
        lead = (
            "a real lead" if standing.ahead_of_next else "not told apart" if tested else "too few repetitions"
        )
        lead += "" if standing.p_value is None else f" (p = {standing.p_value:.2g})"
    rank, runs = str(standing.rank or "-"), str(len(standing.samples))
    return [rank, standing.name, show_median(standing, measure), spread, runs, lead]


def lead_of(result: SuiteResult) -> Iterator[tuple[Tone, str]]:
    if most_ranked(result) > 1:
        yield "plain", leads_in_words(result.variants, result.measure, names_in_groups(result))
        if result.repetitions >= FEWEST_REPETITIONS:
            yield "plain", f"test: {TEST}"


def notes_of(result: SuiteResult) -> Iterator[tuple[Tone, str]]:
    measure = result.measure
    for each in result.variants:
        if each.reason:
            yield "bad", f"{each.name}: {each.reason}: {each.message}"
        if each.regressed and measure:
            yield "bad", regression_in_words(each, measure, result.trend)
        if each.unsound and each.rank and measure:
            cause = "it had failures that no threshold allows"
            cause = f"its {measure.metric} falls among operations that timed out" if each.at_least else cause
            yield "warn", f"{each.name}: {cause}, so it ranks after every variant that answered"
        if each.limited_by in _BOUNDS:
            yield "warn", f"{each.name}: {_BOUNDS[each.limited_by]}"
    for reason in sorted({reason for each in result.variants for reason in each.warnings}):
        names = [each.name for each in result.variants if reason in each.warnings]
        whose = "every variant" if len(names) == len(result.variants) > 1 else "; ".join(names)
        yield "warn", f"the warning {reason} comes with the figures of {whose}"
