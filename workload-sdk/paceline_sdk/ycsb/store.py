"""The interface between YCSB's workloads and a database, and finding the class that `store` names."""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from paceline_sdk.context import System
from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code import loading

Record = Mapping[str, str]

_BUILT_IN = {
    "postgres": "paceline_sdk.ycsb.postgres:PostgresStore",
    "redis": "paceline_sdk.ycsb.redis:RedisStore",
    "sqlite": "paceline_sdk.ycsb.sqlite:SqliteStore",
}
_REQUIRED = ("read", "scan", "update", "insert", "delete")


class Store:
    """The base class for a database under YCSB. It needs `read`, `scan`, `update`, `insert` and `delete`.

    The methods are plain, and each thread has an instance of its own. A record maps field names to text.
    An exception counts as a failed operation.
    """

    properties: Mapping[str, Any]
    """Every property's value, such as `table` and `url`. A property of your own needs a dot in its name."""
    fields: Sequence[str]
    """The names of a record's fields."""
    system: System | None
    """The system under test, if the run has started one."""
    path: Path | None
    """The cache's directory, if the data is plain files."""

    def open(self) -> None:
        """Connect. This is not measured."""

    def close(self) -> None:
        """Disconnect. This is not measured."""

    def read(self, key: str, fields: Sequence[str] | None) -> Record | None:
        """These fields of a record, or all of them for None. Returns None if there is no such record."""
        raise NotImplementedError

    def scan(self, key: str, count: int, fields: Sequence[str] | None) -> Sequence[Record]:
        """Up to `count` records in the order of their keys, from this key on."""
        raise NotImplementedError

    def update(self, key: str, values: Record) -> bool | None:
        """Replace some fields of a record. Returns False if there is no such record."""
        raise NotImplementedError

    def insert(self, key: str, values: Record) -> None:
        """Add a record."""
        raise NotImplementedError

    def delete(self, key: str) -> bool | None:
        """Remove a record. Returns False if there is none. As in YCSB, no core workload calls it."""
        raise NotImplementedError

    def load(self, records: Iterable[tuple[str, Record]]) -> None:
        """Add one generator worker's records, by default with one `insert` for each. Override it to create a
        table first, or to load in bulk."""
        for key, values in records:
            self.insert(key, values)


def open_store(settings: Json, fields: Sequence[str], system: System | None, path: Path | None) -> Store:
    cls = _store_class(settings["store"])
    store = cls.__new__(cls)
    store.properties, store.fields, store.system, store.path = settings, fields, system, path
    store.__init__()  # type: ignore[misc]
    store.open()
    return store


def import_client(module: str, requirement: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f'add "{requirement}" to requirements, or install it in the image'
        raise ArgumentError(
            f"needs {module}, which cannot be imported ({error}): {advice}", "store"
        ) from None


def _store_class(name: str | None) -> type[Store]:
    if name is None:
        raise ArgumentError(f"is needed: give {', '.join(_BUILT_IN)}, or your own module:Class", "store")
    module, _, class_name = _BUILT_IN.get(name, name).partition(":")
    found = getattr(loading._import(module), class_name, None)
    if not (isinstance(found, type) and issubclass(found, Store)):
        raise ArgumentError(
            f"{module} has no subclass of paceline_sdk.ycsb.Store named {class_name}", "store"
        )
    if missing := [each for each in _REQUIRED if getattr(found, each) is getattr(Store, each)]:
        raise ArgumentError(f"{name} lacks {', '.join(missing)}: define all five methods", "store")
    for method in (*_REQUIRED, "open", "close", "load"):
        if loading._is_coroutine(getattr(found, method)):
            raise ArgumentError(
                f"{method} of {name} is async, so nothing would run it: make it plain", "store"
            )
    return found
