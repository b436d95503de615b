"""The words and the rows of a history, which the terminal, Markdown and HTML formats share."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from paceline.api.results.history import Change, FigureSeries, Gate, History, HistoryRun, NamedFigure
from paceline.api.spec.tags import tags_in_words
from paceline.reports.quantities import MISSING, format_instant
from paceline.reports.summary import Tone
from paceline.results.compare.regression_limits import format_change
from paceline.results.formatting import format_value
from paceline.results.history.change_points import SHORTEST_LEVEL
from paceline.results.history.changes import reference_of, run_in_words, setup_in_words
from paceline.results.history.series import title_of

Note = tuple[Tone, str]

_LISTED_RUNS, _LISTED_FIGURES = 10, 20
_BLOCKS = "▁▂▃▄▅▆▇█"
_SPARKLINE = 24
# A sparkline spans at least this share of its values, so that noise looks flat.
_LEAST_SPAN = 0.4


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def heading_of(history: History) -> str:
    return f"{history.name}: {counted(len(history.runs), 'run')}, {period_of(history)}"


def period_of(history: History) -> str:
    first, last = (day_of(history.runs[at]) for at in (0, -1))
    return first if first == last else f"{first} to {last}"


def day_of(run: HistoryRun) -> str:
    return format_instant(run.finished_at)[:10]


def shown(figure: NamedFigure, value: float | None) -> str:
    return MISSING if value is None else format_value(value, figure.unit)


def tone_of(change: Change) -> Tone:
    """A change that came with one of the setup is neither the system's fault nor its merit."""
    if change.setup_changed:
        return "warn"
    return "plain" if change.worse is None else "bad" if change.worse else "good"


def move_of(change: Change) -> str:
    """As in `10 ms → 12 ms (+20.0%, worse)`."""
    words = [format_change(change.change)]
    words += [] if change.worse is None else ["worse" if change.worse else "better"]
    words += ["a slow drift around this run"] * change.gradual
    return f"{shown(change, change.before)} → {shown(change, change.after)} ({', '.join(words)})"


def caution_of(changes: Sequence[Change]) -> str:
    parts = [*dict.fromkeys(part for each in changes for part in each.setup_changed)]
    return f"{setup_in_words(parts)} here, so the system may not be the cause" if parts else ""


def by_run(history: History) -> list[tuple[int, list[Change]]]:
    """The change points of each run that has any, by its position."""
    return [(at, list(own)) for at, own in groupby(history.changes, lambda each: each.position)]


def previous_of(changes: Sequence[Change]) -> str:
    """The tags that were different in the run before, which bound the commits to look at."""
    first = changes[0]
    return tags_in_words({key: it for key, it in first.previous_tags.items() if first.tags.get(key) != it})


def no_changes(history: History) -> str:
    measured, fewest = sum(run.measured for run in history.runs), 2 * SHORTEST_LEVEL
    if measured < fewest:
        return f"Too few runs to look for change points: that takes {fewest} measured runs, not {measured}."
    return f"No figure has a change point. A new level shows as one after {SHORTEST_LEVEL} runs or more."


def sections_of(history: History) -> Iterator[tuple[str, list[Note]]]:
    """The lists that follow the table in a text, each with its heading."""
    groups = by_run(history)
    if left_out := len(groups[:-_LISTED_RUNS]):
        yield f"Change points at {counted(left_out, 'earlier run')} are left out. -o json lists them.", []
    for _, changes in groups[-_LISTED_RUNS:]:
        previous, caution = previous_of(changes), caution_of(changes)
        notes: list[Note] = [("warn", caution)] if caution else []
        notes += _at_most([(tone_of(each), f"{title_of(each)}: {move_of(each)}") for each in changes])
        yield f"Changed at {run_in_words(changes[0])}{previous and ', after '}{previous}:", notes
    if not groups:
        yield no_changes(history), []
    setups = [f"{run_in_words(it)}: {setup_of(it)}" for it in history.runs if it.setup_changed]
    failed = [f"{run_in_words(it)}: {it.phase} ({it.reason})" for it in history.runs if not it.measured]
    for heading, lines in (("Changes of the setup:", setups), ("Not taken as measurements:", failed)):
        if len(lines) > _LISTED_RUNS:
            lines[:-_LISTED_RUNS] = [f"{len(lines) - _LISTED_RUNS:,} earlier ones, which -o json lists"]
        if lines:
            yield heading, [("plain", each) for each in lines]


def setup_of(run: HistoryRun) -> str:
    machine = f" (now {run.machine})" if "machine" in run.setup_changed and run.machine else ""
    return setup_in_words(run.setup_changed) + machine


def gate_tone(gate: Gate) -> Tone:
    return "good" if gate.outcome == "passed" else "warn" if gate.passed else "bad"


def gate_notes(gate: Gate) -> list[Note]:
    """The details of a verdict."""
    notes = _at_most([("bad", _regression(each)) for each in gate.regressions])
    notes += [("bad", each) for each in gate.problems]
    notes += [("warn", each) for each in gate.notes]
    if gate.regressions:
        reference = reference_of(gate.regressions[-1])
        notes.append(("plain", f"If this is meant to be, accept it with --baseline-from {reference}"))
    return notes


def _regression(change: Change) -> str:
    setup = f", where {setup_in_words(change.setup_changed)}" if change.setup_changed else ""
    return f"{title_of(change)}: {move_of(change)} since {run_in_words(change)}{setup}"


def _at_most(notes: list[Note]) -> list[Note]:
    if (more := len(notes) - _LISTED_FIGURES) <= 0:
        return notes
    return [*notes[:_LISTED_FIGURES], ("plain", f"and {more:,} more, which -o json lists")]


def table_of(history: History) -> tuple[list[str], list[list[str]], int]:
    """The headings, a row for each figure, and how many of the columns hold text."""
    names = ["variant", "round", "metric"][history.kind == "Benchmark" :]
    last = {title_of(each): each for each in history.changes}
    rows = []
    for each in history.series:
        values, change = measurements_of(each), last.get(title_of(each))
        newest = shown(each, each.values[-1]) + " (excluded)" * (len(each.values) - 1 in each.excluded[-1:])
        known = sorted(value for value in values if value is not None)
        rows.append(
            [
                *(getattr(each, name) or MISSING for name in names),
                _sparkline(values),
                shown(each, known[len(known) // 2] if known else None),
                newest,
                f"{format_change(change.change)} at {reference_of(change)}" if change else MISSING,
            ]
        )
    return [*names, "over time", "median", "newest", "last change"], rows, len(names) + 1


def measurements_of(series: FigureSeries) -> list[float | None]:
    values = list(series.values)
    for position in series.excluded:
        values[position] = None
    return values


def _sparkline(values: Sequence[float | None]) -> str:
    """Each block is the median of its share of the runs."""
    width = min(len(values), _SPARKLINE)
    parts = (values[at * len(values) // width : (at + 1) * len(values) // width] for at in range(width))
    # Halves cannot overflow when they are subtracted.
    known = [sorted(value / 2 for value in part if value is not None) for part in parts]
    middles = [part[len(part) // 2] for part in known if part] or [0.0]
    low, high = min(middles), max(middles)
    span = max(high - low, _LEAST_SPAN * abs(high)) or 1
    return "".join(_BLOCKS[round((part[len(part) // 2] - low) / span * 7)] if part else "·" for part in known)
