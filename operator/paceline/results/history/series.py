"""Turning runs' summaries into one series for each figure, and choosing among the series."""

import difflib
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paceline.api.reasons import Reason
from paceline.api.results.archive import RunSummary, SummaryFigure
from paceline.api.results.history import FigureSeries, NamedFigure
from paceline.results.history.scales import Scaled, scaled

Key = tuple[str | None, str, str]
_LISTED = 16


class NoSuchFigure(ValueError):
    """A name that no run has."""


def is_measured(run: RunSummary) -> bool:
    """Leaving out the runs that missed a threshold would hide the very changes that a history looks for."""
    return run.phase == "Succeeded" or run.reason in (Reason.THRESHOLD_FAILED, Reason.REGRESSION)


def title_of(figure: NamedFigure) -> str:
    """`ROUND:FIGURE`, as `--metric` takes it, and then the variant."""
    name = f"{figure.round}:{figure.metric}" if figure.round else figure.metric
    return name if figure.variant is None else f"{name} of {figure.variant}"


def flaw_of(figure: SummaryFigure) -> str | None:
    """Why no verdict may pass on a value."""
    if figure.get("partial"):
        return "is partial"
    # A search that reached its highest setting has a lower bound too, but one that errs on the safe side.
    if figure.get("atLeast") and figure.get("better") != "higher":
        return "falls among operations that timed out"
    return "leaves out failed operations, and no threshold allows those" if figure.get("failing") else None


@dataclass(frozen=True)
class Series:
    """One figure in each run that has it."""

    name: NamedFigure
    figures: dict[int, SummaryFigure]
    """By the run's position, in order."""
    measured: list[int]
    """The positions of the figures that count as measurements."""

    @cached_property
    def scaled(self) -> Scaled:
        own = [self.figures[position] for position in self.measured]
        counts = [each["count"] for each in own if "count" in each and each["count"] > 0]
        return scaled(
            np.array([each["value"] for each in own]), statistics.median(counts) if counts else None
        )

    def stored(self, runs: int) -> FigureSeries:
        values: list[float | None] = [None] * runs
        for position, figure in self.figures.items():
            values[position] = figure["value"]
        excluded = sorted(self.figures.keys() - set(self.measured))
        return FigureSeries(**dict(self.name), values=values, excluded=excluded)


def series_of(runs: Sequence[RunSummary]) -> list[Series]:
    """Every figure's series. Variants and rounds are in the newest run's order."""
    found: dict[Key, dict[int, SummaryFigure]] = {}
    for position in reversed(range(len(runs))):
        for figure in runs[position].figures:
            if math.isfinite(figure["value"]):
                key = (figure.get("variant"), figure["round"], figure["metric"])
                found.setdefault(key, {})[position] = figure
    ended = [*map(is_measured, runs)]
    rounds = {key: at for at, key in enumerate(dict.fromkeys(key[:2] for key in found))}
    return [_series(key, found[key], ended) for key in sorted(found, key=lambda key: rounds[key[:2]])]


def _series(key: Key, newest_first: dict[int, SummaryFigure], ended: Sequence[bool]) -> Series:
    """A value in another unit than the newest would mislead, so it counts as missing."""
    newest = next(iter(newest_first.values()))
    figures = {at: each for at, each in reversed(newest_first.items()) if each["unit"] == newest["unit"]}
    marked = {
        at: each
        for at, each in figures.items()
        if "partial" in each or "atLeast" in each or "failing" in each
    }
    # If operations fail in most runs, that is how the benchmark is, and its figures are still comparable.
    usual = 2 * sum(1 for each in marked.values() if each.get("failing")) > len(figures)
    flawed = {at for at, each in marked.items() if flaw_of(each | {"failing": False} if usual else each)}
    measured = [at for at in figures if ended[at] and at not in flawed]
    name = NamedFigure(
        variant=key[0], round=key[1], metric=key[2], unit=newest["unit"], better=newest.get("better")
    )
    return Series(name, figures, measured)


def chosen(series: Sequence[Series], metrics: Sequence[str], variants: Sequence[str]) -> list[Series]:
    """The series of these `[ROUND:]FIGURE` and variants. With none named, all but mere repetitions."""
    known = [*dict.fromkeys(each.name.variant for each in series if each.name.variant is not None)]
    if unknown := [each for each in variants if each not in known]:
        raise NoSuchFigure(
            f"--variant: no run has the variant {unknown[0]!r:.80}: {_hint(unknown[0], known)}"
        )
    series = [each for each in series if not variants or each.name.variant in variants]
    if not metrics:
        return _without_repetitions(series)
    names = [(each.name.metric, f"{each.name.round}:{each.name.metric}") for each in series]
    for metric in metrics:
        if not any(metric in each for each in names):
            known = [*dict.fromkeys(each[":" in metric] for each in names)]
            raise NoSuchFigure(f"--metric: no run has the figure {metric!r:.80}: {_hint(metric, known)}")
    return [each for each, own in zip(series, names, strict=True) if set(own) & set(metrics)]


def _hint(name: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(name[:200], known, 1)
    listed = ", ".join(known[:_LISTED]) + (", …" if len(known) > _LISTED else "")
    return f"did you mean {near[0]}?" if near else f"there are {listed or 'none'}"


def _without_repetitions(series: Sequence[Series]) -> list[Series]:
    """Where a round or a scenario has a single operation name, that name's figures repeat its own."""
    by_key = {(each.name.variant, each.name.round, each.name.metric): each for each in series}

    def repeats(own: Series, metric: str) -> bool:
        other = by_key.get((own.name.variant, own.name.round, metric), own)
        if other is own or other.measured != own.measured or other.figures.keys() != own.figures.keys():
            return False
        # A name's throughput is computed over a slightly different time.
        same = (each["value"] == other.figures[at]["value"] for at, each in own.figures.items())
        return metric.endswith("throughput") or all(same)

    owners: dict[Key, list[bool]] = {}
    keys = []
    for each in series:
        owner, metric = _split(each.name.metric)
        keys.append(key := (each.name.variant, each.name.round, owner))
        scenario = "".join(owner.partition("/")[:2])
        owners.setdefault(key, []).append(repeats(each, metric) or repeats(each, scenario + metric))
    repeated = {key for key, own in owners.items() if len(own) > 1 and all(own)}
    return [each for each, key in zip(series, keys, strict=True) if key not in repeated]


def _split(name: str) -> tuple[str, str]:
    owner, _, metric = name.rpartition(".")
    if metric.isdigit():  # as in read.p99.9
        owner, _, whole = owner.rpartition(".")
        metric = f"{whole}.{metric}"
    return owner, metric
