"""The store for SQLite, whose database is a file in a cache."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.ycsb.sql import SqlStore
from paceline_sdk.ycsb.store import Record

_LOCK_WAIT = 60


class SqliteStore(SqlStore):
    placeholder = "?"

    def open(self) -> None:
        if url := self.properties["url"] or self.properties["db.url"]:
            file = Path(url.removeprefix("jdbc:sqlite:"))
        elif self.path:
            file = self.path / "ycsb.sqlite"
        else:
            raise ArgumentError("is needed as the database's path, since there is no cache of files", "url")
        # Another thread closes the connection of one that is stuck.
        self._connection = sqlite3.connect(
            file, timeout=_LOCK_WAIT, isolation_level=None, check_same_thread=False
        )

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str, values: Sequence[object]) -> Any:
        return self._connection.execute(statement, values)

    def load(self, records: Iterable[tuple[str, Record]]) -> None:
        # The file keeps this mode, in which a writer does not block the readers.
        self.execute("pragma journal_mode = wal", ())
        self.execute("begin immediate", ())
        self.execute(self.create_statement("text"), ())
        super().load(records)
        self.execute("commit", ())
