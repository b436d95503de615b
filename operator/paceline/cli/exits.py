"""Exit codes, and the error that ends a command with one."""

import errno

from paceline.api.reasons import Reason

PASSED = 0
THRESHOLD_FAILED = 1
BAD_INPUT = 2
RUN_FAILED = 3
INTERRUPTED = 130
# Any other reason is RUN_FAILED.
BY_REASON: dict[str, int] = {
    Reason.PASSED: PASSED,
    Reason.THRESHOLD_FAILED: THRESHOLD_FAILED,
    Reason.ABORTED: THRESHOLD_FAILED,
    Reason.REGRESSION: THRESHOLD_FAILED,
    Reason.INVALID_SPEC: BAD_INPUT,
    Reason.UNKNOWN_REFERENCE: BAD_INPUT,
}


class Stop(Exception):
    """Ends the command: its lines go to standard error, and its code becomes the exit code."""

    def __init__(self, code: int, *lines: str) -> None:
        super().__init__("\n".join(lines))
        self.code = code
        self.lines = lines


def code_of_failed_write(error: OSError) -> int:
    """A full or faulty device is a failed run. Any other error means that the user's path is wrong."""
    return RUN_FAILED if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) else BAD_INPUT
