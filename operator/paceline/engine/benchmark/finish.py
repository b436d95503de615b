"""Ends a run: decides its verdict, works through the rest of its plan, and sets its last phase."""

from paceline.api.reasons import Reason
from paceline.api.status.common import Outcome
from paceline.engine.benchmark.items.cursor import advance_to_end
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.run_result import cache_result
from paceline.engine.core.errors import Failure
from paceline.results.evaluate.warnings import cache_warnings
from paceline.results.formatting import with_warnings


def verdict(run: Run) -> Outcome:
    """The outcome of a run that has completed all its rounds."""
    missed = [
        f'round "{summary.label}" missed {each.threshold} ({each.message})'
        for summary in run.status.rounds
        for each in summary.thresholds
        if not each.passed
    ]
    if missed:
        return Failure(Reason.THRESHOLD_FAILED, "; ".join(missed)).outcome()
    reasons = [each.reason for summary in run.status.rounds for each in summary.warnings]
    warned = (cache_result(run, use) for use in run.status.caches if use.warning or use.remote_warnings)
    reasons += [each.reason for cache in warned for each in cache_warnings(cache)]
    message = with_warnings("every round ran, and met its thresholds", reasons)
    return Outcome(phase="Succeeded", reason=Reason.PASSED, message=message)


def finish_run(run: Run, *, abandoned: bool) -> None:
    """For a run with `status.ending`. Stopping workers and storing records takes several reconciles."""
    status = run.status
    run.set_progress("ending")
    if status.phase == "Queued":
        status.admission = None
    if advance_to_end(run, abandoned=abandoned):
        assert status.ending
        status.events = None
        run.end(status.ending, f"rounds measured: {len(status.rounds)}")
