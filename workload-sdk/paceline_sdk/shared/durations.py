"""Durations as users write them, in a spec or in the arguments of a built-in workload."""

import re
from decimal import Decimal

_SECONDS = {
    unit: Decimal(factor)
    for unit, factor in {
        "ns": "1e-9", "us": "1e-6", "µs": "1e-6", "ms": "1e-3", "s": "1", "m": "60",
        "h": "3600", "d": "86400",
    }.items()
}  # fmt: skip
# Helm writes a million as 1e+06.
NUMBER = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?"
_PART = r"(\d+(?:\.\d+)?|\.\d+) ?(ns|us|µs|ms|s|m|h|d)"
DURATION = f"(?:{_PART} ?)+"
_LONGEST = 3650 * 86400


def unquoted(value: object) -> object:
    """Convert a quoted number to a number, and leave any other value as it is.

    People and Helm's `quote` often put quotes around a number in a field that also takes text.
    """
    if not (isinstance(value, str) and re.fullmatch(f"-?{NUMBER}", value)):
        return value
    number = Decimal(value)
    return int(number) if number == int(number) else float(number)


def parse_duration(value: object) -> float:
    """Read a duration as seconds, from a number or from text such as `90s` or `1h30m`."""
    value = unquoted(value)
    if isinstance(value, str) and len(value) <= 64 and re.fullmatch(DURATION, value):
        value = float(sum(Decimal(number) * _SECONDS[unit] for number, unit in re.findall(_PART, value)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(
            f"{value!r:.80} is not a duration: write a number of seconds, or text such as 90s, 5m or 1h30m"
        )
    if not 0 <= value <= _LONGEST:
        raise ValueError("a duration must lie between 0 and ten years")
    return float(value)
