"""Keeping the passwords and tokens in a worker's environment out of the messages that it reports.

The operator cannot mask them, because they come from a Secret or from the CLI's own environment and are in no
spec. A variable is masked if its name says that it is a secret, or if the arguments use it as `$(env.NAME)`.
"""

import json
import os
import re
from collections.abc import Iterable
from functools import cache

MASK = "***"

_SECRETS_NAME = re.compile(
    r"(PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|(API|ACCESS|SECRET|PRIVATE)_?KEY|_PASS|_PWD)$", re.IGNORECASE
)
# Shorter values are not masked, since a word such as postgres is just as likely to be part of the message. A
# value of letters alone needs the greater length.
_SHORTEST, _SHORTEST_WORD = 6, 24
# A message may quote only the start of a value. This much of it is recognised.
_START = 12
_URL = re.compile(
    r"\w+://(?P<rest>(?:[^/?#@:]*(?::(?P<password>[^/?#]*))?@)?(?P<host>\[[^\]]*\]|[^/?#:]*).*)"
)

_referenced: frozenset[str] = frozenset()


def hide(value: str) -> None:
    """From now on, mask this value, which the arguments took from the environment."""
    global _referenced
    _referenced |= spellings(value)


def spellings(value: str) -> set[str]:
    """The ways in which a message may quote a value: as it is, escaped, or by the parts of a URL."""
    from urllib.parse import quote, quote_plus, unquote

    value = value.strip()
    raw = value.encode(errors="replace")
    found = {value, quote(raw, safe=""), quote_plus(raw), json.dumps(value)[1:-1]}
    found |= {repr(value)[1:-1], repr(raw)[2:-1]}
    if url := _URL.fullmatch(value):
        password = url["password"] or ""
        found |= {url["rest"], password, unquote(password), url["host"].strip("[]").lower()}
    return found - {""}


def without_secrets(text: str, *, is_name: bool = False) -> str:
    """In the name of an operation or a step, an ordinary word stays, so that a threshold still finds it."""
    if _referenced:
        text = without(text, filter(_is_telling, _referenced) if is_name else _referenced)
    for secret in environment_secrets():
        text = _masked(text, secret, len(secret))
    return text


def without(text: str, values: Iterable[str]) -> str:
    """Mask these values in any case. A short one is masked only where it is a whole word."""
    for value in sorted(values, key=len, reverse=True):
        if len(value) < _SHORTEST:
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", MASK, text, flags=re.IGNORECASE)
            continue
        text = _masked(text, value, len(value))
        if len(value) > _START and "://" not in value:
            text = _masked(text, value, _START)
    return text


def _masked(text: str, value: str, least: int) -> str:
    """Mask, in any case, each start of the value that has at least `least` characters."""
    searched, value = _lower(text), _lower(value)
    kept, position = [], 0
    while (start := searched.find(value[:least], position)) >= 0:
        kept.append(text[position:start])
        found = searched[start : start + len(value)]
        position = start + len(os.path.commonprefix([found, value]))  # noqa: RUF071 (these are no paths)
    return MASK.join([*kept, text[position:]])


def _lower(text: str) -> str:
    """Each character keeps its position, which `str.lower` does not promise."""
    return text.lower() if text.isascii() else "".join([each.lower()[0] for each in text])


@cache
def environment_secrets() -> list[str]:
    """The secrets in the environment, longest first, since one may contain another."""
    values = {value.strip() for name, value in os.environ.items() if _SECRETS_NAME.search(name)}
    return sorted(filter(_is_telling, values), key=len, reverse=True)


def _is_telling(value: str) -> bool:
    return len(value) >= (_SHORTEST_WORD if value.isalpha() else _SHORTEST)
