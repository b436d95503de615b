"""Names for children: readable, short enough for a pod's host name, and never reused."""

import hashlib
import json
import re
from typing import Any

from paceline.api.annotations import ORIGINAL_UID
from paceline.engine.core.state import Resource


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:length].strip("-")


def sibling_name(name: str, part: object) -> str:
    """Another name of the same length, for a child that goes with the one of this name."""
    return name[:-8] + digest([name, part])[:8]


def child_name(owner: Resource, number: int, role: str) -> str:
    """At most 57 characters, starting with a letter. `number` is the run or the fill attempt."""
    prefix = slug(owner.name, 20)
    if not prefix[:1].isalpha():
        prefix = f"x{prefix}"
    uid = owner.annotations.get(ORIGINAL_UID, owner.uid)
    parts = (prefix, str(number)[-7:], slug(role, 18), digest([uid, number, role])[:8])
    return "-".join(filter(None, parts))


def member_role(role: str, member: int) -> str:
    """The first member has the role that a system without members has."""
    return f"{role}.{member}" if member else role
