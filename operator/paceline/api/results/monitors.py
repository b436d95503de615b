"""What a round's monitors found."""

from typing import Literal

from pydantic import Field

from paceline.api.base import Stored


class MonitorSeries(Stored):
    """One time series of a monitor's answer."""

    labels: dict[str, str] = Field(default_factory=dict)
    points: list[tuple[float, float]] = Field(default_factory=list)
    """Pairs of a time, in seconds since the round's start, and the value at that time."""


class MonitorFigures(Stored):
    """A PromQL query, evaluated over a round. Its figures are absent if it gave no value."""

    name: str
    query: str
    unit: str | None = None
    better: Literal["higher", "lower"] | None = None
    min: float | None = None
    mean: float | None = None
    max: float | None = None
    last: float | None = None
    series: list[MonitorSeries] = Field(default_factory=list)
    error: str | None = None
    """Why the query gave no value."""
