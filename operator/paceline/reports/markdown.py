"""A result or a comparison as GitHub-flavoured Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Iterable, Sequence

from paceline.api.results.records import Result, RunResult
from paceline.api.results.suite import SuiteResult
from paceline.reports import leaderboard, side_by_side, suite_table, summary
from paceline.reports.artifacts import artifact_notes
from paceline.reports.summary import Tone
from paceline.reports.text import one_line
from paceline.results.compare.comparison import Comparison
from paceline.results.evaluate.warnings import cache_warnings

# This matches markup characters, the starts of lists, and text that GitHub would turn into a link or an
# emoji.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&#~$]|^[-+]|:(?=\S)|(?<=www)\.|(?<=\d)[.)](?=\s|$)", re.IGNORECASE)
_AT = re.compile(r"(?<![^ (])@(?P<id>[0-9a-f]{4,20})(?![\w-])|@")
_MARKS: dict[Tone, str] = {"good": "✅ ", "bad": "❌ ", "warn": "⚠️ ", "plain": ""}


def escaped(text: str) -> str:
    """Escape Markdown. A backslash does not prevent a mention, so an invisible word joiner follows each @.

    A run's id is code instead, which is no mention either, so that it can be copied into a command.
    """
    plain = _MARKUP.sub(r"\\\g<0>", one_line(text).strip())
    return _AT.sub(lambda found: f"`{found[0]}`" if found["id"] else "@&#8288;", plain)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """Lay out cells that are already escaped. The first `left` columns are aligned left, the others right."""
    rule = ["---" if position < left else "---:" for position in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))


def _opening(result: Result) -> list[str]:
    mark = _MARKS[summary.tone_of(result)]
    blocks = [f"## {mark}{escaped(f'{result.name}, run {result.run}: {summary.verdict_of(result)}')}"]
    blocks += [escaped(result.description or ""), escaped(summary.tags_line(result))]
    if result.phase != "Succeeded":
        blocks.append(escaped(result.message))
    return blocks


def suite_markdown(result: SuiteResult) -> str:
    blocks = _opening(result)
    if suite_table.has_table(result):
        layout = suite_table.side_by_side(result) or suite_table.listed(result)
        titles = [f"{escaped(title)}: {it}" if title else it for title, it in layout.titled_headings]
        shown, rest = layout.for_text()
        cells = [["&emsp;" * row.depth + escaped(row.name), *row.cells] for row in shown]
        blocks += [table(["", *titles], cells), rest, _items(suite_table.notes_of(result))]
    if result.measure and result.variants:
        headings, *rows = (
            [escaped(cell) for cell in row] for row in leaderboard.grouped_cells_of(result, result.measure)
        )
        blocks.append(table(headings, rows, left=3 if result.group_by else 2))
    notes = [*leaderboard.lead_of(result), *leaderboard.notes_of(result)]
    return _document([*blocks, _items(notes)])


def result_markdown(result: RunResult) -> str:
    blocks = _opening(result)
    rows = [row for round_ in result.rounds if round_.has_operations for row in summary.rows_of(round_)]
    if rows:
        blocks.append(
            table(summary.HEADINGS, [["&emsp;" * row.depth + escaped(row.name), *row.cells] for row in rows])
        )
    notes = [
        (tone, f"{each.label}: {text}") for each in result.rounds for tone, text in summary.notes_of(each)
    ]
    notes += [("warn", f"{label}: not measured") for label in summary.unmeasured_rounds(result)]
    notes += artifact_notes(result)
    for cache in result.caches:
        notes.append(("plain", summary.cache_line(cache)))
        notes += [("warn", f"cache {cache.name}: {each.message}") for each in cache_warnings(cache)]
    return _document([*blocks, _items(notes)])


def comparison_markdown(comparison: Comparison, results: Sequence[RunResult]) -> str:
    blocks = [f"## {escaped(side_by_side.title_of(comparison))}"]
    blocks.append(_items(("plain", text) for text in side_by_side.tag_lines(comparison)))
    if conclusion := side_by_side.conclusion_of(comparison):
        blocks += [
            f"{_MARKS[conclusion[0]]}**{conclusion[1]}**",
            _items(
                (side_by_side.OUTCOMES[verdict.outcome][0], side_by_side.verdict_line(comparison, verdict))
                for verdict in comparison.verdicts
            ),
        ]
    rows = [
        ["" if position else escaped(round_.label), escaped(metric), *map(_cell, cells)]
        for round_ in comparison.rounds
        for position, (metric, cells) in enumerate(side_by_side.cells_of(round_, results))
    ]
    if rows:
        blocks.append(
            table(["round", "metric", *(escaped(run.label) for run in comparison.runs)], rows, left=2)
        )
    for heading, lines in side_by_side.differences_of(comparison):
        blocks += [f"### {heading}", _items(("plain", text) for text in lines)]
    return _document(blocks)


def _cell(cell: side_by_side.Cell) -> str:
    change = f"**{cell.change}**" if cell.tone == "bad" else cell.change
    return f"{escaped(cell.value)} ({change})" if change else escaped(cell.value)


def _items(notes: Iterable[tuple[Tone, str]]) -> str:
    return "\n".join(f"- {_MARKS[tone]}{escaped(text)}" for tone, text in notes)


def _document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
