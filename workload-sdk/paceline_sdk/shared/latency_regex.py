"""Compiles the regular expression that finds the samples in a tool's log.

The operator compiles it to check a spec, and a command's helper to read the log.
"""

import re
from typing import Any

GROUPS = ("value", "name", "failed", "time")
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}

FAILURE_WORDS = "failed|failure|fail|error|err|serialization|deadlock|nan|null|none|n/a"
"""What tools log in place of the latency of an operation that failed."""
TIMEOUT_WORDS = "timeout|timed[ _-]?out|skipped|infinity|inf"
"""The same, for one that was given up because it was too late."""

_VALUE_GROUP = re.compile(r"\(\?P?<value>")
_ALSO_VALUES = rf"(?i:{FAILURE_WORDS}|{TIMEOUT_WORDS})\\b|-[0-9][0-9.]*|[0-9][0-9.]*[eE][-+]?[0-9]+|"


def compile_line_regex(pattern: str) -> Any:
    """An RE2 expression over bytes that never matches across lines. Raises ValueError."""
    # Imported here, since only Paceline's own image is sure to have it.
    import re2

    options = re2.Options()
    options.log_errors, options.never_nl = False, True
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"is not an RE2 expression: {cause.replace('(?m)', '')}") from None


def widened(pattern: str) -> str:
    """The pattern with a `value` group that also takes a failure's word, a negative number and an exponent.

    People write that group as `[0-9.]+`, which would skip the lines of failed operations unnoticed.
    """
    return _VALUE_GROUP.sub(rf"\g<0>{_ALSO_VALUES}", pattern)
