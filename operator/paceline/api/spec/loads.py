"""A round's loads, so that code need not care whether the round has one workload or several scenarios."""

from collections.abc import Iterator
from dataclasses import dataclass

from paceline.api.base import Json
from paceline.api.fields import FieldPath
from paceline.api.spec.load import Workload
from paceline.api.spec.rates import RateControl
from paceline.api.spec.round import Round
from paceline.api.spec.scenario import Scenario


@dataclass(frozen=True)
class Load:
    """A workload, with its workers and its pacing."""

    workload: Workload
    rate_control: RateControl | None
    pacing: Json
    """The fields of the workers' assignment that pace it, with what a scenario inherits filled in."""
    workers: range
    """The indexes of its workers in the round."""
    place: FieldPath = ()
    """The path from the round to the object that has the workload."""
    scenario: str | None = None


def loads_in(round_: Round, workers: int) -> Iterator[Load]:
    """`workers` is the round's total. A command round has no loads."""
    if round_.workload:
        yield Load(round_.workload, round_.rate_control, round_.pacing, range(workers))
    first = 0
    for position, scenario in enumerate(round_.scenarios or ()):
        own, pacing = range(first, first + scenario.required_workers), _pacing(round_, scenario, workers)
        yield Load(
            scenario.workload, scenario.rate_control, pacing, own, ("scenarios", position), scenario.name
        )
        first = own.stop


def _pacing(round_: Round, scenario: Scenario, workers: int) -> Json:
    counted = scenario.tx_number is not None
    inherited = {"operationTimeout": round_.operation_timeout, "trim": None if counted else round_.trim}
    part = {
        "name": scenario.name,
        "roundWorkers": workers,
        "startAfter": scenario.start_after,
        "endBy": round_.tx_duration if counted else None,
        "warmUp": round_.trim if counted and scenario.trim is None else None,
    }
    fields = inherited | scenario.pacing | {"txDuration": scenario.duration_in(round_.tx_duration)}
    return {name: value for name, value in fields.items() if value is not None} | {"scenario": part}
