"""A suite's table as further columns of its CSV, which keeps one row for each variant."""

from paceline.api.results.suite import SuiteResult
from paceline.api.results.suite_table import STATISTICS, TableRow
from paceline.results.compare.suite_table import Key, in_table_order

Cells = dict[str, str | float | None]

# Each row of the table takes 15 columns, and a spreadsheet has 16,384.
_MOST_ROWS = 1000


def table_columns(result: SuiteResult) -> tuple[list[str], list[Cells]]:
    """The columns' names, and each variant's cells."""
    keys = in_table_order([row.key for each in result.variants for row in each.figures])
    prefixes: dict[Key, str] = {}
    taken: set[str] = set()
    for key in keys[:_MOST_ROWS]:
        prefix = f"table.{TableRow(round=key[0], scenario=key[1], operation=key[2]).title}"
        while prefix in taken:  # a label may itself hold a colon or a slash
            prefix += "'"
        taken.add(prefix)
        prefixes[key] = prefix
    variants: list[Cells] = []
    for each in result.variants:
        kept = [row for row in each.figures if row.key in prefixes]
        left_out = len(each.figures) - len(kept) + (each.left_out.rows if each.left_out else 0)
        cells = {f"{prefixes[row.key]}.{name}": it for row in kept for name, it in _cells(row).items()}
        variants.append(cells | {"rowsLeftOut": left_out})
    names = [f"{prefix}.{name}" for prefix in prefixes.values() for name in _cells(TableRow(round=""))]
    return ["rowsLeftOut", *names] if names else [], variants


def _cells(row: TableRow) -> Cells:
    return {
        "repetitions": row.repetitions,
        "partial": row.partial,
        "succeeded": row.succeeded,
        "failed": row.failed,
        "timedOut": row.timed_out,
        "throughput": row.throughput,
        **{name: row.latency.get(name) for name in STATISTICS},
        "atLeast": " ".join(row.at_least),
        "incomplete": str(row.incomplete).lower(),
    }
