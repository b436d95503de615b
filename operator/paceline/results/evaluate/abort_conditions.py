"""Judging the conditions of `abortOn`, on a round's figures so far or on its final ones."""

from collections.abc import Iterator, Sequence

from paceline.api.reasons import Reason
from paceline.api.results.round import RoundResult, RoundWarning
from paceline.api.spec.thresholds import Threshold
from paceline.results.evaluate.figures import resolve
from paceline.results.evaluate.thresholds import judge_threshold

_MESSAGE_LENGTH = 600


def why_true(figures: RoundResult, condition: Threshold) -> str | None:
    """The figure's value in words if the condition is true, and otherwise None."""
    if (
        condition.figure.metric in ("throughput", "succeeded")
        and resolve(figures, condition.figure).value is None
    ):
        # A threshold has no value here. But a system that answers nothing at all is a reason to abort.
        return "no such operation has ended" if condition.holds(0) else None
    verdict = judge_threshold(figures, condition)
    return verdict.message if verdict.passed else None


def unjudged_conditions(result: RoundResult, conditions: Sequence[Threshold]) -> Iterator[RoundWarning]:
    """Warn of conditions that could never have been true, which is how a typing mistake shows."""
    verdicts = (judge_threshold(result, condition) for condition in conditions)
    if causes := [f"{each.threshold} ({each.message})" for each in verdicts if each.actual is None]:
        message = f"abortOn could not judge {'; '.join(causes)}"
        yield RoundWarning(reason=Reason.ABORT_NOT_JUDGED, message=message[:_MESSAGE_LENGTH])
