"""Converts Caliper's rounds to a Benchmark's."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from paceline.api import limits
from paceline.api.base import Json
from paceline.cli.caliper.rates import Rates, javascript_name
from paceline.cli.caliper.settings import Setting
from paceline.cli.caliper.skeletons import Skeletons
from paceline_sdk.shared.caliper import WHOLE_ARGUMENTS

_LABEL, _DESCRIPTION = 120, 2000
# Caliper ignores keys that it does not know, so a file with these still runs there.
_OWN_FIELDS = ("thresholds", "abortOn", "abortAfter", "operationTimeout", "maxInFlight", "timeout")


def shortened(setting: Setting, most: int) -> str:
    if len(text := setting.text().strip()) > most:
        setting.changed(f"is cut to {most} characters")
    return text[:most]


def worker_count(setting: Setting) -> int | None:
    number = setting.number()
    if number is not None and (number % 1 or not 1 <= number <= limits.WORKERS):
        raise setting.refusal(f"must be a whole number from 1 to {limits.WORKERS}")
    return None if number is None else int(number)


def own_fields(holder: Setting, names: Iterable[str]) -> Json:
    """Paceline's fields in a file whose JavaScript is kept."""
    return {name: holder[name].value() for name in names if holder[name].given}


def convert_round(round_: Setting, rates: Rates) -> list[Json]:
    """Up to Caliper 0.2, an entry may have lists of lengths and controllers, and each item is a round."""
    label, description = shortened(round_["label"], _LABEL), shortened(round_["description"], _DESCRIPTION)
    name, lengths = _lengths(round_)
    own = {}
    if rates.skeletons is None:
        own = {"requiredWorkers": worker_count(round_["requiredWorkers"])} | own_fields(round_, _OWN_FIELDS)
        rates = replace(rates, workers=own["requiredWorkers"] or rates.workers)
    controls, workload = round_["rateControl"], _workload(round_, rates)
    for unused in controls.items()[len(lengths) :]:
        unused.drop(f"{name} has no item for this controller")
    if len(lengths) > 1:
        round_[name].changed(f"each of its {len(lengths)} items is now a round")
    elif round_[name].is_list or controls.is_list:
        round_[name].changed("the round's lists are now single values")
    converted = []
    for position, length in enumerate(lengths):
        amount = _amount(length, name, rates)
        fields = {
            "label": label,
            "description": description,
            name: amount,
            "trim": _trim(round_["trim"], amount),
            "rateControl": _control(controls, position, rates),
            "workload": workload,
            **own,
        }
        converted.append({key: value for key, value in fields.items() if value or key in ("label", name)})
    return converted


def _lengths(round_: Setting) -> tuple[str, list[Setting]]:
    given = [name for name in ("txNumber", "txDuration") if round_[name].node.value]
    if len(given) != 1:
        raise round_.refusal("set either txNumber or txDuration, above 0")
    round_["txDuration" if given == ["txNumber"] else "txNumber"].drop(f"{given[0]} sets the length")
    if len(lengths := round_[given[0]].items()) > limits.ROUNDS:
        raise round_[given[0]].refusal(f"a Benchmark has at most {limits.ROUNDS} rounds: split the file")
    return given[0], lengths


def _amount(length: Setting, name: str, rates: Rates) -> float:
    amount = length.number()
    if amount is None or amount <= 0:
        raise length.refusal("must be above 0")
    if name == "txNumber" and amount % rates.workers and not rates.earliest:
        made = max(int(amount // rates.workers), 1) * rates.workers
        length.changed(
            f"exactly {amount} operations are made, where Caliper's {rates.workers} workers made {made}"
        )
    return amount


def _trim(trim: Setting, length: float) -> float | None:
    amount = trim.number()
    if amount and amount >= length:
        trim.drop(f"it would leave nothing of a round of {length} to measure")
        return None
    if amount and not trim.import_log.old:
        trim.changed("the warm-up is left out of the figures; Caliper reads it, but since 0.4 leaves it in")
    return amount


def _control(controls: Setting, position: int, rates: Rates) -> Json:
    listed = controls.items()[position:] if controls.is_list else controls.items()
    if listed and listed[0].given:
        return rates.convert(listed[0])
    tps = 1 if controls.is_list or rates.earliest else 10
    controls.changed(f"a round without a controller now has fixed-rate at {tps} a second, Caliper's default")
    return {"type": "fixed-rate", "opts": {"tps": tps}}


def _workload(round_: Setting, rates: Rates) -> Json:
    if round_["workload"].given or not round_.child("callback").given:
        script, passed = round_["workload"]["module"], round_["workload"]["arguments"]
    else:
        script, passed = round_["callback"], round_["arguments"]
    if not script.text().strip():
        raise script.refusal("is required: the round's JavaScript module (callback, before Caliper 0.4)")
    if rates.skeletons is None:
        if script.place[-1] == "callback":
            advice = "move it to Caliper 0.6, or port it with `paceline import caliper` without --network"
            raise script.refusal(f"a module for Caliper 0.3 or earlier cannot run as it is: {advice}")
        module, arguments = javascript_name(script.text().strip()), passed.value() if passed.given else {}
        arguments = arguments if isinstance(arguments, dict) else {WHOLE_ARGUMENTS: arguments}
    else:
        module, arguments = _skeleton(script, passed, rates.skeletons)
    if (escaped := _escaped(arguments)) != arguments:
        passed.changed("$( is written $$(, so that the workload still gets it as text")
    return {"module": module} | ({"arguments": escaped} if escaped else {})


def _skeleton(script: Setting, passed: Setting, skeletons: Skeletons) -> tuple[str, Json]:
    skeleton, new = skeletons.of(script.text().strip(), "Workload")
    if new:
        script.changed(f"{script.text()} is now {skeleton.path}")
    arguments = passed.value() if passed.given else {}
    if not isinstance(arguments, dict):
        passed.changed('arguments are a mapping here, so this is now self.arguments["value"]')
        arguments = {"value": arguments}
    skeleton.passed(arguments)
    return skeleton.reference, arguments


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return value.replace("$(", "$$(") if isinstance(value, str) else value


@dataclass(frozen=True)
class Converted:
    """A converted round, and the setting that it came from."""

    origin: Setting
    fields: Json


def label_uniquely(rounds: list[Converted]) -> None:
    """Number the rounds whose label is missing or repeated. The first round with a label keeps it."""
    written, seen = {round_.fields["label"] for round_ in rounds}, {""}
    for position, round_ in enumerate(rounds, 1):
        label = free = round_.fields["label"]
        number = 2 if label else position
        if label in seen:
            while (free := f"{label or 'round'}-{number}") in written or free in seen:
                number += 1
            why = "labels are unique" if label else "it had none"
            round_.origin["label"].changed(f"round {position} is labelled {free}, since {why}")
        round_.fields["label"] = free
        seen.add(free)
