"""Warns of a threshold whose name is nearly a monitor's.

It may be an operation's or an own metric's, which are known only after the round, so it cannot be refused.
"""

from collections.abc import Iterator

from paceline.api.fields import FieldPath, closest
from paceline.api.figure_names import STATISTICS
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.thresholds import parse_threshold
from paceline.api.validation import Problem


def misspelt_monitors(spec: BenchmarkSpec, within: FieldPath) -> Iterator[Problem]:
    monitored = [query.name for query in spec.monitors.queries] if spec.monitors else []
    for index, round_ in enumerate(spec.rounds if monitored else ()):
        for position, text in enumerate(round_.thresholds):
            figure = parse_threshold(text).figure
            if figure.name is None or figure.name in monitored or figure.metric not in STATISTICS:
                continue
            if nearest := closest(figure.name, monitored, closeness=0.8):
                yield Problem(
                    (*within, "rounds", index, "thresholds", position),
                    f"{figure.name!r} is not a monitor, so the workload must record it; did you mean {nearest}?",
                )
