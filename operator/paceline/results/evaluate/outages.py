"""What is said about a round's longest outage: why it has none, and whether it is worth a reader's time."""

from paceline.api.figure_names import OUTAGE
from paceline.api.results.round import RoundResult

_NOTICEABLE = 1.0


def why_no_outage(round_: RoundResult) -> str:
    """Empty if `longestOutage` has a value that can be judged."""
    if not (round_.succeeded + round_.failed or round_.longest_outage):
        return f"{OUTAGE} has no samples"
    if round_.longest_outage is None:
        cause = "latency logs do not give it" if round_.command else "a worker's SDK is too old to give it"
        return f"{OUTAGE} was not measured: {cause}"
    return ""


def has_noticeable_outage(round_: RoundResult) -> bool:
    """Whether it had events, or an outage that the usual length of its operations does not explain."""
    if round_.longest_outage is None:
        return False
    # The outage itself may have raised the median.
    usual = min(round_.latency.p50, 10 * round_.latency.min) if round_.latency else 0.0
    return bool(round_.events) or round_.longest_outage >= max(_NOTICEABLE, 3 * usual)
