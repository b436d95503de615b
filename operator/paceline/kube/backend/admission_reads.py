"""Reads which runs hold or wait for exclusive groups and workers, from the store or the API server."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from paceline.controller.clock import Clock
from paceline.engine.core.reads import AdmissionQueue, OrphanPod, ReadAdmissionQueue
from paceline.engine.core.state import Resource
from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.informer.catch_up import CatchUp
from paceline.kube.informer.store import Store
from paceline.kube.resources.metadata import BENCHMARK, EXCLUSIVE, OWNER
from paceline.kube.resources.pod_status import POD_END_PHASES, may_run


class AdmissionReader:
    """Neither its requests nor its work in memory grow with the number of runs that wait."""

    def __init__(self, api: Api, store: Store, watched: Sequence[str], clock: Clock) -> None:
        self._api = api
        self._store = store
        self._watched = watched
        self._clock = clock
        self._catch_up = CatchUp(api, store)

    async def read(self, asker: Resource, read: ReadAdmissionQueue) -> AdmissionQueue:
        namespace, queue = None if read.budget else asker.namespace, self._store.queue
        within: Sequence[str | None] = self._watched if read.budget and self._watched else [namespace]
        if read.after:
            reach = partial(self._catch_up.reach, asker=asker, version=int(read.after))
            await _in_each(within, asker, reach)
        # Runs are read before pods. A run that is deleted in between then counts either as a holder or
        # through its orphaned pods, and is never missed.
        holders = queue.holders()
        runs = queue.competitors(asker, read.group, read.budget, self._orphaned(namespace, holders))
        if read.after:
            await _in_each(within, asker, partial(self._refresh_pods, holders=holders))
        if namespace:
            runs = [run for run in runs if run.namespace == namespace]
        return AdmissionQueue(tuple(runs), tuple(self._orphans(namespace, holders)))

    async def _refresh_pods(self, namespace: str | None, holders: set[str]) -> None:
        """Lists only the metadata of running pods, and fetches those that the store lacks."""
        alive = ",".join(f"status.phase!={phase}" for phase in POD_END_PHASES)
        query = {"labelSelector": f"{OWNER},{BENCHMARK}", "fieldSelector": alive}
        path = kinds.POD.path(namespace)
        listed = await self._api.request("GET", path, query=query, accept=kinds.ONLY_METADATA)
        for meta in (item["metadata"] for item in json.loads(listed)["items"] or ()):
            owner = meta["labels"][OWNER]
            known = self._store.children(kinds.POD, meta["namespace"], owner)
            if owner not in holders and meta["name"] not in known:
                await self._store.refresh(kinds.POD, meta["namespace"], meta["name"], owner)

    def _orphans(self, namespace: str | None, holders: set[str]) -> list[OrphanPod]:
        pods = self._store.pods_of_others(namespace, holders)
        return [
            OrphanPod(meta["namespace"], meta["labels"][BENCHMARK], meta["labels"].get(EXCLUSIVE))
            for meta in (pod["metadata"] for pod in pods if may_run(pod, self._clock.time()))
            if BENCHMARK in meta["labels"]
        ]

    def _orphaned(self, namespace: str | None, holders: set[str]) -> set[tuple[str, str | None]]:
        return {(each.namespace, each.group) for each in self._orphans(namespace, holders)}


async def _in_each(
    namespaces: Sequence[str | None], asker: Resource, read: Callable[[str | None], Awaitable[None]]
) -> None:
    """Skips a namespace that the operator may not read, such as a deleted one: no run is admitted there."""
    outcomes = await asyncio.gather(*map(read, namespaces), return_exceptions=True)
    for namespace, error in zip(namespaces, outcomes, strict=True):
        refused = isinstance(error, ApiError) and error.status == 403
        if error and not (refused and namespace not in (None, asker.namespace)):
            raise error
