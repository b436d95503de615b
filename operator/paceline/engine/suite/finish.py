"""Ending a suite's run: its verdict, its point in the trend, and its stored result."""

import contextlib

from paceline.api.reasons import Reason
from paceline.api.results.suite import StepResult, SuiteResult, VariantResult
from paceline.api.spec.variants import variants_of
from paceline.api.status.benchmark import CacheUse
from paceline.api.status.common import Outcome
from paceline.api.status.suite import Standing, Step, TrendPoint
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadBenchmarks
from paceline.engine.core.state import Resource
from paceline.engine.suite.run import SuiteRun
from paceline.engine.suite.steps import follow
from paceline.engine.suite.table import tables_of
from paceline.results.compare.groups import groups_of, leads_in_words, name_in_group
from paceline.results.compare.leaderboards import regression_in_words
from paceline.results.compare.ranking import MISSES
from paceline.results.compare.trend import mark_regressions, medians_of, remembered
from paceline.results.formatting import with_warnings
from paceline.results.masking import masked

_NAMED = 5


def verdict(run: SuiteRun) -> Outcome:
    """The outcome of a run whose trials have all finished. It adds to the trend, so it is called only
    once."""
    _adopt_masked_names(run)
    status, measure, allowed = run.status, run.status.measure, run.spec.allowed_regression
    board = status.leaderboard
    if measure:
        if allowed is not None:
            mark_regressions(board, measure, status.trend, allowed, run.spec.baseline_from or 0, status.run)
        point = TrendPoint(
            run=status.run,
            finished_at=run.observed.now,
            tags=status.tags,
            measure=measure.title,
            medians=medians_of(board),
            regressed=[each.name for each in board if each.regressed],
        )
        status.trend = remembered([*status.trend, point])
    failed = [each for each in board if each.reason]
    regressed = [
        regression_in_words(each, measure, status.trend) for each in board if each.regressed and measure
    ]
    if not failed and not regressed:
        names = {each.name: name_in_group(each.name, each.shown, run.spec.group_by) for each in run.variants}
        message = with_warnings(
            leads_in_words(board, measure, names), (each for one in board for each in one.warnings)
        )
        return Outcome(phase="Succeeded", reason=Reason.PASSED, message=message)
    if any(each.reason not in MISSES for each in failed):
        reason = Reason.VARIANT_FAILED
    else:
        reason = Reason.THRESHOLD_FAILED if failed else Reason.REGRESSION
    causes = [*map(_cause, failed), *regressed]
    more = f"; and {len(causes) - _NAMED} more" if len(causes) > _NAMED else ""
    return Outcome(phase="Failed", reason=reason, message="; ".join(causes[:_NAMED]) + more)


def _adopt_masked_names(run: SuiteRun) -> None:
    """Release 0.1.0 stored variants' names with their secrets unmasked. Rename them, so each keeps its
    baseline."""
    pairs = zip(variants_of(run.spec, masked=False), run.variants, strict=True)
    names, status = {old.name: new.name for old, new in pairs}, run.status
    for standing in status.leaderboard:
        standing.name = names.get(standing.name, standing.name)
    for point in status.trend:
        point.medians = {names.get(name, name): median for name, median in point.medians.items()}
        point.regressed = [names.get(name, name) for name in point.regressed]
    status.leader = status.leader and names.get(status.leader, status.leader)


def _cause(standing: Standing) -> str:
    return f"{standing.name}: {standing.reason}: {standing.message}"


def finish_run(run: SuiteRun, outcome: Outcome) -> None:
    """Cancel the active Benchmarks, wait for them and for the logs, and store the result."""
    status = run.status
    run.set_progress("ending")
    run.tasks.release()
    for step in run.active:
        try:
            follow(run, step)
        except Failure:  # a lost plan must not keep a run from ending
            step.outcome = "Cancelled"
    if run.active or not run.tasks.logged():
        return
    if final := run.keep_result(outcome, lambda: masked(_result(run, outcome)).text()):
        status.holds = []
        run.end(final, f"Benchmarks run: {sum(step.uid is not None for step in status.steps)}")


def _result(run: SuiteRun, outcome: Outcome) -> SuiteResult:
    status, observed = run.status, run.observed
    with contextlib.suppress(Failure):  # The run may have no plan.
        _adopt_masked_names(run)
    result = SuiteResult(
        **run.result_heading(outcome),
        masked=True,
        measure=status.measure,
        leader=status.leader,
        clear_lead=status.clear_lead,
        groups=groups_of(status.leaderboard),
        trend=status.trend,
    )
    with contextlib.suppress(Failure):  # The run may have no plan.
        result.repetitions, result.max_regression = run.spec.repetitions, run.spec.allowed_regression
        values = {variant.name: variant.shown for variant in run.variants}
        result.group_by = run.spec.group_by or []
        names = tuple(sorted(observed.benchmarks.keys() & {step.benchmark for step in status.steps}))
        benchmarks = observed.read(ReadBenchmarks(names))
        tables = dict(zip(values, tables_of(run, benchmarks), strict=True))
        result.variants = [
            VariantResult(**dict(each), **dict(tables[each.name]), values=values[each.name])
            for each in status.leaderboard
        ]
        result.steps = [
            _step_result(run, step, benchmarks.get(step.benchmark or "")) for step in status.steps
        ]
    return result


def _step_result(run: SuiteRun, step: Step, benchmark: Resource | None) -> StepResult:
    status = benchmark.status if benchmark and benchmark.status.get("run") == 1 else {}
    uses = map(CacheUse.model_validate, status.get("caches", ()))
    caches = [use.dump() | {"source": use.data_source} for use in uses]
    details = {"caches": caches, "rounds": status.get("rounds", [])}
    return StepResult.model_validate(step.dump() | details | {"name": run.variants[step.variant].name})
