"""The writers for a history, by the format's name in `-o`. The page is in `html/history.py`."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from paceline.api.results.history import History
from paceline.reports import markdown
from paceline.reports.history import wording
from paceline.reports.quantities import format_instant
from paceline.reports.spreadsheet import Value, as_csv
from paceline.reports.tables import STYLES, console_for, line, print_table
from paceline.reports.text import one_line
from paceline.results.history.series import title_of

# GitHub takes 1 MiB for a job's summary, and 64 KiB for a comment.
_MARKDOWN_ROWS = 300
_COLUMNS = (
    *("name", "position", "id", "run", "finishedAt", "phase", "setupChanged"),
    *("variant", "round", "metric", "unit", "value", "excluded", "before", "after"),
)


def print_history(history: History, stream: TextIO) -> None:
    console = console_for(stream)
    console.print(line(one_line(wording.heading_of(history)), "bold"))
    headings, rows, left = wording.table_of(history)
    if rows:
        console.print()
        cells = [[one_line(cell) for cell in row] for row in rows]
        print_table(console, headings, cells, left=range(left), spare=["median", "over time"])
    sections = [(heading, "", notes) for heading, notes in wording.sections_of(history)]
    if gate := history.gate:
        sections.append((gate.message, f"bold {STYLES[wording.gate_tone(gate)]}", wording.gate_notes(gate)))
    for heading, style, notes in sections:
        console.print()
        lines = (line(f"  {one_line(text)}", STYLES[tone]) for tone, text in notes)
        console.print(line(one_line(heading), style), *lines, sep="\n")


def history_markdown(history: History) -> str:
    blocks = [f"## {markdown.escaped(wording.heading_of(history))}"]
    if gate := history.gate:
        verdict = f"**{markdown.escaped(gate.message)}**"
        blocks += [verdict, _bullets(wording.gate_notes(gate))]
    blocks.append(_bullets([("warn", each) for each in history.warnings]))
    for heading, notes in wording.sections_of(history):
        blocks += [markdown.escaped(heading), _bullets(notes)]
    headings, rows, left = wording.table_of(history)
    if rows:
        cells = ([*map(markdown.escaped, row)] for row in rows[:_MARKDOWN_ROWS])
        blocks.append(markdown.table(headings, cells, left))
    if more := len(rows[_MARKDOWN_ROWS:]):
        blocks.append(f"The table leaves out {wording.counted(more, 'figure')}.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(notes: list[wording.Note]) -> str:
    return "\n".join(f"- {markdown.escaped(text)}" for _, text in notes)


def history_csv(history: History) -> str:
    keys = list(dict.fromkeys(key for run in history.runs for key in run.tags))
    return as_csv([[*_COLUMNS, *(f"tag.{key}" for key in keys)], *_rows(history, keys)])


def _rows(history: History, tag_keys: Sequence[str]) -> Iterator[list[Value]]:
    """A row for each figure of each run, and one for a run without figures."""
    changes = {(title_of(each), each.position): [each.before, each.after] for each in history.changes}
    figures = [(title_of(each), each, set(each.excluded)) for each in history.series]
    for at, run in enumerate(history.runs):
        start: list[Value] = [history.name, at, run.id, run.run, format_instant(run.finished_at)]
        start += [run.phase, " ".join(run.setup_changed)]
        rows: list[list[Value]] = [
            [
                *(each.variant, each.round, each.metric, each.unit, each.values[at]),
                "true" if at in excluded else "false",
                *changes.get((title, at), [None, None]),
            ]
            for title, each, excluded in figures
            if each.values[at] is not None
        ]
        tags = [run.tags.get(key) for key in tag_keys]
        yield from ([*start, *row, *tags] for row in rows or [[None] * (len(_COLUMNS) - len(start))])
