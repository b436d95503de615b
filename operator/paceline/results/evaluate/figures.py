"""Finding a figure of a round by its name. Thresholds, suites, comparisons and reports all call `resolve`.

`_SOURCES` lists where a figure can come from, in the order in which they are asked. A new kind of figure
needs one more entry there.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from paceline.api.figure_names import METRICS, OUTAGE, STATISTICS, FigureName, parse_figure_name
from paceline.api.results.round import MetricInfo, OperationFigures, RoundResult, RoundSummary
from paceline.api.spec.figure_checks import OWN_STATISTICS
from paceline.results.evaluate.builtin_metrics import (
    Direction,
    Operations,
    builtin_direction,
    builtin_reading,
    builtin_unit,
)
from paceline.results.evaluate.outages import why_no_outage
from paceline.results.evaluate.own_metrics import (
    has_statistic,
    own_figure_names,
    own_unit,
    own_value,
    why_no_value,
)
from paceline.results.formatting import AT_LEAST, format_number, format_value
from paceline_sdk.shared import limits


@dataclass(frozen=True)
class Figure:
    """What a name refers to in one round: its value, or the reason why it has none."""

    name: FigureName
    exists: bool = True
    """Whether the round has something of this name, with or without a value."""
    value: float | None = None
    """Built-in times are in seconds and shares are fractions. Any other value is in the user's unit."""
    why_missing: str = ""
    """Why `value` is None, in words for the user."""
    unit: str = ""
    """`s`, `1/s`, `ratio` or empty for a built-in metric. For any other, the unit that the user wrote."""
    better: Direction | None = None
    """None for an unknown name, and for a monitor or a command's metric without `better`."""
    at_least: bool = False
    """The value falls among operations that timed out, so it is only a lower bound."""
    margin: float = 0.0
    """If above 0, the value is an upper bound, and the true one may be this much lower."""
    incomplete: bool = False
    """The value may leave some samples out, so no verdict may pass on the value."""
    why_incomplete: str = "some of its operations may be counted under another name"
    operations: Operations | None = None
    """For a built-in metric, the operations or steps that it is computed from."""

    def format(self, value: float, at_least: bool = False) -> str:
        """Any value of this figure for people, with its unit. A unit that the user wrote is not scaled."""
        scaled = self.operations is not None
        unit = "/s" if self.unit == "1/s" else f" {self.unit}".rstrip()
        shown = format_value(value, self.unit) if scaled else format_number(value) + unit
        return AT_LEAST + shown if at_least else shown


def resolve(round_: RoundSummary, name: str | FigureName) -> Figure:
    """The figure that the first source with this name gives, or else one that says which names exist.

    A round's summary has only the figures of the whole round and of its command.
    """
    result = _as_result(round_)
    try:
        parsed = parse_figure_name(str(name), scenario_names(result))
    except ValueError:
        # A result file may have been edited to give a metric any name, and its report must still show it.
        parsed = FigureName(str(name))
    if parsed.scenario is not None:
        return _in_scenario(result, parsed)
    found = (source.find(result, parsed) for source in _SOURCES)
    return next(filter(None, found), None) or _unknown(result, parsed)


def figure_names(round_: RoundResult) -> list[str]:
    """The names that this round has, for an error message to suggest. Only common percentiles are listed."""
    own = [name for source in _SOURCES for name in source.names(round_)]
    theirs = [f"{each.name}/{name}" for each in round_.scenarios for name in figure_names(_as_result(each))]
    return list(dict.fromkeys([*own, *theirs]))


def scenario_names(round_: RoundSummary) -> list[str]:
    return [scenario.name for scenario in round_.scenarios]


def scope_of(round_: RoundResult, name: FigureName) -> RoundResult:
    """The scenario that a figure belongs to, or else the round."""
    return next((each for each in round_.scenarios if each.name == name.scenario), round_)


def _as_result(round_: RoundSummary) -> RoundResult:
    return round_ if isinstance(round_, RoundResult) else RoundResult.model_construct(**dict(round_))


def _in_scenario(round_: RoundResult, name: FigureName) -> Figure:
    scenario = scope_of(round_, name)
    if scenario is round_:
        why = f"no scenario is named {name.scenario} ({_there_are(scenario_names(round_))})"
        return Figure(name, exists=False, why_missing=why)
    figure = resolve(scenario, replace(name, scenario=None))
    why = figure.why_missing and f"in the scenario {name.scenario}, {figure.why_missing}"
    return replace(figure, name=name, why_missing=why)


class _Source(NamedTuple):
    find: Callable[[RoundResult, FigureName], Figure | None]
    """Returns None if the name is not one of this source's, so that the next source is asked."""
    names: Callable[[RoundResult], Iterable[str]]


def _command_metric(round_: RoundResult, name: FigureName) -> Figure | None:
    text = str(name)
    if text not in round_.metrics and text not in round_.metric_info:
        return None
    info, value = round_.metric_info.get(text) or MetricInfo(), round_.metrics.get(text)
    figure = Figure(name, unit=info.unit or "", better=info.better)
    if value is None or not math.isfinite(value):
        return replace(figure, why_missing=f"{name} has no value")
    return replace(figure, value=value)


def _monitor(round_: RoundResult, name: FigureName) -> Figure | None:
    """A monitor's name alone stands for its mean."""
    owner, statistic = (name.metric, "mean") if name.name is None else (name.name, name.metric)
    monitor = next((each for each in round_.monitors if each.name == owner), None)
    if monitor is None or statistic not in STATISTICS:
        return None
    value: float | None = getattr(monitor, statistic)
    why = f"{owner} has no value: {monitor.error or 'none came':.200}" if value is None else ""
    return Figure(name, value=value, why_missing=why, unit=monitor.unit or "", better=monitor.better)


def _whole_round(round_: RoundResult, name: FigureName) -> Figure | None:
    return _builtin(round_, name, round_) if name.name is None else None


def _outage(round_: RoundResult, name: FigureName) -> Figure | None:
    if not (name.on_outage and round_.has_operations):
        return None
    why = why_no_outage(round_)
    return Figure(
        name,
        exists=not round_.command,
        value=None if why else round_.longest_outage,
        why_missing=why,
        unit="s",
        better="lower",
        # Both ends of the outage are uncertain.
        margin=2 * (round_.outage_resolution or 0),
        operations=round_,
    )


def _operation(round_: RoundResult, name: FigureName) -> Figure | None:
    return _builtin(round_, name, next((each for each in round_.operations if each.name == name.name), None))


def _step(round_: RoundResult, name: FigureName) -> Figure | None:
    return _builtin(round_, name, next((each for each in round_.steps if each.name == name.name), None))


def _own_metric(round_: RoundResult, name: FigureName) -> Figure | None:
    metric = next((each for each in round_.own_metrics if each.name == name.name), None)
    if metric is None or not has_statistic(metric, name):
        return None
    value = own_value(metric, name)
    return Figure(
        name,
        value=value,
        why_missing=why_no_value(metric, name) if value is None else "",
        unit=own_unit(metric, name.metric),
        better=None if name.metric == "count" else metric.better,
        incomplete=metric.problem is not None,
        why_incomplete=metric.problem or "",
    )


def _metrics_of(named: Sequence[OperationFigures]) -> list[str]:
    return [str(FigureName(metric, each.name)) for each in named for metric in METRICS]


_SOURCES = (
    _Source(_command_metric, lambda round_: [*round_.metric_info, *round_.metrics]),
    _Source(_monitor, lambda round_: [monitor.name for monitor in round_.monitors]),
    _Source(_whole_round, lambda round_: METRICS if round_.has_operations else ()),
    _Source(_outage, lambda round_: () if round_.command else [OUTAGE]),
    _Source(_operation, lambda round_: _metrics_of(round_.operations)),
    _Source(_step, lambda round_: _metrics_of(round_.steps)),
    _Source(_own_metric, lambda round_: own_figure_names(round_.own_metrics)),
)


def _has_builtin(round_: RoundResult, name: FigureName) -> bool:
    return round_.has_operations and name.builtin and (name.percentile or 0) <= 100


def _builtin(round_: RoundResult, name: FigureName, operations: Operations | None) -> Figure | None:
    if operations is None or not _has_builtin(round_, name):
        return None
    reading = builtin_reading(operations, name.metric)
    return Figure(
        name,
        value=reading.value if reading else None,
        why_missing="" if reading else f"{name} has no samples",
        unit=builtin_unit(name.metric),
        better=builtin_direction(name.metric),
        at_least=bool(reading and reading.at_least),
        incomplete=isinstance(operations, OperationFigures) and _is_incomplete(round_, operations),
        operations=operations,
    )


def _is_incomplete(round_: RoundResult, operations: OperationFigures) -> bool:
    if operations.duration is not None:
        return operations.incomplete
    # Results of release 0.1.0 have neither `duration` nor `incomplete`. If several workers ran and names
    # overflowed, any name may have been kept by one worker and dropped by another.
    names = [each.name for each in round_.operations]
    return len(names) >= limits.OPERATION_NAMES and limits.OVERFLOW_NAME in names and round_.workers > 1


def _unknown(round_: RoundResult, name: FigureName) -> Figure:
    if own := next((each for each in round_.own_metrics if each.name == name.name), None):
        why = f"{own.name} is a {own.kind} ({_there_are(own_figure_names([own]))})"
        return Figure(name, exists=False, why_missing=why)
    if name.name and name.metric in OWN_STATISTICS and not round_.command:
        known = _there_are([each.name for each in round_.own_metrics])
        return Figure(name, exists=False, why_missing=f"the workload has no metric {name.name} ({known})")
    if not _has_builtin(round_, name):
        why = f"{name} is not a metric of this round ({_there_are(figure_names(round_))})"
        return Figure(name, exists=False, why_missing=why)
    what = "operation or step" if round_.steps else "operation"
    what = "operation, step or metric" if round_.own_metrics else what
    names = [each.name for each in (*round_.operations, *round_.steps)]
    known = _there_are([*names, *(each.name for each in round_.own_metrics)])
    # A suite needs the unit and the direction before any operation has run, and the metric alone gives both.
    return Figure(
        name,
        exists=False,
        why_missing=f"no {what} is named {name.name} ({known})",
        unit=builtin_unit(name.metric),
        better=builtin_direction(name.metric),
    )


def _there_are(names: Sequence[str]) -> str:
    return f"there are: {', '.join(names) or 'none':.200}"
