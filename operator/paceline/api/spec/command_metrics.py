"""The numbers that a round reads from its command's output."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from paceline.api.base import Model


def compile_regex(pattern: str) -> Any:
    """Compile a metric's expression with RE2, which matches in linear time, so no pattern can stall the
    operator."""
    # Imported here, so that only command rounds pay for it.
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"is not an RE2 expression: {cause.replace('(?m)', '')}") from None
    if compiled.groups != 1:
        raise ValueError("needs exactly one group, around the number, as in 'tps = ([0-9.]+)'")
    return compiled


def _valid_regex(pattern: str) -> str:
    compile_regex(pattern)
    return pattern


class Metric(Model):
    """A number to read from a command's output."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=63)]
    """The metric's name in thresholds and results."""
    regex: Annotated[str, Field(max_length=1000), AfterValidator(_valid_regex)]
    """An RE2 expression with one group around the number. If it matches several times, the last match is
    used."""
    unit: Annotated[str, Field(max_length=20)] | None = None
    """The unit that is shown beside the figure. With ns, us, ms or s, a threshold's value may be in any unit
    of time."""
    merge: Literal["sum", "min", "max", "mean"] | None = None
    """How the workers' values are combined into one. Required if the round has more than one worker."""
    better: Literal["higher", "lower"] | None = None
    """Whether a higher or a lower value is better. Comparisons and rankings use this."""
