"""Connects the engine to Kubernetes: it observes objects, commits statuses and applies actions."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Any

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.controller.clock import Clock
from paceline.engine.core import actions
from paceline.engine.core.causes import Cause
from paceline.engine.core.reads import (
    AcquireStartSlot,
    CheckBlob,
    ReadFiles,
    ReadObstacle,
    ReadPortClosed,
    ReadUsage,
)
from paceline.engine.core.state import Child, ObjectRef, ObservedState, Platform, Read, Resource
from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kinds import ApiResource
from paceline.kube.backend import closed_ports
from paceline.kube.backend.blob_checks import BlobChecks
from paceline.kube.backend.blob_collector import BlobCollector
from paceline.kube.backend.blob_writer import BlobWriter
from paceline.kube.backend.creation_refused import CreationRefused
from paceline.kube.backend.pod_metrics import PodMetricsSampler
from paceline.kube.backend.reader import CHILD_KINDS, Reader
from paceline.kube.backend.start_limiter import StartLimiter
from paceline.kube.diagnosis.refusals import refusal_of
from paceline.kube.informer.named_config_maps import NamedConfigMaps
from paceline.kube.informer.store import Store, ref_of
from paceline.kube.resources import configmap_records, objects
from paceline.kube.resources.blob_reads import read_blob
from paceline.kube.resources.metadata import belongs_to, controller_of
from paceline.kube.resources.pod_template import needs_sdk, what_it_lacks
from paceline.kube.settings import Settings

# A refused creation is reported to the engine for this many seconds. Then it is tried again, since a quota
# may have been raised.
_REFUSAL_TTL = 15.0
log = logging.getLogger(__name__)


class KubeBackend:
    """Implements the controller's Backend with Jobs, ConfigMaps, claims and snapshots."""

    def __init__(
        self, api: Api, store: Store, settings: Settings, wake: Callable[[ObjectRef], None], clock: Clock
    ) -> None:
        self._clock = clock
        self._api = api
        self._store = store
        self._reader = Reader(api, store, settings.namespaces, clock)
        self._config_maps = NamedConfigMaps(api, settings.namespaces, wake)
        self._blob_checks = BlobChecks(api, store, settings.blob_cap)
        self._blob_collector = BlobCollector(api, store, settings.blob_cap, clock)
        self._blob_writer = BlobWriter(api, store, settings.blob_cap, self._create)
        self._usage = PodMetricsSampler(api, clock)
        self._start_limiter = StartLimiter(settings.starting_per_node or 0, wake, self._reader.node)
        self._settings = settings
        self._wake = wake
        self._platform = Platform(
            barrier_lead=0.15,
            progress_interval=2.0,
            fill_grace_period=20.0,
            end_lag=5.0,
            up_since=self._clock.time(),
            cache_cap=settings.cache_cap,
            worker_budget=settings.worker_budget,
            starting_per_node=settings.starting_per_node,
            cluster_assigns_user=settings.cluster_assigns_user,
        )
        self._refusals: dict[ObjectRef, dict[str, tuple[Cause, float]]] = {}
        self._needs_refresh: set[ObjectRef] = set()

    async def watch(self) -> None:
        """Runs beside the controller: it watches the ConfigMaps that specs name, and collects blobs."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._config_maps.watch())
            group.create_task(self._blob_collector.run())

    async def read_blob(self, namespace: str, sha256: str) -> bytes | None:
        return await read_blob(self._api, namespace, sha256)

    async def observe(self, ref: ObjectRef) -> ObservedState | None:
        if ref in self._needs_refresh:
            await self._store.refresh(kinds.RESOURCES[ref.kind], ref.namespace, ref.name)
            self._needs_refresh.discard(ref)
        resource = self._store.resource(ref)
        if resource is None:
            self._refusals.pop(ref, None)
            self._start_limiter.release(ref)
            self._config_maps.forget(ref)
            return None
        tasks = self._reader.tasks(resource)
        self._start_limiter.observe(resource, tasks)
        return ObservedState(
            resource=resource,
            platform=self._platform,
            tasks=tasks,
            records=self._reader.children(kinds.CONFIG_MAP, resource),
            volumes=self._reader.children(kinds.CLAIM, resource),
            snapshots=self._reader.children(kinds.SNAPSHOT, resource),
            benchmarks={
                name: Child(each.uid, each.scope) for name, each in self._reader.benchmarks(resource).items()
            },
            refusals={
                name: cause
                for name, (cause, until) in self._refusals.get(ref, {}).items()
                if until > self._clock.monotonic()
            },
            peers=self._store.peers_of(resource),
        )

    async def read(self, resource: Resource, read: Read[Any]) -> Any:
        if isinstance(read, ReadUsage):
            return self._usage.so_far(read.round)
        if isinstance(read, ReadFiles):
            return await self._config_maps.read(ref_of(resource), read.name)
        if isinstance(read, CheckBlob):
            return await self._blob_checks.check(resource.namespace, read.blob)
        if isinstance(read, AcquireStartSlot):
            return self._start_limiter.acquire(resource, read)
        if isinstance(read, ReadPortClosed):
            return await closed_ports.is_closed(self._reader.pods(resource, read.task), read.port)
        answer = await self._reader.read(resource, read)
        if (
            isinstance(read, ReadObstacle)
            and answer
            and self._keeps_no_node_busy(resource, read.task, answer)
        ):
            self._start_limiter.give_up(ref_of(resource), read.task)
        return answer

    def _keeps_no_node_busy(self, owner: Resource, task: str, obstacle: Cause) -> bool:
        """Whether the task can give up its start slot.

        One with a fault can. One that is merely slow can only if it has been without a node for some time.
        """
        return not obstacle.slow or not (obstacle.brief or self._reader.node(owner, task))

    async def commit(self, resource: Resource, status: Json) -> bool:
        kind, ref = kinds.RESOURCES[resource.kind], ref_of(resource)
        meta = {"name": resource.name, "uid": resource.uid, "resourceVersion": resource.version}
        # If no response comes, the write may or may not have taken effect, so the next reconcile reads the
        # resource from the API server.
        self._needs_refresh.add(ref)
        try:
            path = f"{kind.path(resource.namespace, resource.name)}/status"
            self._store.put(
                kind, await self._api.json("PUT", path, kind.stub() | {"metadata": meta, "status": status})
            )
        except ApiError as error:
            if error.status in (404, 409):
                return False
            raise
        self._needs_refresh.discard(ref)
        return True

    async def apply(self, resource: Resource, action: actions.Action) -> None:
        match action:
            case actions.RecordEvent():
                await self._record_event(resource, action)
            case actions.Delete():
                await self._delete(resource, action)
            case actions.SampleUsage(round=round_, systems=systems):
                pods = {
                    system: pod["metadata"]["name"]
                    for system, task in systems.items()
                    for pod in self._reader.pods(resource, task)
                }
                self._usage.sample_if_due(round_, resource.namespace, pods)
            case actions.StopTask(name=name):
                await self._stop(resource, name)
            case actions.CancelBenchmark():
                await self._cancel(resource, action)
            case _:
                name = action.spec.name if isinstance(action, actions.CreateTask) else action.name
                ref = ref_of(resource)
                earlier = self._refusals.get(ref, {}).pop(name, None)
                try:
                    await self._make(resource, action)
                except CreationRefused as refused:
                    self._start_limiter.give_up(ref, name)
                    self._refusals.setdefault(ref, {})[name] = (
                        refused.cause,
                        self._clock.monotonic() + _REFUSAL_TTL,
                    )
                    if earlier is None or earlier[1] <= self._clock.monotonic():
                        self._wake(ref)

    async def _make(self, owner: Resource, action: actions.Creation) -> None:
        match action:
            case actions.CreateTask():
                await self._create_task(owner, action)
            case actions.WriteRecord():
                for config_map in await configmap_records.pack(owner, action):
                    await self._create(owner, kinds.CONFIG_MAP, config_map)
            case actions.WriteBlobs():
                await self._blob_writer.write(owner, action)
                await self.apply(owner, action.then)
            case actions.CreateVolume():
                await self._create(owner, kinds.CLAIM, objects.claim(owner, action))
            case actions.CreateSnapshot():
                await self._create(owner, kinds.SNAPSHOT, objects.snapshot(owner, action))
            case actions.CreateBenchmark():
                await self._create(owner, kinds.BENCHMARK, objects.benchmark(owner, action))

    async def _create_task(self, owner: Resource, action: actions.CreateTask) -> None:
        program, sdk = action.spec.program, None
        if lack := program and what_it_lacks(program, action.spec.image):
            raise CreationRefused(Cause(Reason.INVALID_SPEC, lack, final=True))
        if needs_sdk(action.spec, self._settings):
            sdk = (await self._create(owner, kinds.CONFIG_MAP, objects.sdk_config_map(owner)))["metadata"][
                "name"
            ]
        server = action.spec.server
        if server and server.lasting:
            await self._create(owner, kinds.SERVICE, objects.service(owner, action, server))
        job = await self._create(owner, kinds.JOB, objects.job(owner, action, self._settings, sdk))
        if server and not server.lasting:
            await self._create(
                owner, kinds.SERVICE, objects.service(owner, action, server, job["metadata"]["uid"])
            )

    async def _create(self, owner: Resource, kind: ApiResource, body: Json) -> Json:
        """Creates a child, or returns the one that an earlier attempt created."""
        name = body["metadata"]["name"]
        found = self._store.children(kind, owner.namespace, owner.uid).get(name)
        try:
            found = found or await self._api.create(kind, owner.namespace, body)
        except ApiError as error:
            if refusal := refusal_of(error):
                raise CreationRefused(refusal) from None
            if error.status != 409 or not (found := await self._api.get(kind, owner.namespace, name)):
                raise
        if not belongs_to(found, controller_of(body)["uid"]):
            raise CreationRefused(Cause(Reason.NAME_TAKEN, f"the {kind.name} {name} exists, and is not ours"))
        self._store.put(kind, found)
        return found

    async def _delete(self, owner: Resource, action: actions.Delete) -> None:
        kind = CHILD_KINDS[action.kind]
        foreground = kind == kinds.JOB and self._needs_foreground_delete(owner, action.name)
        policy = "Foreground" if foreground else "Background"
        options = {"preconditions": {"uid": action.uid}, "propagationPolicy": policy}
        try:
            await self._api.request("DELETE", kind.path(owner.namespace, action.name), options)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
        await self._store.refresh(kind, owner.namespace, action.name, owner.uid)

    def _needs_foreground_delete(self, owner: Resource, task: str) -> bool:
        """Whether the Job must remain until its pods are gone.

        The engine takes a Job's absence to mean that its processes have ended and, for a fill, that its
        volume is unmounted. Foreground deletion ensures that, but costs the cluster many requests.
        """
        return owner.kind == "DataCache" or not self._reader.has_ended(owner, task)

    async def _stop(self, owner: Resource, task: str) -> None:
        """Stops pods gracefully by lowering their deadline. Deleting them would discard their exit codes."""
        for pod in self._reader.pods(owner, task):
            if pod["spec"]["activeDeadlineSeconds"] != 1:
                patch = {"metadata": {"uid": pod["metadata"]["uid"]}, "spec": {"activeDeadlineSeconds": 1}}
                stopped = await self._api.patch(kinds.POD, owner.namespace, pod["metadata"]["name"], patch)
                self._store.put(kinds.POD, stopped)

    async def _cancel(self, suite: Resource, action: actions.CancelBenchmark) -> None:
        patch = {"metadata": {"uid": action.uid}, "spec": {"cancel": 1}}
        try:
            await self._api.patch(kinds.BENCHMARK, suite.namespace, action.name, patch)
        except ApiError as error:
            if error.status not in (404, 409, 422):  # it is gone, or its name now has another UID
                raise
        await self._store.refresh(kinds.BENCHMARK, suite.namespace, action.name)

    async def _record_event(self, owner: Resource, action: actions.RecordEvent) -> None:
        log.info(
            "%s %s/%s: %s: %r", owner.kind, owner.namespace, owner.name, action.reason, action.message[:300]
        )
        # Events are best effort, and the status says the same.
        with contextlib.suppress(ApiError):
            await self._api.create(
                kinds.EVENT, owner.namespace, objects.event(owner, action, self._clock.time())
            )
