"""The properties of a load or a round, as a worker finds them in files, arguments and the cache."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from paceline_sdk.context import System, WorkloadContext
from paceline_sdk.shared.java_properties import MOST_BYTES
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.shared.values import Json
from paceline_sdk.shared.ycsb_settings import FILE, Written, values_of, with_defaults, written_in

T = TypeVar("T")

OUTPUT = "ycsb"
"""The key under which a load and a round publish their properties."""
_COUNTS = ("recordcount", "insertstart", "insertcount")
_NAMES = ("table", "insertorder", "zeropadding", "fieldcount", "fieldnameprefix")
_VALUES = ("fieldlength", "minfieldlength", "fieldlengthdistribution", "dataintegrity")
OF_THE_DATA = ("store", *_COUNTS, *_NAMES, *_VALUES)
"""The properties that a round takes over from the load."""


class RoundSettings(NamedTuple):
    properties: Json
    system: System | None
    path: Path | None
    first_new: int
    """The lowest number that an insert may use."""


def load_settings(parameters: Mapping[str, Any]) -> Json:
    return with_defaults(values_of(written_in(parameters, _read), loading=True))


def round_settings(arguments: Json, workload: str, context: WorkloadContext) -> RoundSettings:
    written = written_in(arguments, _read)
    given = values_of(written, complete=False)
    loads = {name: cache for name, cache in context.caches.items() if OUTPUT in cache.outputs}
    if given.get("system") in loads:
        given.setdefault("cache", given["system"])
    cache = _chosen("cache", given, context.caches, loads or context.caches, needed=bool(loads))
    loaded: Mapping[str, Any] = cache.outputs.get(OUTPUT, {}) if cache else {}
    if loaded:
        # YCSB's files all have a recordcount, which its users override in both phases.
        written = {name: each for name, each in written.items() if not (name in _COUNTS and each.source)}
        written = {name: Written(name, value) for name, value in loaded.items()} | written
    properties = with_defaults(values_of(written), workload)
    if loaded:
        _check_against_load(properties, loaded, written)
    if cache and cache.name in context.systems:
        given.setdefault("system", cache.name)
    has_address = any(properties[name] for name in ("url", "db.url", "redis.host"))
    needed = properties["store"] != "sqlite" and not has_address
    system = _chosen("system", given, context.systems, context.systems, needed=needed)
    first_new = max(properties["recordcount"] or 0, loaded.get("recordcount", 0))
    return RoundSettings(properties, system, cache.path if cache else None, first_new)


def _check_against_load(properties: Json, loaded: Mapping[str, Any], written: Mapping[str, Written]) -> None:
    for name in (*_NAMES, *_VALUES):
        # A round need not verify data that could be verified.
        if properties[name] != loaded[name] and (name != "dataintegrity" or properties[name]):
            problem = f"is {properties[name]}, but the cache was loaded with {loaded[name]}"
            raise written[name].error(f"{problem}: set it in the cache's parameters")
    start, stop = _span(properties)
    if start < loaded["insertstart"] or stop > _span(loaded)[1]:
        first, last = loaded["insertstart"], _span(loaded)[1] - 1
        problem = f"selects the records {start:,} to {stop - 1:,}, but the cache has {first:,} to {last:,}"
        raise ArgumentError(f"{problem}: set it in the cache's parameters", "recordcount")


def _span(properties: Mapping[str, Any]) -> tuple[int, int]:
    start, count = properties["insertstart"], properties.get("insertcount")
    return start, start + count if count else properties["recordcount"]


def _chosen(
    noun: str, given: Json, known: Mapping[str, T], likely: Mapping[str, T], *, needed: bool
) -> T | None:
    """The cache or the system that is named, or else the only likely one."""
    if (name := given.get(noun)) is not None:
        if name not in known:
            raise ArgumentError(
                f"the round has no {noun} {name!r}; it has {', '.join(known) or 'none'}", noun
            )
        return known[name]
    if len(likely) > 1 and needed:
        raise ArgumentError(f"is needed to choose among {', '.join(likely)}", noun)
    return next(iter(likely.values())) if len(likely) == 1 else None


def _read(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"{path} cannot be read: {error.strerror}", FILE) from None
