"""Checking, before a run, that a round can have the figure that a threshold or `rankBy` names.

The spec lists a round's monitors and a command's metrics. The names of operations, steps and a workload's own
metrics are known only once the workload has run, so any such name passes here.
"""

import re
from collections.abc import Mapping

from paceline.api.fields import suggestion
from paceline.api.figure_names import METRICS, OUTAGE, STATISTICS, FigureName
from paceline.api.spec.latency_logs import LatencyLogs
from paceline.api.spec.monitors import Monitors, Query
from paceline.api.spec.thresholds import Threshold, check_value, percentile_problem
from paceline_sdk.shared.metric_sums import NAME_PATTERN

CommandUnits = Mapping[str, str | None]
"""The unit of each of a command's metrics, by the metric's name."""

# For each way to write a threshold's value, the units that it can be converted to.
_UNITS = {"s": ("ns", "us", "ms", "s"), "%": ("%",)}
CONVERTIBLE_UNITS = _UNITS | {"%": ("%", "ratio")}

OWN_STATISTICS = ("total", "rate", "count", "last")
"""The figures that a workload's own metrics have, and operations do not."""


def check_figure(
    figure: FigureName,
    monitors: Monitors | None,
    command: CommandUnits | None,
    threshold: Threshold | None = None,
    logs: LatencyLogs | None = None,
) -> None:
    """Raise a ValueError if the round cannot have this figure, or the threshold's value does not suit it.

    `command` is None for a round that runs a workload.
    """
    monitored = [query.name for query in monitors.queries] if monitors else []
    unit = threshold.unit if threshold else ""
    if monitors and (query := monitors.query_of(figure)):
        _check_on_monitor(figure, unit, query)
    elif logs and figure.builtin:
        _check_on_logs(figure, threshold, logs)
    elif command is not None:
        _check_on_command(figure, unit, command, monitored, logged=logs is not None)
    elif figure.metric == OUTAGE:
        _check_on_outage(figure, threshold)
    else:
        _check_on_workload(figure, threshold, monitored)


def may_be_own_metric(figure: FigureName) -> bool:
    """Whether a workload could record this figure, which may then have any unit and any sign."""
    named = figure.name is not None and re.fullmatch(NAME_PATTERN, figure.name) is not None
    return named and (figure.on_latency or figure.metric in OWN_STATISTICS)


def _check_on_monitor(figure: FigureName, unit: str, query: Query) -> None:
    if figure.name is not None and figure.metric not in STATISTICS:
        raise ValueError(f"{query.name} is a monitor, which has {', '.join(STATISTICS)}")
    units = CONVERTIBLE_UNITS.get(unit)
    if units and query.unit not in units:
        raise ValueError(f"this needs the monitor's unit to be {' or '.join(units)}")


def _check_on_outage(figure: FigureName, threshold: Threshold | None) -> None:
    if figure.name is not None:
        raise ValueError(f"{OUTAGE} belongs to a whole round or scenario, so leave out {figure.name!r}")
    if threshold and (threshold.unit == "%" or threshold.value < 0):
        raise ValueError(f"in the threshold {threshold.text!r}, {OUTAGE} is a time: write one such as 3s")


def _check_on_logs(figure: FigureName, threshold: Threshold | None, logs: LatencyLogs) -> None:
    if threshold:
        check_value(threshold)
    if problem := percentile_problem(figure):
        raise ValueError(problem)
    logs.check_figure(figure)


def _check_on_command(
    figure: FigureName, unit: str, units: CommandUnits, monitored: list[str], *, logged: bool
) -> None:
    if str(figure) not in units:
        name = figure.name if figure.name and monitored and not logged else figure.metric
        hint = suggestion(name, [*units, *monitored, *(METRICS if logged else ())])
        if figure.metric == OUTAGE:
            hint = "; only a workload's round measures outages"
        elif figure.builtin and not hint:
            hint = "; a command has the built-in metrics only with latencies"
        raise ValueError(f"{name!r} is not among this round's metrics{hint}")
    if unit and units[figure.metric] not in _UNITS[unit]:
        raise ValueError(f"this needs the metric's unit to be {' or '.join(_UNITS[unit])}")


def _check_on_workload(figure: FigureName, threshold: Threshold | None, monitored: list[str]) -> None:
    """A name that resembles a monitor's may be an operation's, so it is only blamed if the rest is wrong."""
    try:
        may_be_own = may_be_own_metric(figure)
        if threshold and not may_be_own:
            check_value(threshold)
        if problem := percentile_problem(figure):
            raise ValueError(problem)
        if may_be_own and threshold and threshold.unit and figure.metric in ("rate", "count"):
            raise ValueError(f"in the threshold {threshold.text!r}, {figure.metric} takes a plain number")
        if not (figure.builtin or may_be_own):
            known = [*METRICS, *(OWN_STATISTICS if figure.name else [OUTAGE]), *monitored]
            hint = suggestion(figure.metric, known) or f"; use one of {', '.join(known)}"
            if figure.name is None and hint.startswith("; use"):
                hint += f", or for a metric of the workload's own a figure such as {figure.metric}.max"
            raise ValueError(f"{figure.metric!r} is not a metric{hint}")
    except ValueError:
        if figure.name and (hint := suggestion(figure.name, monitored)):
            raise ValueError(f"{figure.name!r} is not a monitor{hint}") from None
        raise
