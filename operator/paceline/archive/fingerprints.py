"""Hashes of a run's plan, data and machine, by which a history sees that one of them has changed."""

from collections.abc import Iterable, Sequence
from typing import Any

from paceline.api.base import Json
from paceline.api.masked_json import Masker
from paceline.api.results.archive import Fingerprints, RunSummary
from paceline.api.results.records import RunResult
from paceline.engine.core.naming import digest
from paceline.results.compare.differences import comparable_plan

_LENGTH = 16
# These judge a run, describe it or say when it starts, and so cannot move a figure.
_OF_A_RUN = frozenset(
    {"description", "tags", "archive", "historyLimit", "suspend", "cancel", "runId", "startTimeout"}
)
_OF_A_ROUND = frozenset({"description", "thresholds"})
_OF_A_SUITE = _OF_A_RUN | {"schedule", "timeZone", "baselineFrom", "maxRegression"}
# A new build or setting of the system under test is the very change that a history looks for.
_OF_A_SYSTEM = frozenset({"image", "command", "args", "local", "env", "envFrom"})


def run_fingerprints(result: RunResult) -> Fingerprints:
    """The data is the cache entries' keys. Prepared parameters and the seed are new in every run."""
    if result.plan is None:
        return Fingerprints()
    keys = {cache.name: cache.key for cache in result.caches}
    machine = machine_of(result)
    return Fingerprints(
        plan=_short(_essence(comparable_plan(result.plan))),
        data=_short(keys) if len(keys) == len(result.plan.get("caches") or ()) else None,
        machine=machine and _short(machine),
    )


def suite_fingerprints(outline: Json | None, steps: Sequence[RunSummary]) -> Fingerprints:
    """`outline` is the suite's spec with hashes in place of its files."""
    plan = None
    if outline:
        spec = {name: value for name, value in Masker().data(outline).items() if name not in _OF_A_SUITE}
        plan = _short(spec | {"template": _essence(spec["template"]["spec"])})
    data, machine = distinct(each.fingerprints.data for each in steps), suite_machine(steps)
    return Fingerprints(plan=plan, data=_short(data) if data else None, machine=machine and _short(machine))


def machine_of(result: RunResult) -> str | None:
    """A command reports no machine, but a local one runs on the CLI's."""
    own = result.origin.machine if result.origin else None
    return own or "; ".join(distinct(each for round_ in result.rounds for each in round_.machines)) or None


def suite_machine(steps: Sequence[RunSummary]) -> str | None:
    return "; ".join(distinct(part for each in steps for part in (each.machine or "").split("; "))) or None


def distinct(values: Iterable[str | None]) -> list[str]:
    return sorted({value for value in values if value})


def _essence(spec: Json) -> Json:
    essence = {name: value for name, value in spec.items() if name not in _OF_A_RUN and value is not None}
    for name, unwanted in (("rounds", _OF_A_ROUND), ("systems", _OF_A_SYSTEM)):
        if isinstance(essence.get(name), list):
            essence[name] = [_without(each, unwanted) for each in essence[name]]
    return essence


def _without(value: Any, names: frozenset[str]) -> Any:
    if not isinstance(value, dict):  # a suite's template may have a reference in place of a mapping
        return value
    rest = {key: _without(item, names) if key == "pod" else item for key, item in value.items()}
    return {key: item for key, item in rest.items() if key not in names and item != {}}


def _short(value: Any) -> str:
    return digest(_without_nulls(value))[:_LENGTH]


def _without_nulls(value: Any) -> Any:
    """A field that a later release adds is null in a plan that does not use it."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
