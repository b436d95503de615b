"""Answering `ReadTables` on any backend, with only one step's result in memory at a time."""

import asyncio

from paceline.api.results.suite_table import VariantTable
from paceline.controller.backend import Backend
from paceline.engine.core.damaged_records import DamagedRecord
from paceline.engine.core.reads import ReadTables
from paceline.engine.core.state import Resource
from paceline.engine.suite.table import rows_in
from paceline.results.compare.suite_table import combined


async def read_tables(backend: Backend, resource: Resource, read: ReadTables) -> list[VariantTable]:
    tables = []
    for results in read.results:
        measured = []
        for record in results:
            try:
                measured.append(rows_in(await backend.read(resource, record)))
            except DamagedRecord:
                continue
            await asyncio.sleep(0)  # a local read does not let other work run
        tables.append(combined(measured, read.repetitions, read.most_rows))
    return tables
