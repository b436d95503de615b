"""Reading and judging the limits of `--max-regression`, which have the form `[round:]figure=5%`."""

import difflib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from paceline.api.base import Stored
from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult
from paceline.results.compare.differences import completed
from paceline.results.evaluate.builtin_metrics import Direction
from paceline.results.evaluate.failures import TOLERATED, share_behind
from paceline.results.evaluate.figures import Figure, figure_names, resolve
from paceline.results.formatting import format_share

Outcome = Literal["passed", "exceeded", "unevaluated"]

_LONGEST = 512
# Outages are true to this many seconds, so a smaller rise is no regression, however large a share it is.
_OUTAGE_PRECISION = 0.05
_SIGNS: dict[str, Direction] = {"+": "lower", "-": "higher"}


class BadRegressionLimit(ValueError):
    """A limit that is written wrongly, or names something that no run has."""


class LimitVerdict(Stored):
    """How one round of one run did against one limit."""

    limit: str = Field(validation_alias="gate", serialization_alias="gate")
    """The limit, as it was written."""
    run: int
    """The run's position in `runs`."""
    round: str | None
    metric: str
    outcome: Outcome
    change: float | None = None
    message: str


@dataclass(frozen=True)
class RegressionLimit:
    """How much worse one figure may get, in one round or in every round that has it."""

    text: str
    round: str | None
    metric: str
    allowed: float
    """The largest change for the worse that passes, as a fraction of the base."""
    better: Direction | None
    """The direction that the limit's sign gives: `+5%` bounds a rise, and `-5%` a fall."""


def parse_regression_limit(text: str, results: Sequence[RunResult]) -> RegressionLimit:
    """Read a limit. Labels and operation names may hold a colon, so the runs' labels decide where to
    split."""
    parts = len(text) <= _LONGEST and re.fullmatch(
        r"(.+)= *([-+]?)(\d{1,9}(?:\.\d+)?|\.\d+) ?%", text.strip()
    )
    if not parts:
        raise BadRegressionLimit(
            f"{text!r:.80} is not a limit: write [ROUND:][OPERATION.]METRIC=PERCENT, "
            "as in throughput=5% or read:p99=10%"
        )
    subject = parts[1].strip()
    rounds = [round_ for result in results for round_ in result.rounds]
    label = max(
        (each.label for each in rounds if subject.startswith(f"{each.label}:")), key=len, default=None
    )
    metric = subject if label is None else subject[len(label) + 1 :].strip()
    named = [round_ for round_ in rounds if label in (None, round_.label)]
    # What an unfinished run lacks may be no typing mistake, so such a limit is accepted and then fails.
    if all(map(completed, results)) and not any(resolve(round_, metric).exists for round_ in named):
        raise BadRegressionLimit(f"in {text!r}, {_unknown(metric, label, named)}")
    return RegressionLimit(text, label, metric, float(parts[3]) / 100, _SIGNS.get(parts[2]))


def _unknown(metric: str, label: str | None, rounds: Sequence[RoundResult]) -> str:
    if label is None and ":" in metric:
        labels = ", ".join(dict.fromkeys(round_.label for round_ in rounds))
        return f"no round is labelled {metric.partition(':')[0]!r} (there are: {labels:.300})"
    known = dict.fromkeys(name for round_ in rounds for name in figure_names(round_))
    near = difflib.get_close_matches(metric, known, 1)
    hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(list(known)[:16]) or 'none'}"
    return f"{'no round has' if label is None else f'round {label} has no'} metric {metric!r}: {hint}"


def relative_change(base: float, new: float) -> float | None:
    """The change as a fraction of the base, or None if it is a change from zero.

    It is rounded, so that floating-point error never decides a verdict.
    """
    if base == new:
        return 0.0
    change = (new - base) / abs(base) if base else math.inf
    return round(change, 9) if math.isfinite(change) else None


def format_change(change: float | None) -> str:
    if change is None:
        return "from 0"
    return "0%" if change == 0 else f"{change:+,.0%}" if abs(change) >= 1 else f"{change:+.1%}"


def judge(limit: RegressionLimit, base: RunResult, new: RunResult, position: int) -> Iterator[LimitVerdict]:
    """Give a verdict for each round in which either run has the figure.

    There is always at least one verdict, so that a limit cannot pass because nothing was compared.
    """

    def verdict(
        label: str | None, outcome: Outcome, message: str, change: float | None = None
    ) -> LimitVerdict:
        return LimitVerdict(
            limit=limit.text,
            run=position,
            round=label,
            metric=limit.metric,
            outcome=outcome,
            change=change,
            message=message,
        )

    if unfinished := next((result for result in (base, new) if not completed(result)), None):
        side = "base" if unfinished is base else "new"
        yield verdict(
            limit.round, "unevaluated", f"the {side} run ended {unfinished.phase} ({unfinished.reason})"
        )
        return
    before, after = ({round_.label: round_ for round_ in result.rounds} for result in (base, new))
    labels = dict.fromkeys(
        round_.label
        for round_ in (*base.rounds, *new.rounds)
        if (round_.label == limit.round or (limit.round is None and not _is_pause(round_)))
        and resolve(round_, limit.metric).exists
    )
    if not labels:
        yield verdict(limit.round, "unevaluated", f"neither run has {limit.metric}")
    for label in labels:
        try:
            yield verdict(label, *_judge_round(limit, before.get(label), after.get(label)))
        except _NotComparable as error:
            yield verdict(label, "unevaluated", str(error))


class _NotComparable(Exception):
    """Why the two runs' figures cannot be compared."""


def _is_pause(round_: RoundResult) -> bool:
    return round_.target_rate == 0 and not round_.succeeded + round_.failed


def _judge_round(
    limit: RegressionLimit, base: RoundResult | None, new: RoundResult | None
) -> tuple[Outcome, str, float | None]:
    """The outcome, its message, and the change as a fraction of the base."""
    if base is None or new is None:
        raise _NotComparable(f"the {'base' if base is None else 'new'} run has no such round")
    (before, was), (after, now) = _measured("base", base, limit.metric), _measured("new", new, limit.metric)
    direction = _direction(limit, before, after)
    if before.at_least or after.at_least:
        change, exceeded = None, after.at_least
    else:
        change = relative_change(was, now)
        worse = now < was if direction == "higher" else now > was
        exceeded = worse and (change is None or abs(change) > round(limit.allowed, 9))
        if after.operations and after.name.on_outage and round(now - was, 9) <= _OUTAGE_PRECISION:
            exceeded = False
    message = f"{before.format(was, before.at_least)} → {after.format(now, after.at_least)}"
    message += "" if change is None else f" ({format_change(change)})"
    if not exceeded and (share := share_behind(new, after)) > share_behind(base, before) + TOLERATED:
        failed = f"{format_share(share)} of the new run's operations failed"
        raise _NotComparable(f"{message}, but {failed}, and no threshold allows that")
    return "exceeded" if exceeded else "passed", message, change


def _measured(side: str, round_: RoundResult, metric: str) -> tuple[Figure, float]:
    """One run's figure and its value, provided that it covers all of its operations."""
    figure = resolve(round_, metric)
    if round_.partial:
        raise _NotComparable(f"the {side} run's round is partial")
    if figure.value is None:
        raise _NotComparable(f"the {side} run has no value for {metric}: {figure.why_missing}")
    if figure.incomplete:
        if figure.operations is None:
            raise _NotComparable(f"the {side} run's {metric} is incomplete: {figure.why_incomplete}")
        raise _NotComparable(f"the {side} run may count some operations of {metric} under another name")
    return figure, figure.value


def _direction(limit: RegressionLimit, before: Figure, after: Figure) -> Direction:
    """Which way is better, provided that the two figures can be compared at all."""
    metric = limit.metric
    if before.at_least and after.at_least:
        raise _NotComparable(f"in both runs, {metric} falls among operations that timed out")
    if before.unit != after.unit:
        raise _NotComparable(f"{metric} has another unit in each run")
    directions = {each for each in (limit.better, before.better, after.better) if each}
    if not directions:
        raise _NotComparable(
            f"nothing says which way {metric} is better: write +5% to bound a rise, or -5% a fall"
        )
    if len(directions) > 1:
        raise _NotComparable(f"the limit's sign and the two runs disagree on which way {metric} is better")
    return directions.pop()
