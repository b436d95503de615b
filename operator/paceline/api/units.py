"""Durations and sizes, as users write them."""

import math
import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from paceline.api import prechecks

_SECONDS = {
    unit: Decimal(factor)
    for unit, factor in {
        "ns": "1e-9", "us": "1e-6", "µs": "1e-6", "ms": "1e-3", "s": "1", "m": "60",
        "h": "3600", "d": "86400",
    }.items()
}  # fmt: skip
# Helm writes a million as 1e+06.
_NUMBER = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?"
_PART = r"(\d+(?:\.\d+)?|\.\d+) ?(ns|us|µs|ms|s|m|h|d)"
_DURATION = f"(?:{_PART} ?)+"
_SIZE = r"(\d{1,19}(?:\.\d{1,9})?)([kMGTP]|[KMGTP]i|)"
_LONGEST = 3650 * 86400
_BYTES: dict[str, int] = {
    "": 1,
    **{unit: 1000 ** (power + 1) for power, unit in enumerate("kMGTP")},
    **{f"{unit}i": 1024 ** (power + 1) for power, unit in enumerate("KMGTP")},
}


def unquoted(value: object) -> object:
    """Convert a quoted number to a number, and leave any other value as it is.

    People and Helm's `quote` often put quotes around a number in a field that also takes text.
    """
    if not (isinstance(value, str) and re.fullmatch(f"-?{_NUMBER}", value)):
        return value
    number = Decimal(value)
    return int(number) if number == int(number) else float(number)


def parse_duration(value: object) -> float:
    """Read a duration as seconds, from a number or from text such as `90s` or `1h30m`."""
    value = unquoted(value)
    if isinstance(value, str) and len(value) <= 64 and re.fullmatch(_DURATION, value):
        value = float(sum(Decimal(number) * _SECONDS[unit] for number, unit in re.findall(_PART, value)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(
            f"{value!r:.80} is not a duration: write a number of seconds, or text such as 90s, 5m or 1h30m"
        )
    if not 0 <= value <= _LONGEST:
        raise ValueError("a duration must lie between 0 and ten years")
    return float(value)


def parse_size(value: object) -> int:
    """Read a size as bytes, from a Kubernetes quantity such as `10Gi`."""
    match = re.fullmatch(_SIZE, str(unquoted(value)))
    if not match or not Decimal(match[1]):
        raise ValueError(f"{value!r:.80} is not a size: write one such as 500Mi or 10Gi")
    return math.ceil(Decimal(match[1]) * _BYTES[match[2]])


def _positive(seconds: float) -> float:
    if seconds == 0:
        raise ValueError("must be longer than 0")
    return seconds


def _number_or(text: str, *examples: str) -> dict[str, object]:
    pattern = f"^(?:{text}|{_NUMBER})$"
    return {"type": ["number", "string"], "minimum": 0, "pattern": pattern, "examples": list(examples)}


DURATION_FORMS = _number_or(_DURATION, "30s", "5m")
"""The ways to write a duration, as a schema for editors."""

# These patterns are for RE2, where \d matches only ASCII digits. The API server shows them to users, so they
# are short rather than exact.
_ANY_NUMBER = r"-?[0-9.]+([eE][-+]?[0-9]+)?"
_DURATION_PRECHECK = prechecks.text_matches(rf"([\p{{N}}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|{_ANY_NUMBER}")
_SIZE_PRECHECK = prechecks.text_matches(rf"[\p{{N}}.]+(k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?|{_ANY_NUMBER}")

# A structural schema cannot allow both a fractional number and text, so a duration has no type.
Duration = Annotated[
    float,
    BeforeValidator(parse_duration),
    WithJsonSchema(
        {"x-kubernetes-preserve-unknown-fields": True, "x-editor": DURATION_FORMS} | _DURATION_PRECHECK
    ),
]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
Size = Annotated[
    int,
    BeforeValidator(parse_size),
    WithJsonSchema(
        {"x-kubernetes-int-or-string": True, "x-editor": _number_or(_SIZE, "500Mi", "10Gi")} | _SIZE_PRECHECK
    ),
]
