"""Turning the result of an ended Benchmark into the outcome of its step."""

import json

from paceline.api.base import Json
from paceline.api.reasons import Reason, ReportedReason
from paceline.api.results import records
from paceline.api.results.records import RunResult
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.suite import Measure, Step
from paceline.engine.cache.recipes import Recipes, load_recipes
from paceline.engine.core.naming import child_name
from paceline.engine.core.reads import ReadRecord
from paceline.engine.core.state import Resource
from paceline.engine.suite.run import SuiteRun
from paceline.results.compare.ranking import TOO_HIGH
from paceline.results.evaluate.failures import share_behind
from paceline.results.evaluate.figures import Figure, resolve
from paceline.results.evaluate.warnings import warning_reasons

# In a search, these warnings mean that the load generator was the limit, whatever the thresholds say.
_SATURATED = (Reason.GENERATOR_SATURATED, Reason.CPU_THROTTLED)
# If a lower setting has passed, these failures mean that the load was too high for the system.
_OVERLOADED = (Reason.ALL_OPERATIONS_FAILED, Reason.ROUND_TIMEOUT, Reason.SYSTEM_FAILED)


def judge(run: SuiteRun, step: Step, benchmark: Resource, status: BenchmarkStatus) -> None:
    """Close the step, with the outcome that its Benchmark's result record gives."""
    reason, message = status.reason or status.phase, status.message or ""
    name = status.result_record
    files = run.observed.read(ReadRecord(name, benchmark.uid)) if name else None
    overloaded = (
        run.spec.search and reason in _OVERLOADED and status.rounds and step.setting != run.spec.search.min
    )
    if reason == Reason.ABORTED and not run.spec.search:
        # The figures of a round that was cut short cannot be ranked with the others.
        return run.close(step, "Missed", Reason.ABORTED, message)
    if reason not in (Reason.PASSED, Reason.THRESHOLD_FAILED, Reason.ABORTED) and not overloaded:
        return run.close(step, "Failed", ReportedReason(reason), message)
    plan = run.observed.read(ReadRecord(child_name(benchmark, status.run, "plan"), benchmark.uid))
    if files is None or plan is None:
        return run.close(step, "Failed", Reason.RECORD_LOST, f"a record of {benchmark.name} was deleted")
    result = RunResult.model_validate(json.loads(files[records.RESULT]))
    if changed := _edited_cache(run, load_recipes(plan[records.RECIPES])):
        problem = f"the DataCache {changed} was changed in mid-suite, so this step is not like the others"
        return run.close(step, "Failed", Reason.DATA_CHANGED, problem)
    if run.spec.search:
        return _judge_setting(run, step, result)
    return _judge_figure(run, step, result)


def _edited_cache(run: SuiteRun, used: Recipes) -> str | None:
    """A DataCache whose spec differs from the suite's frozen one, if any.

    Specs are compared and not keys, since a setting can affect the measurement without identifying the data.
    """

    def effect(spec: DataCacheSpec | None) -> Json | None:
        return spec.model_dump(exclude={"retention", "fill", "remote"}) if spec else None

    return next((name for name, spec in used.items() if effect(spec) != effect(run.recipes.get(name))), None)


def _judge_setting(run: SuiteRun, step: Step, result: RunResult) -> None:
    """In a search: decide whether the system sustained this step's setting."""
    warnings = {each.reason: each.message for round_ in result.rounds for each in round_.warnings}
    if saturated := next((reason for reason in _SATURATED if reason in warnings), None):
        run.close(step, "Unknown", saturated, warnings[saturated])
    elif result.reason != Reason.PASSED:
        run.close(step, "Missed", ReportedReason(result.reason), result.message)
    elif overload := next((reason for reason in TOO_HIGH if reason in warnings), None):
        run.close(step, "Missed", overload, warnings[overload])
    else:
        step.warnings = warning_reasons(result)
        run.close(step, "Passed")


def _judge_figure(run: SuiteRun, step: Step, result: RunResult) -> None:
    """Outside a search: take the figure by which the variant is ranked."""
    measure, label = run.status.measure, run.spec.rank_by and run.spec.rank_by.round
    round_ = next((each for each in result.rounds if each.label == label), result.rounds[-1])
    figure = resolve(round_, measure.metric) if measure else None
    cause = _why_unranked(run, measure, figure) if measure and figure else None
    if figure and not cause:
        step.value, step.at_least = figure.value, figure.at_least or None
        step.failing = share_behind(round_, figure) > 0 or None
    step.warnings = warning_reasons(result)
    if result.reason != Reason.PASSED:
        run.close(step, "Missed", ReportedReason(result.reason), result.message)
    elif figure and cause:
        message = f'round "{round_.label}" gave no {figure.name} to rank by: {cause}'
        run.close(step, "Failed", Reason.NO_FIGURE, message)
    else:
        run.close(step, "Passed")


def _why_unranked(run: SuiteRun, measure: Measure, figure: Figure) -> str | None:
    """Why the figure cannot rank a variant, if it cannot.

    Only a result tells the unit and the direction of a workload's own metric, so the first step that has
    a value sets them in the measure.
    """
    if figure.value is None or figure.incomplete:
        return figure.why_missing or figure.why_incomplete
    better = (run.spec.rank_by and run.spec.rank_by.better) or figure.better
    if not better:
        return "nothing says whether a higher value is good: set rankBy.better, or better in the workload"
    if all(step.value is None for step in run.status.steps):
        measure.unit, measure.better = figure.unit or None, better
    elif (figure.unit or None, better) != (measure.unit, measure.better):
        return "its unit or its better direction differs from an earlier step's"
    return None
