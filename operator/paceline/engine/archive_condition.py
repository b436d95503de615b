"""What the Archived condition says."""

from paceline.api.reasons import Reason
from paceline.api.status.archive import ArchiveStatus
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.suite import SuiteStatus


def archived_condition(status: BenchmarkStatus | SuiteStatus, state: ArchiveStatus) -> tuple[bool, str, str]:
    """Its truth, reason and message. It is true when the latest run is in the store, and no other waits."""
    truth, reason, message = _without_losses(status, state)
    if lost := state.lost:
        others = f" (runs lost in all: {lost.count})" if lost.count > 1 else ""
        if truth and lost.run == status.run:
            return False, Reason.RUN_NOT_ARCHIVED, f"{lost.message}{others}"
        message = f"{message[:600]}; {lost.message}{others}"
    return truth, reason, message


def _without_losses(status: BenchmarkStatus | SuiteStatus, state: ArchiveStatus) -> tuple[bool, str, str]:
    waiting = _in_words(state.waiting) if state.waiting else ""
    if state.reason:
        cause = " ".join((state.message or "").split())
        return False, state.reason, f"{waiting} for the store: {cause}" if waiting else cause
    if waiting:
        return False, Reason.ARCHIVING, f"{waiting} to be written to the store"
    if not status.run or any(
        each.type == "Reconciling" and each.status == "True" for each in status.conditions
    ):
        return False, Reason.RUN_NOT_ENDED, "a run is archived when it has ended"
    return True, Reason.ARCHIVED, f"run {status.run} is in the archive"


def _in_words(runs: list[int]) -> str:
    return f"run {runs[0]} waits" if len(runs) == 1 else f"{len(runs)} runs, from run {runs[0]} on, wait"
