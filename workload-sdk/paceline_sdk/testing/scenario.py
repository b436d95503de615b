"""A workload with its pacing, as a unit test describes it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from paceline_sdk.shared.values import Json
from paceline_sdk.testing.references import bind_arguments
from paceline_sdk.workload import Workload


@dataclass(frozen=True)
class Scenario:
    """One of the loads of `run_scenarios`. The options are those of `run_workload`, and `start_after`."""

    workload: type[Workload] | str
    arguments: Mapping[str, Any] | None = None
    _: KW_ONLY
    tx_number: int | None = None
    tx_duration: float | None = None
    workers: int = 1
    rate_control: Mapping[str, Any] | None = None
    users: int | None = None
    ramp_up: float = 0
    think_time: float | tuple[float, float] = 0
    start_after: float = 0
    trim: float = 0
    operation_timeout: float = 60
    max_in_flight: int | None = None

    def __post_init__(self) -> None:
        if self.tx_number is not None and self.tx_duration is not None:
            raise ValueError("set either tx_number or tx_duration")
        if self.users and (self.rate_control or self.max_in_flight):
            raise ValueError("users excludes rate_control and max_in_flight")
        for name in ("tx_duration", "ramp_up", "think_time", "start_after", "trim", "operation_timeout"):
            if isinstance(value := getattr(self, name), str):
                raise TypeError(f"{name} is a number of seconds here, not {value!r}")
        if (self.ramp_up or self.think_time) and not self.users:
            raise ValueError("ramp_up and think_time need users")
        for name in ("workers", "users", "tx_number", "tx_duration", "operation_timeout", "max_in_flight"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise ValueError(f"{name} must be above 0")


def assigned_round(load: Scenario, index: int, name: str | None, round_workers: int) -> Json:
    """The `round` of its workers' assignments. Without a name it is a round of its own, and no scenario."""
    think_time, count = load.think_time, load.tx_number or load.users or load.workers
    shortest, longest = think_time if isinstance(think_time, tuple) else (think_time, think_time)
    return {
        "index": index,
        "label": "test",
        "module": load.workload,
        **bind_arguments(load.arguments),
        **({"txDuration": load.tx_duration} if load.tx_duration else {"txNumber": count}),
        "rateControl": load.rate_control,
        "users": load.users,
        "rampUp": load.ramp_up,
        "thinkTime": {"min": shortest, "max": longest},
        "trim": load.trim,
        "operationTimeout": load.operation_timeout,
        "maxInFlight": load.max_in_flight,
        "scenario": name and {"name": name, "roundWorkers": round_workers, "startAfter": load.start_after},
    }
