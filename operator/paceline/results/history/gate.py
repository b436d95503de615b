"""The verdict of `--fail-on-regression` on the newest run of a history."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from paceline.api.figure_names import OUTAGE
from paceline.api.results.archive import RunSummary
from paceline.api.results.history import Change, Gate, HistoryRun
from paceline.results.history.change_points import Step
from paceline.results.history.changes import change_at, run_in_words, setup_in_words, steps_of
from paceline.results.history.regression import FEWEST_RUNS, STABLE_RUNS, worsening
from paceline.results.history.series import Series, flaw_of, title_of

# One operation decides each of these, so any run can be far from the others.
_EXTREME = re.compile(rf"(.*[./])?(min|max|{OUTAGE})", re.DOTALL)
_NAMED = 3


def judge(
    series: Sequence[Series],
    runs: Sequence[HistoryRun],
    newest: RunSummary,
    *,
    named: bool,
    start: int = 0,
    problems: Sequence[str] = (),
) -> Gate:
    """Judge by the runs from position `start` on. `named` says that the user chose these figures."""
    last = len(runs) - 1
    series = [_from(each, start) for each in series if named or not _EXTREME.fullmatch(each.name.metric)]
    present = [each for each in series if last in each.figures]
    undirected = [each for each in present if each.name.better is None]
    whole = [each for each in present if each.name.better and last in each.measured[-1:]]
    tested = [each for each in whole if len(each.measured) > FEWEST_RUNS]
    problems = [*problems, *_of_the_run(newest)]
    if runs[last].measured:
        problems += _of_the_figures(series, runs, start, named)
    no_direction = _about(undirected, "cannot be tested: set `better` to say which way is better")
    if named or len(undirected) == len(present):
        problems, no_direction = problems + no_direction, []
    notes = no_direction + _about(
        [each for each in whole if tested and len(each.measured) <= FEWEST_RUNS], "has too few runs to test"
    )
    regressions, accepted = _regressions(tested, runs)
    gate = Gate(
        passed=False,
        outcome="unevaluated",
        message="",
        figures=len(tested),
        regressions=regressions,
        problems=problems,
        notes=notes + accepted,
    )
    earlier = max((len(each.measured) - 1 for each in whole), default=0)
    return gate.model_copy(update=_verdict(gate, runs[last], earlier))


def _verdict(gate: Gate, newest: HistoryRun, earlier: int) -> dict[str, object]:
    if own := [each for each in gate.regressions if not each.setup_changed]:
        return {"outcome": "regressed", "message": f"Regressed: {_worse(own)}"}
    if gate.regressions:
        cause = (
            f"{setup_in_words(gate.regressions[0].setup_changed)} there, so the system may not be the cause"
        )
        return {
            "outcome": "setupChanged",
            "message": f"Not comparable: {_worse(gate.regressions)}, but {cause}",
        }
    if gate.problems:
        return {"message": f"Not passed: {run_in_words(newest)} cannot be judged in full"}
    if not gate.figures:
        counts = f"it needs {FEWEST_RUNS} earlier measured runs, and has {earlier}"
        message = f"Too few runs: {run_in_words(newest)} was not tested, as {counts}"
        return {"passed": True, "outcome": "tooFewRuns", "message": message}
    figures = f"{gate.figures:,} tested figure{'s' * (gate.figures > 1)}"
    message = f"Passed: {run_in_words(newest)} has no regression in {figures}"
    return {"passed": True, "outcome": "passed", "message": message}


def _worse(regressions: Sequence[Change]) -> str:
    """The earliest regression, and how many others there are."""
    first, others = regressions[0], len(regressions) - 1
    more = f", and {others:,} more figure{'s are' if others > 1 else ' is'} worse" if others else ""
    return f"{title_of(first)} is worse since {run_in_words(first)}{more}"


def _from(series: Series, start: int) -> Series:
    if not start:
        return series
    figures = {at: each for at, each in series.figures.items() if at >= start}
    return replace(series, figures=figures, measured=[at for at in series.measured if at >= start])


def _regressions(tested: Sequence[Series], runs: Sequence[HistoryRun]) -> tuple[list[Change], list[str]]:
    """The regressions, the earliest first, and a note for each run since which the baseline is worse."""
    regressions = []
    accepted: dict[int, list[Series]] = {}
    for each, steps in zip(tested, steps_of(tested), strict=True):
        sign = 1 if each.name.better == "lower" else -1
        if found := worsening(each.scaled, sign, steps, len(tested)):
            gradual = any(step.gradual and step.index == found.index for step in steps)
            step = Step(found.index, found.baseline, float(each.scaled.raw[-1]), gradual)
            regressions.append(change_at(each, step, runs, slack=0))
        elif steps and len(each.measured) - steps[-1].index > STABLE_RUNS:
            last = change_at(each, steps[-1], runs)
            if last.worse:
                accepted.setdefault(last.position, []).append(each)
    notes = [
        note
        for at, own in sorted(accepted.items())[-_NAMED:]
        for note in _about(
            own, f"has been worse since {run_in_words(runs[at])}, and that is the baseline now"
        )
    ]
    return sorted(regressions, key=lambda each: each.position), notes


def _of_the_run(newest: RunSummary) -> Iterator[str]:
    if newest.phase != "Succeeded":
        yield f"it ended {newest.phase} ({newest.reason}): {newest.message}"
    if newest.figures_left_out:
        yield f"its summary has no room for {newest.figures_left_out:,} of its figures"


def _of_the_figures(
    series: Sequence[Series], runs: Sequence[HistoryRun], start: int, named: bool
) -> Iterator[str]:
    last = len(runs) - 1
    earlier = [at for at in range(start, last) if runs[at].measured]
    lacking = [each for each in series if last not in each.figures]
    if not named:
        lacking = [each for each in lacking if _is_expected(each, earlier)]
    yield from _about(lacking, "is missing")
    if not lacking and not any(last in each.figures for each in series):
        yield "it has no figure to test"
    flawed: dict[str, list[Series]] = {}
    for each in series:
        if last in each.figures and (flaw := flaw_of(each.figures[last])):
            flawed.setdefault(flaw, []).append(each)
    for flaw, own in flawed.items():
        yield from _about(own, flaw)


def _is_expected(series: Series, earlier: Sequence[int]) -> bool:
    """Whether every run had the figure until it went, not long ago. A rare operation's comes and goes."""
    recent = range(max(len(earlier) - STABLE_RUNS, 0), len(earlier))
    seen = max((index for index in recent if earlier[index] in series.figures), default=None)
    if seen is None:
        return False
    return all(at in series.figures for at in earlier[max(seen + 1 - FEWEST_RUNS, 0) : seen + 1])


def _about(series: Sequence[Series], words: str) -> list[str]:
    """One line about all these figures, or none if there are none."""
    if not series:
        return []
    others = [title_of(each.name) for each in series[1:_NAMED]]
    others += [f"{len(series) - _NAMED:,} more"] * (len(series) > _NAMED)
    return [f"{title_of(series[0].name)} {words}" + (f" (also {', '.join(others)})" if others else "")]
