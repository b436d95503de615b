"""Builds the result of a round of scenarios: each scenario's own figures, and those of the whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult, RoundWarning, ScenarioResult
from paceline.api.spec.loads import Load
from paceline.api.spec.thresholds import parse_threshold
from paceline.results.aggregate.aggregator import AggregatedMeasurement
from paceline.results.aggregate.merge import aggregate_all, merge_round
from paceline.results.evaluate.failures import covers

# The other warnings compare operations with their pacing, which only a scenario has.
_OF_THE_WHOLE = (
    *(Reason.TOO_MANY_NAMES, Reason.TOO_FEW_SAMPLES, Reason.START_SKEW),
    *(Reason.METRIC_INCOMPLETE, Reason.METRIC_NAME_TAKEN),
)


def merge_loads(
    label: str,
    loads: Sequence[Load],
    measurements: Mapping[int, Json | AggregatedMeasurement],
    thresholds: Sequence[str],
    *,
    partial: bool = False,
) -> RoundResult:
    """Like `merge_round`, for a round that may have scenarios.

    The round gets its scenarios' verdicts and warnings too, so nothing that reads only the round misses one.
    """
    workers = loads[-1].workers.stop
    if loads[0].scenario is None:
        return merge_round(label, workers, measurements, thresholds, partial=partial)
    _, aggregated = aggregate_all(measurements, loads)
    partial = partial or len(aggregated) < workers
    names = [str(load.scenario) for load in loads]
    scenarios = [
        _scenario(load, aggregated, _thresholds_of(name, names, thresholds), partial)
        for name, load in zip(names, loads, strict=True)
    ]
    result = merge_round(label, workers, aggregated, thresholds, partial=partial, scenarios=scenarios)
    result.target_rate = None
    if not all(scenario.service_time for scenario in scenarios):
        result.service_time = None
    for scenario in scenarios:
        if covers(result, scenario):
            scenario.warnings = [w for w in scenario.warnings if w.reason != Reason.OPERATIONS_FAILED]
    theirs = [
        RoundWarning(reason=warning.reason, message=f"in the scenario {scenario.name}, {warning.message}")
        for scenario in scenarios
        for warning in scenario.warnings
    ]
    wanted = set(_OF_THE_WHOLE) - {warning.reason for warning in theirs}
    result.warnings = theirs + [warning for warning in result.warnings if warning.reason in wanted]
    return result


def _thresholds_of(scenario: str, scenarios: Sequence[str], thresholds: Sequence[str]) -> list[str]:
    """The round's thresholds that are about this scenario, without its name."""
    own = (text for text in thresholds if parse_threshold(text, scenarios).figure.scenario == scenario)
    return [text.partition("/")[2] for text in own]


def _scenario(
    load: Load, aggregated: Mapping[int, AggregatedMeasurement], thresholds: Sequence[str], partial: bool
) -> ScenarioResult:
    name = str(load.scenario)
    own = {
        worker: replace(sent, aggregator=sent.aggregator.scenarios[name])
        for worker, sent in aggregated.items()
        if worker in load.workers
    }
    figures = merge_round(name, load.workers, own, thresholds, partial=partial)
    made = sum(interval.succeeded + interval.failed for interval in figures.timeline)
    end_by, asked = load.pacing["scenario"]["endBy"], load.pacing.get("txNumber", 0)
    if end_by and made < asked and not partial and any(sent.rest.ended >= end_by for sent in own.values()):
        message = (
            f"only {made:,} of its {asked:,} operations were made when the round's txDuration was over: "
            "make the round longer, or lower txNumber"
        )
        figures.warnings.append(RoundWarning(reason=Reason.SCENARIO_UNFINISHED, message=message))
    # The round has the outputs and the traces of all its workers.
    fields: Json = dict(figures) | {"outputs": [], "traces": {}, "scenarios": ()}
    return ScenarioResult(**fields, name=name, start_after=load.pacing["scenario"]["startAfter"] or 0)
