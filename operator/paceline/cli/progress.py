"""Shows progress on standard error: a live view on a terminal, and plain lines anywhere else."""

import os
import sys
import time
from typing import TYPE_CHECKING

from paceline.api.results.round import RoundSummary
from paceline.api.status.common import Progress
from paceline.api.units import parse_duration
from paceline.cli import exits
from paceline.cli.phrases import format_stopwatch, live_figures, scenario_line, speed_figures, step_of
from paceline.reports.own_metrics import own_headlines
from paceline.reports.text import one_line, printable
from paceline.results.aggregate.live import live_latency
from paceline.results.evaluate.latencies import judged_latency
from paceline.results.formatting import format_seconds

if TYPE_CHECKING:
    from paceline.cli.live_view import LiveView

_INTERVAL = "PACELINE_PROGRESS_INTERVAL"


def _repeat_after() -> float:
    """The seconds between two plain lines about the same activity."""
    try:
        return parse_duration(os.environ.get(_INTERVAL) or "5s")
    except ValueError as error:
        raise exits.Stop(exits.BAD_INPUT, f"{_INTERVAL}: {error}") from None


def announce(text: str) -> None:
    """Print a note through the display that is in use, so that its live view does not overwrite the note."""
    (ProgressDisplay.latest or ProgressDisplay()).note(one_line(text))


class ProgressDisplay:
    """Shows what a command is doing now (`show`), and prints notes that stay on the screen (`note`)."""

    latest: "ProgressDisplay | None" = None

    def __init__(self) -> None:
        ProgressDisplay.latest = self
        self._view: LiveView | None = None
        self._last = ""
        self._shown_at = 0.0
        self._repeat_after = _repeat_after()
        if sys.stderr.isatty() and os.environ.get("TERM", "dumb").lower() not in ("", "dumb", "unknown"):
            from paceline.cli import live_view

            self._view = live_view.LiveView(sys.stderr)

    def show(self, text: str, progress: Progress | None = None) -> None:
        text = one_line(text)
        if self._view:
            self._view.show(text, progress or Progress(summary=text))
        elif text != self._last and (
            step_of(text) != step_of(self._last) or time.monotonic() - self._shown_at > self._repeat_after
        ):
            extra = live_figures(progress) + own_headlines(progress.own_metrics) if progress else []
            if progress and progress.seconds_left is not None:
                extra.append(f"{format_stopwatch(progress.seconds_left)} left")
            scenarios = map(scenario_line, (progress and progress.scenarios) or ())
            print(
                ", ".join([text, *extra]), *map(printable, scenarios), sep="\n", file=sys.stderr, flush=True
            )
            self._last, self._shown_at = text, time.monotonic()

    def finished(self, name: str, round_: RoundSummary) -> None:
        missed = [
            verdict.threshold for verdict in round_.thresholds if not (verdict.passed or round_.partial)
        ]
        figures = [format_seconds(round_.duration)]
        if round_.has_operations:
            figures += speed_figures(round_.throughput, **live_latency(judged_latency(round_)))
            figures.append(f"{round_.failed:,} of {round_.succeeded + round_.failed:,} failed")
        figures += [f"missed {threshold}" for threshold in missed]
        outcome = "was cut short" if round_.partial else "finished"
        style = (
            "red" if missed else "yellow" if round_.failed or round_.partial or round_.warnings else "green"
        )
        self.note(one_line(f"{name}: round {round_.label} {outcome}: {', '.join(figures)}"), style)

    def note(self, text: str, style: str = "") -> None:
        """Print a line that later progress does not overwrite."""
        if self._view:
            self._view.note(printable(text), style)
        else:
            print(printable(text), file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._view:
            self._view.clear()
