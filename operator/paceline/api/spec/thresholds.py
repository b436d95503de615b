"""Thresholds as users write them: a figure's name, a comparison and a value, as in `read.p99 < 20ms`."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from paceline.api import prechecks
from paceline.api.figure_names import FigureName, parse_figure_name
from paceline.api.units import parse_duration

Unit = Literal["", "s", "%"]

_LONGEST = 256
_EXAMPLES = "p99 < 20ms, read.errorRate < 0.1% or throughput >= 500"
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"

# The pattern is kept short, because CEL's cost limit counts its length once for each of up to 4,000
# thresholds. The Unicode categories Z and C together hold all white space.
THRESHOLD_PRECHECK = prechecks.text_matches(
    r"[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*",
    f"write a metric, one of < <= > >= == != and a value, as in {_EXAMPLES}",
)


@dataclass(frozen=True)
class Threshold:
    """A condition that one figure of a round must meet."""

    text: str
    figure: FigureName
    op: str
    value: float
    """Times are in seconds, and percentages are fractions."""
    unit: Unit = ""
    """How the value was written: `s` with any unit of time, `%` as a percentage, or else empty."""

    def holds(self, actual: float) -> bool:
        return {
            "<": actual < self.value,
            "<=": actual <= self.value,
            ">": actual > self.value,
            ">=": actual >= self.value,
            "==": actual == self.value,
            "!=": actual != self.value,
        }[self.op]


def parse_threshold(text: str, scenarios: Collection[str] = ()) -> Threshold:
    """Read a threshold, or raise a ValueError that says how to write it."""
    if len(text) > _LONGEST:
        raise ValueError(f"a threshold has at most {_LONGEST} characters")
    parts = re.fullmatch(r"([^<>=]+?)(<=|>=|==|!=|<|>)([^<>=]+)", text)
    figure = parts and _parse_figure(parts[1].strip(), scenarios)
    if not parts or not figure:
        raise ValueError(
            f"{text!r} is not a threshold: write a metric, one of < <= > >= == != and a value, "
            f"as in {_EXAMPLES}"
        )
    threshold = Threshold(text, figure, parts[2], *_parse_value(text, parts[3].strip()))
    # `a.max` may be an operation's latency, a monitor's figure or that of a workload's own metric, so the
    # value of such a threshold is checked once that is known.
    if not (figure.name and figure.on_latency) or percentile_problem(figure):
        check_value(threshold)
    return threshold


def _valid_threshold(text: str) -> str:
    parse_threshold(text)
    return text


ThresholdText = Annotated[
    str, Field(max_length=200, json_schema_extra=THRESHOLD_PRECHECK), AfterValidator(_valid_threshold)
]


def check_value(threshold: Threshold) -> None:
    """Raise a ValueError if the threshold is on a built-in metric, and its value does not suit it."""
    if problem := _value_problem(threshold):
        raise ValueError(f"in the threshold {threshold.text!r}, {problem}")


def percentile_problem(figure: FigureName) -> str | None:
    if (figure.percentile or 0) > 100:
        return f"{figure.metric} is not a percentile: write one up to p100, such as p99.9"
    return None


def _parse_figure(text: str, scenarios: Collection[str]) -> FigureName | None:
    """In a threshold, an empty name or one with a line break is taken for a typing mistake."""
    with suppress(ValueError):
        figure = parse_figure_name(text, scenarios)
        if figure.name != "" and "\n" not in text:
            return figure
    return None


def _parse_value(text: str, value: str) -> tuple[float, Unit]:
    if (match := re.fullmatch(f"({_NUMBER}) ?(%?)", value)) and math.isfinite(float(match[1])):
        return (float(Decimal(match[1]) / 100), "%") if match[2] else (float(match[1]), "")
    try:
        # A workload's own metric may be a negative time, such as a clock's drift.
        return (-parse_duration(value[1:]) if value.startswith("-") else parse_duration(value)), "s"
    except ValueError:
        raise ValueError(
            f"in the threshold {text!r}, {value!r} is not a value: write a number, a time such as 20ms, "
            "or a percentage such as 0.1%"
        ) from None


def _value_problem(threshold: Threshold) -> str | None:
    figure, metric = threshold.figure, threshold.figure.metric
    if problem := percentile_problem(figure):
        return problem
    if figure.on_latency:
        if threshold.unit == "%" or threshold.value < 0:
            return f"{metric} is a time: write one such as 20ms, or a number of seconds"
    elif metric == "errorRate":
        if threshold.unit == "s" or not 0 <= threshold.value <= 1:
            return "errorRate is a share: write a percentage such as 0.1%, or a fraction from 0 to 1"
    elif figure.builtin and (threshold.unit or threshold.value < 0):
        return f"{metric} takes a plain number, 0 or more"
    return None
