"""The wording and the rows of a comparison, which the terminal, Markdown and HTML formats share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paceline.api.results.records import RunResult
from paceline.api.spec.tags import tags_in_words
from paceline.reports.quantities import MISSING
from paceline.reports.summary import Tone
from paceline.reports.text import one_line
from paceline.results.compare.comparison import ComparedMetric, ComparedRound, Comparison, rounds_labelled
from paceline.results.compare.differences import Kind
from paceline.results.compare.regression_limits import LimitVerdict, format_change
from paceline.results.evaluate.figures import resolve

NOISE = "Single runs cannot tell a small change from noise."
OUTCOMES: dict[str, tuple[Tone, str]] = {
    "passed": ("good", "held"),
    "exceeded": ("bad", "EXCEEDED"),
    "unevaluated": ("bad", "NOT EVALUATED"),
}

_KINDS: dict[Kind, str] = {"plan": "Plans differ", "data": "Data differs", "trust": "Read with care"}
_DIFFERENCES_SHOWN = 20
_NOTABLE = 0.02


@dataclass(frozen=True)
class Cell:
    """One run's value of a figure, and its change from the base."""

    value: str
    change: str = ""
    tone: Tone = "plain"


def headings_of(comparison: Comparison) -> list[str]:
    base, *others = (one_line(run.label) for run in comparison.runs)
    return [base, *(heading for label in others for heading in (label, "change"))]


def cells_of(round_: ComparedRound, results: Sequence[RunResult]) -> Iterator[tuple[str, list[Cell]]]:
    """Yield each figure's name with a cell for each run."""
    rounds = rounds_labelled(results, round_.label)
    for metric in round_.metrics:
        cells = []
        for position, (own, value) in enumerate(zip(rounds, metric.values, strict=True)):
            shown = MISSING
            if own and value is not None:
                shown = resolve(own, metric.metric).format(value, metric.at_least[position])
            cells.append(Cell(shown, *_change(metric, position)))
        yield metric.metric, cells


def _change(metric: ComparedMetric, position: int) -> tuple[str, Tone]:
    base, value, change = metric.values[0], metric.values[position], metric.changes[position]
    if position == 0 or base is None or value is None:
        return "", "plain"
    if metric.at_least[0] or metric.at_least[position]:
        if metric.at_least[0] == metric.at_least[position]:
            return "", "plain"
        return ("better", "good") if metric.at_least[0] else ("worse", "bad")
    text = format_change(change)
    if metric.better is None or (change is not None and abs(change) < _NOTABLE):
        return text, "plain"
    improved = (value > base) == (metric.better == "higher")
    return (f"{text} better", "good") if improved else (f"{text} worse", "bad")


def differences_of(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    """Yield a heading and its lines for each kind of difference that was found."""
    for kind, heading in _KINDS.items():
        named = kind == "trust" or len(comparison.runs) > 2
        lines = [
            f"{comparison.runs[each.run].label}: {each.message}" if named else each.message
            for each in comparison.differences
            if each.kind == kind
        ]
        if len(lines) > _DIFFERENCES_SHOWN:
            lines[_DIFFERENCES_SHOWN:] = [
                f"and {len(lines) - _DIFFERENCES_SHOWN:,} more, which -o json lists"
            ]
        if lines:
            yield heading, lines


def verdict_line(comparison: Comparison, verdict: LimitVerdict) -> str:
    locations = [comparison.runs[verdict.run].label] if len(comparison.runs) > 2 else []
    locations += [] if verdict.round is None else [f"round {verdict.round}"]
    location = f" in {', '.join(locations)}" if locations else ""
    return f"{OUTCOMES[verdict.outcome][1]} {verdict.limit}{location}: {verdict.message}"


def conclusion_of(comparison: Comparison) -> tuple[Tone, str] | None:
    """Whether the comparison passed, in words. None if there were no limits, since nothing was judged
    then."""
    if not comparison.verdicts:
        return None
    if comparison.passed:
        return "good", "Passed: no regression is beyond its limit"
    outcomes = [verdict.outcome for verdict in comparison.verdicts]
    counts = [(outcomes.count("exceeded"), "exceeded"), (outcomes.count("unevaluated"), "not evaluated")]
    parts = [f"{count} {'limit' if count == 1 else 'limits'} {word}" for count, word in counts if count]
    return "bad", f"Failed: {', '.join(parts)}"


def tag_lines(comparison: Comparison) -> list[str]:
    return [f"{run.label}: {tags_in_words(run.tags)}" for run in comparison.runs if run.tags]


def title_of(comparison: Comparison) -> str:
    base, *others = (run.label for run in comparison.runs)
    return f"{', '.join(others)} against {base}"
