"""A command round's `latencies`: where its tool logs each operation, and how to read that."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from paceline.api import prechecks
from paceline.api.base import Flag, Model
from paceline.api.fields import refuse, suggestion
from paceline.api.figure_names import FigureName
from paceline_sdk.shared.latency_regex import GROUPS, compile_line_regex, widened
from paceline_sdk.shared.limits import DEFAULT_NAME

_IS_TEXT = "!has(self.format) || self.format == 'text'"


def _valid_glob(pattern: str) -> str:
    parts = pattern.split("/")
    if pattern.startswith(("/", "$(")) or ".." in parts:
        raise ValueError("must stay inside $(artifacts.path): write a path relative to it, such as *.log")
    if "$(" in pattern:
        raise ValueError("takes no references: write * for the part that varies")
    if parts[-1] in ("", ".", "**") or "\0" in pattern:
        raise ValueError("must name files, as in *.log or logs/**/*")
    if any("**" in part and part != "**" for part in parts):
        raise ValueError("** stands for whole folders, as in **/*.log")
    return pattern


def _valid_regex(pattern: str) -> str:
    compiled = compile_line_regex(pattern)
    names = [name.decode() for name in compiled.groupindex]
    for name in names:
        if name not in GROUPS:
            hint = suggestion(name, GROUPS) or f"; use {', '.join(GROUPS)}, or leave it without a name"
            raise ValueError(f"has a group {name!r}, which means nothing{hint}")
        if len(re.findall(rf"\(\?P?<{name}>", pattern)) > 1:
            raise ValueError(f"has the group {name!r} more than once")
    if "value" not in names:
        raise ValueError("needs a group named value around the latency, as in 'took (?P<value>[0-9.]+)'")
    # Many lines are searched at once, so these would not mean a line's start or end.
    if _names_a_line_end(pattern):
        raise ValueError(r"is matched within one line: write ^ and $ for its ends, not \A, \z, \r or \n")
    if re.search(r"\(\?\w*-\w*m", pattern):
        raise ValueError("is matched within one line, so the flag m cannot be turned off")
    if compiled.search(b""):
        raise ValueError("matches an empty line: write + instead of * in the group value")
    compile_line_regex(widened(pattern))
    return pattern


def _names_a_line_end(pattern: str) -> bool:
    """A line break that is optional, or in a class such as `[^,\\n]`, does no harm."""
    tokens = re.findall(r"\[\^?\]?(?:\\.|[^]])*\]|\\.[?*]?", pattern)
    return bool({r"\A", r"\z", r"\n", r"\r"} & set(tokens))


class LatencyLogs(Model):
    """The logs in which a command records its operations. Their samples are merged over the workers, so the
    round has the built-in metrics, such as p99."""

    model_config = ConfigDict(
        json_schema_extra=prechecks.holds(
            (f"({_IS_TEXT}) == has(self.regex)", "set either regex, or format: k6 or hdr"),
            ("!has(self.regex) || has(self.unit)", "set unit: ns, us, ms or s"),
        )
    )

    files: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_valid_glob)]
    """A pattern for the logs' paths below the command's artifacts folder, such as *.log. A file whose name
    ends in .gz is decompressed."""
    format: Literal["text", "hdr", "k6"] | None = None
    """By default text, with one sample a line. With k6, the files are k6's CSV output. With hdr, they are
    HdrHistogram interval logs, whose tags are the operations' names."""
    regex: Annotated[str, Field(max_length=1000), AfterValidator(_valid_regex)] | None = None
    """An RE2 expression that matches a sample's line. Its group value is the latency. The optional groups are
    name for the operation's name, failed for text that only a failure has, and time for when it ended."""
    unit: Literal["ns", "us", "ms", "s"] | None = None
    """The unit of the latencies. Required for a text log, ns by default for hdr, and always ms for k6."""
    keep: Flag | None = None
    """Whether the logs are kept as artifacts after they have been read. By default they are not."""

    @model_validator(mode="after")
    def _suits_its_format(self) -> Self:
        if self.format in ("hdr", "k6"):
            if self.regex is not None:
                refuse(f"applies to a text log, not to format: {self.format}", "regex")
            if self.format == "k6" and self.unit not in (None, "ms"):
                refuse("is always ms for format: k6, so leave it out", "unit")
        elif self.regex is None:
            refuse("is needed to read a text log; for other logs, set format: k6 or hdr", "regex")
        elif self.unit is None:
            refuse("is needed to read a text log: ns, us, ms or s", "unit")
        return self

    def check_figure(self, figure: FigureName) -> None:
        """Raise a ValueError for a built-in metric that these logs cannot give."""
        if self.format == "hdr":
            if figure.metric in ("errorRate", "failed"):
                raise ValueError(
                    f"an HdrHistogram log records no failures, so {figure.metric} would always be 0: "
                    "read their number from the command's output, with metrics"
                )
        elif (
            self.regex
            and figure.name not in (None, DEFAULT_NAME)
            and not re.search(r"\(\?P?<name>", self.regex)
        ):
            raise ValueError(
                f"no operation can be named {figure.name!r}: add a group name to latencies.regex"
            )
