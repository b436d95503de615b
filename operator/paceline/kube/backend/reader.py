"""Reads the cluster for the engine, from the store where it can and from the API server where it must."""

from dataclasses import replace
from functools import partial
from typing import Any

from paceline.api.base import Json
from paceline.controller.clock import Clock
from paceline.engine.core import reads
from paceline.engine.core.causes import Cause
from paceline.engine.core.state import Child, ObservedTask, Read, Resource
from paceline.engine.tasks.addresses import ChooseAddresses
from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.client import Api
from paceline.kube.apiclient.kinds import ApiResource
from paceline.kube.backend.admission_reads import AdmissionReader
from paceline.kube.diagnosis.events import Events
from paceline.kube.diagnosis.rate_limit import DiagnosisRateLimiter
from paceline.kube.diagnosis.start_obstacles import diagnose_start, evident_obstacle, held_up, plain_wait
from paceline.kube.informer.store import Store
from paceline.kube.resources import pod_status
from paceline.kube.resources.configmap_records import read_record
from paceline.kube.resources.metadata import ADDRESS, OWNER, TASK, belongs_to
from paceline.kube.resources.objects import SDK_SCOPE
from paceline.kube.resources.pod_logs import tails
from paceline.kube.resources.storage_classes import storage_capabilities

CHILD_KINDS = {
    "task": kinds.JOB,
    "record": kinds.CONFIG_MAP,
    "volume": kinds.CLAIM,
    "snapshot": kinds.SNAPSHOT,
    "benchmark": kinds.BENCHMARK,
}


class Reader:
    """Finds a resource's children, and answers the engine's reads about them."""

    def __init__(self, api: Api, store: Store, namespaces: tuple[str, ...], clock: Clock) -> None:
        self._clock = clock
        self._admission = AdmissionReader(api, store, namespaces, clock)
        self._api = api
        self._store = store
        self._diagnoses = DiagnosisRateLimiter(clock)
        self._events = Events(api, clock)

    def children(self, kind: ApiResource, owner: Resource) -> dict[str, Child]:
        found = {name: pod_status.child(body) for name, body in self._owned(kind, owner).items()}
        return {name: child for name, child in found.items() if child.scope != SDK_SCOPE}

    def tasks(self, owner: Resource) -> dict[str, ObservedTask]:
        services, found = self._store.children(kinds.SERVICE, owner.namespace, owner.uid), {}
        for name, job in self._owned(kinds.JOB, owner).items():
            lasting = job["metadata"]["labels"].get(ADDRESS)
            service = services.get(lasting or name)
            # A lasting address's Service was checked before the Job was created.
            if service and not lasting and not belongs_to(service, job["metadata"]["uid"]):
                service = None
            pods = self.pods(owner, name)
            state = pod_status.task_state(job, pods, service)
            if not (
                state.deleting
                and pods
                and all(pod_status.is_stuck_terminating(pod, self._clock.time()) for pod in pods)
            ):
                found[name] = state
        return found

    def benchmarks(self, suite: Resource) -> dict[str, Resource]:
        peers = self._store.peers(suite.namespace) if suite.kind == "BenchmarkSuite" else ()
        return {peer.name: peer for peer in peers if peer.kind == "Benchmark" and peer.suite == suite.uid}

    def pods(self, owner: Resource, task: str) -> list[Json]:
        job = self._owned(kinds.JOB, owner).get(task)
        pods = self._store.children(kinds.POD, owner.namespace, owner.uid).values()
        return [pod for pod in pods if belongs_to(pod, job["metadata"]["uid"])] if job else []

    def has_ended(self, owner: Resource, task: str) -> bool:
        """Whether each of the task's workers has a pod, in which nothing runs or will run."""
        job, pods = self._owned(kinds.JOB, owner).get(task), self.pods(owner, task)
        if job is None or not all(map(pod_status.all_containers_terminated, pods)):
            return False
        return set(map(pod_status.index_of, pods)) >= set(range(job["spec"]["completions"]))

    def node(self, owner: Resource, task: str) -> str | None:
        """The node of any one of the task's pods, or None if none is scheduled."""
        return next(filter(None, (pod["spec"]["nodeName"] for pod in self.pods(owner, task))), None)

    async def read(self, owner: Resource, read: Read[Any]) -> Any:
        match read:
            case reads.ReadRecord(name=name, owner=uid):
                return await read_record(self._api, owner.namespace, name, uid)
            case reads.ReadBenchmarks():
                return self.benchmarks(owner)
            case reads.ReadLogs(task=task, indexes=indexes, tail_bytes=size):
                wanted = set(indexes)
                pods = [pod for pod in self.pods(owner, task) if pod_status.index_of(pod) in wanted]
                return await tails(self._api, pods, size)
            case reads.ReadObstacle(task=task, reported=reported):
                return await self._obstacle(owner, task, reported)
            case reads.ReadOrphans(owner=uid):
                orphans = self._store.children(kinds.POD, owner.namespace, uid).values()
                return any(pod_status.may_run(pod, self._clock.time()) for pod in orphans)
            case reads.ReadAdmissionQueue():
                return await self._admission.read(owner, read)
            case ChooseAddresses(wanted=wanted):
                return [
                    pod_status.address_of(each.name, owner.namespace, dict(each.ports)) for each in wanted
                ]
            case reads.ReadStorage():
                return await storage_capabilities(self._api, read)
            case reads.Refresh(kind=kind, name=name):
                return await self._refresh(owner, (CHILD_KINDS | kinds.RESOURCES)[kind], name)

    def _owned(self, kind: ApiResource, owner: Resource) -> dict[str, Json]:
        labelled = self._store.children(kind, owner.namespace, owner.uid)
        return {name: body for name, body in labelled.items() if belongs_to(body, owner.uid)}

    async def _refresh(self, owner: Resource, kind: ApiResource, name: str) -> None:
        if await self._store.refresh(kind, owner.namespace, name, owner.uid) and kind == kinds.JOB:
            selector = f"{OWNER}={owner.uid},{TASK}={name}"
            for pod in await self._api.list(kinds.POD, owner.namespace, labelSelector=selector):
                self._store.put(kinds.POD, pod)

    async def _obstacle(self, owner: Resource, task: str, reported: frozenset[int]) -> Cause | None:
        job, pods = self._owned(kinds.JOB, owner).get(task), self.pods(owner, task)
        if job is None:
            return None
        look = partial(diagnose_start, self._api, self._events, self._clock, job, pods, reported)
        pending = held_up(pods, reported)
        subject = pending[0]["metadata"]["uid"] if pending else ""
        if cause := await self._diagnoses.answer(task, look, subject, evident_obstacle(pending)):
            return cause
        # No cause is known yet, but the task may time out before its next diagnosis, or while a gate is still
        # running. So this says what it waits for.
        wait = plain_wait(job, pods, pending or held_up(pods, frozenset()))
        return wait and replace(wait, brief=True)
