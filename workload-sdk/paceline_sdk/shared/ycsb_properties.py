"""YCSB's properties: their defaults, the values that each takes, and those that are not supported."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

Check = Callable[[str], Any]
"""Turns a property's text into its value. Raises ValueError with what it must be."""

STORES = ("postgres", "redis", "sqlite")
RECORD_BYTES = 64 * 1024 * 1024
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)


def _matching(pattern: str, expected: str) -> Check:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(expected)
        return text

    return check


def _one_of(*choices: str) -> Check:
    return _matching("|".join(choices), f"{', '.join(choices[:-1])} or {choices[-1]}")


def _number(lowest: float, highest: float, *, whole: bool = False) -> Check:
    def check(text: str) -> float:
        number = float(text) if len(text) < 40 and _NUMBER.fullmatch(text) else None
        if number is None or not lowest <= number <= highest or (whole and number % 1):
            raise ValueError(f"a {'whole ' * whole}number from {lowest:,} to {highest:,}")
        return int(number) if whole else number

    return check


def _whole(lowest: int, highest: int = 10**15) -> Check:
    return _number(lowest, highest, whole=True)


def _flag(text: str) -> bool:
    return bool(_one_of("true", "false")(text.lower()) == "true")


class Property(NamedTuple):
    default: Any
    check: Check


_NAME = _matching(r"[A-Za-z_][-.A-Za-z0-9_]{0,58}", "a name of up to 59 letters, digits, _, - and .")
_STORE = _matching(
    "|".join([*STORES, r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*"]),
    f"{', '.join(STORES)}, or a class of your own as module:Class",
)
_WEIGHT, _SHARE = _number(0, 10**6), _number(0, 1)

PROPERTIES = {
    # The records
    "recordcount": Property(None, _whole(1)),
    "insertstart": Property(0, _whole(0)),
    "insertcount": Property(None, _whole(1)),
    "insertorder": Property("hashed", _one_of("hashed", "ordered")),
    "zeropadding": Property(1, _whole(0, 250)),
    "table": Property("usertable", _NAME),
    "fieldcount": Property(10, _whole(1, 1000)),
    "fieldnameprefix": Property("field", _NAME),
    "fieldlength": Property(100, _whole(1, RECORD_BYTES)),
    "minfieldlength": Property(1, _whole(0, RECORD_BYTES)),
    "fieldlengthdistribution": Property("constant", _one_of("constant", "uniform", "zipfian")),
    "dataintegrity": Property(False, _flag),
    # The operations
    "readproportion": Property(0.95, _WEIGHT),
    "updateproportion": Property(0.05, _WEIGHT),
    "insertproportion": Property(0.0, _WEIGHT),
    "scanproportion": Property(0.0, _WEIGHT),
    "readmodifywriteproportion": Property(0.0, _WEIGHT),
    "requestdistribution": Property(
        "uniform", _one_of("uniform", "zipfian", "latest", "hotspot", "sequential", "exponential")
    ),
    "hotspotdatafraction": Property(0.2, _SHARE),
    "hotspotopnfraction": Property(0.8, _SHARE),
    "exponential.percentile": Property(95.0, _number(0.001, 99.999)),
    "exponential.frac": Property(0.8571428571, _number(1e-9, 1)),
    "readallfields": Property(True, _flag),
    "readallfieldsbyname": Property(False, _flag),
    "writeallfields": Property(False, _flag),
    "minscanlength": Property(1, _whole(1, 10**6)),
    "maxscanlength": Property(1000, _whole(1, 10**6)),
    "scanlengthdistribution": Property("uniform", _one_of("uniform", "zipfian")),
    "operationcount": Property(1000, _whole(0)),
    # The connection, by the names of YCSB's bindings
    "redis.host": Property(None, str),
    "redis.port": Property(6379, _whole(1, 65535)),
    "redis.password": Property(None, str),
    "redis.timeout": Property(None, _whole(0, 10**9)),
    "db.url": Property(None, str),
    "db.user": Property(None, str),
    "db.passwd": Property(None, str),
    # Paceline's own
    "store": Property(None, _STORE),
    "system": Property(None, str),
    "cache": Property(None, str),
    "url": Property(None, str),
}

OPERATIONS = {
    "read": "readproportion",
    "update": "updateproportion",
    "insert": "insertproportion",
    "scan": "scanproportion",
    "read-modify-write": "readmodifywriteproportion",
}
"""The name that each kind of operation is counted under, and the property with its weight."""

_ZIPFIAN = {"requestdistribution": "zipfian", "updateproportion": 0.0}
WORKLOADS: dict[str, dict[str, Any]] = {
    "CoreWorkload": {},
    "WorkloadA": _ZIPFIAN | {"readproportion": 0.5, "updateproportion": 0.5},
    "WorkloadB": _ZIPFIAN | {"readproportion": 0.95, "updateproportion": 0.05},
    "WorkloadC": _ZIPFIAN | {"readproportion": 1.0},
    "WorkloadD": {"requestdistribution": "latest", "updateproportion": 0.0, "insertproportion": 0.05},
    "WorkloadE": _ZIPFIAN
    | {"readproportion": 0.0, "scanproportion": 0.95, "insertproportion": 0.05, "maxscanlength": 100},
    "WorkloadF": _ZIPFIAN | {"readproportion": 0.5, "readmodifywriteproportion": 0.5},
}
"""Where each class differs from the defaults."""

ONLY_AS = {
    "workload": ("site.ycsb.workloads.CoreWorkload", "com.yahoo.ycsb.workloads.CoreWorkload"),
    "maxscanrate": ("0",),
    "scanoptimelimit": ("0",),
    "discardscannedrecord": ("false",),
    "core_workload_insertion_retry_limit": ("0",),
    "core_workload_insertion_keep_going_on_error": ("false",),
    "redis.cluster": ("false",),
    "jdbc.autocommit": ("true",),
    "db.driver": ("org.postgresql.Driver", "org.sqlite.JDBC"),
}
"""Properties that are supported only with the values that describe what happens here anyway."""

_REPORTS = "Paceline measures and reports in its own way"
_WITHOUT_EFFECT = {
    "threadcount": "set the round's users",
    "target": "set the round's rateControl",
    "maxexecutiontime": "set the round's txDuration",
    "dotransactions": "the generator Load loads, and a round runs the operations",
    "db": "store names the database",
    "core_workload_insertion_retry_interval": "an insert is not tried again",
    "fieldlengthhistogram": "fieldlengthdistribution cannot be histogram",
    **dict.fromkeys(("measurementtype", "exporter", "exportfile", "status", "label"), _REPORTS),
    **dict.fromkeys(("reportlatencyforeacherror", "latencytrackederrors"), _REPORTS),
}
_REPORTING_PREFIXES = ("measurement.", "histogram.", "hdrhistogram.", "timeseries.", "status.", "htrace.")


def why_without_effect(name: str) -> str | None:
    """For a property that steers YCSB's own client, and does not describe the data or the operations."""
    return _REPORTS if name.startswith(_REPORTING_PREFIXES) else _WITHOUT_EFFECT.get(name)
