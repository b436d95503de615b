"""Draws the spinner, progress bar and current figures at the bottom of a terminal."""

import time
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.text import Text

from paceline.api.status.common import Progress
from paceline.cli.phrases import format_stopwatch, live_figures, scenario_line, step_of
from paceline.reports.own_metrics import own_headlines
from paceline.reports.text import printable

_BAR, _SHORTEST_BAR = 30, 8
# This leaves room for the ^C that the terminal echoes, since a line that wraps would not be erased.
_MARGIN = 3
_CLOCK_DELAY = 3.0


class LiveView:
    """A few lines that are redrawn in place. Notes are printed above them, and stay."""

    def __init__(self, stream: TextIO) -> None:
        self._console = Console(file=stream, markup=False, emoji=False, highlight=False)
        self._ascii = self._console.options.ascii_only
        self._spinner = Spinner("line" if self._ascii else "dots", style="cyan")
        self._live: Live | None = None
        self._text, self._progress = "", Progress(summary="")
        self._step: object = None
        self._since, self._done_then = 0.0, 0.0

    def show(self, text: str, progress: Progress) -> None:
        step = (progress.activity, progress.round) if progress.round else step_of(text)
        if step != self._step:
            self._step, self._since, self._done_then = step, time.monotonic(), progress.done or 0
        self._text, self._progress = text, progress
        if self._live is None:
            self._live = Live(
                self,
                console=self._console,
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
            # Rich hides the cursor, and a process that is killed or suspended could not show it again.
            self._console.show_cursor(True)
        self._live.refresh()

    def note(self, text: str, style: str) -> None:
        self._console.print(Text(self._plain(text), style=style), soft_wrap=True)

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = max(options.max_width - _MARGIN, 1)
        for line in (self._headline(width), *self._figures(width), *self._scenarios()):
            line.truncate(width, overflow="crop" if self._ascii else "ellipsis")
            yield line

    def _headline(self, width: int) -> Text:
        progress, text = self._progress, self._text
        share = min((progress.done or 0) / progress.total, 1) if progress.total else None
        clock = self._clock()
        if progress.activity == "Measuring" and share is not None:
            text, clock = text.rpartition(": ")[0], f"{share:.0%}  {clock}".rstrip()
        if cell_len(text) + len(clock) + 4 > width:
            text = text.partition(": ")[2].removeprefix("round ") or text  # drop the run's name first
        line = Text.assemble(self._frame(), " ", Text(self._plain(text)))
        line.truncate(max(width - len(clock) - 2, width // 3), overflow="crop" if self._ascii else "ellipsis")
        room = min(width - line.cell_len - max(len(clock), 16) - 4, _BAR)
        if share is not None and room >= _SHORTEST_BAR:
            bar = self._console.render(
                ProgressBar(1, share, room, complete_style="cyan", finished_style="cyan")
            )
            drawn = Text.assemble(*((each.text, each.style or "") for each in bar))
            drawn.align("left", room)
            line.append("  ").append(drawn)
        return line.append(f"  {clock}")

    def _figures(self, width: int) -> list[Text]:
        """The current figures, wrapped onto several lines if the terminal is narrow."""
        progress = self._progress
        parts = [Text(self._plain(each), "bold") for each in live_figures(progress)]
        if progress.succeeded is not None:
            parts.append(Text(f"{progress.succeeded:,} succeeded"))
            parts.append(Text(f"{progress.failed or 0:,} failed", "bold red" if progress.failed else ""))
        parts += [Text(self._plain(each)) for each in own_headlines(progress.own_metrics)]
        lines: list[Text] = []
        for part in parts:
            if not lines or lines[-1].cell_len + 2 + part.cell_len > width:
                lines.append(Text())
            lines[-1].append("  ").append(part)
        return lines

    def _scenarios(self) -> list[Text]:
        return [
            Text(self._plain(printable(scenario_line(each))), "red" if each.failed else "")
            for each in self._progress.scenarios or ()
        ]

    def _clock(self) -> str:
        progress, elapsed = self._progress, time.monotonic() - self._since
        if progress.seconds_left is not None:
            return f"{format_stopwatch(progress.seconds_left)} left"
        if elapsed < _CLOCK_DELAY:
            return ""
        gained = (progress.done or 0) - self._done_then
        if progress.total and gained > 0 and not progress.round:
            left = max(progress.total - (progress.done or 0), 0)
            return f"about {format_stopwatch(left * elapsed / gained)} left"
        return f"{format_stopwatch(elapsed)} so far"

    def _frame(self) -> Text:
        frame = self._spinner.render(time.monotonic() / 3)
        return frame if isinstance(frame, Text) else Text(" ")

    def _plain(self, text: str) -> str:
        """Escape the characters that the terminal lacks, so that the escapes count towards the width."""
        encoding = self._console.encoding
        return (
            (text.replace("µ", "u") if self._ascii else text)
            .encode(encoding, "backslashreplace")
            .decode(encoding)
        )
