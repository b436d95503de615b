"""The rules that warn when a round's figures may be misleading, mostly because of the load generator."""

import math
from collections.abc import Mapping
from dataclasses import replace

from paceline.api.protocol.measurement import Measurement, round_window
from paceline.api.reasons import Reason
from paceline.api.results.records import CacheResult, RunResult
from paceline.api.results.round import RoundResult, RoundWarning
from paceline.api.spec.thresholds import parse_threshold
from paceline.results.aggregate.overflow import Overflow
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.omissions import omission_warnings
from paceline.results.evaluate.saturation import NOISE, TOLERANCE, cpu_throttled, generator_saturated
from paceline.results.formatting import format_number, format_seconds
from paceline_sdk.shared import limits

_STALL = 0.5
# A percentile needs this many samples above it to be more than chance.
_TAIL = 5

PARTIAL = RoundWarning(
    reason=Reason.PARTIAL, message="the round was cut short, or a worker's figures are missing"
)


def warnings_for(
    result: RoundResult, measurements: Mapping[int, Measurement], overflow: Overflow
) -> list[RoundWarning]:
    rules = (
        _nothing_measured,
        _rate_not_reached,
        generator_saturated,
        cpu_throttled,
        _start_skew,
        _worker_stalled,
        _too_few_samples,
        _trace_cut,
    )
    omissions = omission_warnings(result, round_window(measurements.values()), overflow)
    return omissions + [warning for rule in rules if (warning := rule(result, measurements))]


def cache_warnings(cache: CacheResult) -> list[RoundWarning]:
    found = [RoundWarning(reason=each.reason, message=each.message) for each in cache.remote_warnings or ()]
    if cache.warning:
        not_kept = not cache.hit and (cache.manifest or {}).get("notKept")
        found += [
            RoundWarning(reason=Reason.NOT_KEPT if not_kept else Reason.IMAGE_MOVED, message=cache.warning)
        ]
    return found


def run_warnings(result: RunResult) -> list[tuple[str, RoundWarning]]:
    """All of a run's warnings, each with the name of the cache or the round that it concerns."""
    found = [(f"cache {cache.name}", each) for cache in result.caches for each in cache_warnings(cache)]
    for round_ in result.rounds:
        warnings = [PARTIAL, *round_.warnings] if round_.partial else round_.warnings
        found += [(round_.label, warning) for warning in warnings]
    # A round that failed without figures has no warnings of its own.
    measured = {round_.label for round_ in result.rounds}
    return found + [
        (each.round, RoundWarning(reason=Reason.ARTIFACTS_DROPPED, message=each.message))
        for each in result.dropped_artifacts
        if each.round not in measured
    ]


def warning_reasons(result: RunResult) -> list[str]:
    return sorted({warning.reason for _, warning in run_warnings(result)})


def _nothing_measured(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    if result.succeeded or result.failed or result.partial:
        return None
    if result.target_rate == 0 and not result.timeline:
        # The round is a pause, in which nothing was ever due.
        return None
    return RoundWarning(
        reason=Reason.NOTHING_MEASURED,
        message="no operation started after the warm-up: make the round longer or its trim shorter, and "
        "check that the workload does not call stop() too early",
    )


def _rate_not_reached(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    if not result.target_rate or result.send_rate >= result.target_rate * (1 - TOLERANCE):
        return None
    sent = result.succeeded + result.failed
    if result.partial and not sent:
        # The round ended for another reason before it could send.
        return None
    scheduled = sum(item.scheduled.operations for item in measurements.values() if item.scheduled)
    if sent >= scheduled and sent / result.target_rate + NOISE > sent / (result.send_rate or 1):
        return None
    return RoundWarning(
        reason=Reason.RATE_NOT_REACHED,
        message=f"the round asked for {format_number(result.target_rate)} operations per second and sent "
        f"{format_number(result.send_rate)}: raise the limit on operations in flight (maxInFlight, or "
        "transactionLoad), add workers, or lower the rate",
    )


def _too_few_samples(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    """Warn only if a threshold uses the percentile, since a short round that sets things up needs no
    warning."""
    for verdict in result.thresholds:
        threshold = parse_threshold(verdict.threshold)
        figure = resolve(result, threshold.figure)
        percent, what = figure.name.percentile, "successful operations" if figure.operations else "samples"
        if figure.operations or percent is None:
            count = figure.operations.succeeded if figure.operations else 0
        else:
            count = int(resolve(result, replace(figure.name, metric="count")).value or 0)
        if percent is None or percent == 100 or not count or verdict.at_least:
            continue
        if count < (needed := math.ceil(round(_TAIL * 100 / (100 - percent), 3))):
            return RoundWarning(
                reason=Reason.TOO_FEW_SAMPLES,
                message=f"{figure.name.metric} in the threshold {threshold.text!r} needs {needed:,} "
                f"{what} and had {count:,}: make the round longer, or use a lower percentile "
                "or max",
            )
    return None


def _trace_cut(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    cut = [trace for item in measurements.values() for trace in item.traces if trace.omitted]
    if not cut:
        return None
    return RoundWarning(
        reason=Reason.TRACE_CUT,
        message=f"the trace {cut[0].name} is cut short, as a result holds {limits.TRACE_BYTES // 1024} KiB "
        "of traces: record a shorter round, use BIN_LE, or point pathTemplate at a volume that lasts",
    )


def _start_skew(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    if result.start_skew <= max(NOISE, result.duration * TOLERANCE):
        return None
    last = max(
        measurements, key=lambda worker: measurements[worker].late if measurements[worker].window else 0
    )
    return RoundWarning(
        reason=Reason.START_SKEW,
        message=f"worker {last} started {format_seconds(result.start_skew)} after the first: give the "
        "workers more CPU, use fewer of them, or make the round longer",
    )


def _worker_stalled(result: RoundResult, measurements: Mapping[int, Measurement]) -> RoundWarning | None:
    stall, worker = max(((item.stall, worker) for worker, item in measurements.items()), default=(0, 0))
    if stall < _STALL:
        return None
    return RoundWarning(
        reason=Reason.WORKER_STALLED,
        message=f"worker {worker} stood still for {format_seconds(stall)}, which is in its latency: keep "
        "blocking calls out of async methods, or give it more CPU",
    )
