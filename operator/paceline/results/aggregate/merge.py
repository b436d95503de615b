"""Builds a round's result from the measurements of its workers."""

from collections.abc import Mapping, Sequence

from paceline.api.base import Json
from paceline.api.protocol.measurement import (
    MalformedMeasurement,
    Measurement,
    read_measurement,
    round_window,
)
from paceline.api.results.round import RoundResult, ScenarioResult
from paceline.api.results.usage import WorkerFigures
from paceline.api.spec.loads import Load
from paceline.results.aggregate.aggregator import AggregatedMeasurement, RoundAggregator
from paceline.results.aggregate.pool import pool_all
from paceline.results.aggregate.pool_figures import (
    add_unsent,
    figures_of,
    latency_of,
    named_figures,
    per_second,
    timeline_of,
)
from paceline.results.aggregate.samples import samples_of
from paceline.results.aggregate.traces import merge_traces
from paceline.results.evaluate.own_metrics import own_metric_warnings
from paceline.results.evaluate.partial import fail_thresholds
from paceline.results.evaluate.thresholds import judge_round
from paceline.results.evaluate.warnings import warnings_for


def merge_round(
    label: str,
    workers: int | range,
    measurements: Mapping[int, Json | AggregatedMeasurement],
    thresholds: Sequence[str],
    *,
    partial: bool = False,
    scenarios: Sequence[ScenarioResult] = (),
) -> RoundResult:
    """Pool the measurements, which are keyed by worker index. A missing one makes the result partial.

    `workers` is their number, or for a scenario their indexes.
    """
    indexes = workers if isinstance(workers, range) else range(workers)
    workers = len(indexes)
    for worker in measurements:
        if worker not in indexes:
            raise MalformedMeasurement(worker, f"the round has only {workers} workers")
    aggregator, aggregated = aggregate_all(measurements)
    read = {worker: item.rest for worker, item in aggregated.items()}
    interval, pools = aggregator.interval, aggregator.pools()
    whole = pool_all(pools.values())
    whole.failure_time.add(unsent := aggregator.of_the_round("unsent"))
    aggregator.overflow.note_unnamed(pools)
    for part in aggregator.scenarios.values() or [aggregator]:
        aggregator.overflow.note_unnamed_in(part.overflow)
        if (waits := part.of_the_round("unsent")).counts:
            add_unsent(waits, pools if part is aggregator else part.pools(), pools)
    window = round_window(read.values())
    lateness = [item.late for item in read.values() if item.window]
    result = RoundResult(
        label=label,
        workers=workers,
        **figures_of(whole, round(window.end - window.begin, 9)),
        send_rate=per_second(whole.succeeded + whole.failed, round(window.sending_end - window.begin, 9)),
        partial=partial or len(read) < workers,
        outputs=[read[worker].outputs if worker in read else {} for worker in indexes],
        operations=named_figures(
            pools, window, aggregator.overflow.operations, interval if len(pools) > 1 else 0
        ),
        steps=named_figures(whole.steps, window, aggregator.overflow.steps),
        own_metrics=aggregator.own_metrics.figures(round(window.end - window.begin, 9)),
        unsent=unsent.count,
        resent=sum(item.resent for item in read.values()),
        target_rate=_target_rate(read),
        start_skew=max(lateness) - min(lateness) if lateness else 0.0,
        lateness=latency_of(aggregator.of_the_round("lateness")),
        worker_figures=[_worker(index, item, aggregated[index].operations) for index, item in read.items()],
        machines=_machines(read),
        traces=merge_traces(read, workers),
        scenarios=list(scenarios),
        interval=interval,
        timeline=timeline_of(whole, interval),
    )
    _set_timestamps(result, read)
    ended = max([window.end, *(item.ended for item in read.values())])
    aggregator.outages.fill_in(result, ended, aggregator.of_the_second)
    result.thresholds = judge_round(result, thresholds)
    result.warnings = warnings_for(result, read, aggregator.overflow)
    result.warnings += own_metric_warnings(result, overflowed=aggregator.own_metrics.overflowed)
    if result.partial:
        fail_thresholds(result)
    return result


def aggregate_all(
    measurements: Mapping[int, Json | AggregatedMeasurement], loads: Sequence[Load] = ()
) -> tuple[RoundAggregator, dict[int, AggregatedMeasurement]]:
    """Measurements that came through the coordinator share an aggregator. Any others are added to it here."""
    aggregator = next(
        (sent.aggregator for sent in measurements.values() if isinstance(sent, AggregatedMeasurement)),
        RoundAggregator(),
    )
    aggregated = {}
    for worker, sent in sorted(measurements.items()):
        if isinstance(sent, AggregatedMeasurement):
            aggregated[worker] = sent
        else:
            measurement = read_measurement(worker, sent)
            scenario = next((load.scenario for load in loads if worker in load.workers), None)
            samples = samples_of(worker, measurement, aggregator.decoder)
            aggregated |= aggregator.add(worker, measurement, samples, scenario)
    return aggregator, dict(sorted(aggregated.items()))


def _set_timestamps(result: RoundResult, measurements: Mapping[int, Measurement]) -> None:
    start = next((item.start_at for item in measurements.values() if item.start_at is not None), None)
    if start is not None:
        windows = [item.window for item in measurements.values() if item.window]
        result.started_at = start
        result.measured_from = start + min((window.begin for window in windows), default=0)
        result.ended_at = start + max(
            [*(item.ended for item in measurements.values()), *(window.end for window in windows)]
        )


def _worker(index: int, measurement: Measurement, operations: int) -> WorkerFigures:
    usage, start = measurement.usage, measurement.start_at
    return WorkerFigures(
        index=index,
        pod=measurement.pod.index if measurement.pod else None,
        operations=operations,
        cpu_seconds=usage.cpu if usage else None,
        measured_seconds=usage.seconds if usage else None,
        throttled_seconds=usage.throttled if usage else None,
        peak_rss=usage.peak_rss if usage else None,
        start_lateness=measurement.late,
        started_at=None if start is None else start + measurement.late,
    )


def _machines(measurements: Mapping[int, Measurement]) -> list[str]:
    kinds = {item.usage.machine for item in measurements.values() if item.usage and item.usage.machine}
    return sorted(kinds)[:8]


def _target_rate(measurements: Mapping[int, Measurement]) -> float | None:
    schedules = [item.scheduled for item in measurements.values() if item.scheduled]
    if not schedules:
        return None
    asking = [item for item in schedules if item.seconds or item.operations] or schedules
    spans = [(item.begin, item.begin + item.seconds) for item in asking]
    seconds = round(max(end for _, end in spans) - min(begin for begin, _ in spans), 9)
    return per_second(sum(schedule.operations for schedule in schedules), seconds)
