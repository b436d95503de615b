"""Connects the engine to this machine: tasks are processes, and records and volumes are directories."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.coordinator.caller import Caller, Refused
from paceline.engine.cache.integrity import ReadDamage
from paceline.engine.core import actions, reads
from paceline.engine.core.causes import Cause
from paceline.engine.core.reads import ReadUsage
from paceline.engine.core.state import ObjectRef, ObservedState, Platform, Read, Resource, StorageCapabilities
from paceline.engine.tasks import specs
from paceline.engine.tasks.addresses import ChooseAddresses
from paceline.local.agent import Agent
from paceline.local.blobs import LocalBlobs
from paceline.local.full_disk import has_room, is_full, make_room, remove_unwanted_volumes, starts_failing
from paceline.local.home import Home
from paceline.local.owned_resources import OwnedResource, OwnedResources
from paceline.local.ports import choose_addresses
from paceline.local.processes import Processes
from paceline.local.task import LocalTask
from paceline.local.trees import remove_tree
from paceline.local.usage import RoundUsage
from paceline.local.worker import Host
from paceline_sdk.shared.machine import describe_machine
from paceline_sdk.shared.volumes import find_damage

_COPIES = "a local run copies, sharing blocks where the file system can"


class LocalBackend:
    """Implements the controller's Backend for the resources that this CLI reconciles."""

    def __init__(self, home: Home, agent: Agent, wake: Callable[[ObjectRef], None]) -> None:
        self.owned = OwnedResources(home, agent)
        self.blobs = LocalBlobs(home.path)
        self.coordinator = ""
        self.committed = asyncio.Event()
        self.platform = Platform(
            barrier_lead=0.02,
            progress_interval=1.0,
            fill_grace_period=0,
            end_lag=0.25,
            artifact_bytes=256 * 2**20,
            archive_attempts=3,
            lasting_folders=True,
            agent=agent.id,
            backend="local",
            machine=describe_machine(),
        )
        self._home = home
        self._agent = agent
        self._processes: Processes | None = None
        self._wake = wake
        self._callers: dict[str, Caller] = {}
        self._background: set[asyncio.Task[None]] = set()

    def begin_hosting(self) -> Processes:
        """Registers this CLI and starts its supervisor.

        This waits until a run or a fill needs it, so that reading and evicting work even on a full disk.
        """
        self._processes = self._processes or Processes(self._agent.register())
        return self._processes

    def wake_all(self) -> None:
        for ref in self.owned:
            self._wake(ref)

    async def observe(self, ref: ObjectRef) -> ObservedState | None:
        if ref not in self.owned:
            return None
        # The order of these reads matters: children, then the status, then peers. Other CLIs commit a status
        # before they create the children that it names, and state a demand before it is granted. In this
        # order, neither a new child nor a new grant can be mistaken for an orphan.
        owned = self.owned[ref]
        records, volumes = owned.folder.children("records"), owned.folder.children("volumes")
        resource = self.owned.resource(ref)
        if resource is None:
            for name in owned.tasks:  # its directory is gone, so no reconcile will end them
                self._begin_deleting(ref, name)
            return None
        cached = ref.kind != "Benchmark" or resource.spec.get("caches")
        agents = self._agent.others() if cached else frozenset()
        return ObservedState(
            resource=resource,
            platform=self.platform,
            tasks={name: task.state for name, task in owned.tasks.items()},
            records=records,
            volumes={
                name: replace(each, problem=owned.volume_problems.get(name)) for name, each in volumes.items()
            },
            benchmarks=owned.folder.children("benchmarks"),
            refusals=owned.refusals,
            peers=self.owned.peers(agents) if cached else (),
            agents=agents,
        )

    async def read(self, resource: Resource, read: Read[Any]) -> Any:
        owned = self.owned[_ref(resource)]
        match read:
            case reads.ReadStepRecord(name=name, benchmark=benchmark):
                return self._home.run(benchmark, 1).record(name)
            case reads.ReadRecord(name=name, owner=owner) if owner == resource.uid:
                return owned.folder.record(name)
            case reads.ReadRecord(name=name):
                folders = (each.folder for each in self.owned.values())
                found = next((files for folder in folders if (files := folder.record(name))), None)
                return found or self._home.run_record(name)
            case reads.ReadBenchmarks(names=names):
                return self.owned.steps(names)
            case reads.ReadFiles(name=name):
                return self._home.run_record(name)
            case reads.CheckBlob(blob=blob):
                return self.blobs.check(blob)
            case reads.ReadLogs(task=task, indexes=indexes, tail_bytes=size) if task in owned.tasks:
                return {index: owned.tasks[task].log_tail(index, size) for index in indexes}
            case reads.ReadLogs():
                return {}
            case reads.ReadAdmissionQueue():
                # There are no orphaned workers locally, because an agent counts as alive until its workers
                # have ended.
                return reads.AdmissionQueue(self.owned.peers(self._agent.others()))
            case ReadUsage(round=round_):
                return await owned.usage.until_now() if owned.usage and owned.usage.round == round_ else {}
            case ReadDamage(volume=name, key=key) if volume := owned.folder.find("volumes", name):
                return await asyncio.to_thread(find_damage, volume, key)
            case ChooseAddresses(wanted=wanted):
                return choose_addresses(wanted)
            case reads.ReadStorage():
                return StorageCapabilities(missing={"Snapshot": _COPIES, "Clone": _COPIES}, copies_only=True)
        return None

    async def commit(self, resource: Resource, status: Json) -> bool:
        self.wake_all()
        self.committed.set()
        owned = self.owned[_ref(resource)]
        # A full disk makes workers fail in many different ways, so check for one and report it as the cause.
        if starts_failing(resource, status) and not has_room(self._home) and await self._make_room():
            return False
        try:
            swapped = owned.folder.swap(resource.version, status)
        except OSError as error:
            if not is_full(error):
                raise
            if await self._make_room():
                return False
            if resource.kind != "DataCache":
                raise
            return self._evict_first(owned, resource, status)
        owned.unwritten = None
        return swapped

    def _evict_first(self, owned: OwnedResource, cache: Resource, status: Json) -> bool:
        """Commits an eviction on a full disk, by removing the evicted volumes before writing the status."""
        try:
            return owned.folder.swap(
                cache.version, status, partial(remove_unwanted_volumes, owned.folder, status)
            )
        except OSError as error:
            if not is_full(error) or self._agent.registered:
                raise
        # The status stays in memory. The next command that can write finds the volumes gone, and drops their
        # entries.
        owned.unwritten = status
        return True

    async def _make_room(self) -> bool:
        return await make_room(self.owned, self._home, self._agent.id)

    async def apply(self, resource: Resource, action: actions.Action) -> None:
        try:
            await self._apply(resource, action)
        except OSError as error:
            repeatable = isinstance(action, actions.WriteRecord | actions.CreateVolume)
            if not (repeatable and is_full(error) and await self._make_room()):
                raise
            self.wake_all()

    async def _apply(self, resource: Resource, action: actions.Action) -> None:
        ref = _ref(resource)
        owned = self.owned[ref]
        match action:
            case actions.CreateTask(spec=spec) if spec.name not in owned.tasks:
                self._start(ref, spec)
            case actions.StopTask(name=name) if name in owned.tasks:
                owned.tasks[name].stop()
                return
            case actions.SampleUsage(round=round_, systems=systems):
                if owned.usage is None or owned.usage.round != round_:
                    latest = {name: owned.tasks[task].workers[0].latest for name, task in systems.items()}
                    owned.usage = RoundUsage(round_, {name: each for name, each in latest.items() if each})
                await owned.usage.sample_if_due()
                return
            case actions.WriteRecord(name=name, scope=scope, files=files):
                owned.folder.write_record(name, scope, files)
            case actions.WriteBlobs(name=name, scope=scope, blobs=blobs):
                try:
                    owned.folder.write_record(name, scope, blobs)
                except OSError as error:  # the run goes on without its artifacts
                    owned.refusals[name] = Cause(Reason.RECORD_REFUSED, str(error.strerror))
                else:
                    await self.apply(resource, action.then)
            case actions.CreateVolume(name=name, scope=scope):
                (owned.folder.path / "volumes" / f"{name}@{scope}").mkdir(exist_ok=True)
            case actions.Delete(kind="task", name=name) if name in owned.tasks:
                self._begin_deleting(ref, name)
            case actions.CreateBenchmark():
                self.owned.add_step(owned, resource.uid, action)
            case actions.CancelBenchmark(name=name) if step := self.owned.get(
                ObjectRef("Benchmark", "", name)
            ):
                step.spec = step.spec | {"cancel": 1}
            case actions.Delete(kind="volume", name=name) if any(
                t.mounts(name) for t in owned.tasks.values()
            ):
                return  # like a claim, it outlasts its users. The engine asks again when a task has gone.
            case actions.Delete(kind=kind, name=name):
                if kind == "benchmark":
                    self._discard(self.owned.remove_step(name))
                self._discard(owned.folder.disown(f"{kind}s", name))
            case _:
                return
        self.wake_all()

    async def authenticate(self, token: str) -> Caller:
        if token not in self._callers:
            raise Refused(403, "the token is not a worker's")
        return self._callers[token]

    async def read_blob(self, namespace: str, sha256: str) -> bytes | None:
        return self.blobs.read(sha256)

    async def close(self) -> None:
        for owned in self.owned.values():
            for task in list(owned.tasks.values()):
                await task.kill()
        await asyncio.gather(*self._background)
        if self._processes:
            self._processes.close()

    def _start(self, ref: ObjectRef, spec: specs.TaskSpec) -> None:
        owned = self.owned[ref]
        directory = self._agent.path / "tasks" / spec.name
        host = Host(self.begin_hosting(), self.coordinator, self._agent.path / "packages", self._volume)
        task = owned.tasks[spec.name] = LocalTask(
            spec, directory, host, owned.folder, partial(self._wake, ref)
        )
        for worker in task.workers:
            state = worker.state
            self._callers[worker.token] = Caller(
                ref, spec.name, task.uid, state.index, state.uid, str(worker.home)
            )

    def _volume(self, name: str) -> Path:
        for owned in self.owned.values():
            if path := owned.folder.find("volumes", name):
                return path
        raise FileNotFoundError(f"the volume {name} is gone")

    def _begin_deleting(self, ref: ObjectRef, name: str) -> None:
        if not (task := self.owned[ref].tasks[name]).deleting:
            task.deleting = True
            self._in_background(self._delete_task(ref, name))

    async def _delete_task(self, ref: ObjectRef, name: str) -> None:
        tasks = self.owned[ref].tasks
        await tasks[name].delete()
        for worker in tasks.pop(name).workers:
            del self._callers[worker.token]
        self._wake(ref)

    def _discard(self, path: Path | None) -> None:
        """Renames a directory at once, and removes it in the background, since gigabytes take a while."""
        if path is None:
            return
        try:
            self._in_background(asyncio.to_thread(remove_tree, path.rename(self._agent.trash())))
        except OSError:  # on a full disk even a rename can fail
            remove_tree(path)
            if path.exists():
                raise

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)


def _ref(resource: Resource) -> ObjectRef:
    return ObjectRef(resource.kind, "", resource.name)
