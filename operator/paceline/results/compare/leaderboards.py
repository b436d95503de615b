"""The phrases that describe a leaderboard, which the suite's status and the reports share."""

from collections.abc import Sequence

from paceline.api.spec.tags import tags_in_words
from paceline.api.status.suite import Measure, Standing, Step, TrendPoint
from paceline.results.compare.ranking import FEWEST_REPETITIONS, clear_lead
from paceline.results.formatting import AT_LEAST, format_value

_TAGS_IN_A_MESSAGE = 300


def show_value(measure: Measure, value: float) -> str:
    return format_value(value, measure.unit)


def show_step_value(step: Step, measure: Measure) -> str:
    if step.value is None:
        return "-"
    return (AT_LEAST if step.at_least else "") + show_value(measure, step.value)


def show_median(standing: Standing, measure: Measure) -> str:
    if standing.median is None:
        return "-"
    bound = AT_LEAST if standing.at_least or standing.limited_by in ("Generator", "Max") else ""
    return bound + show_value(measure, standing.median)


def lead_in_words(standings: Sequence[Standing], measure: Measure | None) -> str:
    if not (measure and standings and standings[0].rank):
        return "every variant ran, and met its thresholds"
    first, lead = standings[0], clear_lead(standings)
    figure = f"{measure.title}: {show_median(first, measure)}"
    if lead is None:
        return figure
    if lead:
        return f"{first.name} leads clearly ({figure})"
    if first.unsound:
        return "no variant leads: each had timeouts, or failures that no threshold allows"
    if all(each.unsound for each in standings[1:] if each.rank):
        return f"{first.name} is first ({figure}), as the others had timeouts or failures"
    if min(len(each.samples) for each in standings if each.rank) < FEWEST_REPETITIONS:
        caveat = f"it takes {FEWEST_REPETITIONS} repetitions to rule out chance"
        return f"{first.name} is first ({figure}), but {caveat}"
    rival = next(each for each in standings[1:] if each.rank and not each.behind_leader)
    return f"{first.name} is first ({figure}), but cannot be told apart from {rival.name}"


def regression_in_words(standing: Standing, measure: Measure, trend: Sequence[TrendPoint]) -> str:
    now, before = standing.median or 0, standing.baseline or 0
    change = f" ({(now - before) / abs(before):+.1%})" if before and not standing.at_least else ""
    bound = AT_LEAST if standing.at_least else ""
    shown = f"from {show_value(measure, before)} to {bound}{show_value(measure, now)}"
    cause = ", with failures that no threshold allows" if standing.failing else ""
    return f"{standing.name}: {measure.title} went {shown}{change}{cause}{_since(standing, measure, trend)}"


def _since(standing: Standing, measure: Measure, trend: Sequence[TrendPoint]) -> str:
    """Names the first bad run and the last good one, between whose commits the cause lies."""
    if (first := standing.regressed_since) is None:
        return ""
    bad = next((point.tags for point in trend if point.run == first), None) or {}
    measured = (point for point in trend if point.measure == measure.title and standing.name in point.medians)
    good = max((point for point in measured if point.run < first), key=lambda point: point.run, default=None)
    if good is None or not good.tags:
        return f", since {_tagged_run(first, bad, {})}"
    last = _tagged_run(good.run, good.tags, bad)
    return f", since {_tagged_run(first, bad, good.tags)}, and was last good in {last}"


def _tagged_run(run: int, tags: dict[str, str], other: dict[str, str]) -> str:
    """Of long tags, those that the other run shares are left out. The trend has them all."""
    text = tags_in_words(tags)
    if len(text) > _TAGS_IN_A_MESSAGE:
        own = tags_in_words({key: value for key, value in tags.items() if other.get(key) != value})
        text = f"{(own or text)[:_TAGS_IN_A_MESSAGE]}, …"
    return f"run {run} ({text})" if text else f"run {run}"
