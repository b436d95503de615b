"""A result as CSV: a row for each round and scenario, and for each operation name where one has several.

A suite's has a row for each variant.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from paceline.api.figure_names import OUTAGE
from paceline.api.reasons import Reason
from paceline.api.results.records import RunResult
from paceline.api.results.round import OperationFigures, RoundResult, ScenarioResult
from paceline.api.results.suite import SuiteResult
from paceline.reports.events import event_figures
from paceline.reports.own_metrics import own_figures
from paceline.reports.suite_columns import table_columns
from paceline.reports.summary import cache_sources
from paceline.reports.text import one_line
from paceline.results.evaluate.builtin_metrics import builtin_reading
from paceline.results.evaluate.warnings import cache_warnings

Value = str | float | None

_FIGURES = (
    "succeeded",
    "failed",
    "errorRate",
    "throughput",
    "min",
    "mean",
    "p50",
    "p90",
    "p99",
    "p99.9",
    "max",
)
_COLUMNS = (
    *("benchmark", "run", "phase", "round", "operation", "workers", "partial", "duration", "sendRate"),
    *_FIGURES,
    *("thresholdsMissed", "warnings"),
)
# These come after the columns that depend on the run, so that they shift no column that a script may rely on.
_LAST_COLUMNS = ("timedOut", "atLeast", "unsent", "resent", OUTAGE)
_OF_A_STEP = ("succeeded", "failed", "p50", "p90", "p99", "max", "atLeast")
_ON_NAMES = (Reason.TOO_MANY_NAMES, Reason.UNNAMED_FAILURES)
_STANDING = (
    *("rank", "median", "min", "max", "aheadOfNext", "behindLeader", "pValue", "limitedBy"),
    *("baseline", "regressed", "reason", "message"),
)
# In locales where the list separator is a semicolon, a spreadsheet also starts a new cell after one.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def as_csv(rows: Iterable[Sequence[Value]]) -> str:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_FORMULA.sub(r"\1'", one_line(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def result_csv(result: RunResult) -> str:
    rows: list[dict[str, Value]] = []
    for round_ in result.rounds:
        rows += _rows(result, round_)
        for scenario in round_.scenarios:
            rows += (
                row | {"round": round_.label, "scenario": scenario.name} for row in _rows(result, scenario)
            )
    varying = dict.fromkeys(name for row in rows for name in row if name not in _COLUMNS + _LAST_COLUMNS)
    columns = [*_COLUMNS, *sorted(varying, key=_is_new_column), *_LAST_COLUMNS]
    return _tagged_csv(result.tags, columns, ([row.get(name) for name in columns] for row in rows))


def _is_new_column(name: str) -> bool:
    """Release 0.1.0 had no such columns, so they go after those whose positions a script may rely on."""
    return name in ("scenario", "workersPerPod") or name.startswith(
        ("step.", "event.", "artifacts.", "cache.")
    )


def suite_csv(result: SuiteResult) -> str:
    measure = result.measure
    common: dict[str, Value] = {
        "suite": result.name,
        "run": result.run,
        "phase": result.phase,
        "round": measure.round if measure else None,
        "metric": measure.metric if measure else None,
        "unit": measure.unit if measure else None,
    }
    rows = []
    for each in result.variants:
        row = (
            each.model_dump(mode="json", exclude={"figures"})
            | common
            | {"variant": each.name, "warnings": " ".join(each.warnings)}
        )
        row |= {f"matrix.{axis}": value for axis, value in each.values.items()}
        rows.append(row | {f"sample.{number}": value for number, value in enumerate(each.samples, start=1)})
    varying = dict.fromkeys(name for row in rows for name in row if "." in name)
    columns = [*common, "variant", *_STANDING, "warnings", *varying, "atLeast", "failing"]
    of_table, cells = table_columns(result)
    columns += ["group", *of_table] if result.group_by else of_table
    rows = [row | own for row, own in zip(rows, cells, strict=True)]
    return _tagged_csv(result.tags, columns, ([_cell(row.get(name)) for name in columns] for row in rows))


def _tagged_csv(tags: dict[str, str], columns: Sequence[str], rows: Iterable[Sequence[Value]]) -> str:
    """Every row ends with the run's tags, so that the rows of many runs can be put together."""
    return as_csv([[*columns, *(f"tag.{key}" for key in tags)], *([*row, *tags.values()] for row in rows)])


def _cell(value: object) -> Value:
    if isinstance(value, bool | list | dict):
        return json.dumps(value)
    return value if isinstance(value, str | int | float) else None


def _rows(result: RunResult, round_: RoundResult) -> Iterator[dict[str, Value]]:
    common: dict[str, Value] = {
        "benchmark": result.name,
        "run": result.run,
        "phase": result.phase,
        "round": round_.label,
        "workers": round_.workers,
        **({"workersPerPod": round_.workers_per_pod} if round_.workers_per_pod else {}),
        "partial": str(round_.partial).lower(),
        "duration": round_.duration,
    }
    reasons = [warning.reason for warning in round_.warnings]
    reasons += sorted({each.reason for cache in result.caches for each in cache_warnings(cache)})
    whole: dict[str, Value] = {
        **common,
        "thresholdsMissed": sum(not verdict.passed for verdict in round_.thresholds),
        "warnings": " ".join(reasons),
    }
    if round_.has_operations:
        whole |= {"sendRate": round_.send_rate, "unsent": round_.unsent, "resent": round_.resent}
        whole |= _figures(round_) | {OUTAGE: round_.longest_outage}
    whole |= event_figures(round_) | cache_sources(result)
    whole |= {f"metric.{name}": round_.metrics.get(name) for name in (*round_.metric_info, *round_.metrics)}
    whole |= {f"metric.{name}": value for name, value in own_figures(round_.own_metrics).items()}
    whole |= {f"monitor.{monitor.name}": monitor.mean for monitor in round_.monitors}
    for system in round_.system_figures:
        whole[f"system.{system.name}.meanCores"] = system.mean_cores
        whole[f"system.{system.name}.peakMemory"] = system.peak_memory
    if result.artifacts and not isinstance(round_, ScenarioResult):
        sizes = [each.size for each in result.artifacts if each.round == round_.label]
        whole |= {"artifacts.files": len(sizes), "artifacts.bytes": sum(sizes)}
    for step in () if round_.scenarios else round_.steps:
        figures = _figures(step)
        whole |= {f"step.{step.name}.{name}": figures.get(name) for name in _OF_A_STEP}
    yield whole
    for operation in round_.operations if len(round_.operations) > 1 and not round_.scenarios else ():
        own: dict[str, Value] = {
            "operation": operation.name,
            "duration": round_.duration if operation.duration is None else operation.duration,
            "warnings": " ".join(each for each in reasons if each in _ON_NAMES and operation.incomplete),
        }
        yield common | own | _figures(operation)


def _figures(figures: RoundResult | OperationFigures) -> dict[str, Value]:
    readings = {name: found for name in _FIGURES if (found := builtin_reading(figures, name))}
    return {
        **{name: found.value for name, found in readings.items()},
        "succeeded": figures.succeeded,
        "failed": figures.failed,
        "timedOut": figures.timed_out,
        "atLeast": " ".join(name for name, found in readings.items() if found.at_least),
    }
