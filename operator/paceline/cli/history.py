"""Reads the runs of `paceline history` from the archive, and writes their history."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TextIO

import click

from paceline.api.results.archive import RunSummary
from paceline.api.results.history import History
from paceline.api.spec.tags import parse_tag
from paceline.cli.archive.finding import entries_of, open_for_reading
from paceline.cli.archive.location import store_errors
from paceline.cli.exits import BAD_INPUT, PASSED, RUN_FAILED, THRESHOLD_FAILED, Stop
from paceline.cli.report_destination import choose
from paceline.cli.targets import Target
from paceline.reports.history import formats, wording
from paceline.reports.text import one_line
from paceline.results.history.analysis import Gating, analyse
from paceline.results.history.series import NoSuchFigure

_SHORTEST_ID = 4
_WARNINGS = 5


@dataclass(frozen=True)
class Choice:
    """The options that say which runs and figures to show, and whether to judge the newest run."""

    name: str
    metrics: Sequence[str]
    variants: Sequence[str]
    tags: Sequence[str]
    until: str | None
    gated: bool
    baseline_from: str | None


def show_history(choice: Choice, target: Target, output: str | None, out: str | None) -> int:
    writers: dict[str, Callable[[History, TextIO], object]] = {
        "table": formats.print_history,
        "json": lambda history, stream: print(history.model_dump_json(indent=2), file=stream),
        "html": lambda history, stream: stream.write(_page(history, target)),
        "markdown": lambda history, stream: stream.write(formats.history_markdown(history)),
        "csv": lambda history, stream: stream.write(formats.history_csv(history)),
    }
    destination = choose(writers, output, out, "table", ())
    history = _history(choice, target)
    for warning in history.warnings:
        click.echo(f"warning: {one_line(warning)}", err=True)
    destination.write(f"{history.name}-history", lambda stream: writers[destination.format](history, stream))
    if (gate := history.gate) and (destination.format != "table" or destination.path):
        for text in (gate.message, *(f"  {note}" for _, note in wording.gate_notes(gate))):
            click.echo(one_line(text), err=True)
    return THRESHOLD_FAILED if gate and not gate.passed else PASSED


def _page(history: History, target: Target) -> str:
    from paceline.reports.html.history import history_page  # only this format needs Jinja

    return history_page(history, f" --archive {shlex.quote(target.archive)}" if target.archive else "")


def _history(choice: Choice, target: Target) -> History:
    if choice.baseline_from is not None and not choice.gated:
        raise Stop(BAD_INPUT, "--baseline-from needs --fail-on-regression")
    if "/" in choice.name or choice.name.startswith("@"):
        advice = "give the name of a Benchmark or a suite. --until RUN ends its history at one run"
        raise Stop(BAD_INPUT, f"{choice.name!r:.80} is not a name: {advice}")
    tags = [_tag("--tag", each) for each in choice.tags]
    with store_errors():
        archive = open_for_reading(target)
        entries = entries_of(archive, choice.name, target)
        readable, damaged = archive.summaries(entries)
    if not readable:
        raise Stop(RUN_FAILED, f"no run of {choice.name} can be read", *damaged[:_WARNINGS])
    runs = [run for run in readable if all(run.tags.get(key) == value for key, value in tags)]
    if not runs:
        wanted = one_line(" and ".join(choice.tags))
        raise Stop(BAD_INPUT, f"--tag: none of {wording.counted(len(readable), 'run')} has {wanted}")
    if choice.until is not None:
        runs = runs[: _positions("--until", choice.until, runs)[-1] + 1]
    gating = None
    if choice.gated:
        start, within = 0, " up to --until" * (choice.until is not None)
        if choice.baseline_from is not None:
            start = _positions("--baseline-from", choice.baseline_from, runs, within)[0]
        known = {run.id for run in readable}
        later = entries[[each.id for each in entries].index(runs[-1].id) + 1 :]
        unread = [each for each in later if each.id not in known and choice.until is None]
        gating = Gating(start, [f"a later run, @{each.id}, cannot be read" for each in unread[-1:]])
    try:
        history = analyse(runs, choice.metrics, choice.variants, gating)
    except NoSuchFigure as error:
        raise Stop(BAD_INPUT, one_line(str(error))) from None
    history.warnings += [f"a run is left out: {each}" for each in damaged[:_WARNINGS]]
    if more := len(damaged[_WARNINGS:]):
        history.warnings.append(f"so are {more:,} more that are damaged")
    return history


def _tag(option: str, text: str) -> tuple[str, str]:
    try:
        return parse_tag(text)
    except ValueError as error:
        raise Stop(BAD_INPUT, f"{option} {text!r:.80}: {error}") from None


def _positions(option: str, text: str, runs: Sequence[RunSummary], within: str = "") -> list[int]:
    """The runs that `@ID`, a number or `KEY=VALUE` names. Only a tag may name several."""
    if "=" in text:
        key, value = _tag(option, text)
        found = [at for at, run in enumerate(runs) if run.tags.get(key) == value]
    elif text.startswith("@") and len(text) > _SHORTEST_ID:
        found = [at for at, run in enumerate(runs) if run.id.startswith(text[1:].lower())]
    elif text.isascii() and text.isdigit():
        found = [at for at, run in enumerate(runs) if str(run.run) == text]
    else:
        forms = f"@ and at least {_SHORTEST_ID} digits of its id, its number, or a tag as KEY=VALUE"
        raise Stop(BAD_INPUT, f"{option} {text!r:.80} names no run: write {forms}")
    if not found:
        raise Stop(BAD_INPUT, f"{option} {text!r:.80}: no run of this history{within} is meant by that")
    if len(found) > 1 and "=" not in text:
        raise Stop(BAD_INPUT, f"{option} {text!r:.80} fits {len(found):,} runs: name one by its id or a tag")
    return found
