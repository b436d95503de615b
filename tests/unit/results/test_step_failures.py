"""A step that calls `fail` counts like an operation that does."""

import asyncio
import csv
import io

import pytest

from paceline.reports.spreadsheet import result_csv
from paceline.reports.summary import rows_of
from tests.unit.reports.sample_results import result
from tests.unit.sdk.virtual_round import run_virtual


def paying(refused, *thresholds):
    """Of 100 payments, so many are refused at once. The others take a second."""

    async def submit(_, operation):
        with operation.step("pay"):
            await asyncio.sleep(0.001 if operation.index < refused else 1)
            if operation.index < refused:
                operation.fail("Refused")

    return run_virtual(submit, txNumber=100, thresholds=thresholds)


@pytest.mark.parametrize("refused", [60, 100])
def test_quick_refusals_do_not_meet_a_steps_latency_threshold(refused):
    assert not paying(refused, "pay.p50 < 300ms").thresholds[0].passed


def test_reports_count_a_failed_step_only_as_failed():
    figures = paying(60)
    (step,) = figures.operations[0].steps
    assert (step.count, step.succeeded, step.failed) == (100, 40, 60)
    assert list(rows_of(figures))[1].cells[1:3] == ["40", "60"]
    (row,) = csv.DictReader(io.StringIO(result_csv(result(figures))))
    assert (row["step.pay.succeeded"], row["step.pay.failed"], row["step.pay.p50"]) == ("40", "60", "1.0")
