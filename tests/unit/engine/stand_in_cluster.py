"""A stand-in for a cluster, under the real loop: its view lags, its writes fail, and it checks every step."""

import json
import random
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

from paceline.api.protocol.report import Report
from paceline.controller.controller import Controller
from paceline.controller.workqueue import WorkQueue
from paceline.coordinator.caller import Caller
from paceline.engine.core import actions, reads, state
from paceline.engine.core.reads import ReadUsage
from paceline.engine.core.state import (
    Address,
    Child,
    ObjectRef,
    ObservedState,
    ObservedTask,
    ObservedWorker,
    Platform,
    Resource,
)
from tests.unit.engine.calls import get_assignment, post_report


class Fault(Exception):
    pass


@dataclass
class Thing:
    owner: str
    state: Child | ObservedTask
    action: object = None
    content: list = field(default_factory=list)
    """Of a volume or snapshot: the steps of the fill that it has been through."""
    stopping: bool = False


class StandInCluster:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = 1_800_000_000.0
        self.fault_rate = 0.0
        self.digest = "sha256:first"
        self.resources: dict[ObjectRef, Resource] = {}
        self.things: dict[tuple[str, str], Thing] = {}
        self.generations = []
        self.sabotaged = set()
        self.stalled = {}
        """Until when each of these tasks neither gets on nor dies."""
        self._started = set()
        self._count = 0
        self.restart()

    def restart(self):
        self.loop = Controller(
            self, WorkQueue(), SimpleNamespace(time=lambda: self.now), lambda: self.random.getrandbits(64)
        )
        self.platform = Platform(
            barrier_lead=0.1, progress_interval=2, fill_grace_period=2, up_since=self.now
        )
        self._seen_things, self._seen_peers = {}, {}
        self.catch_up(1)

    def catch_up(self, share):
        """Deliver some of the watch events that are outstanding."""
        for key in sorted({*self.things, *self._seen_things}):
            if self.random.random() < share:
                self._see(key)
        for ref in sorted({*self.resources, *self._seen_peers}):
            if self.random.random() < share:
                self._see_peer(ref)

    def put(self, manifest, **changes):
        ref = ObjectRef(manifest["kind"], "", manifest["metadata"]["name"])
        old = self.resources.get(ref) or Resource(ref.kind, ref.name, self._uid(), {}, generation=0)
        self.resources[ref] = replace(
            old, spec=manifest["spec"], generation=old.generation + 1, version=self._uid(), **changes
        )

    def delete(self, ref):
        uid = self.resources.pop(ref).uid
        self.things = {key: thing for key, thing in self.things.items() if thing.owner != uid}

    def of_kind(self, kind):
        return {name: thing for (each, name), thing in self.things.items() if each == kind}

    async def observe(self, ref):
        if ref not in self.resources:
            return None
        self._see_peer(ref)
        resource = self.resources[ref]
        children = {"task": {}, "record": {}, "volume": {}, "snapshot": {}}
        for (kind, name), (owner, seen) in self._seen_things.items():
            if owner == resource.uid:
                children[kind][name] = seen
        fields = {f"{kind}s": states for kind, states in children.items()}
        return ObservedState(resource, self.platform, **fields, peers=tuple(self._seen_peers.values()))

    async def read(self, resource, read):
        match read:
            case reads.ReadRecord(name=name):
                thing = self.things.get(("record", name))
                return thing and thing.action.files
            case reads.ReadStorage():
                return state.StorageCapabilities("class", "snapshots")
            case reads.ReadLogs() | ReadUsage():
                return {}
            case reads.Refresh(kind="Benchmark" | "DataCache"):
                self._see_peer(ObjectRef(read.kind, "", read.name))
            case reads.Refresh():
                self._see((read.kind, read.name))
        return None

    async def commit(self, resource, status):
        ref = ObjectRef(resource.kind, "", resource.name)
        self._maybe_fail()
        if self.resources[ref].version != resource.version:
            return False
        self.resources[ref] = replace(resource, status=json.loads(json.dumps(status)), version=self._uid())
        for entry in status.get("entries", ()):
            if entry["phase"] == "Ready" and not entry["shared"]:
                self._assert_whole(self.things.get(("volume", entry["source"]["volume"])))
            assert not entry["shared"] or len(entry["users"]) <= 1, "a shared volume has two holders"
        self._maybe_fail()
        return True

    async def apply(self, resource, action):
        self._maybe_fail()
        match action:
            case actions.RecordEvent() | actions.SampleUsage():
                return
            case actions.StopTask(name=name):
                key = ("task", name)
                if key in self.things:
                    self.things[key].stopping = True
            case actions.Delete(kind=kind, name=name):
                key = (kind, name)
                self._delete(key)
            case _:
                key = self._create(resource, action)
        self._maybe_fail()
        self._see(key)

    async def advance_task(self, name):
        """One step of a task's only worker."""
        if self.now < self.stalled.get(name, 0):
            return
        thing = self.things["task", name]
        spec, (worker,) = thing.action.spec, thing.state.workers
        ref = next(ref for ref, resource in self.resources.items() if resource.uid == thing.owner)
        if thing.state.deleting:
            del self.things["task", name]
        elif worker.phase == "running" and spec.program:
            self._advance_program(thing, worker)
        elif not worker.over and name in self.loop.broker.reports(ref):
            caller = Caller(ref, name, thing.state.uid, 0, worker.uid, "/home")
            state = "ready" if spec.program else "done" if thing.content else "working"
            report = Report(state=state, result=thing.content[0] if thing.content else None)
            order = (await post_report(self.loop.broker, caller, report))["order"]
            if order == "stored":
                self._set(thing, phase="ended", exit_code=0)
            elif order == "start" or state == "working":
                self._begin(name, thing, await get_assignment(self.loop.broker, caller))

    def kill(self, name):
        self._set(self.things["task", name], phase="ended", exit_code=137)

    def _begin(self, name, thing, assignment):
        assert name not in self._started, f"{name} did its work twice"
        self._started.add(name)
        spec = thing.action.spec
        for mount in spec.mounts:
            if mount.source:
                origin = (
                    ("snapshot", mount.source.snapshot)
                    if mount.source.snapshot
                    else ("volume", mount.source.volume)
                )
                source = self.things.get(origin)
                if source is None:
                    assert mount.source.snapshot in self.sabotaged, f"{name} lost its source to the engine"
                    return self.kill(name)
                self._assert_whole(source)
        own = next(
            (self.things.get(("volume", mount.volume)) for mount in spec.mounts if mount.name == "_cache"),
            None,
        )
        if spec.role == "the generator":
            self._note_generation(thing)
        if own and assignment["kind"] != "seal":
            assert own.content == [], "a fill started on a used volume"
            own.content += [] if spec.program else ["filled"]
        if assignment["kind"] == "seal":
            own.content.append("sealed")
            thing.content = [
                {"manifest": json.dumps(assignment["seal"]["manifest"] | {"content": {"bytes": 10}})}
            ]
        elif not spec.program:
            thing.content = [{}]
        return self._set(thing, phase="running", ready=True, digest=self.digest)

    def _note_generation(self, thing):
        cache = next(each for each in self.resources.values() if each.uid == thing.owner)
        name = thing.action.spec.name
        entry = next(
            each for each in cache.status["entries"] if any(mark["name"] == name for mark in each["tasks"])
        )
        for key, other in self.generations:
            running = ("task", other) in self.things and not self.things["task", other].state.workers[0].over
            assert not (key == entry["key"] and running), "two generations of one key at once"
        self.generations.append((entry["key"], name))

    def _advance_program(self, thing, worker):
        spec = thing.action.spec
        if spec.program.server and not thing.stopping:
            return
        if spec.program.server and (own := self.things.get(("volume", spec.mounts[0].volume))):
            own.content.append("filled")
        self._set(thing, phase="ended", exit_code=0)

    def _create(self, resource, action):
        if isinstance(action, actions.CreateTask):
            key = ("task", action.spec.name)
            state = ObservedTask(
                self._uid(), (ObservedWorker(0, self._uid(), "pending"),), Address("host", 1)
            )
        else:
            kinds = {actions.WriteRecord: "record", actions.CreateVolume: "volume"}
            key = (kinds.get(type(action), "snapshot"), action.name)
            state = Child(self._uid(), action.scope, ready=True)
        source = self.things.get(("volume", action.volume)) if key[0] == "snapshot" else None
        self.things.setdefault(
            key, Thing(resource.uid, state, action, list(source.content) if source else [])
        )
        return key

    def _delete(self, key):
        if key not in self.things:
            return
        if key[0] == "task":
            self.things[key].state = replace(self.things[key].state, deleting=True)
            return
        for resource in self.resources.values():
            for use in resource.status.get("caches", ()) if resource.status.get("demands") else ():
                source = use.get("source", {})
                in_use = key[1] in (source.get("volume"), source.get("snapshot"))
                assert not in_use or self.sabotaged & {*source.values()}, f"{key} was deleted while in use"
        del self.things[key]

    def _assert_whole(self, thing):
        assert thing is None or thing.content == ["filled", "sealed"], f"partial data: {thing.content}"

    def _set(self, thing, **fields):
        thing.state = replace(thing.state, workers=(replace(thing.state.workers[0], **fields),))

    def _see(self, key):
        self._seen_things.pop(key, None)
        if key in self.things:
            self._seen_things[key] = (self.things[key].owner, self.things[key].state)

    def _see_peer(self, ref):
        self._seen_peers.pop(ref, None)
        if ref in self.resources:
            self._seen_peers[ref] = self.resources[ref]

    def _maybe_fail(self):
        """Called before a write, and after one whose answer is then lost."""
        if self.random.random() < self.fault_rate:
            raise Fault

    def _uid(self):
        self._count += 1
        return f"{self._count:08}"
