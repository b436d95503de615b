"""Durations and sizes, as users write them."""

import math
import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from paceline.api import prechecks
from paceline_sdk.shared.durations import DURATION, NUMBER
from paceline_sdk.shared.durations import parse_duration as parse_duration
from paceline_sdk.shared.durations import unquoted as unquoted

_SIZE = r"(\d{1,19}(?:\.\d{1,9})?)([kMGTP]|[KMGTP]i|)"
_BYTES: dict[str, int] = {
    "": 1,
    **{unit: 1000 ** (power + 1) for power, unit in enumerate("kMGTP")},
    **{f"{unit}i": 1024 ** (power + 1) for power, unit in enumerate("KMGTP")},
}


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
    pattern = f"^(?:{text}|{NUMBER})$"
    return {"type": ["number", "string"], "minimum": 0, "pattern": pattern, "examples": list(examples)}


DURATION_FORMS = _number_or(DURATION, "30s", "5m")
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
