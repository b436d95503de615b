"""Warnings about rounds that are valid, but are probably not what their author meant."""

from collections.abc import Iterator, Sequence

from paceline.api.fields import FieldPath, closest
from paceline.api.figure_names import STATISTICS
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.loads import Load
from paceline.api.spec.thresholds import Threshold, parse_threshold
from paceline.api.validation import Problem

# From this many seconds on, a latency without a unit was more likely meant in milliseconds.
_LONG = 10


def likely_mistakes(spec: BenchmarkSpec, within: FieldPath) -> Iterator[Problem]:
    monitored = [query.name for query in spec.monitors.queries] if spec.monitors else []
    for index, round_ in enumerate(spec.rounds):
        place = (*within, "rounds", index)
        for where, text in round_.conditions():
            threshold = parse_threshold(text, round_.scenario_names)
            problem = _misspelt_monitor(threshold, monitored)
            if problem := problem or (_missing_unit(threshold) if round_.has_operations else None):
                yield Problem((*place, *where), problem)
        for load in spec.loads_of(round_):
            yield from (Problem((*place, *load.place, field), text) for field, text in _idle_users(load))


def _misspelt_monitor(threshold: Threshold, monitored: Sequence[str]) -> str | None:
    """The name may be an operation's or an own metric's, which are known only after the round."""
    name = threshold.figure.name
    if name is None or name in monitored or threshold.figure.metric not in STATISTICS:
        return None
    nearest = closest(name, monitored, closeness=0.8)
    return nearest and f"{name!r} is not a monitor, so the workload must record it; did you mean {nearest}?"


def _missing_unit(threshold: Threshold) -> str | None:
    """A named latency is left alone, since it may be an own metric, whose value needs no unit."""
    figure, value = threshold.figure, threshold.value
    if not threshold.unit and figure.metric == "errorRate" and value == 1:
        return "an errorRate of 1 is 100%; did you mean 1%?"
    if not threshold.unit and figure.on_latency and figure.name is None and value >= _LONG:
        return f"a latency without a unit is in seconds: write {value:g}ms or {value:g}s"
    return None


def _idle_users(load: Load) -> Iterator[tuple[str, str]]:
    users, duration = load.pacing.get("users"), load.pacing.get("txDuration")
    if users and users < len(load.workers):
        yield "users", f"{len(load.workers) - users} of the {len(load.workers)} workers will have no user"
    if duration and (shortest := load.pacing.get("thinkTime", {}).get("min", 0)) >= duration:
        yield (
            "thinkTime",
            f"{shortest:g}s outlasts the load's {duration:g}s, so each user makes one operation",
        )
