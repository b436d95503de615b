"""Decides what becomes of each of Caliper's runtime settings: it works, or is named as ignored or refused."""

import json
from dataclasses import dataclass, field

from paceline.api.base import Json
from paceline.api.fields import closest
from paceline.api.masking import names_a_secret
from paceline.cli.caliper.runtime import Runtime
from paceline.cli.exits import BAD_INPUT, Stop
from paceline_sdk.shared.caliper import is_secret, secrets_in

_STEPS = ("start", "init", "install", "test", "end")
_USER, _PASSWORD = "auth-prometheus-username", "auth-prometheus-password"
_WORKING = {
    *("workspace", "benchconfig", "networkconfig", "projectconfig", "userconfig", "machineconfig"),
    *("report-path", _USER, _PASSWORD),
    *(f"flow-{choice}-{step}" for choice in ("skip", "only") for step in _STEPS),
}
_FOR_CALIPERS_CODE = ("fabric-", "logging")
_IGNORED = {
    "bind-": "nothing is bound: run `npx caliper bind` once, or `npm install` the SDK in the workspace",
    "report-": "the report has its own layout",
    "progress-": "a run shows its own progress",
    "monitor": "Prometheus is asked after each round, and no other monitor runs",
    "observer-": "a run shows its own progress, and the operator serves live figures",
    "auth-prometheuspush-": "nothing is pushed: Prometheus scrapes the operator",
    "worker-": "workers are local processes, or pods with --cluster",
    ".": "only the settings below `caliper` are read",
}


@dataclass
class Applied:
    """What the settings mean for a run."""

    caliper: Json = field(default_factory=dict)
    """Fields of `spec.caliper`."""
    runs_rounds: bool = True
    variables: dict[str, str] = field(default_factory=dict)
    """The secret settings, which a worker must get from its environment and not from the spec."""
    prometheus_auth: Json | None = None
    notes: list[str] = field(default_factory=list)


def apply_runtime(runtime: Runtime, *, on_this_machine: bool) -> Applied:
    applied, settings = Applied(), {}
    for name, (value, origin) in runtime.items():
        text = value if isinstance(value, str) else json.dumps(value)
        why = next((why for start, why in _IGNORED.items() if name.startswith(start)), None)
        if name == "worker-remote" and value is True:
            raise Stop(BAD_INPUT, f"{origin} is refused: for workers on other machines, use --cluster")
        if name.startswith("flow-") and name not in _WORKING:
            hint = closest(name, _WORKING)
            raise Stop(BAD_INPUT, f"{origin} is no setting of Caliper's; did you mean --caliper-{hint}?")
        if why and name not in _WORKING:
            applied.notes.append(f"{origin} is ignored: {why}")
        elif names_a_secret(name) or is_secret(name, text) or any(secrets_in({name: value})):
            applied.variables[variable := _variable(name)] = text
            if not on_this_machine:
                advice = f"give it to the pods as {variable}, in their env and from a Secret"
                applied.notes.append(f"{origin} is left out, since it is a secret: {advice}")
        elif name not in _WORKING:
            settings[name] = value
            if not name.startswith(_FOR_CALIPERS_CODE):
                hint = f"; did you mean --caliper-{near}?" if (near := closest(name, _WORKING, 0.8)) else ""
                applied.notes.append(f"{origin} is not Caliper's own, so only the connector gets it{hint}")
    if _USER in runtime and _PASSWORD in runtime:
        applied.prometheus_auth = {"username": str(runtime[_USER].value), "passwordEnv": _variable(_PASSWORD)}
    skipped = _skipped_steps(runtime)
    applied.runs_rounds = "test" not in skipped
    fields = {"settings": settings, "skip": [step for step in skipped if step != "test"]}
    applied.caliper = {name: value for name, value in fields.items() if value}
    return applied


def _variable(name: str) -> str:
    return f"CALIPER_{name.upper().replace('-', '_')}"


def _skipped_steps(runtime: Runtime) -> list[str]:
    def chosen(choice: str) -> dict[str, str]:
        givens = ((step, runtime.get(f"flow-{choice}-{step}")) for step in _STEPS)
        return {step: given.origin for step, given in givens if given and given.value}

    skip, only = chosen("skip"), chosen("only")
    origins = " and ".join([*only.values(), *skip.values()])
    if len(only) > 1 or (only and skip):
        raise Stop(BAD_INPUT, f"{origins} contradict each other: give one `only` setting, or `skip` settings")
    skipped = [step for step in _STEPS if step in skip or (only and step not in only)]
    if "test" in skipped and not {"init", "install"} <= set(skipped):
        advice = "a connector's init and install run only as a part of a run with rounds"
        raise Stop(BAD_INPUT, f"{origins} is refused: {advice}")
    return skipped
