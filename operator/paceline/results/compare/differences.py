"""Finding how two runs differ in anything but their figures: their plans, their data and where they ran."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from paceline.api.base import Json
from paceline.api.masked_json import Masker
from paceline.api.reasons import Reason
from paceline.api.results.records import RunResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.defaults import with_defaults
from paceline.results.masking import for_people, masked_plan

Kind = Literal["plan", "data", "trust"]

_ABSENT = object()
_LONGEST_VALUE = 60


def completed(result: RunResult) -> bool:
    """Whether every round ran to its end. A run that missed a threshold is still a complete measurement."""
    return result.phase == "Succeeded" or result.reason == Reason.THRESHOLD_FAILED


def differences(base: RunResult, new: RunResult, base_id: str | None = None) -> Iterator[tuple[Kind, str]]:
    yield from (("plan", message) for message in _in_plan(base, new))
    yield from (("data", message) for message in _in_data(base, new, base_id or f"{base.name}/{base.run}"))
    yield from (("trust", message) for message in _in_origin(base, new))


def cautions(result: RunResult) -> Iterator[str]:
    """The reasons why one run's figures may be misleading, whatever it is compared with."""
    if not completed(result):
        yield f"it ended {result.phase} ({result.reason}): {result.message}"
    elif result.phase != "Succeeded":
        yield "it missed a threshold of its own"
    for cache in result.caches:
        if cache.warning:
            yield f"cache {cache.name}: {cache.warning}"
    for round_ in result.rounds:
        if round_.partial:
            yield f"round {round_.label} is partial"
        for warning in round_.warnings:
            yield f"round {round_.label}, {warning.reason}: {warning.message}"


def _in_plan(base: RunResult, new: RunResult) -> Iterator[str]:
    if base.plan is None or new.plan is None:
        yield "the plans cannot be compared, as a result holds none"
        return
    yield from plan_changes(base.plan, new.plan)


def plan_changes(old: Json, new: Json) -> Iterator[str]:
    """List the changes. Either plan may have been stored masked, so both are, and a changed password is not
    seen."""
    return _changes("", comparable_plan(old), comparable_plan(new))


def comparable_plan(plan: Json) -> Json:
    """The plan without the fields that cannot affect a figure. What parametersFrom brings is compared as
    data."""
    plan = masked_plan(with_defaults(BenchmarkSpec, plan), Masker())
    essence = {name: value for name, value in plan.items() if name != "parametersFrom"}
    if rounds := _by_name(plan.get("rounds")):
        essence["rounds"] = [{**round_, "description": None} for round_ in rounds.values()]
    return essence


def _in_data(base: RunResult, new: RunResult, reference: str) -> Iterator[str]:
    exact = [result.worker_parameters or {} for result in (base, new)]
    base, new = for_people(base), for_people(new)
    before, after = ({cache.name: cache for cache in result.caches} for result in (base, new))
    for name in before | after:
        if name not in before or name not in after:
            yield f"cache {name}: {'added' if name in after else 'removed'}"
            continue
        old, current = before[name].manifest or {}, after[name].manifest or {}
        if before[name].key != after[name].key:
            yield f"cache {name}: key {before[name].key:.12} → {after[name].key:.12}"
        elif old and current and old.get("createdAt") != current.get("createdAt"):
            yield f"cache {name}: the same key, but filled at another time"
        for part in ("parameters", "images") if old and current else ():
            yield from _changes(f"cache {name}: {part}", old.get(part), current.get(part))
    shown = [result.worker_parameters or {} for result in (base, new)]
    yield from _in_parameters("workerParameters", exact, shown)
    if base.seed != new.seed:
        yield f"seed: {base.seed} → {new.seed} (--replay {reference} repeats the base's)"


def _in_parameters(path: str, exact: list[Any], shown: list[Any]) -> Iterator[str]:
    """Each list has the base's value and then the new one. A change to a secret is reported without its
    values."""
    if exact == shown:
        yield from _changes(path, *exact)
    elif all(isinstance(each, dict) for each in exact) and [*map(list, exact)] == [*map(list, shown)]:
        for key in exact[0] | exact[1]:
            below = ([each.get(key, _ABSENT) for each in pair] for pair in (exact, shown))
            yield from _in_parameters(f"{path}.{key}", *below)
    elif exact[0] != exact[1]:
        yield f"{path}: {'added' if exact[0] is _ABSENT else 'removed' if exact[1] is _ABSENT else 'changed'}"


def _in_origin(base: RunResult, new: RunResult) -> Iterator[str]:
    if base == new:
        yield "it is the base run itself"
    if base.origin and new.origin:
        before, after = base.origin.dump(), new.origin.dump()
        if not (
            base.origin.machine and new.origin.machine
        ):  # older results, and those of a cluster, have none
            before["machine"] = after["machine"] = None
        yield from _changes("", before, after)


def _changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(
                f"{path}.{key}" if path else key, old.get(key, _ABSENT), new.get(key, _ABSENT)
            )
    elif (before := _by_name(old)) is not None and (after := _by_name(new)) is not None:
        for name in before | after:
            yield from _changes(f"{path}[{name}]", before.get(name, _ABSENT), after.get(name, _ABSENT))
        if [name for name in before if name in after] != [name for name in after if name in before]:
            yield f"{path}: in another order"
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path}: {_change(old, new)}"


def _change(old: Any, new: Any) -> str:
    if any(isinstance(value, dict) or str(value).startswith("sha256:") for value in (old, new)):
        return "added" if old is _ABSENT else "removed" if new is _ABSENT else "changed"
    before, after = _brief(old), _brief(new)
    return "changed" if before == after else f"{before} → {after}"


def _by_name(items: Any) -> dict[str, Json] | None:
    """Index a list by its items' labels or names. None unless each item has a unique one."""
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return None
    named = {str(name): item for item in items if (name := item.get("label", item.get("name"))) is not None}
    return named if len(named) == len(items) else None


def _brief(value: Any) -> str:
    if value is _ABSENT:
        return "not set"
    whole = isinstance(value, float) and value.is_integer()
    text = json.dumps(int(value) if whole else value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
