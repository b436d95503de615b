"""The five methods in SQL, with the table of YCSB's JDBC binding: a key column, and one for each field."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from paceline_sdk.ycsb.store import Record, Store


def quoted(names: Iterable[str]) -> str:
    """The names are safe in quotes, since their properties allow only letters, digits and `_-.`."""
    return ", ".join(f'"{name}"' for name in names)


class SqlStore(Store):
    """Each statement is a transaction of its own."""

    placeholder: str

    def execute(self, statement: str, values: Sequence[object]) -> Any:
        """Returns a cursor."""
        raise NotImplementedError

    @cached_property
    def table(self) -> str:
        return quoted([self.properties["table"]])

    @cached_property
    def columns(self) -> str:
        return quoted(self.fields)

    def create_statement(self, key_type: str) -> str:
        fields = ", ".join(f'"{name}" text' for name in self.fields)
        return f"create table if not exists {self.table} (ycsb_key {key_type} primary key, {fields})"

    def read(self, key: str, fields: Sequence[str] | None) -> Record | None:
        row = self.execute(f"{self._select(fields)} = {self.placeholder}", (key,)).fetchone()
        return None if row is None else dict(zip(fields or self.fields, row, strict=True))

    def scan(self, key: str, count: int, fields: Sequence[str] | None) -> Sequence[Record]:
        statement = f"{self._select(fields)} >= {self.placeholder} order by ycsb_key limit {self.placeholder}"
        rows = self.execute(statement, (key, count)).fetchall()
        return [dict(zip(fields or self.fields, row, strict=True)) for row in rows]

    def update(self, key: str, values: Record) -> bool:
        changes = ", ".join(f'"{name}" = {self.placeholder}' for name in values)
        statement = f"update {self.table} set {changes} where ycsb_key = {self.placeholder}"
        return bool(self.execute(statement, (*values.values(), key)).rowcount)

    def insert(self, key: str, values: Record) -> None:
        places = ", ".join([self.placeholder] * (len(values) + 1))
        statement = f"insert into {self.table} (ycsb_key, {quoted(values)}) values ({places})"
        self.execute(statement, (key, *values.values()))

    def delete(self, key: str) -> bool:
        return bool(
            self.execute(f"delete from {self.table} where ycsb_key = {self.placeholder}", (key,)).rowcount
        )

    def _select(self, fields: Sequence[str] | None) -> str:
        return f"select {quoted(fields) if fields else self.columns} from {self.table} where ycsb_key"
