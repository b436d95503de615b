"""Masking the passwords and tokens in results and statuses."""

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from paceline.api.base import Json, Stored
from paceline.api.masked_json import Masker, told_apart
from paceline.api.masking import MASK, masked_text, names_a_secret
from paceline.api.results.records import RunResult
from paceline.api.results.suite import SuiteResult
from paceline.api.spec.suite import label_of
from paceline.api.spec.variants import masked_labels

R = TypeVar("R", bound=RunResult | SuiteResult)
S = TypeVar("S", bound=Stored)

_MESSAGES = frozenset({"message", "summary", "miss", "problem", "warning", "threshold"})
# These fields are skipped. They hold only numbers, or are masked separately, or are names that are used to
# look things up.
_UNTOUCHED = frozenset({
    "timeline", "points", "traces", "plan", "workerParameters", "values", "dataCache", "benchmark", "label",
    "parametersRecord", "origin", "record", "sha256", "fineTimeline", "outages", "action", "workerFigures",
})  # fmt: skip
_NAMING_VARIANTS = frozenset({"name", "title", "message", "leader", "regressed", "medians"})


def masked(result: R, masker: Masker | None = None) -> R:
    """Mask a result for storage, except for its workerParameters, which a replay needs. This is
    idempotent."""
    masker, whole = masker or Masker(), result.model_dump(mode="json")
    if isinstance(result, SuiteResult):
        fields = _with_masked_variants(result, whole)
    else:
        fields = whole | {"plan": result.plan and masked_plan(result.plan, masker)}
        masker.data(result.worker_parameters, path="workerParameters")
    fields = _in_figures(fields, masker) | {"name": result.name}
    return result if fields == whole else cast(R, type(result).model_validate(fields))


def for_people(result: R) -> R:
    """Mask a result for a report. Its workerParameters and outputs are masked too, so it cannot be
    replayed."""
    masker = Masker(for_people=True)
    shown = masked(result, masker)
    if not isinstance(shown, RunResult):
        return shown
    parameters = masker.data(shown.worker_parameters, path="workerParameters")
    return cast(R, shown.model_copy(update={"worker_parameters": parameters}))


def masked_plan(plan: Json, masker: Masker) -> Json:
    """The parameters are masked last, since a reference elsewhere may show that one of them is a secret."""
    fields = masker.data({name: value for name, value in plan.items() if name != "workerParameters"})
    if "workerParameters" in plan:
        fields["workerParameters"] = masker.data(plan["workerParameters"], path="workerParameters")
    return dict(fields)


def masked_figures(figures: S, masker: Masker) -> S:
    whole = figures.model_dump(mode="json")
    fields = _in_figures(whole, masker)
    return figures if fields == whole else type(figures).model_validate(fields)


def masked_messages(new: Any, old: Any, name: str = "") -> Any:
    """Mask the messages of a new status. Parts that equal the stored status are skipped, as they are masked
    already."""
    if new == old:
        return new
    if isinstance(new, dict):
        before = old if isinstance(old, dict) else {}
        return {key: masked_messages(item, before.get(key), key) for key, item in new.items()}
    if isinstance(new, list):
        earlier = dict(enumerate(old)) if isinstance(old, list) else {}
        return [masked_messages(item, earlier.get(position)) for position, item in enumerate(new)]
    return masked_text(new) if isinstance(new, str) and name in _MESSAGES else new


def _in_figures(value: Any, masker: Masker) -> Any:
    """Users' JSON is masked first, so that the masker knows its secrets when it reaches the messages beside
    it."""
    if isinstance(value, str):
        return masker.prose(value)
    if isinstance(value, list):
        items = [_in_figures(item, masker) for item in value]
        for key in ("label", "name", "kind"):
            if all(isinstance(item, dict) and isinstance(item.get(key), str) for item in value):
                written = [item[key] for item in value]
                shown = masker.names(written) if key == "label" else [item[key] for item in items]
                items = [
                    item | {key: name} for item, name in zip(items, told_apart(written, shown), strict=True)
                ]
        return items
    if not isinstance(value, dict):
        return value
    users_json: dict[str, Callable[[Any], Any]] = {
        "outputs": masker.outputs,
        "manifest": masker.manifest,
        "labels": masker.data,
        "tags": masker.data,
    }
    done = {key: mask(value[key]) for key, mask in users_json.items() if key in value}
    done |= {
        key: item for key, item in value.items() if key in _UNTOUCHED or key.lower().endswith("histogram")
    }
    return {key: done[key] if key in done else _in_figures(item, masker) for key, item in value.items()}


def _with_masked_variants(result: SuiteResult, fields: Json) -> Json:
    """Mask variants' names. Release 0.1.0 named variants and their Benchmarks by the matrix's unmasked
    values."""
    axes = list(result.variants[0].values) if result.variants else []
    renamed: dict[str, str] = {}
    for axis in () if result.masked else axes:
        values = [each.values.get(axis) for each in result.variants]
        written = [label_of(value, 0) for value in values]
        shown = masked_labels(axis, values, Masker())
        renamed |= {old: new for old, new in zip(written, shown, strict=True) if old != new}
    if renamed:
        choices = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
        label = re.compile(rf"(?<!\w)(?:{choices})(?!\w)")
        fields = _renamed(fields, lambda text: label.sub(lambda found: renamed[found[0]], text))
        for variant in fields["variants"]:
            variant["values"] = {
                axis: renamed.get(label_of(value, 0), value) for axis, value in variant["values"].items()
            }
        for step in fields["steps"]:
            step |= {name: step[name] and MASK for name in ("benchmark", "uid")}
    # The trend also names variants that are no longer in the matrix, such as one for a token that was
    # replaced.
    current = {each["name"] for each in fields["variants"]}
    bare = len(axes) == 1 and names_a_secret(axes[0])
    written = list(
        dict.fromkeys([*sorted(current), *(name for each in fields["trend"] for name in each["medians"])])
    )
    shown = [
        name if name in current or MASK in name else MASK if bare else masked_text(name) for name in written
    ]
    past = dict(zip(written, told_apart(written, shown), strict=True))
    return fields | {"trend": _renamed(fields["trend"], lambda name: past.get(name, name))}


def _renamed(value: Any, rename: Callable[[str], str], name: str = "") -> Any:
    if isinstance(value, dict):
        return {
            rename(key) if name == "medians" else key: _renamed(item, rename, key)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_renamed(item, rename, name) for item in value]
    return rename(value) if isinstance(value, str) and name in _NAMING_VARIANTS else value
