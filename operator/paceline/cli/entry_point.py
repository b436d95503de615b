"""Makes sure that every command ends with a documented exit code, and without a traceback."""

import logging
import os
import sys
import threading
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from paceline.cli import exits
from paceline.cli.start_up import tune_for_a_short_life
from paceline.cli.streams import error_of, guard_streams
from paceline.reports.text import one_line, printable, shortened

_DEBUG = "PACELINE_DEBUG"


class Program(click.Group):
    """The top-level click group. Calling it runs a command and exits the process."""

    def __call__(self, args: Sequence[str] | None = None, **options: Any) -> NoReturn:
        tune_for_a_short_life()
        guard_streams()
        _shorten_background_errors()
        code = self._run(args, **options)
        sys.stdout.flush()
        if isinstance(error := error_of(sys.stdout), ConnectionError):
            code = exits.INTERRUPTED
        elif error and code != exits.INTERRUPTED:
            print(f"standard output cannot be written: {error.strerror}", file=sys.stderr)
            code = exits.RUN_FAILED
        sys.exit(code)

    def _run(self, args: Sequence[str] | None, **options: Any) -> int:
        """By default click and Python exit with 1 on an error, but here 1 means a missed threshold."""
        try:
            return int(self.main(args, standalone_mode=False, **options) or exits.PASSED)
        except click.ClickException as error:
            error.show()
            return exits.BAD_INPUT
        except (click.Abort, KeyboardInterrupt) as error:
            # click takes any EOFError for an aborted prompt. No command prompts, so it is a real error.
            if isinstance(error.__cause__, EOFError):
                return _fail(error.__cause__)
            return exits.INTERRUPTED
        except SystemExit as error:  # click exits this way after shell completion
            return exits.BAD_INPUT if error.code else exits.PASSED
        except BaseException as error:
            return _fail(error)


def _fail(error: BaseException) -> int:
    _print_error(error)
    return exits.RUN_FAILED


def _print_error(error: BaseException | None) -> None:
    print(_describe(error) if error else "", file=sys.stderr)


def _describe(error: BaseException) -> str:
    if os.environ.get(_DEBUG):
        return printable("".join(traceback.format_exception(error)))
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return (
        f"unexpected {type(error).__name__}{place}: {shortened(one_line(str(error)), 300)}\n"
        f"If the cause is not plain from that, report it, with what the command prints when {_DEBUG}=1."
    )


class _BriefFormatter(logging.Formatter):
    """Formats a logged exception as a short message instead of a traceback."""

    def formatException(self, ei: Any) -> str:
        return _describe(ei[1])


def _shorten_background_errors() -> None:
    """Errors in tasks, threads and finalizers never reach a command, so they need hooks of their own."""
    if logging.lastResort:
        logging.lastResort.setFormatter(_BriefFormatter())
    threading.excepthook = lambda failure: _print_error(failure.exc_value)
    sys.unraisablehook = lambda failure: _print_error(failure.exc_value)
