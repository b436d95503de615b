"""Stores and reads the records of a round's figures.

Without monitors a round has one record, with its final figures. With monitors, a first record keeps what the
workers measured until the monitors' values can be added.
"""

import json
from collections.abc import Mapping

from paceline.api.base import Json
from paceline.api.results.round import RoundResult, RoundSummary
from paceline.engine.benchmark.clone_fallback import fallback_warnings
from paceline.engine.benchmark.events import add_events
from paceline.engine.benchmark.masking import masker_for
from paceline.engine.benchmark.monitoring import monitors_task
from paceline.engine.benchmark.round_artifacts import artifact_warnings
from paceline.engine.benchmark.round_outputs import OUTPUTS
from paceline.engine.benchmark.run import Run
from paceline.engine.core.reads import ReadUsage
from paceline.results.aggregate.aggregator import AggregatedMeasurement
from paceline.results.aggregate.monitors import add_monitors, unanswered, without_monitors
from paceline.results.aggregate.scenarios import merge_loads
from paceline.results.aggregate.usage import system_figures
from paceline.results.evaluate.abort_conditions import unjudged_conditions
from paceline.results.evaluate.truncate import abridged
from paceline.results.masking import masked_figures

SUMMARY = "summary.json"
_WHOLE, _WINDOW = "round.json", "window.json"


def store_partial(run: Run, index: int, measurements: Mapping[int, Json | AggregatedMeasurement]) -> None:
    """Store the final figures of a round that was stopped early, from the workers that reported."""
    round_ = without_monitors(run.spec.rounds[index], run.spec.monitors)
    loads = run.spec.loads_of(round_)
    result = merge_loads(round_.label, loads, measurements, round_.all_thresholds, partial=True)
    _add_usage(run, index, result)
    _store_figures(run, index, add_events(run, index, result))


def store_monitored(run: Run, index: int, reported: Json | None) -> None:
    """Store the final figures, with the monitors' values. `reported` is None if the run ends first."""
    _store_figures(run, index, _read_figures(run, _measured_record(run, index)), reported)


def measured_window(run: Run, index: int) -> Json:
    """The span of time that the monitors are asked about."""
    return dict(json.loads(run.builder.required_record(_measured_record(run, index))[_WINDOW]))


def store_measured(run: Run, index: int, start: float, result: RoundResult) -> None:
    """Store what the workers measured. Without monitors, these are the final figures."""
    if result.started_at is None:
        result.started_at, result.measured_from, result.ended_at = start, start, start + result.duration
    _add_usage(run, index, result := add_events(run, index, result))
    result.warnings += fallback_warnings(run)
    result.warnings += unjudged_conditions(result, run.spec.rounds[index].abort_conditions)
    if not run.spec.monitors:
        _store_figures(run, index, result)
        return
    window = {"origin": result.started_at, "start": result.measured_from, "end": result.ended_at}
    files = {_WHOLE: json.dumps(result.dump()), _WINDOW: json.dumps(window)}
    run.builder.store(_measured_record(run, index), run.work_scope, files)


def has_figures(run: Run, index: int) -> bool:
    """Whether the round's workers are done and their figures stored, with or without the monitors' values.

    A task for the monitors proves that too, so a round whose record was deleted is not measured again.
    """
    if has_final_figures(run, index):
        return True
    return run.spec.monitors is not None and (
        _measured_record(run, index) in run.observed.records
        or run.tasks.task_status(monitors_task(run, index)) is not None
    )


def has_final_figures(run: Run, index: int) -> bool:
    return run.builder.record(run.round_record(index)) is not None


def stored_summary(run: Run, index: int) -> RoundSummary:
    text = run.builder.required_record(run.round_record(index))[SUMMARY]
    return RoundSummary.model_validate(json.loads(text))


def stored_figures(run: Run, index: int) -> RoundResult:
    return _read_figures(run, run.round_record(index))


def stored_text(run: Run, index: int) -> str:
    """The round's JSON as the result has it. Parsing every round of a long run again would take seconds."""
    return run.builder.required_record(run.round_record(index))[_WHOLE]


def as_in_result(result: RoundResult) -> str:
    return json.dumps(result.model_dump(mode="json"))


def _add_usage(run: Run, index: int, result: RoundResult) -> None:
    if (
        (run.spec.systems or run.spec.caches)
        and result.started_at
        and result.measured_from
        and result.ended_at
    ):
        sampled = run.observed.read(ReadUsage(run.round_name(index)))
        result.system_figures = system_figures(
            sampled, result.started_at, result.measured_from, result.ended_at
        )


def _measured_record(run: Run, index: int) -> str:
    return run.name(f"measured-{index + 1}")


def _store_figures(run: Run, index: int, result: RoundResult, reported: Json | None = None) -> None:
    if monitors := run.spec.monitors:
        if reported is None:
            reported = unanswered(monitors, "the run ended before Prometheus was asked")
        add_monitors(result, run.spec.rounds[index], monitors, reported)
    result.warnings += artifact_warnings(run, index)
    if (per_pod := run.spec.packing_of(run.spec.rounds[index]).per_pod) > 1:
        result.workers_per_pod = per_pod
    # Only what is shown is masked. Later rounds get the outputs exactly as they were published.
    shown = masked_figures(result, masker_for(run, slice(index, index + 1)))
    files = {
        _WHOLE: as_in_result(shown),
        SUMMARY: json.dumps(abridged(shown.summary(), len(run.spec.rounds)).dump()),
        OUTPUTS: json.dumps(result.outputs, ensure_ascii=False, separators=(",", ":")),
    }
    run.builder.store(run.round_record(index), run.work_scope, files)


def _read_figures(run: Run, record: str) -> RoundResult:
    return RoundResult.model_validate(json.loads(run.builder.required_record(record)[_WHOLE]))
