"""Saying at which run a figure changed, and what else changed there."""

from collections.abc import Sequence
from typing import get_args

from paceline.api.results.archive import RunSummary
from paceline.api.results.history import Change, HistoryRun, Setup
from paceline.api.spec.tags import tags_in_words
from paceline.results.compare.regression_limits import relative_change
from paceline.results.history.change_points import Step, find_steps
from paceline.results.history.series import Series, is_measured

_SETUP: tuple[Setup, ...] = get_args(Setup)
_SHORT_ID = 8


def history_runs(summaries: Sequence[RunSummary]) -> list[HistoryRun]:
    """A fingerprint that is unknown, or a failed run's, is no change: the next is compared with the last."""
    last: dict[Setup, str] = {}
    runs = []
    for each in summaries:
        measured = is_measured(each)
        now = {part: value for part in _SETUP if measured and (value := getattr(each.fingerprints, part))}
        changed = [part for part, value in now.items() if last.get(part, value) != value]
        last |= now
        shared = {name: getattr(each, name) for name in HistoryRun.model_fields if name in each.__dict__}
        runs.append(HistoryRun(**shared, measured=measured, setup_changed=changed))
    return runs


def steps_of(series: Sequence[Series]) -> list[list[Step]]:
    found = iter(find_steps([each.scaled for each in series if each.measured]))
    return [next(found) if each.measured else [] for each in series]


def change_at(series: Series, step: Step, runs: Sequence[HistoryRun], slack: int = 1) -> Change:
    """`slack` is by how many runs the step's place may be off. A change of the setup that near counts too."""
    measured, better = series.measured, series.name.better
    position = measured[step.index]
    before, last = max(step.index - 1 - slack, 0), min(step.index + slack, len(measured) - 1)
    near = runs[measured[before] + 1 : measured[last] + 1]
    return Change(
        **dict(series.name),
        position=position,
        id=runs[position].id,
        run=runs[position].run,
        tags=runs[position].tags,
        previous_tags=runs[measured[step.index - 1]].tags,
        before=step.before,
        after=step.after,
        change=relative_change(step.before, step.after),
        worse=None if better is None else (step.after > step.before) == (better == "lower"),
        gradual=step.gradual,
        setup_changed=[part for part in _SETUP if any(part in run.setup_changed for run in near)],
    )


def reference_of(run: HistoryRun | Change) -> str:
    return f"@{run.id[:_SHORT_ID]}"


def run_in_words(run: HistoryRun | Change) -> str:
    """As in `run 41 (@3f2a91c0, commit=9b1e44d)`."""
    return f"run {run.run} ({', '.join(filter(None, [reference_of(run), tags_in_words(run.tags)]))})"


def setup_in_words(parts: Sequence[Setup]) -> str:
    """As in `the plan and the data changed`."""
    *others, last = (f"the {part}" for part in parts)
    return f"{', '.join(others)} and {last} changed" if others else f"{last} changed"
