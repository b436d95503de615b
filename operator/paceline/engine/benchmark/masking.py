"""Collects a run's secrets, so that a message which repeats one can be masked before it is stored."""

import contextlib

from paceline.api.masked_json import Masker
from paceline.api.status.common import Progress
from paceline.engine.benchmark.run import Run
from paceline.engine.core.errors import Failure
from paceline.results.masking import masked_figures


def masker_for(run: Run, rounds: slice) -> Masker:
    """It knows the secrets in these rounds, and in the parts of the spec that all rounds share."""
    masker = Masker()
    with contextlib.suppress(Failure):  # a run may end without a plan, or before it has parameters
        spec = run.spec
        parts = (spec.workers, *spec.caches, *spec.systems, *spec.rounds[rounds])
        masker.data([each.dump() for each in (*parts, spec.caliper) if each])
        prepared = run.status.parameters_record
        masker.data(run.parameters if prepared else spec.worker_parameters, path="workerParameters")
    return masker


def masked_progress(run: Run, index: int, progress: Progress) -> Progress:
    """The names and units of a workload's own metrics are its only text that comes from the workers."""
    if not progress.own_metrics:
        return progress
    return masked_figures(progress, masker_for(run, slice(index, index + 1)))
