"""Recognising a response that is laid out like an earlier one, which takes half the time of parsing it.

Most servers answer one kind of request with the same headers in the same order. Only their values differ,
such as a request's id or the body's length.
"""

import re
from functools import lru_cache

_FRAMING = (b"connection", b"transfer-encoding")
_ANY_VALUE = rb":[\t\x20-\x7e\x80-\xff]*+"
# A longer head would take long to compile, and gain little.
_LONGEST = 4096


def layout_of(head: bytes) -> re.Pattern[bytes] | None:
    """A pattern for the heads that mean the same as this valid one, with the body's length as its group.

    None if the head does not give that length exactly once.
    """
    if len(head) > _LONGEST:
        return None
    status_line, *fields = head.split(b"\r\n")[:-2]
    parts, lengths = [re.escape(status_line)], 0
    for field in fields:
        name = field.partition(b":")[0]
        if name.lower() == b"content-length":
            parts.append(name + rb": ([0-9]{1,9})")
            lengths += 1
        else:
            parts.append(re.escape(field) if name.lower() in _FRAMING else re.escape(name) + _ANY_VALUE)
    return _compiled(b"\r\n".join([*parts, b"", b""])) if lengths == 1 else None


@lru_cache(maxsize=64)
def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern)
