"""Follows the upload to `spec.archive`, after a run's result has been printed. It changes no exit code."""

import asyncio

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.status.archive import ArchiveStatus
from paceline.cli.running.runner import Runner
from paceline.client.protocol import RequestError
from paceline.engine.core.state import Kind
from paceline.reports.text import one_line

_CLUSTER_PATIENCE = 60.0
_OPERATOR_GOES_ON = "The operator goes on trying, and the Archived condition shows how that ends."
_NEXT_RUN_TRIES = "The next run tries again, and so does: paceline archive sync"


async def follow_upload(runner: Runner, kind: Kind, name: str, number: int) -> None:
    """Locally this waits for the retries, which end with the CLI. On a cluster it waits for one attempt."""
    try:
        if last_words := await _follow(runner, kind, name, number):
            runner.display.note(one_line(f"{name}: {last_words}"))
    except RequestError as error:
        runner.display.note(one_line(f"{name}: whether run {number} was archived is not known: {error}"))
    finally:
        runner.display.clear()


async def _follow(runner: Runner, kind: Kind, name: str, number: int) -> str | None:
    client, cluster, warned = runner.client, runner.target.cluster, set[str]()
    clock = asyncio.get_running_loop().time
    deadline = clock() + _CLUSTER_PATIENCE

    def warn(message: str) -> None:
        if message not in warned:
            warned.add(message)
            runner.display.note(one_line(f"{name}: warning: {message}"), "yellow")

    while (resource := await client.get(kind, name)) and resource.status.get("archive"):
        settings: Json = resource.spec.get("archive") or {}
        state = ArchiveStatus.model_validate(resource.status["archive"])
        if state.lost and (state.lost.run == number or not cluster):
            warn(state.lost.message)
        if number not in state.waiting:
            lost = state.lost and state.lost.run == number
            return None if lost or not settings else f"run {number} is archived in {settings['url']}"
        # Until this run's upload has failed, a reason may be left from an earlier run's.
        failed = state.failures or state.reason == Reason.INVALID_SPEC
        if cluster:
            leaving = bool(failed) or runner.interrupts.requested or clock() > deadline
        else:
            # A scheduled suite's next run puts the retries off until it has ended.
            no_retry = runner.interrupts.requested or not state.retry_at or resource.status["run"] > number
            leaving = bool(failed) and not state.upload and no_retry
        if state.reason and (failed or leaving):
            warn(f"{state.reason}: {state.message}")
        if leaving:
            return f"run {number} is not archived yet. {_OPERATOR_GOES_ON if cluster else _NEXT_RUN_TRIES}"
        runner.display.show(f"{name}: archiving run {number}")
        await client.changed()
    return None
