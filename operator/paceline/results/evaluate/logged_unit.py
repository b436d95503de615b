"""Warns of logged latencies that suggest a wrong `latencies.unit`."""

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult, RoundWarning
from paceline.api.spec.latency_logs import LatencyLogs
from paceline.results.evaluate.latencies import judged_latency
from paceline.results.formatting import format_seconds

# A latency may exceed the command's run by this factor and these seconds, since logs round their values.
_FACTOR, _SLACK = 1.1, 1.0
# Hardly any answer over a network is quicker than this. Operations within a process are, but they follow each
# other closely, and so take more than this share of a worker's time.
_QUICKEST, _LEAST_BUSY = 20e-6, 0.05


def unit_warnings(result: RoundResult, logs: LatencyLogs, ran: float) -> list[RoundWarning]:
    """`ran` is the seconds from the round's start until its last command ended."""
    if logs.format == "k6":
        return []
    unit = logs.unit or "ns"
    if finding := _too_long(result, ran):
        advice = f"latencies.unit is {unit}, and the log's is probably smaller"
        if unit == "ns":
            advice = "the log probably holds something other than this command's latencies"
    elif unit != "s" and (finding := _too_short(result)):
        advice = f"latencies.unit is {unit}, and the log's is probably larger"
    else:
        return []
    return [RoundWarning(reason=Reason.IMPLAUSIBLE_LATENCY, message=f"{finding}: {advice}")]


def _too_long(result: RoundResult, ran: float) -> str | None:
    latency = judged_latency(result)
    if latency is None or latency.max <= _FACTOR * ran + _SLACK:
        return None
    return f"an operation took {format_seconds(latency.max)}, but no command ran over {format_seconds(ran)}"


def _too_short(result: RoundResult) -> str | None:
    # A median of 0 comes from a log of whole numbers, whatever its unit.
    if result.latency is None or not 0 < result.latency.p50 < _QUICKEST:
        return None
    busy = result.latency.mean * result.succeeded / result.workers
    if busy >= _LEAST_BUSY * result.duration:
        return None
    return (
        f"the median latency is only {format_seconds(result.latency.p50)}, and a worker's operations add up "
        f"to {format_seconds(busy)} in {format_seconds(result.duration)}"
    )
