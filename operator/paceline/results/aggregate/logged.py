"""The figures of a command round whose workers read their latency logs."""

from collections.abc import Mapping

from paceline.api.base import Json
from paceline.api.protocol.measurement import MalformedMeasurement, Measurement, read_measurement
from paceline.api.reasons import Reason
from paceline.api.results.latency_logs import LogsRead
from paceline.api.results.round import RoundResult
from paceline.api.spec.round import Round
from paceline.results.aggregate.aggregator import AggregatedMeasurement
from paceline.results.aggregate.merge import merge_round
from paceline.results.evaluate.logged_unit import unit_warnings
from paceline.results.evaluate.thresholds import judge_round

# Commands start only roughly together, so their skew is reported only if it is more than both this many
# seconds and this share of the round's duration.
_USUAL_SKEW, _LARGE_SKEW = 2.0, 0.1


def with_logged_operations(
    command: RoundResult, round_: Round, measurements: Mapping[int, Json | AggregatedMeasurement]
) -> RoundResult:
    """The merged operations, beside the metrics that `command` has from the commands' output."""
    read = [_with_logs(worker, measurements.get(worker)) for worker in range(command.workers)]
    logs = [each.logs for each in read if each.logs]
    result = merge_round(round_.label, command.workers, measurements, round_.thresholds)
    result.command, result.metrics, result.metric_info = True, command.metrics, command.metric_info
    result.logs = LogsRead(
        files=sum(each.files for each in logs), skipped_lines=sum(each.skipped_lines for each in logs)
    )
    if result.start_skew <= max(_USUAL_SKEW, _LARGE_SKEW * result.duration):
        result.warnings = [each for each in result.warnings if each.reason != Reason.START_SKEW]
    if round_.latencies:
        result.warnings += unit_warnings(result, round_.latencies, max(each.ended for each in read))
    result.warnings += command.warnings
    if command.ended_at is not None and result.measured_from is not None:
        # Monitors wait for this span to pass, so it must not follow a log whose clock ran ahead.
        result.ended_at, result.measured_from = command.ended_at, min(result.measured_from, command.ended_at)
    result.thresholds = judge_round(result, round_.thresholds)
    return result


def _with_logs(worker: int, sent: Json | AggregatedMeasurement | None) -> Measurement:
    measurement = sent.rest if isinstance(sent, AggregatedMeasurement) else read_measurement(worker, sent)
    if measurement.logs is None or measurement.window is None:
        raise MalformedMeasurement(worker, "it has no samples from the round's latency logs")
    return measurement
