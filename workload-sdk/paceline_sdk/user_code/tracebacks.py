"""Describing the exceptions and stacks of users' code, without the SDK's own frames."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from types import FrameType

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.user_code.descriptors import RESERVE
from paceline_sdk.user_code.masking import without_secrets

_LONGEST_MESSAGE, _LONGEST_TRACEBACK = 1000, 8000
_FRAMES_AT_EACH_END, _LONGEST_LINE = 8, 240


class UsersError(TaskError):
    """A task's failure that was caused by the user's code. It keeps the exception for a unit test to
    raise."""

    def __init__(self, reason: WorkerReason, message: str, original: BaseException) -> None:
        super().__init__(reason, message, user_traceback(original))
        self.original = original


def clip(text: str, length: int, *, is_name: bool = False) -> str:
    """Shorten a text and mask its secrets. Lone surrogates are escaped, so any JSON reader or terminal takes
    it."""
    text = without_secrets(text, is_name=is_name)[: length + 1].encode(errors="backslashreplace").decode()
    return text if len(text) <= length else text[: length - 1] + "…"


def describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return clip(f"{type(error).__name__}: {text}" if text else type(error).__name__, _LONGEST_MESSAGE)


def user_traceback(error: BaseException) -> str:
    """The traceback with the user's frames only. Empty if it has none."""
    # Formatting reads source files and imports modules, and the load may have left no file descriptor for
    # that.
    with RESERVE.borrowed(), contextlib.suppress(OSError, ImportError):
        return _full_traceback(error)
    frames, link = [], error.__traceback__
    while link:
        frames.append((link.tb_frame, link.tb_lineno))
        link = link.tb_next
    stack = _format_stack(frames)
    return stack and f"Traceback (most recent call last):\n{stack}{describe(error)}\n"


def _full_traceback(error: BaseException) -> str:
    # Imported here, since most workers never need it.
    import traceback

    summary = traceback.TracebackException.from_exception(error)
    pending = [summary]
    while pending:
        link = pending.pop()
        link.stack[:] = [frame for frame in link.stack if not _is_ours(frame.filename)]
        pending += filter(None, [link.__cause__, link.__context__, *(link.exceptions or ())])
    if not summary.stack and not isinstance(error, SyntaxError):
        return ""
    return clip("".join(summary.format())[-_LONGEST_TRACEBACK:], _LONGEST_TRACEBACK)


def user_stack(thread_id: int) -> str:
    """The user's frames on another thread's current stack."""
    frames, frame = [], sys._current_frames().get(thread_id)
    while frame:
        frames.append((frame, frame.f_lineno))
        frame = frame.f_back
    return _format_stack(reversed(frames))


def awaiting_stack(coroutine: object) -> str:
    """The user's frames of a suspended coroutine, and of the coroutines that it awaits."""
    frames = []
    while frame := getattr(coroutine, "cr_frame", None):
        frames.append((frame, frame.f_lineno))
        coroutine = getattr(coroutine, "cr_await", None)
    return _format_stack(frames)


def _format_stack(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Format frames, outermost first. Those before the user's first belong to a thread or an event loop."""
    shown = [entry for entry in frames if not _is_ours(entry[0].f_code.co_filename)]
    shown = list(dropwhile(lambda entry: _is_pythons_own(entry[0]), shown))
    if len(shown) > 2 * _FRAMES_AT_EACH_END:
        return (
            _format_frames(shown[:_FRAMES_AT_EACH_END])
            + "  ...\n"
            + _format_frames(shown[-_FRAMES_AT_EACH_END:])
        )
    return _format_frames(shown)


def _format_frames(frames: list[tuple[FrameType, int]]) -> str:
    lines = []
    for frame, number in frames:
        code = frame.f_code
        lines.append(f'  File "{code.co_filename}", line {number}, in {code.co_name}')
        if source := _source_line(code.co_filename, number):
            lines.append(f"    {source}")
    return "".join(f"{clip(line, _LONGEST_LINE)}\n" for line in lines)


def _source_line(filename: str, number: int) -> str:
    with RESERVE.borrowed(), contextlib.suppress(OSError, ImportError):
        import linecache

        return linecache.getline(filename, number or 0).strip()
    return ""


def _is_pythons_own(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in sys.stdlib_module_names


def _is_ours(filename: str) -> bool:
    return "/paceline_sdk/" in f"/{filename}" or filename.startswith("<frozen importlib")


def blame(reason: WorkerReason, where: str, error: BaseException) -> TaskError:
    """Turn an exception from the user's code into the task's failure."""
    if isinstance(error, ArgumentError):
        reason, what = (
            WorkerReason.INVALID_ARGUMENTS,
            f"refused workload.{clip(str(error), _LONGEST_MESSAGE)}",
        )
    elif isinstance(error, SystemExit):
        what = f"called sys.exit({error.code!r:.200}): return, or raise an exception, instead"
    else:
        what = f"raised {describe(error)}"
    return UsersError(reason, f"{where} {what}", error)


@contextlib.contextmanager
def blamed(reason: WorkerReason, where: str) -> Iterator[None]:
    """Turn whatever the block raises, SystemExit included, into a TaskError."""
    try:
        yield
    except (TaskError, GeneratorExit):
        raise
    except BaseException as error:
        raise blame(reason, where, error) from None
