"""Checking a figure's name against a journey's steps, which unlike a workload's are in the manifest."""

from collections.abc import Iterable, Mapping

from paceline.api.fields import suggestion
from paceline.api.figure_names import METRICS, FigureName
from paceline.api.spec.load import Workload
from paceline.api.spec.monitors import Monitors
from paceline.api.spec.thresholds import Threshold, check_value
from paceline_sdk.shared.limits import DEFAULT_NAME
from paceline_sdk.shared.templates import map_texts, parse_template
from paceline_sdk.shared.workload_arguments import built_in_workload


def check_journey_figure(
    figure: FigureName,
    workloads: Mapping[str | None, Workload],
    monitors: Monitors | None,
    threshold: Threshold | None = None,
) -> None:
    """Raise a ValueError if only journeys could give this figure, and none of them has it.

    `workloads` are the round's, by their scenarios' names.
    """
    if figure.name is None or (monitors and monitors.query_of(figure)):
        return
    steps = _steps_of(each for scenario, each in workloads.items() if figure.scenario in (None, scenario))
    if not steps:
        return
    if figure.name not in (*steps, DEFAULT_NAME):
        monitored = [query.name for query in monitors.queries] if monitors and not figure.scenario else []
        hint = suggestion(figure.name, [*steps, *monitored]) or f"; it has {', '.join(steps):.300}"
        raise ValueError(f"the journey has no step {figure.name!r}{hint}")
    # A journey has no metrics of its own, which could have other statistics and units.
    if not figure.builtin:
        raise ValueError(f"a step has no {figure.metric}; use one of {', '.join(METRICS)}")
    if threshold:
        check_value(threshold)


def _steps_of(workloads: Iterable[Workload]) -> list[str] | None:
    """None if only the run will show some of the names."""
    steps: list[str] = []
    for workload in workloads:
        if built_in_workload(workload.module) != "Journey":
            return None
        from paceline_sdk.shared.journeys import known_step_names

        if (names := known_step_names(map_texts(workload.arguments, parse_template))) is None:
            return None
        steps += names
    return list(dict.fromkeys(steps))
