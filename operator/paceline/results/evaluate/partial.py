"""Marking a round that was cut short. Its figures are kept, but they cannot meet a threshold."""

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundSummary, Verdict

_BUT = ", but the round is partial"
# When a system has died, these warnings are only symptoms, and their advice on tuning would mislead.
_TUNING = (Reason.RATE_NOT_REACHED, Reason.GENERATOR_SATURATED, Reason.TOO_FEW_SAMPLES, Reason.LONG_DRAIN)


def fail_thresholds(round_: RoundSummary) -> None:
    round_.thresholds = [_unproven(verdict) if verdict.passed else verdict for verdict in round_.thresholds]
    for scenario in round_.scenarios:
        fail_thresholds(scenario)


def mark_system_lost(round_: RoundSummary) -> None:
    for each in (round_, *round_.scenarios):
        each.partial = True
    round_.warnings = [warning for warning in round_.warnings if warning.reason not in _TUNING]
    fail_thresholds(round_)


def _unproven(verdict: Verdict) -> Verdict:
    return verdict.model_copy(update={"passed": False, "message": verdict.message + _BUT})
