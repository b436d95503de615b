"""Combining the results of a variant's repetitions into its rows of the suite's table.

Each latency in a row is one that a repetition really had, so no percentile is averaged. A repetition that is
partial or missing might have been the worst, so a row then has the worst figures that are known.
"""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from paceline.api.results.records import RunResult
from paceline.api.results.round import OperationFigures, RoundResult
from paceline.api.results.suite_table import STATISTICS, RowsLeftOut, TableRow, VariantTable
from paceline.results.evaluate.builtin_metrics import builtin_reading

Key = tuple[str, str | None, str | None]
Rows = Mapping[Key, TableRow]
_NAMED = 5


def rows_of(result: RunResult) -> Rows:
    """The rows of one repetition. A round that it did not reach has a row without figures."""
    rows = [row for round_ in result.rounds if round_.has_operations for row in _of_round(round_)]
    reached = {round_.label for round_ in result.rounds}
    rows += [
        TableRow(round=planned["label"])
        for planned in (result.plan or {}).get("rounds", ())
        if planned["label"] not in reached and (planned.get("latencies") or not planned.get("command"))
    ]
    return {row.key: row for row in rows}


def combined(measured: Sequence[Rows], repetitions: int, most_rows: int) -> VariantTable:
    """A variant's table, from the rows of those of its `repetitions` that left a result."""
    keys = in_table_order([key for rows in measured for key in rows])
    return _cut([_combined(key, measured, repetitions) for key in keys], most_rows)


def in_table_order(keys: Sequence[Key]) -> list[Key]:
    """Each key once: rounds and scenarios as they first appear, each followed by its operations by name."""
    rounds = {label: at for at, label in enumerate(dict.fromkeys(key[0] for key in keys))}
    scopes = {scope: at for at, scope in enumerate(dict.fromkeys(key[:2] for key in keys))}
    return sorted(
        set(keys),
        key=lambda key: (rounds[key[0]], key[1] is not None, scopes[key[:2]], key[2] is not None, key[2]),
    )


def _of_round(round_: RoundResult) -> Iterator[TableRow]:
    yield _row(round_, None, round_)
    for scenario in round_.scenarios:
        yield _row(round_, scenario.name, scenario)
        yield from (_row(round_, scenario.name, each) for each in scenario.operations)
    if not round_.scenarios:
        yield from (_row(round_, None, each) for each in round_.operations)


def _row(round_: RoundResult, scenario: str | None, figures: RoundResult | OperationFigures) -> TableRow:
    readings = {name: found for name in STATISTICS if (found := builtin_reading(figures, name))}
    operation = figures if isinstance(figures, OperationFigures) else None
    return TableRow(
        round=round_.label,
        scenario=scenario,
        operation=operation.name if operation else None,
        repetitions=int(not round_.partial),
        partial=int(round_.partial),
        succeeded=figures.succeeded,
        failed=figures.failed,
        timed_out=figures.timed_out,
        throughput=figures.throughput,
        latency={name: found.value for name, found in readings.items()},
        at_least=[name for name, found in readings.items() if found.at_least],
        incomplete=bool(operation and operation.incomplete),
    )


def _combined(key: Key, measured: Sequence[Rows], repetitions: int) -> TableRow:
    label, scenario, operation = key
    # A repetition that ran the round without this name had none of its operations.
    own = [
        rows.get(key) or TableRow(round=label, repetitions=it.repetitions, partial=it.partial, throughput=0)
        for rows in measured
        if (it := rows.get((label, None, None))) and it.throughput is not None
    ]
    whole = sum(row.repetitions for row in own)
    rates = [row.throughput or 0 for row in own]
    latency = {}
    for name in STATISTICS:
        if values := [row.latency[name] for row in own if name in row.latency]:
            unanswered = any(row.failed and name not in row.latency for row in own)
            worst = whole < repetitions or unanswered or name == "max"
            latency[name] = max(values) if worst else statistics.median_high(values)
    return TableRow(
        round=label,
        scenario=scenario,
        operation=operation,
        repetitions=whole,
        partial=sum(row.partial for row in own),
        succeeded=sum(row.succeeded for row in own),
        failed=sum(row.failed for row in own),
        timed_out=sum(row.timed_out for row in own),
        throughput=min(rates, default=None) if whole < repetitions else statistics.median(rates),
        latency=latency,
        at_least=[name for name in STATISTICS if any(name in row.at_least for row in own)],
        incomplete=any(row.incomplete for row in own),
    )


def _cut(rows: list[TableRow], most: int) -> VariantTable:
    """Keep rounds before scenarios before operations, and of each kind those with failures first."""
    whole = max((row.repetitions for row in rows), default=0)
    by_need = sorted(
        rows,
        key=lambda row: (
            row.operation is not None,
            row.scenario is not None,
            not (row.failed or row.repetitions < whole),
        ),
    )
    kept = {row.key for row in by_need[:most]}
    table = VariantTable(figures=[row for row in rows if row.key in kept])
    if rest := [row for row in rows if row.key not in kept]:
        table.left_out = RowsLeftOut(
            rows=len(rest),
            with_failures=sum(row.failed > 0 for row in rest),
            first=[row.title for row in rest[:_NAMED]],
        )
    return table
