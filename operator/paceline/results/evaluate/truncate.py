"""Shortening a round's summary to fit its share of the status. The stored result keeps everything."""

import json
from collections.abc import Iterator

from paceline.api.base import Json
from paceline.api.results.round import RoundSummary, Verdict

# etcd limits an object to 1.5 MiB, which must hold the status, the spec, and kubectl's copy of the spec.
STATUS_BYTES = 384 * 1024


def abridged(summary: RoundSummary, rounds: int) -> RoundSummary:
    """The fullest form of the summary that fits. The main figures and the first missed threshold always
    stay."""
    for form in _forms(summary):
        if len(json.dumps(form.dump(), ensure_ascii=False).encode()) <= STATUS_BYTES // rounds:
            break
    return form


def _forms(summary: RoundSummary) -> Iterator[RoundSummary]:
    """Yield ever shorter forms of the summary."""
    yield summary
    reasons = {each.reason: each.model_copy(update={"message": ""}) for each in summary.warnings}
    missed = [verdict for verdict in summary.thresholds if not verdict.passed]
    changes: tuple[Json, ...] = (
        {"abridged": True, "own_metrics": []},
        {"warnings": list(reasons.values())},
        {"scenarios": []},
        {"thresholds": missed},
        {"metrics": {}},
        *({"thresholds": missed[:count]} for count in range(len(missed) - 1, 0, -1)),
        {"thresholds": [verdict.model_copy(update={"message": ""}) for verdict in missed[:1]]},
        {"thresholds": [Verdict(threshold=f"{each.threshold:.80}…", passed=False) for each in missed[:1]]},
    )
    for change in changes:
        summary = summary.model_copy(update=change)
        yield summary
