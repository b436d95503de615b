"""The store for PostgreSQL, through psycopg."""

from collections.abc import Iterable, Sequence
from typing import Any

from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.ycsb.sql import SqlStore
from paceline_sdk.ycsb.store import Record, import_client


class PostgresStore(SqlStore):
    placeholder = "%s"

    def open(self) -> None:
        psycopg, given = import_client("psycopg", "psycopg[binary]"), self.properties
        options = {"user": given["db.user"], "password": given["db.passwd"]}
        if not (url := (given["url"] or given["db.url"] or "").removeprefix("jdbc:")):
            if self.system is None:
                raise ArgumentError("is needed, since the run has no system to connect to", "url")
            options |= {"host": self.system.host, "port": self.system.port}
            options["user"] = options["user"] or "postgres"
        self._connection = psycopg.connect(url, autocommit=True, prepare_threshold=0, **options)
        self._cursor = self._connection.cursor()

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str, values: Sequence[object]) -> Any:
        # The operation that lost the connection has failed. The next one finds out if the server is back.
        if self._connection.closed:
            self.open()
        return self._cursor.execute(statement, values)

    def load(self, records: Iterable[tuple[str, Record]]) -> None:
        with self._connection.transaction():
            # Two workers that create the table at once would fail, in spite of `if not exists`.
            self._cursor.execute("select pg_advisory_xact_lock(hashtext(%s))", (self.table,))
            # With this collation keys sort by their bytes, as in the other stores, whatever the locale.
            self._cursor.execute(self.create_statement('varchar(255) collate "C"'))
        with self._cursor.copy(f"copy {self.table} (ycsb_key, {self.columns}) from stdin") as copy:
            for key, values in records:
                copy.write_row((key, *values.values()))
        # Otherwise every clone would do this work during its measurement.
        self._cursor.execute(f"vacuum (freeze, analyze) {self.table}", prepare=False)
