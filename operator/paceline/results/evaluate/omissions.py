"""The rules that warn when a round's figures leave operations out, or count them in an unexpected way."""

from paceline.api.protocol.worker_record import Window
from paceline.api.reasons import Reason
from paceline.api.results.round import OperationFigures, RoundResult, RoundWarning
from paceline.results.aggregate.overflow import Overflow
from paceline.results.evaluate.failures import TOLERATED, unbounded_share
from paceline.results.formatting import format_seconds, format_share
from paceline_sdk.shared import limits

# The drain is the time from the last operation's start to the round's end. It is reported only if it is
# longer than both this many seconds and this share of the round's duration.
_SHORTEST_DRAIN, _LONG_DRAIN = 0.5, 0.1


def omission_warnings(result: RoundResult, window: Window, overflow: Overflow) -> list[RoundWarning]:
    found = (
        _operations_failed(result),
        _operations_timed_out(result),
        _requests_resent(result),
        _too_many_names(result, overflow),
        _unnamed_failures(overflow),
        _long_drain(result, window),
    )
    return [warning for warning in found if warning]


def _operations_failed(result: RoundResult) -> RoundWarning | None:
    candidates: list[RoundResult | OperationFigures] = [result, *result.operations]
    for figures in candidates:
        if unbounded_share(result, figures):
            share = figures.failed / (figures.succeeded + figures.failed)
            name = f" named {figures.name}" if isinstance(figures, OperationFigures) else ""
            return RoundWarning(
                reason=Reason.OPERATIONS_FAILED,
                message=f"{figures.failed:,} of {figures.succeeded + figures.failed:,} operations{name} "
                f"failed ({format_share(share)}), and no threshold bounds that: read the errors and the "
                "log, or set a threshold on errorRate",
            )
    return None


def _operations_timed_out(result: RoundResult) -> RoundWarning | None:
    candidates: list[RoundResult | OperationFigures] = [result, *result.steps]
    if figures := next((each for each in candidates if each.timed_out), None):
        what = f"steps named {figures.name}" if isinstance(figures, OperationFigures) else "operations"
        message = f"{figures.timed_out:,} of {figures.succeeded + figures.failed:,} {what} timed out"
        if figures.timeout:
            message += f", so their latency is only known to be at least {format_seconds(figures.timeout)}"
        else:
            message += " or were skipped, so their latency is unknown, and they rank as the slowest"
    elif warming := sum(item.timed_out for item in result.timeline):
        message = f"{warming:,} operations of the warm-up timed out, and are in no figure"
    else:
        return None
    return RoundWarning(reason=Reason.OPERATIONS_TIMED_OUT, message=message)


def _unnamed_failures(overflow: Overflow) -> RoundWarning | None:
    if not overflow.unnamed:
        return None
    return RoundWarning(
        reason=Reason.UNNAMED_FAILURES,
        message=f"{overflow.unnamed:,} operations failed before they had a name, so each name's figures may "
        "lack some: set operation.name before anything that can fail",
    )


def _requests_resent(result: RoundResult) -> RoundWarning | None:
    operations = result.succeeded + result.failed
    if result.resent <= TOLERATED * operations:
        return None
    return RoundWarning(
        reason=Reason.REQUESTS_RESENT,
        message=f"{result.resent:,} requests were sent again in {operations:,} operations, as kept-alive "
        "connections closed without an answer, so the server may have seen more than is counted: check its "
        "keep-alive limits and its log",
    )


def _too_many_names(result: RoundResult, overflow: Overflow) -> RoundWarning | None:
    kinds = overflow.error_kinds or len(result.errors) > 2 * limits.ERROR_KINDS
    passed = [
        text
        for text, happened in (
            (f"{limits.OPERATION_NAMES} operation names", overflow.operations.overflowed),
            (f"{limits.STEP_NAMES} steps", overflow.steps.overflowed),
            (f"{limits.ERROR_KINDS} kinds of error for one operation name", kinds),
        )
        if happened
    ]
    if not passed:
        return None
    return RoundWarning(
        reason=Reason.TOO_MANY_NAMES,
        message=f"the round passed the limit of {' and of '.join(passed)}, so further ones count as "
        f"{limits.OVERFLOW_NAME!r} and a name's figures may be incomplete: keep ids out of names",
    )


def _long_drain(result: RoundResult, window: Window) -> RoundWarning | None:
    drain = window.end - window.last_start
    # Under a fixed load, the last operations are expected to take their usual time, and the throughput is
    # correct with that time included.
    usual = 2 * result.latency.p50 if result.latency and result.service_time is None else 0
    if not result.succeeded or drain - usual <= max(_SHORTEST_DRAIN, _LONG_DRAIN * result.duration):
        return None
    return RoundWarning(
        reason=Reason.LONG_DRAIN,
        message=f"draining the last operations took {format_seconds(drain)}, which stretched the round's "
        f"duration to {format_seconds(result.duration)} and lowers its throughput: make the round longer, or "
        "go by each operation name's own throughput",
    )
