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
        text = text.replace(secret, MASK)
    return text


def without(text: str, values: Iterable[str]) -> str:
    """Mask these values. A short one is masked only where it is a whole word."""
    for value in sorted(values, key=len, reverse=True):
        if len(value) < _SHORTEST:
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", MASK, text) if value in text else text
            continue
        text = text.replace(value, MASK)
        if len(value) > _START and "://" not in value and value[:_START] in text:
            first, *others = text.split(value[:_START])
            rest = value[_START:]
            text = MASK.join([first, *(_after_common_start(each, rest) for each in others)])
    return text


def _after_common_start(text: str, other: str) -> str:
    return text[len(os.path.commonprefix([text, other])) :]  # noqa: RUF071 (these are no paths)


@cache
def environment_secrets() -> list[str]:
    """The secrets in the environment, longest first, since one may contain another."""
    values = {value.strip() for name, value in os.environ.items() if _SECRETS_NAME.search(name)}
    return sorted(filter(_is_telling, values), key=len, reverse=True)


def _is_telling(value: str) -> bool:
    return len(value) >= (_SHORTEST_WORD if value.isalpha() else _SHORTEST)
