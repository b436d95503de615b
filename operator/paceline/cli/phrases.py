"""Formats the parts of a progress message that the live view and the plain lines share."""

import re
from collections.abc import Sequence

from paceline.api.status.common import LiveFigures, ScenarioProgress
from paceline.results.formatting import AT_LEAST, format_seconds


def step_of(text: str) -> tuple[str, str]:
    """The text without its numbers, so that two messages about the same activity are equal."""
    heading, _, state = text.rpartition(": ")
    return re.sub(r"\d+s\b", "", heading), re.sub(r"[\d.,]+", "", state)


def format_stopwatch(seconds: float) -> str:
    """Whole seconds, padded so that the text keeps its width as it ticks: 1m05s."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def speed_figures(
    rate: float | None,
    p50: float | None = None,
    p99: float | None = None,
    at_least: Sequence[str] | None = None,
) -> list[str]:
    rates = [] if rate is None else [f"{rate:,.0f}/s" if rate >= 100 else f"{rate:.3g}/s"]
    return rates + [
        f"{name} {AT_LEAST if name in (at_least or ()) else ''}{format_seconds(value)}"
        for name, value in (("p50", p50), ("p99", p99))
        if value is not None
    ]


def live_figures(figures: LiveFigures) -> list[str]:
    users = (
        [] if figures.users is None else [f"{figures.users:,} {'user' if figures.users == 1 else 'users'}"]
    )
    return users + speed_figures(figures.rate, figures.p50, figures.p99, figures.at_least)


def scenario_line(scenario: ScenarioProgress) -> str:
    if scenario.state == "Waiting":
        return f"  {scenario.name}: waiting"
    state = ["ended"] if scenario.state == "Ended" else live_figures(scenario)
    counts = [f"{scenario.succeeded or 0:,} succeeded", f"{scenario.failed or 0:,} failed"]
    return f"  {scenario.name}: {', '.join([*counts, *state])}"
