"""YCSB's core workloads, the generator that loads their records, and the interface of a store."""

from paceline_sdk.ycsb.load import Load
from paceline_sdk.ycsb.store import Store
from paceline_sdk.ycsb.workloads import (
    CoreWorkload,
    WorkloadA,
    WorkloadB,
    WorkloadC,
    WorkloadD,
    WorkloadE,
    WorkloadF,
)

__all__ = [
    "CoreWorkload",
    "Load",
    "Store",
    "WorkloadA",
    "WorkloadB",
    "WorkloadC",
    "WorkloadD",
    "WorkloadE",
    "WorkloadF",
]
