"""The operator's cache of Paceline's resources and their children."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import Callable, Container, Mapping
from typing import cast

from paceline.api.base import Json
from paceline.engine.benchmark.queue import admission_of, admitted
from paceline.engine.core.affected_peers import affected_peers
from paceline.engine.core.state import Kind as ResourceKind
from paceline.engine.core.state import ObjectRef, Resource
from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kinds import ApiResource
from paceline.kube.informer.queue_index import QueueIndex
from paceline.kube.informer.queue_order import QueueOrder
from paceline.kube.resources.blob_config_maps import BYTES, CAP, INDEXES
from paceline.kube.resources.metadata import OWNER, as_resource
from paceline.kube.resources.pod_status import POD_END_PHASES, with_worker_state, worker_state

CHILDREN = (kinds.JOB, kinds.POD, kinds.SERVICE, kinds.CONFIG_MAP, kinds.CLAIM, kinds.SNAPSHOT)
_TOMBSTONES = 20_000
_KEPT_METADATA = (
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "labels",
    "ownerReferences",
    "creationTimestamp",
    "deletionTimestamp",
)


def ref_of(resource: Resource) -> ObjectRef:
    return ObjectRef(resource.kind, resource.namespace, resource.name)


class Store:
    """Holds the newest known version of each object, and wakes the resources that a change concerns.

    Watches, lists and the operator's own writes all feed it, in any order. It never goes back to an older
    resourceVersion, and it remembers deleted UIDs so that a late event cannot bring an object back.
    """

    def __init__(self, api: Api, wake: Callable[[ObjectRef], None]) -> None:
        self._api = api
        self._wake = wake
        self.blobs_changed = asyncio.Event()
        """Set when a blob's index or a published cap comes or goes. Neither has an owner to wake."""
        self._resources: dict[str, dict[ObjectRef, Resource]] = {}
        self._shared: dict[str, dict[ObjectRef, Resource]] = {}
        self.queue = QueueOrder()
        self._waiting = QueueIndex()
        self._refs: dict[str, ObjectRef] = {}
        self._deleting: set[str] = set()
        self._children: dict[tuple[ApiResource, str, str], dict[str, Json]] = {}
        self._pods: dict[tuple[ApiResource, str, str], dict[str, Json]] = {}
        """The pods among `_children`, most of which are the records of runs that wait or have ended."""
        self._pod_owners: dict[str, str] = {}
        self._tombstones: OrderedDict[str, None] = OrderedDict()

    def resource(self, ref: ObjectRef) -> Resource | None:
        """A resource that is being deleted counts as gone, since recreating its children would delay that."""
        resource = self._resources.get(ref.namespace, {}).get(ref)
        return None if resource is None or resource.uid in self._deleting else resource

    def peers(self, namespace: str) -> tuple[Resource, ...]:
        return tuple(
            peer for peer in self._resources.get(namespace, {}).values() if peer.uid not in self._deleting
        )

    def peers_of(self, resource: Resource) -> tuple[Resource, ...]:
        """The resources that this one's reconcile may look at.

        A Benchmark's peers exclude other Benchmarks: there can be many, and they affect each other only
        through the admission queue.
        """
        if resource.kind != "Benchmark":
            return self.peers(resource.namespace)
        shared = self._shared.get(resource.namespace, {}).values()
        return tuple(peer for peer in shared if peer.uid not in self._deleting)

    def resources(self) -> list[Resource]:
        """The resources of every namespace."""
        return [peer for namespace in self._resources for peer in self.peers(namespace)]

    def size(self, namespace: str) -> int:
        """How many resources the namespace has."""
        return len(self._resources.get(namespace, ()))

    def version(self, ref: ObjectRef) -> int:
        """The newest known resourceVersion, or -1 if there is no such resource."""
        resource = self._resources.get(ref.namespace, {}).get(ref)
        return int(resource.version) if resource else -1

    def pods_of_others(self, namespace: str | None, owners: set[str]) -> list[Json]:
        return [
            pod
            for (_, within, owner), pods in self._pods.items()
            if namespace in (None, within) and owner not in owners
            for pod in pods.values()
        ]

    def children(self, kind: ApiResource, namespace: str, owner: str) -> Mapping[str, Json]:
        """The objects of one kind that are labelled with this owner's UID, by name."""
        return self._children.get((kind, namespace, owner), {})

    def blob_indexes(self, namespace: str) -> list[Json]:
        """The ConfigMaps that each stand for a bundle or for a round's artifacts, and give its size."""
        return [
            each
            for (kind, within, owner), children in self._children.items()
            if kind == kinds.CONFIG_MAP and within == namespace and owner != CAP
            for each in children.values()
            if BYTES in each["metadata"]["labels"]
        ]

    def namespaces_with(self, kind: ApiResource, owners: Container[str]) -> set[str]:
        return {namespace for each, namespace, owner in self._children if each == kind and owner in owners}

    def pod(self, namespace: str, name: str, uid: str) -> Json | None:
        return self.children(kinds.POD, namespace, self._pod_owners.get(uid, "")).get(name)

    def put(self, kind: ApiResource, body: Json) -> None:
        meta = body["metadata"]
        if meta["uid"] in self._tombstones:
            return
        if kind.name in kinds.RESOURCES:
            self._put_resource(as_resource(body | kind.stub()), deleting="deletionTimestamp" in meta)
        elif owner := (meta.get("labels") or {}).get(OWNER):
            siblings = self._children.setdefault((kind, meta["namespace"], owner), {})
            old = siblings.get(meta["name"])
            if old is None or version_of(old) < version_of(body):
                new = siblings[meta["name"]] = _trimmed(kind, body)
                if kind == kinds.POD:
                    self._pods[kind, meta["namespace"], owner] = siblings
                    self._pod_owners.pop(old["metadata"]["uid"] if old else "", None)
                    self._pod_owners[meta["uid"]] = owner
                # A pod changes a dozen times in its life, and only about three of those matter to the engine.
                if not (kind == kinds.POD and old and worker_state(old) == worker_state(new)):
                    self._wake_owner(owner)
                if kind == kinds.POD and new["status"].get("phase") in POD_END_PHASES:
                    self._pod_ended(owner)

    def drop(self, kind: ApiResource, body: Json) -> None:
        meta = body["metadata"]
        self._tombstones[meta["uid"]] = None
        self._pod_owners.pop(meta["uid"], None)
        if len(self._tombstones) > _TOMBSTONES:
            self._tombstones.popitem(last=False)
        if kind.name in kinds.RESOURCES:
            if ref := self._refs.pop(meta["uid"], None):
                self._deleting.discard(meta["uid"])
                self._shared.get(ref.namespace, {}).pop(ref, None)
                self._changed(self._resources[ref.namespace].pop(ref), None)
            return
        key = (kind, meta["namespace"], (meta.get("labels") or {}).get(OWNER, ""))
        old = self._children.get(key, {}).get(meta["name"])
        if old and old["metadata"]["uid"] == meta["uid"]:
            del self._children[key][meta["name"]]
            if not self._children[key]:
                del self._children[key]
                self._pods.pop(key, None)
            self._wake_owner(key[2])
            if kind == kinds.POD and old["status"].get("phase") not in POD_END_PHASES:
                self._pod_ended(key[2])

    async def refresh(self, kind: ApiResource, namespace: str, name: str, owner: str = "") -> Json | None:
        """Reads one object from the API server, and updates the store with the result."""
        if kind.name in kinds.RESOURCES:
            old = self._resources.get(namespace, {}).get(
                ObjectRef(cast(ResourceKind, kind.name), namespace, name)
            )
            known = {"metadata": {"name": name, "uid": old.uid}} if old else None
        else:
            known = self.children(kind, namespace, owner).get(name)
        live = await self._api.get(kind, namespace, name)
        if live:
            self.put(kind, live)
        elif known:
            self.drop(kind, known)
        return live

    async def resync(self, kind: ApiResource, namespace: str | None) -> int:
        """Lists one kind again, and returns the newest resourceVersion among its objects.

        This is needed because a watch misses what is deleted while it is disconnected.
        """
        known = self._known(kind, namespace)
        query = {"labelSelector": OWNER} if kind in CHILDREN else {}
        accept = kinds.ONLY_METADATA if kind == kinds.CONFIG_MAP else "application/json"
        try:
            content = await self._api.request("GET", kind.path(namespace), query=query, accept=accept)
            listed = json.loads(content)["items"] or []
        except ApiError as error:
            if kind != kinds.SNAPSHOT or error.status != 404:
                raise
            listed = []
        alive = {body["metadata"]["uid"] for body in listed}
        for body in known:
            if body["metadata"]["uid"] not in alive:
                self.drop(kind, body)
        for body in listed:
            self.put(kind, body)
        return max(map(version_of, listed), default=0)

    def _known(self, kind: ApiResource, namespace: str | None) -> list[Json]:
        if kind in CHILDREN:
            found = (
                named
                for key, named in self._children.items()
                if key[0] == kind and namespace in (None, key[1])
            )
            return [body for named in found for body in named.values()]
        groups = self._resources.values() if namespace is None else [self._resources.get(namespace, {})]
        resources = (each for group in groups for each in group.values() if each.kind == kind.name)
        return [{"metadata": {"name": each.name, "uid": each.uid}} for each in resources]

    def _put_resource(self, new: Resource, *, deleting: bool) -> None:
        ref = ref_of(new)
        old = self._resources.setdefault(ref.namespace, {}).get(ref)
        if old and int(old.version) >= int(new.version):
            return
        if old and old.uid != new.uid:
            del self._refs[old.uid]
        self._resources[ref.namespace][ref], self._refs[new.uid] = new, ref
        if new.kind != "Benchmark":
            self._shared.setdefault(ref.namespace, {})[ref] = new
        if deleting:
            self._deleting.add(new.uid)
        self._changed(old or (new if deleting else None), None if deleting else new)

    def _changed(self, old: Resource | None, new: Resource | None) -> None:
        changed = new or old
        assert changed
        self.queue.update(ref_of(changed), new)
        self._waiting.update(ref_of(changed), old, new)
        for resource in (changed, *affected_peers(old, new, self.peers_of(changed))):
            self._wake(ref_of(resource))
        if old and admission_of(old) and (new is None or admission_of(old) != admission_of(new)):
            self._wake_queue(old.uid)

    def _pod_ended(self, owner: str) -> None:
        """A pod that outlives its run still blocks waiting runs, so its end must wake them."""
        ref = self._refs.get(owner)
        if not admitted(ref and self.resource(ref)):
            self._wake_queue(owner)

    def _wake_queue(self, uid: str) -> None:
        for ref in self._waiting.affected_by(uid):
            self._wake(ref)

    def _wake_owner(self, uid: str) -> None:
        if ref := self._refs.get(uid):
            self._wake(ref)
        elif uid in (INDEXES, CAP):
            self.blobs_changed.set()


def version_of(body: Json) -> int:
    """The resourceVersions of one kind of object can be compared as numbers."""
    return int(body["metadata"]["resourceVersion"])


def _trimmed(kind: ApiResource, body: Json) -> Json:
    """Drops most of a child's spec and all of a record's data, which are large and not read from here."""
    meta = body["metadata"]
    trimmed: Json = {"metadata": {name: meta[name] for name in _KEPT_METADATA if name in meta}}
    if kind in (kinds.SERVICE, kinds.POD):
        trimmed["metadata"]["annotations"] = meta.get("annotations") or {}
    if kind == kinds.POD:
        trimmed["spec"] = {name: body["spec"].get(name) for name in ("activeDeadlineSeconds", "nodeName")}
    if kind == kinds.JOB:
        trimmed["spec"] = {"completions": body["spec"].get("completions", 1)}
    trimmed["status"] = body.get("status") or {}
    return with_worker_state(trimmed) if kind == kinds.POD else trimmed
