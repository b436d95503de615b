"""Assembles a run's result from its status and its records."""

import json
from typing import Any

from paceline.api.masked_json import Masker
from paceline.api.results import records
from paceline.api.results.round import RoundResult
from paceline.api.status.benchmark import CacheUse
from paceline.api.status.common import Outcome
from paceline.engine.benchmark.caches import manifest_record
from paceline.engine.benchmark.plan import outline
from paceline.engine.benchmark.round_artifacts import stored_listings
from paceline.engine.benchmark.round_closing import lost_a_system
from paceline.engine.benchmark.round_records import (
    as_in_result,
    stored_figures,
    stored_text,
)
from paceline.engine.benchmark.run import Run
from paceline.engine.cache.demands import MANIFEST
from paceline.engine.core.errors import Failure
from paceline.engine.core.reads import ReadRecord
from paceline.results.evaluate.partial import mark_system_lost
from paceline.results.masking import masked


def result_text(run: Run, outcome: Outcome, masker: Masker) -> str:
    """The result as JSON. Each round's stored text is spliced in, which is much faster than parsing it."""
    status = run.status
    result = records.RunResult(
        **run.result_heading(outcome),
        masked=True,
        plan=outline(run.spec) if _stored(run, run.name("plan"), records.PLAN) else None,
        parameters_record=status.parameters_record,
        seed=_stored(run, run.name("parameters"), records.SEED),
        worker_parameters=_stored(run, run.name("parameters"), records.PARAMETERS),
    )
    result.caches = [cache_result(run, use) for use in status.caches]
    for listing in stored_listings(run):
        result.artifacts += listing.kept
        result.dropped_artifacts += filter(None, [listing.dropped])
    pieces = [
        json.dumps(masked(result, masker).model_dump(mode="json", exclude={"rounds"})).removesuffix("}"),
        ', "rounds": [',
    ]
    for index, summary in enumerate(status.rounds):
        try:
            text = stored_text(run, index)
            # The round's record cannot change, and may have been stored before the loss was known.
            if summary.partial and lost_a_system(outcome):
                mark_system_lost(whole := stored_figures(run, index))
                text = as_in_result(whole)
        except Failure:  # the record is lost, and the summary in the status is the best that is left
            text = as_in_result(RoundResult.model_validate(summary.dump()))
        pieces += [", " if index else "", text]
    return "".join([*pieces, "]}"])


def cache_result(run: Run, use: CacheUse) -> records.CacheResult:
    manifest = _stored(run, manifest_record(run, use.name), MANIFEST)
    # A Shared volume is not cloned, so it has no strategy. Only its manifest lacks "content".
    strategy = use.source.strategy if use.source and "content" in (manifest or {}) else None
    own = {"manifest": manifest, "strategy": strategy, "source": use.data_source}
    return records.CacheResult.model_validate(use.model_dump() | own)


def _stored(run: Run, record: str, file: str) -> Any:
    """A JSON file of a record, or None. It is read live: the result is final, and a watch may lag behind."""
    try:
        files = run.observed.read(ReadRecord(record, run.observed.resource.uid))
        return json.loads(files[file]) if files else None
    except Failure:  # a damaged record must not cost the rest of the result
        return None
