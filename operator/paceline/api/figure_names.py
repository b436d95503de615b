"""The one way to name a figure of a round: `[scenario/][name.]metric`.

Thresholds, `rankBy`, `--max-regression` and charts all name figures this way. This module only takes a name
apart. What it refers to depends on the round, and is found by `paceline.results.evaluate.figures`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

METRICS = ("p50", "p90", "p99", "min", "mean", "max", "throughput", "errorRate", "succeeded", "failed")
"""The built-in metrics. Any other percentile, such as `p99.9`, is built in too."""

OUTAGE = "longestOutage"
"""A figure of a whole round or scenario. It is not among `METRICS`, whose names are reserved, so a monitor or
a command's metric may have this name, and then takes its place."""

STATISTICS = ("min", "mean", "max", "last")
"""The metrics of a monitor, as in `cpu.max`."""

_PERCENTILE = re.compile(r"p\d+(?:\.\d+)?", re.ASCII)
# An operation's name may hold any character, so the metric is found from the right.
_METRIC = rf"{_PERCENTILE.pattern}|[A-Za-z_][\w-]*"
_FIGURE = re.compile(rf"(?:(?P<name>.*)\.)?(?P<metric>{_METRIC})", re.ASCII | re.DOTALL)
_SCENARIOS_METRIC = re.compile(rf"[\w-]+/(?:{_METRIC})", re.ASCII)


@dataclass(frozen=True)
class FigureName:
    """The parts of a figure's name. `str()` gives its canonical text, which parses to the same parts."""

    metric: str
    """A built-in metric, a monitor's statistic, or the name of a command's metric or of a monitor."""
    name: str | None = None
    """The monitor, operation or step that the metric belongs to. None stands for the whole round."""
    scenario: str | None = None

    def __str__(self) -> str:
        scenario = "" if self.scenario is None else f"{self.scenario}/"
        return scenario + (self.metric if self.name is None else f"{self.name}.{self.metric}")

    @property
    def percentile(self) -> float | None:
        return float(self.metric[1:]) if _PERCENTILE.fullmatch(self.metric) else None

    @property
    def builtin(self) -> bool:
        return is_builtin(self.metric)

    @property
    def on_outage(self) -> bool:
        return self.metric == OUTAGE and self.name is None

    @property
    def on_latency(self) -> bool:
        """Whether the metric is a time, provided that it belongs to operations and not to a monitor."""
        return self.metric in ("min", "mean", "max") or self.percentile is not None


def is_builtin(metric: str) -> bool:
    return metric in METRICS or bool(_PERCENTILE.fullmatch(metric))


def parse_figure_name(text: str, scenarios: Collection[str] = ()) -> FigureName:
    """Take a figure's name apart, or raise a ValueError that says how to write one.

    A slash ends a scenario's name if `scenarios` has that name, or if only a metric follows it. Any other
    slash belongs to an operation's name, as in `GET /users/1.json.p99`.
    """
    scenario, slash, rest = text.partition("/")
    in_scenario = bool(slash) and (scenario in scenarios or bool(_SCENARIOS_METRIC.fullmatch(text)))
    parts = _FIGURE.fullmatch(rest if in_scenario else text)
    if not parts:
        raise ValueError(
            f"{text!r:.80} is not a figure's name: write a metric such as p99, or a name and a metric "
            "such as read.errorRate"
        )
    return FigureName(parts["metric"], parts["name"], scenario if in_scenario else None)
