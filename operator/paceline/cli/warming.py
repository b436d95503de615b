"""Fills cache entries without a run, for `paceline cache warm` and for a local run's eager caches."""

import json
import secrets
import time

from paceline.api.annotations import WARM, WarmRequest
from paceline.api.references import bind_value
from paceline.api.status.cache import DataCacheStatus, Entry, Grant
from paceline.api.validation import Invalid, Problem, validate
from paceline.cli import exits
from paceline.cli.exits import Stop
from paceline.cli.interrupts import Interrupts
from paceline.cli.manifests.envelopes import KINDS
from paceline.cli.manifests.project import Project
from paceline.cli.progress import ProgressDisplay
from paceline.client.protocol import Client
from paceline.engine.core.blobs import named_blobs
from paceline.engine.core.errors import Failure
from paceline.engine.core.state import Resource
from paceline.engine.tasks.programs import flatten, lookup_in
from paceline.reports.text import one_line

# A request expires unless it is renewed. This allows for a laptop's clock being minutes behind the cluster's.
_LEASE = 600.0
_RENEWAL = 60.0


async def warm_project(client: Client, project: Project, output: str) -> int:
    """Fill the entries that the project's Benchmarks need or, if it has none, each DataCache's default."""
    # `paceline run` imports this module too, and starts sooner without the table library.
    from paceline.cli.cache_entries import print_rows
    from paceline.reports.entries import entry_json

    requests = [] if project.runnable else [(name, WarmRequest()) for name in project.caches]
    for name, spec in project.runnable.items():
        lookup = lookup_in(flatten("workerParameters", spec.worker_parameters))
        for request in spec.caches:
            try:
                fields = {
                    "parameters": bind_value(request.parameters, lookup),
                    "nonIdentifying": request.non_identifying,
                }
                requests.append((request.recipe, validate(WarmRequest, fields)))
            except Invalid as error:
                raise Stop(exits.BAD_INPUT, f"{name}, cache {request.name}: {error}") from None
            except Failure as failure:
                problem = f"{name} prepares the parameters of its cache {request.name} only when it runs"
                raise Stop(exits.BAD_INPUT, f"{problem}: {failure.message}") from None
    display, interrupts, rows = ProgressDisplay(), Interrupts(), []
    await put_dependencies(client, project)
    for name, wanted in requests:
        entry, grant = await warm(client, name, wanted, display, interrupts)
        entry.users.remove(grant)
        how = (
            "was warm already" if grant.hit else "pulled from the remote cache" if entry.pulled else "filled"
        )
        display.note(f"{name}: {how}, key {entry.key:.12}")
        for warning in entry.remote.warnings if entry.remote and not grant.hit else ():
            display.note(one_line(f"{name}: warning: {warning.reason}: {warning.message}"), "yellow")
        rows.append(entry_json(name, entry) | {"hit": grant.hit})
    print_rows(rows, output)
    return exits.PASSED


async def put_dependencies(client: Client, project: Project) -> None:
    """Store what the project's runs depend on: its ConfigMaps, and its DataCaches with their bundles."""
    await _fetch_missing_blobs(client, project)
    for document in project.of_kind("ConfigMap", "DataCache"):
        await client.put(document.body, project.blobs)


async def _fetch_missing_blobs(client: Client, project: Project) -> None:
    """A spec that was read back from a cluster has `bundle`, but only the backend has that archive."""
    for document in project.of_kind(*KINDS):
        for reference in named_blobs(document.kind, document.body["spec"]):
            archive = project.blobs.get(reference.sha256) or await client.blob(reference.sha256)
            if archive is None:
                message = f"its bundle is {reference}, which is not stored here: replace bundle with include"
                raise Stop(exits.BAD_INPUT, document.locate(Problem(("spec",), message)))
            project.blobs[reference.sha256] = archive


async def warm(
    client: Client, name: str, request: WarmRequest, display: ProgressDisplay, interrupts: Interrupts
) -> tuple[Entry, Grant]:
    """Request an entry with an annotation on its DataCache, and wait until the entry is ready."""
    if await client.get("DataCache", name) is None:
        raise Stop(exits.BAD_INPUT, f"there is no DataCache {name}")
    annotation = f"{WARM}{secrets.token_hex(6)}"
    try:
        while not interrupts.requested:
            if (request.until or 0) < time.time() + _LEASE - _RENEWAL:
                request = request.model_copy(update={"until": time.time() + _LEASE})
                await client.annotate(name, {annotation: json.dumps(request.dump())})
            await client.changed()
            resource = await client.get("DataCache", name)
            if resource is None:
                raise Stop(exits.RUN_FAILED, f"the DataCache {name} was deleted")
            if found := _outcome(resource, annotation.partition("/")[2], display):
                return found
        raise Stop(exits.INTERRUPTED, "interrupted")
    finally:
        display.clear()
        if await client.get("DataCache", name):
            await client.annotate(name, {annotation: None})


def _outcome(cache: Resource, label: str, display: ProgressDisplay) -> tuple[Entry, Grant] | None:
    name, status = cache.name, DataCacheStatus.model_validate(cache.status)
    for entry in status.entries:
        if grant := next((user for user in entry.users if label in user.demand), None):
            return entry, grant
        if any(label in waiter for waiter in entry.waiters):
            if entry.phase == "Failed":
                raise Stop(exits.RUN_FAILED, f"filling {name} failed: {entry.reason}: {entry.message}")
            state = entry.message or (entry.progress and entry.progress.summary) or "starting"
            display.show(f"{name}: {state}", entry.progress)
    # The status message concerns this request if it starts with the request's label, or is about the spec.
    message = (status.message or "").removeprefix(f"{label}: ")
    if status.observed_generation == cache.generation and (
        message != (status.message or "") or message.startswith("spec")
    ):
        stalled = next(
            (each for each in status.conditions if (each.type, each.status) == ("Stalled", "True")), None
        )
        if stalled:
            raise Stop(exits.BY_REASON.get(stalled.reason, exits.RUN_FAILED), f"{name}: {message}")
        display.show(f"{name}: {message}")
    return None
