"""The classes for writing a benchmark. Subclass `Workload` to send load, or `Generator` to fill a cache."""

from paceline_sdk.caches import Cache
from paceline_sdk.context import GeneratorContext, Member, System, WorkloadContext
from paceline_sdk.operation import Operation, User
from paceline_sdk.rates.controller import Progress, RateController
from paceline_sdk.workload import Generator, Workload

__all__ = [
    "Cache",
    "Generator",
    "GeneratorContext",
    "Member",
    "Operation",
    "Progress",
    "RateController",
    "System",
    "User",
    "Workload",
    "WorkloadContext",
]
