"""How a variant's repetitions are combined into its rows of a suite's table."""

import itertools
import json

from paceline.api import limits
from paceline.api.results.suite_table import STATISTICS, TABLE_ROWS, TableRow
from paceline.results.compare.suite_table import combined, rows_of
from paceline.results.evaluate.figures import resolve
from tests.unit.reports.sample_results import command, load, result
from tests.unit.reports.sample_scenarios import shop


def repetition(milliseconds=5, rate=20, partial=False, **shape):
    round_ = load(seconds=1, milliseconds=milliseconds, rate=rate, **shape)
    return rows_of(result(round_.model_copy(update={"partial": partial}), plan=None))


def whole_round(*measured, repetitions=None):
    return combined(measured, repetitions or len(measured), 100).figures[0]


def test_counts_are_sums_and_each_percentile_is_the_median_repetitions_own():
    fast, middle, slow = repetition(1, 40), repetition(5, 30, failed=2), repetition(90, 10)
    row = whole_round(slow, fast, middle)
    assert (row.repetitions, row.succeeded, row.failed, row.throughput) == (3, 80, 2, 30)
    assert row.latency == whole_round(middle).latency | {"max": whole_round(slow).latency["max"]}


def test_of_two_repetitions_the_slower_percentile_counts_and_no_average():
    assert whole_round(repetition(1), repetition(9)).latency == whole_round(repetition(9)).latency


def test_losing_a_repetition_or_its_end_improves_no_figure():
    shapes = [(1, 40), (5, 30), (20, 20), (90, 10), (200, 5)]
    measured = [repetition(*shape) for shape in shapes]
    full = whole_round(*measured)
    for lost, remains in itertools.product(range(5), ([], [repetition(0.1, 99, partial=True)])):
        row = whole_round(*measured[:lost], *measured[lost + 1 :], *remains, repetitions=5)
        assert (row.repetitions, row.partial) == (4, len(remains))
        assert row.throughput <= full.throughput
        assert all(row.latency[name] >= full.latency[name] for name in STATISTICS if name != "max")


def test_a_repetition_in_which_everything_failed_counts_as_the_worst():
    row = whole_round(repetition(1), repetition(2), repetition(9), repetition(rate=0, failed=7))
    assert (row.failed, row.latency) == (7, whole_round(repetition(9)).latency)


def test_timeouts_in_one_repetition_make_the_percentile_a_lower_bound():
    round_ = load(seconds=1).model_copy(update={"failed": 1, "timed_out": 1, "timeout": 30.0})
    row = whole_round(repetition(), repetition(), rows_of(result(round_, plan=None)))
    assert (row.timed_out, row.latency["max"]) == (1, 30)
    assert "p99" in row.at_least and "p50" not in row.at_least


def test_a_name_that_a_repetition_lacks_has_no_operations_in_it():
    measured = [repetition(names=("get", "put")), *[repetition(names=("get",))] * 2]
    put = combined(measured, 3, 100).figures[-1]
    assert (put.operation, put.repetitions, put.succeeded, put.throughput) == ("put", 3, 10, 0)


def test_a_round_that_was_never_reached_has_a_row_and_a_plain_command_has_none():
    plan = {"rounds": [{"label": "bench"}, {"label": "never"}, {"label": "tool", "command": ["true"]}]}
    (row,) = combined([rows_of(result(command(tps=1), plan=plan))], 1, 100).figures
    assert (row.round, row.repetitions, row.throughput) == ("never", 0, None)


def test_each_scenario_has_the_figures_that_a_threshold_would_see():
    (round_,) = (run := shop()).rounds
    rows = {row.key[1:]: row for row in combined([rows_of(run)], 1, 100).figures}
    for scenario in round_.scenarios:
        assert rows[scenario.name, None].latency["p95"] == resolve(round_, f"{scenario.name}/p95").value
        assert all(rows[scenario.name, it.name].succeeded == it.succeeded for it in scenario.operations)


def test_rounds_and_failures_are_the_last_rows_to_be_left_out():
    measured = [repetition(names=("z", "a", "b"), failed=3)]
    table = combined(measured, 1, 2)
    assert [row.title for row in table.figures] == ["read", "read:z"]
    assert (table.left_out.rows, table.left_out.first) == (2, ["read:a", "read:b"])
    assert combined(measured, 1, 1).left_out.with_failures == 1


def test_the_largest_table_has_a_bounded_size():
    latency = dict.fromkeys(STATISTICS, 1 / 3)
    rows = [
        TableRow(round="r" * 128, operation=name and f"{name:0100}", throughput=1 / 3, latency=latency)
        for name in (None, *range(1, 64))
    ]
    table = combined([{row.key: row for row in rows}], 1, TABLE_ROWS // limits.VARIANTS)
    assert (len(table.figures), table.left_out.rows) == (32, 32)
    assert len(json.dumps(table.model_dump(mode="json"))) * limits.VARIANTS < 6 * 2**20
