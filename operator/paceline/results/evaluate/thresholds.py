"""Judging a round's figures against its thresholds."""

from collections.abc import Sequence

from paceline.api.results.round import RoundResult, Verdict
from paceline.api.spec.figure_checks import CONVERTIBLE_UNITS
from paceline.api.spec.thresholds import Threshold, check_value, parse_threshold
from paceline.api.units import parse_duration
from paceline.results.evaluate.builtin_metrics import Operations
from paceline.results.evaluate.figures import Figure, resolve, scope_of
from paceline.results.formatting import AT_LEAST, format_number, format_seconds, rounded


def judge_round(round_: RoundResult, thresholds: Sequence[str]) -> list[Verdict]:
    return [judge_threshold(round_, parse_threshold(text)) for text in thresholds]


def judge_threshold(round_: RoundResult, threshold: Threshold) -> Verdict:
    """A threshold is missed if its figure has no value, or may leave some of its samples out."""
    figure = resolve(round_, threshold.figure)
    if figure.value is None:
        return Verdict(threshold=threshold.text, passed=False, message=figure.why_missing)
    if problem := _unit_problem(threshold, figure):
        return Verdict(threshold=threshold.text, passed=False, message=problem)
    if (operations := figure.operations) is None:
        actual = _in_unit_of(threshold, figure.value, figure.unit)
        verdict = _verdict(threshold, actual, figure.format(figure.value))
    else:
        verdict = _verdict(threshold, figure.value, _shown(figure, figure.value))
    if operations and figure.at_least:
        # A lower bound can prove that a figure is high enough, but never that it is low enough.
        verdict.at_least = True
        verdict.passed &= threshold.op in (">", ">=")
        count = operations.succeeded + operations.failed
        verdict.message += f": {operations.timed_out:,} of {count:,} timed out"
    elif operations and figure.name.on_latency:
        verdict.message += _failures_behind(scope_of(round_, figure.name), operations)
    if figure.margin:
        verdict.passed &= threshold.holds(max(figure.value - figure.margin, 0))
        verdict.message += " at most"
    if figure.incomplete:
        verdict.passed = False
        verdict.message += f", but {figure.why_incomplete}"
    return verdict


def _unit_problem(threshold: Threshold, figure: Figure) -> str | None:
    """Only now is it known whether a name is an operation's or an own metric's, and what its unit is."""
    if figure.operations is not None:
        try:
            check_value(threshold)
        except ValueError as error:
            return str(error)
    elif (units := CONVERTIBLE_UNITS.get(threshold.unit)) and figure.unit not in units:
        written = "a time" if threshold.unit == "s" else "a percentage"
        has = f"is in {figure.unit}" if figure.unit else "has no unit"
        return (
            f"{figure.name} {has}, so it cannot be compared with {written}: write a plain number, or give "
            f"it the unit {' or '.join(units)}"
        )
    return None


def _in_unit_of(threshold: Threshold, value: float, unit: str) -> float:
    """Convert from the unit that the user gave a metric or a monitor to the threshold's."""
    if threshold.unit == "s" and unit:
        return rounded(value * parse_duration(f"1{unit}"))
    return rounded(value / 100) if threshold.unit == unit == "%" else value


def _shown(figure: Figure, value: float) -> str:
    """Rates and shares get more digits than in a table, so that a narrow miss can be seen."""
    if figure.unit == "s":
        return (AT_LEAST if figure.at_least else "") + format_seconds(value)
    if figure.unit == "ratio":
        return f"{value * 100:.4g}%"
    return f"{format_number(value)} per second" if figure.unit == "1/s" else f"{value:,.0f}"


def _failures_behind(round_: RoundResult, operations: Operations) -> str:
    """Mention the failed and unsent operations, which a reader would not guess from a latency alone."""
    parts = [f"{operations.failed:,} failed"] if operations.failed else []
    if round_.unsent and operations.judged_latency:
        parts.append(f"{round_.unsent:,} never sent")
    return f", with {' and '.join(parts)}" if parts else ""


def _verdict(threshold: Threshold, actual: float, shown: str) -> Verdict:
    message = f"{threshold.figure} was {shown}"
    return Verdict(threshold=threshold.text, passed=threshold.holds(actual), actual=actual, message=message)
