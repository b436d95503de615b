"""The limits on artifacts, and the rule for their names, which workers, coordinator and CLI all check."""

import re

FILES = 2000
"""The most artifacts that a run keeps."""
NAME_BYTES = 255
DROPPED_NAMED = 10
"""How many dropped artifacts a worker's report, or a round's warning, names. The rest are only counted."""

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


def name_problem(name: str) -> str | None:
    """Why a path below the artifacts folder cannot be an artifact's name, or None if it can."""
    try:
        size = len(name.encode())
    except UnicodeEncodeError:
        return "its name is not UTF-8"
    if size > NAME_BYTES:
        return f"its name is longer than {NAME_BYTES} bytes"
    if _CONTROLS.search(name):
        return "its name has a control character"
    if {"", ".", ".."} & set(name.split("/")):
        return "its name is not a plain relative path"
    return None
