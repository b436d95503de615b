"""A suite's table of variants by rounds and operations: the layouts and notes that all formats share.

`side_by_side` has columns for each variant of a group. `listed` has rows for each, and fits any suite.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paceline.api.results.suite import SuiteResult, VariantResult
from paceline.api.results.suite_table import TableRow
from paceline.reports.quantities import MISSING
from paceline.reports.summary import Row, Tone
from paceline.results.compare.groups import by_group, name_in_group
from paceline.results.compare.suite_table import Key, in_table_order
from paceline.results.formatting import format_rate, format_seconds
from paceline_sdk.shared.limits import DEFAULT_NAME

_BESIDE = ("p50", "p95", "p99")
_LISTED = (*_BESIDE, "max")
_MOST_BESIDE = 4
_MOST_TEXT_ROWS = 500


@dataclass(frozen=True)
class Layout:
    """A table as text. Each row has a name, and a cell for each heading."""

    headings: list[str]
    rows: list[Row]
    variants: Sequence[str] = ()
    """In the side-by-side layout, the variants that share the headings equally."""

    @property
    def titled_headings(self) -> list[tuple[str, str]]:
        """Each heading with the variant whose columns it begins, for formats in which no cell spans
        others."""
        share = len(self.headings) // max(len(self.variants), 1)
        titles = {share * at: name for at, name in enumerate(self.variants)}
        return [(titles.get(at, ""), heading) for at, heading in enumerate(self.headings)]

    def for_text(self) -> tuple[list[Row], str]:
        """As many rows as a terminal or a comment has room for, and a note on the others."""
        rest = len(self.rows) - _MOST_TEXT_ROWS
        note = f"{rest:,} more rows are in the formats html, json and csv" if rest > 0 else ""
        return self.rows[:_MOST_TEXT_ROWS], note


def has_table(result: SuiteResult) -> bool:
    return any(each.figures for each in result.variants)


def side_by_side(result: SuiteResult) -> Layout | None:
    """None unless a group has a few variants."""
    groups = {
        group: {name_in_group(each.name, each.values, result.group_by): each for each in members}
        for group, members in by_group(_in_matrix_order(result)).items()
    }
    names = list(dict.fromkeys(name for members in groups.values() for name in members))
    if not 2 <= len(names) <= _MOST_BESIDE:
        return None
    outline, rows = _Outline(result), list[Row]()
    for group, members in groups.items():
        tables = [{row.key: row for row in members[it].figures} if it in members else {} for it in names]
        for depth, name, key in outline.lines(group, [key for table in tables for key in table]):
            found = [table.get(key) if key else None for table in tables]
            cells = [cell for row in found for cell in _figures(row, _BESIDE)]
            rows.append(Row(depth, _marked(name, found), cells if key else [""] * len(cells)))
            if key and key[1:] == (None, None):
                runs = [_runs(row, result) if row else MISSING for row in found]
                if set(runs) != {f"{result.repetitions}/{result.repetitions}"}:
                    rows.append(_remark(depth, "(runs)", runs))
            if any(row and row.failed for row in found):
                rows.append(_remark(depth, "(failed)", [f"{it.failed:,}" if it else MISSING for it in found]))
    return Layout(["per second", *_BESIDE] * len(names), rows, names)


def listed(result: SuiteResult, statistics: Sequence[str] = _LISTED) -> Layout:
    headings = ["runs", "succeeded", "failed", "per second", *statistics]
    outline, rows = _Outline(result), []
    for variant in (each for group in by_group(_in_matrix_order(result)).values() for each in group):
        table = {row.key: row for row in variant.figures}
        for depth, name, key in outline.lines(variant.name, list(table)):
            if key and (row := table.get(key)):
                counts = [_runs(row, result), f"{row.succeeded:,}", f"{row.failed:,}"]
                rows.append(Row(depth, _marked(name, [row]), [*counts, *_figures(row, statistics)]))
            else:
                rows.append(Row(depth, name, [MISSING if key else ""] * len(headings)))
    return Layout(headings, rows)


def row_in_words(row: TableRow, result: SuiteResult) -> str:
    figures = zip(("per second", *_LISTED), _figures(row, _LISTED), strict=True)
    counts = f"runs {_runs(row, result)}, succeeded {row.succeeded}, failed {row.failed}"
    return f"{_marked(row.title, [row])}: {counts}, {', '.join(map(' '.join, figures))}"


def notes_of(result: SuiteResult) -> Iterator[tuple[Tone, str]]:
    """How to read the table, and what it lacks."""
    rows = [row for each in result.variants for row in each.figures]
    if not rows:
        return
    if result.measure and result.measure.round is None:
        yield "plain", f"the figures are those at the {result.measure.title} that each search found"
    if result.repetitions > 1:
        how = "are the median repetition's (of two, the slower), not those of all operations together"
        yield "plain", f"counts are sums, and rates are medians. Percentiles {how}"
    if any(row.repetitions < result.repetitions for row in rows):
        how = "Where one is partial or missing, a row has the worst figures of those that ran"
        yield "warn", f"runs are the repetitions that measured the whole round. {how}"
    if any(row.incomplete for row in rows):
        yield "warn", "* some operations of this name may be counted under other, or only in their round"
    for each in result.variants:
        if out := each.left_out:
            failures = f", {out.with_failures:,} of them with failures" if out.with_failures else ""
            names = ", ".join(out.first) + (" and more" if out.rows > len(out.first) else "")
            rest = f"the table has no room for {out.rows:,} of its rows{failures} ({names})"
            yield "warn", f"{each.name}: {rest}: see its steps' own reports"


class _Outline:
    """Names and indents the rows. It leaves out a level that is the same throughout the suite."""

    def __init__(self, result: SuiteResult) -> None:
        rows = [row for each in result.variants for row in each.figures]
        self._rounds = list(dict.fromkeys(row.round for row in rows))

    def lines(self, title: str | None, keys: Sequence[Key]) -> Iterator[tuple[int, str, Key | None]]:
        """The depth, name and key of each line under a title. A line without a key is a heading."""
        if not keys:
            yield 0, title or "", ("", None, None)
            return
        headed = title is not None and len(self._rounds) > 1
        if headed:
            yield 0, title or "", None
        ordered = in_table_order(keys)
        with_names = {key[:2] for key in ordered if key[2] not in (None, DEFAULT_NAME)}
        for key in ordered:
            label, scenario, operation = key
            if operation is None and scenario is None:
                yield int(headed), label if headed or title is None else title, key
            elif operation is None:
                yield headed + 1, scenario or "", key
            elif key[:2] in with_names:
                yield headed + 1 + (scenario is not None), operation, key


def _in_matrix_order(result: SuiteResult) -> list[VariantResult]:
    """The order of the matrix is the same in every group and every run, unlike that of the ranks."""
    positions = {step.name: step.variant for step in result.steps}
    return sorted(result.variants, key=lambda each: positions.get(each.name, len(result.variants)))


def _figures(row: TableRow | None, statistics: Sequence[str]) -> list[str]:
    if row is None or row.throughput is None:
        return [MISSING] * (1 + len(statistics))
    latencies = [
        (">= " if name in row.at_least else "") + format_seconds(row.latency[name])
        if name in row.latency
        else MISSING
        for name in statistics
    ]
    return [format_rate(row.throughput), *latencies]


def _runs(row: TableRow, result: SuiteResult) -> str:
    return f"{row.repetitions}/{result.repetitions}"


def _marked(name: str, rows: Sequence[TableRow | None]) -> str:
    partial = any(row and row.partial and row.key[1:] == (None, None) for row in rows)
    return name + " (partial)" * partial + " *" * any(row and row.incomplete for row in rows)


def _remark(depth: int, name: str, texts: Sequence[str]) -> Row:
    """A row under another, with one text for each variant."""
    return Row(depth + 1, name, [cell for text in texts for cell in (text, *[""] * len(_BESIDE))])
