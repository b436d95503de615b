"""Making a history of the summaries of one Benchmark's or one suite's runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from paceline.api.results.archive import RunSummary
from paceline.api.results.history import History
from paceline.results.history.changes import change_at, history_runs, steps_of
from paceline.results.history.gate import judge
from paceline.results.history.series import chosen, series_of


@dataclass(frozen=True)
class Gating:
    """Asks for a verdict on the newest run."""

    start: int = 0
    """The position of the first run that may be in a baseline."""
    problems: Sequence[str] = ()
    """The reasons not to pass that the caller already knows."""


def analyse(
    summaries: Sequence[RunSummary],
    metrics: Sequence[str] = (),
    variants: Sequence[str] = (),
    gating: Gating | None = None,
) -> History:
    """There must be at least one summary, and the oldest comes first. Raises NoSuchFigure."""
    runs, newest, all_series = history_runs(summaries), summaries[-1], series_of(summaries)
    # If no run has any figure, a name that is missing is no typing mistake.
    series = chosen(all_series, metrics, variants) if all_series else []
    changes = [
        change_at(each, step, runs)
        for each, steps in zip(series, steps_of(series), strict=True)
        for step in steps
    ]
    history = History(
        kind=newest.kind,
        name=newest.name,
        namespace=newest.namespace,
        runs=runs,
        series=[each.stored(len(runs)) for each in series],
        changes=sorted(changes, key=lambda each: each.position),
    )
    if cut := sum(each.figures_left_out > 0 for each in summaries):
        history.warnings.append(f"the summaries of {cut:,} of the runs have no room for all their figures")
    if gating:
        history.gate = judge(
            series, runs, newest, named=bool(metrics), start=gating.start, problems=gating.problems
        )
    return history
