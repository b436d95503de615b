"""Lets `list`, `logs` and `artifacts` read from the backend, or else from the archive."""

import asyncio
from collections.abc import Awaitable, Callable

from paceline.cli.archive.contents import show_archived_artifacts, show_archived_logs
from paceline.cli.archive.finding import find_archived
from paceline.cli.archive.listing import list_archived
from paceline.cli.artifacts import Selection, show_artifacts
from paceline.cli.listing import list_runs
from paceline.cli.logs import show_logs
from paceline.cli.run_names import NoSuchRun
from paceline.cli.targets import Target, with_client
from paceline.client.protocol import Client


def runs(name: str | None, target: Target, output: str, *, steps: bool) -> int:
    async def archived(place: Target, missing: NoSuchRun | None) -> int:
        return list_archived(name, place, output, steps=steps, missing=missing)

    return _read(name, target, lambda client: list_runs(client, name, target, output, steps=steps), archived)


def logs(run: str, label: str | None, worker: int | None, target: Target) -> int:
    async def archived(place: Target, missing: NoSuchRun | None) -> int:
        return show_archived_logs(find_archived(run, place, missing), label, worker, place)

    return _read(run, target, lambda client: show_logs(client, run, label, worker, target), archived)


def artifacts(run: str, selection: Selection, target: Target) -> int:
    async def archived(place: Target, missing: NoSuchRun | None) -> int:
        return await show_archived_artifacts(find_archived(run, place, missing), selection, place)

    return _read(run, target, lambda client: show_artifacts(client, run, selection, target), archived)


def _read(
    reference: str | None,
    target: Target,
    from_backend: Callable[[Client], Awaitable[int]],
    from_archive: Callable[[Target, NoSuchRun | None], Awaitable[int]],
) -> int:
    async def alone() -> int:
        return await from_archive(target, None)

    async def in_turn(client: Client) -> int:
        try:
            return await from_backend(client)
        except NoSuchRun as missing:
            return await from_archive(target.within(client), missing)

    return asyncio.run(alone()) if target.only_archive_has(reference) else with_client(target, in_turn)
