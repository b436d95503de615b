"""A run's result, and a comparison of runs, for a terminal."""

from collections.abc import Sequence
from typing import TextIO

from rich.text import Text

from paceline.api.results.records import RunResult
from paceline.reports import side_by_side
from paceline.reports.artifacts import artifact_notes
from paceline.reports.summary import (
    HEADINGS,
    Tone,
    cache_line,
    notes_of,
    rows_of,
    tags_line,
    tone_of,
    verdict_of,
)
from paceline.reports.tables import STYLES, console_for, line, print_table
from paceline.reports.text import one_line
from paceline.results.compare.comparison import Comparison
from paceline.results.evaluate.warnings import cache_warnings


def print_result(result: RunResult, stream: TextIO) -> None:
    console = console_for(stream)
    style = f"bold {STYLES[tone_of(result)]}"
    console.print(line(one_line(f"{result.name}, run {result.run}: {verdict_of(result)}"), style))
    if result.description:
        console.print(line(result.description.strip()))
    if result.tags:
        console.print(_note(tags_line(result)))
    for cache in result.caches:
        console.print(_note(cache_line(cache)))
        for warning in cache_warnings(cache):
            console.print(_note(f"warning: {warning.message}", "warn"))
    rows = [row for round_ in result.rounds if round_.has_operations for row in rows_of(round_)]
    if rows:
        console.print()
        cells = [["  " * row.depth + one_line(row.name), *row.cells] for row in rows]
        print_table(console, HEADINGS, cells, left=[0], spare=["p90", "max", "workers"])
    if notes := [
        _note(f"{each.label}: {text}", tone) for each in result.rounds for tone, text in notes_of(each)
    ]:
        console.print()
        console.print(*notes, sep="\n")
    if artifacts := [_note(text, tone) for tone, text in artifact_notes(result)]:
        console.print()
        console.print(*artifacts, sep="\n")


def print_comparison(comparison: Comparison, results: Sequence[RunResult], stream: TextIO) -> None:
    console = console_for(stream)
    headings = ["round", "metric", *side_by_side.headings_of(comparison)]
    rows = []
    for round_ in comparison.rounds:
        for position, (metric, (first, *cells)) in enumerate(side_by_side.cells_of(round_, results)):
            row = [_note("" if position else round_.label), _note(metric), _note(first.value)]
            rows.append(
                row + [each for cell in cells for each in (_note(cell.value), _note(cell.change, cell.tone))]
            )
    console.print(line(one_line(side_by_side.title_of(comparison)), "bold"))
    for text in side_by_side.tag_lines(comparison):
        console.print(_note(text))
    if rows:
        console.print()
        print_table(console, headings, rows, left=[0, 1, *range(4, len(headings), 2)])
    for heading, lines in side_by_side.differences_of(comparison):
        console.print()
        console.print(line(f"{heading}:", "yellow"), *(_note(f"  {text}") for text in lines), sep="\n")
    if conclusion := side_by_side.conclusion_of(comparison):
        console.print()
        for verdict in comparison.verdicts:
            console.print(
                _note(
                    side_by_side.verdict_line(comparison, verdict), side_by_side.OUTCOMES[verdict.outcome][0]
                )
            )
        console.print(line(conclusion[1], f"bold {STYLES[conclusion[0]]}"))


def _note(text: str, tone: Tone = "plain") -> Text:
    return line(one_line(text), STYLES[tone])
