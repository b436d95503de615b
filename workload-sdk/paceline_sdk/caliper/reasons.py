"""Grouping failed requests by the reasons that a connector gives for them."""

import re
from functools import lru_cache

from paceline_sdk.user_code.masking import without_secrets

_UNKNOWN = ("TransactionFailed", "the connector gave no reason, and logged none")
_LONGEST_KIND = 80
# Hashes, addresses, ids and nonces differ from one failure of a kind to the next.
_VARYING = re.compile(r"[^\W\d]*+\d[-\w.]*+")


@lru_cache(maxsize=256)
def failure_of(reason: str) -> tuple[str, str]:
    """The kind of error and its message."""
    message = without_secrets(reason).strip()
    if not message:
        return _UNKNOWN
    line = message.splitlines()[0]
    kind = _VARYING.sub("#", line[: 4 * _LONGEST_KIND]).rstrip(" :")
    return (kind if len(kind) <= _LONGEST_KIND else kind[: _LONGEST_KIND - 1] + "…") or _UNKNOWN[0], message
