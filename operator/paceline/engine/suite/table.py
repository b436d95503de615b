"""Choosing the steps that the suite's table is made of, and reading their rows.

The table is in no status. It is made from the steps' result records when the run ends, so a restart of the
operator has nothing to lose.
"""

import json
from collections.abc import Mapping, Sequence

from paceline.api.reasons import Reason
from paceline.api.results import records
from paceline.api.results.records import RunResult
from paceline.api.results.suite_table import TABLE_ROWS, VariantTable
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadStepRecord, ReadTables
from paceline.engine.core.state import Files, Resource
from paceline.engine.suite.run import SuiteRun
from paceline.engine.suite.trials import trials_of
from paceline.results.compare.suite_table import Rows, rows_of


def tables_of(run: SuiteRun, benchmarks: Mapping[str, Resource]) -> Sequence[VariantTable]:
    """Each variant's table, in the order of the matrix. Of a search, the step that it found counts."""
    results: list[list[ReadStepRecord]] = [[] for _ in run.variants]
    for trial in trials_of(run.spec, len(run.variants), run.status.steps):
        found = trial.value if trial.search else None
        for step in trial.steps:
            benchmark = benchmarks.get(step.benchmark or "")
            if step.setting != found or step.reason == Reason.DATA_CHANGED or not benchmark:
                continue
            record, child = benchmark.status.get("resultRecord"), run.observed.benchmarks.get(benchmark.name)
            if record and child and child.uid == step.uid and benchmark.status.get("run") == 1:
                results[trial.variant].append(ReadStepRecord(record, benchmark.uid, benchmark.name))
    most_rows = TABLE_ROWS // len(run.variants)
    return run.observed.read(ReadTables(tuple(map(tuple, results)), run.spec.repetitions, most_rows))


def rows_in(files: Files | None) -> Rows:
    """The rows in a step's result record. A lost or damaged record has none, so its repetition is missing."""
    try:
        return rows_of(RunResult.model_validate(json.loads(files[records.RESULT]))) if files else {}
    except (Failure, ValueError, LookupError, TypeError):
        return {}
