"""Adds the results of Prometheus queries to a round's result, with their verdicts and warnings."""

from typing import Annotated

from pydantic import Field, ValidationError

from paceline.api.base import Json, Stored
from paceline.api.protocol.report import Prose
from paceline.api.reasons import Reason
from paceline.api.results.monitors import MonitorFigures, MonitorSeries
from paceline.api.results.round import RoundResult, RoundWarning
from paceline.api.spec.monitors import Monitors
from paceline.api.spec.round import Round
from paceline.api.spec.thresholds import parse_threshold
from paceline.results.evaluate.partial import fail_thresholds
from paceline.results.evaluate.thresholds import judge_threshold
from paceline_sdk.shared import promql

_Label = Annotated[Prose, Field(max_length=promql.LABEL_LENGTH)]
_MESSAGE_LENGTH = 600


class _Series(Stored):
    """One time series in a query's result."""

    labels: Annotated[dict[_Label, _Label], Field(max_length=promql.KEPT_LABELS)]
    points: Annotated[list[tuple[float, float]], Field(max_length=promql.KEPT_POINTS)]


class _Answer(Stored):
    """The result of one query, as the worker that ran it reports it."""

    min: float | None = None
    mean: float | None = None
    max: float | None = None
    last: float | None = None
    series: Annotated[list[_Series], Field(max_length=promql.KEPT_SERIES)] = []
    error: Prose | None = None
    warning: Prose | None = None


def without_monitors(round_: Round, monitors: Monitors | None) -> Round:
    """The round without the thresholds that refer to a monitor."""
    if monitors is None:
        return round_
    own = [text for text in round_.thresholds if not monitors.query_of(parse_threshold(text).figure)]
    return round_.model_copy(update={"thresholds": own})


def unanswered(monitors: Monitors, why: str) -> Json:
    """A substitute for the worker's result when there is none: every query fails with `why`."""
    return {"answers": [{"error": why}] * len(monitors.queries)}


def add_monitors(result: RoundResult, round_: Round, monitors: Monitors, reported: Json) -> None:
    """Adds the monitors' figures and verdicts to a result that was judged `without_monitors`.

    The verdicts end up in the order in which the user wrote the thresholds.
    """
    answers = _read(monitors, reported)
    figures = {
        query.name: MonitorFigures(
            **query.dump(),
            **answer.model_dump(include={"min", "mean", "max", "last"}),
            series=[MonitorSeries(labels=each.labels, points=each.points) for each in answer.series],
            error=answer.error and answer.error[:_MESSAGE_LENGTH],
        )
        for query, answer in zip(monitors.queries, answers, strict=True)
    }
    result.monitors, own = list(figures.values()), iter(result.thresholds)
    result.thresholds = [
        judge_threshold(result, threshold) if monitors.query_of(threshold.figure) else next(own)
        for threshold in map(parse_threshold, round_.all_thresholds)
    ]
    if result.partial:
        fail_thresholds(result)
    else:
        result.warnings += _warnings(result, monitors, answers)


def _read(monitors: Monitors, reported: Json) -> list[_Answer]:
    answers = reported.get("answers")
    try:
        if isinstance(answers, list) and len(answers) == len(monitors.queries):
            return [_Answer.model_validate(each) for each in answers]
    except ValidationError:
        pass
    return [_Answer(error="the worker's answer is malformed")] * len(monitors.queries)


def _warnings(result: RoundResult, monitors: Monitors, answers: list[_Answer]) -> list[RoundWarning]:
    """At most one warning of each kind, because the status holds the warnings of every round."""
    names = [query.name for query in monitors.queries]
    warnings = []
    for reason, verb, texts in (
        (Reason.MONITOR_FAILED, "no value for", [answer.error for answer in answers]),
        (Reason.MONITOR_WARNED, "Prometheus warns about", [answer.warning for answer in answers]),
    ):
        by_text: dict[str, list[str]] = {}
        for name, text in zip(names, texts, strict=True):
            if text:
                by_text.setdefault(text, []).append(name)
        if by_text:
            message = "; ".join(f"{verb} {', '.join(each)}: {text}" for text, each in by_text.items())
            warnings.append(RoundWarning(reason=reason, message=message[: 2 * _MESSAGE_LENGTH]))
    if result.duration < monitors.scrape_interval and any(answer.mean is not None for answer in answers):
        message = (
            f"the round is shorter than monitors.scrapeInterval, {monitors.scrape_interval:g}s, "
            "so the monitors may show the time before it: lengthen the round, or scrape more often"
        )
        warnings.append(RoundWarning(reason=Reason.TOO_FEW_SCRAPES, message=message))
    return warnings
