"""Comparing runs with a base run: their figures, their other differences, and the limits on regression."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.fields import Instant
from paceline.api.figure_names import OUTAGE, FigureName
from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult
from paceline.api.status.common import EndPhase
from paceline.results.compare.differences import Kind, cautions, differences
from paceline.results.compare.regression_limits import (
    LimitVerdict,
    judge,
    parse_regression_limit,
    relative_change,
)
from paceline.results.evaluate.builtin_metrics import Direction
from paceline.results.evaluate.figures import Figure, resolve
from paceline.results.evaluate.outages import has_noticeable_outage
from paceline.results.evaluate.own_metrics import own_figure_names

_OF_A_ROUND = ("throughput", "errorRate", "mean", "p50", "p90", "p99", "max")
_OF_AN_OPERATION = ("throughput", "errorRate", "p50", "p99")


class ComparedRun(Stored):
    """One of the runs in a comparison."""

    label: str
    """`NAME/NUMBER`, then its `@ID` if it was named so, and its position where several runs share that."""
    name: str
    run: int
    phase: EndPhase
    reason: str
    started_at: Instant | None
    tags: dict[str, str] = Field(default_factory=dict)


class ComparedMetric(Stored):
    """One figure of one round, across all runs."""

    metric: str
    unit: str
    better: Direction | None
    values: list[float | None]
    """The figure's value in each run."""
    changes: list[float | None]
    """Each run's change, as a fraction of the base's value. It is None for the base itself, for a value that
    is missing or only a lower bound, and for a change from 0."""
    at_least: list[bool] = Field(default_factory=list)
    """For each run, whether its value falls among operations that timed out, and so is a lower bound."""


class ComparedRound(Stored):
    """The figures of the rounds that share a label."""

    label: str
    metrics: list[ComparedMetric]


class Difference(Stored):
    """Something other than a figure that the reader of a comparison should know about a run."""

    run: int
    """The run's position in `runs`."""
    kind: Kind
    message: str


class Comparison(Stored):
    """The outcome of `paceline compare`, which `-o json` prints."""

    version: Literal[1] = 1
    passed: bool
    """Whether every limit on regression was evaluated and held."""
    runs: list[ComparedRun]
    """The compared runs, the base first."""
    rounds: list[ComparedRound]
    differences: list[Difference]
    verdicts: list[LimitVerdict] = Field(validation_alias="gates", serialization_alias="gates")


def compare(
    results: Sequence[RunResult], limits: Sequence[str] = (), ids: Sequence[str | None] = ()
) -> Comparison:
    """Compare each result with the first. Raises BadRegressionLimit for a limit that cannot apply to them.

    `ids` has the `@ID` of each run that the user has named by one.
    """
    ids = ids or [None] * len(results)
    base, others = results[0], list(enumerate(results))[1:]
    parsed = [parse_regression_limit(text, results) for text in dict.fromkeys(limits)]
    verdicts = [
        each for position, new in others for limit in parsed for each in judge(limit, base, new, position)
    ]
    found = [
        Difference(run=position, kind=kind, message=message)
        for position, new in others
        for kind, message in differences(base, new, ids[0])
    ]
    found += [
        Difference(run=position, kind="trust", message=message)
        for position, result in enumerate(results)
        for message in cautions(result)
    ]
    labels = dict.fromkeys(round_.label for result in results for round_ in result.rounds)
    return Comparison(
        passed=all(verdict.outcome == "passed" for verdict in verdicts),
        runs=_runs(results, ids),
        rounds=[
            _round(
                label,
                rounds_labelled(results, label),
                [each.metric for each in verdicts if each.round == label],
            )
            for label in labels
        ],
        differences=found,
        verdicts=verdicts,
    )


def rounds_labelled(results: Sequence[RunResult], label: str) -> list[RoundResult | None]:
    return [next((each for each in result.rounds if each.label == label), None) for result in results]


def _runs(results: Sequence[RunResult], ids: Sequence[str | None]) -> list[ComparedRun]:
    labels = [
        f"{result.name}/{result.run} {id_ or ''}".strip() for result, id_ in zip(results, ids, strict=True)
    ]
    return [
        ComparedRun(
            label=label if labels.count(label) == 1 else f"{label} #{position + 1}",
            **result.model_dump(include={"name", "run", "phase", "reason", "started_at", "tags"}),
        )
        for position, (label, result) in enumerate(zip(labels, results, strict=True))
    ]


def _round(label: str, rounds: Sequence[RoundResult | None], limited: Sequence[str]) -> ComparedRound:
    present = [round_ for round_ in rounds if round_]
    names = [*_OF_A_ROUND, *(name for round_ in present for name in round_.metric_info), *limited]
    names += [OUTAGE] * any(map(has_noticeable_outage, present))
    names += _of_operations([round_ for round_ in present if not round_.scenarios])
    scenarios = [scenario for round_ in present for scenario in round_.scenarios]
    for scenario in dict.fromkeys(each.name for each in scenarios):
        own = _of_operations([each for each in scenarios if each.name == scenario])
        own += [OUTAGE] * any(has_noticeable_outage(each) for each in scenarios if each.name == scenario)
        names += [f"{scenario}/{name}" for name in (*_OF_A_ROUND, *own)]
    names += [monitor.name for round_ in present for monitor in round_.monitors]
    names += [name for round_ in present for name in own_figure_names(round_.own_metrics)]
    metrics = []
    for name in dict.fromkeys(names):
        figures = [resolve(round_, name) if round_ else None for round_ in rounds]
        if first := next((each for each in figures if each and each.exists), None):
            metrics.append(_metric(first, figures))
    return ComparedRound(label=label, metrics=metrics)


def _of_operations(rounds: Sequence[RoundResult]) -> list[str]:
    """A single operation name's figures would only repeat the round's."""
    operations = dict.fromkeys(each.name for round_ in rounds for each in round_.operations)
    names = [str(FigureName(name, operation)) for operation in operations for name in _OF_AN_OPERATION]
    return names if len(operations) > 1 else []


def _metric(first: Figure, figures: Sequence[Figure | None]) -> ComparedMetric:
    """A value in another unit than the first would mislead, so it counts as missing."""
    found = [each if each and each.unit == first.unit else None for each in figures]
    base, *others = (None if each is None or each.at_least else each.value for each in found)
    changes = [None if base is None or value is None else relative_change(base, value) for value in others]
    return ComparedMetric(
        metric=str(first.name),
        unit=first.unit,
        better=first.better,
        values=[each.value if each else None for each in found],
        changes=[None, *changes],
        at_least=[bool(each and each.at_least) for each in found],
    )
