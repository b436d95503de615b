"""Reading the query that a pod with several workers adds to a request's path."""

import re
from typing import NamedTuple

_QUERY = re.compile(rb"(.*)\?worker=([0-9]{1,9})(&outputs=false)?")


class Target(NamedTuple):
    path: bytes
    worker: int | None = None
    """The worker of the pod for which the request is made, if it names one."""
    outputs: bool = True
    """Whether an assignment is to have the outputs of earlier rounds."""


def parse_target(target: bytes) -> Target:
    match = _QUERY.fullmatch(target)
    return Target(match[1], int(match[2]), not match[3]) if match else Target(target)
