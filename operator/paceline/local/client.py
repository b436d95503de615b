"""The CLI's client for local runs. The controller, the coordinator and the backend all run in its process."""

import asyncio
import contextlib
import resource as rlimits
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import partial

from paceline.api.annotations import WARM
from paceline.api.base import Json
from paceline.api.spec.benchmark import HISTORY_LIMIT
from paceline.client.protocol import LIVE_LOG_BYTES, Blobs, ClientError, Logs, is_wanted
from paceline.controller.controller import Controller
from paceline.controller.workqueue import WorkQueue
from paceline.coordinator.server import serve
from paceline.engine.base_run import kept_scope
from paceline.engine.core.damaged_records import Record
from paceline.engine.core.state import Files, Kind, ObjectRef, Resource
from paceline.local.agent import Agent
from paceline.local.archiving import adopt_waiting_runs, export_from_home
from paceline.local.backend import LocalBackend
from paceline.local.full_disk import ADVICE, is_full
from paceline.local.home import Home
from paceline.local.owned_resources import OwnedResource
from paceline.local.ports import HOST
from paceline.local.reader import Reader
from paceline.local.resource_dir import Damaged, ResourceDir, StateError
from paceline.local.trees import remove_tree
from paceline.local.worker import read_tail

_POLL = 0.1
# Any CLI cancels a run by creating a file with this prefix and the run's number in the run's directory. The
# CLI that reconciles the run polls for it.
_CANCEL = "cancel-"


class LocalClient:
    """Implements the CLI's Client with PACELINE_HOME and this process's own controller."""

    namespace = None

    def __init__(self, home: Home, agent: Agent, backend: LocalBackend, queue: WorkQueue) -> None:
        self._home = home
        self._agent = agent
        self._backend = backend
        self._queue = queue
        self._reader = Reader(home, agent)

    async def put(self, manifest: Json, blobs: Blobs | None = None) -> None:
        """A ConfigMap is not stored locally, because the CLI copies its data into the specs that name it."""
        self._backend.begin_hosting()
        if manifest["kind"] == "DataCache":
            name, spec = manifest["metadata"]["name"], manifest["spec"]
            self._home.cache(name).put(Resource("DataCache", name, str(uuid.uuid4()), spec))
            self._backend.blobs.store(manifest, blobs or {})
            self._host(name, spec)
        elif manifest["kind"] == "BenchmarkSuite":
            await self.settle()
            self._backend.owned.add_suite(manifest["metadata"]["name"], manifest["spec"])
            self._backend.blobs.store(manifest, blobs or {})
            self._backend.wake_all()

    async def start(self, manifest: Json, parameters: Files | None = None, blobs: Blobs | None = None) -> int:
        name, spec = manifest["metadata"]["name"], manifest["spec"]
        if manifest["kind"] == "BenchmarkSuite":
            return await self._start_suite(manifest, blobs)
        await self.settle()
        self._backend.begin_hosting()
        self._backend.blobs.store(manifest, blobs or {})
        limit, replayed = spec.get("historyLimit") or HISTORY_LIMIT, spec.get("parametersFrom", "")
        in_use = self._agent.is_reconciled
        archive = adopt_waiting_runs(self._home, name, limit, in_use) if spec.get("archive") else None
        number = self._backend.owned.add_run(name, spec, archive=archive)
        if parameters:
            folder = self._backend.owned[ObjectRef("Benchmark", "", name)].folder
            folder.write_record(spec["parametersFrom"], kept_scope(number), parameters)
        self._home.trim_history(name, limit, replayed, in_use, archive.waiting if archive else ())
        self._backend.wake_all()
        return await self._begun("Benchmark", name, number)

    async def blob(self, sha256: str) -> bytes | None:
        return self._backend.blobs.read(sha256)

    async def _start_suite(self, manifest: Json, blobs: Blobs | None) -> int:
        """Drops the suite's schedule, which would start more runs for as long as this process lives."""
        name = manifest["metadata"]["name"]
        spec = {
            field: value for field, value in manifest["spec"].items() if field not in ("schedule", "timeZone")
        }
        await self.put(manifest | {"spec": spec | {"runId": str(uuid.uuid4())}}, blobs)
        stored = self._home.suite(name).read()
        return await self._begun("BenchmarkSuite", name, (stored.status.get("run", 0) if stored else 0) + 1)

    async def _begun(self, kind: Kind, name: str, number: int) -> int:
        while (resource := await self.get(kind, name)) and resource.status.get("run", 0) < number:
            await self.changed()
        return number

    async def get(self, kind: Kind, name: str) -> Resource | None:
        owned = self._backend.owned.resource(ObjectRef(kind, "", name))
        if owned or kind == "Benchmark":
            return owned
        folder = self._folder(kind, name, 0)
        return folder.read() if kind == "DataCache" else self._reader.resource(kind, folder)

    async def data_caches(self) -> list[Resource]:
        return self._reader.resources("DataCache", self._home.caches())

    async def benchmarks(self, name: str | None = None) -> list[Resource]:
        return self._reader.benchmarks(name)

    async def suites(self) -> list[Resource]:
        return self._reader.resources("BenchmarkSuite", self._home.suites())

    async def remove_damaged_cache(self, name: str) -> None:
        folder = self._home.cache(name)
        try:
            folder.read_checked()
        except Damaged:
            remove_tree(folder.path)
        except StateError:  # a later version of Paceline, or another user, may be able to read it
            return

    async def annotate(self, cache: str, annotations: Mapping[str, str | None]) -> None:
        if any(name.startswith(WARM) for name in annotations):
            self._backend.begin_hosting()
        ref = ObjectRef("DataCache", "", cache)
        if ref not in self._backend.owned and (stored := self._home.cache(cache).read()):
            self._host(cache, stored.spec)
        owned = self._backend.owned[ref]
        merged = {**owned.annotations, **annotations}
        owned.annotations = {name: value for name, value in merged.items() if value is not None}
        self._backend.wake_all()

    async def cancel(self, kind: Kind, name: str, run: int) -> None:
        (self._folder(kind, name, run).path / f"{_CANCEL}{run}").touch()
        self._notice_cancels()

    async def record(self, owner: Resource, name: str) -> Record | None:
        return self._reader.record(self._folder(owner.kind, owner.name, owner.status.get("run", 0)), name)

    async def blobs(self, owner: Resource, record: str) -> Blobs:
        return self._folder(owner.kind, owner.name, owner.status.get("run", 0)).blobs(record)

    async def records(self, owner: Resource, scope: str, suffix: str) -> dict[str, Files]:
        folder = self._folder(owner.kind, owner.name, owner.status.get("run", 0))
        children = folder.children("records")
        names = (name for name, child in children.items() if child.scope == scope and name.endswith(suffix))
        return {name: files for name in names if (files := folder.record(name)) is not None}

    async def live_logs(self, owner: Resource, tasks: Sequence[str], worker: int | None) -> Logs:
        logs: Logs = {}
        for task in tasks:
            for index, path in self._home.live_logs(task).items():
                if is_wanted(index, worker):
                    with contextlib.suppress(FileNotFoundError):
                        logs.setdefault(task, {})[index] = read_tail(path, LIVE_LOG_BYTES)
        return logs

    async def config_map(self, name: str) -> Files | None:
        return self._home.run_record(name)

    async def changed(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._backend.committed.wait(), 0.25)
        self._backend.committed.clear()

    async def settle(self) -> None:
        """Waits until ended runs have been cleaned up and have released their cache entries."""
        while not self._queue.idle or any(owned.tasks for owned in self._backend.owned.values()):
            await asyncio.sleep(0.005)

    async def follow_other_processes(self) -> None:
        """Polls for other CLIs' changes and cancel requests, which is the local counterpart of a watch."""
        seen: object = None
        while True:
            await asyncio.sleep(_POLL)
            self._notice_cancels()
            owned = self._backend.owned.items()
            if any(ref.kind == "DataCache" or each.spec.get("exclusiveGroup") for ref, each in owned):
                agents = self._agent.others()
                now = (agents, [(peer.uid, peer.version) for peer in self._backend.owned.peers(agents)])
                if now != seen:
                    self._backend.wake_all()
                seen = now

    def _notice_cancels(self) -> None:
        for owned in self._backend.owned.values():
            for path in owned.folder.path.glob(f"{_CANCEL}*"):
                owned.spec = owned.spec | {"cancel": int(path.name.removeprefix(_CANCEL))}
                path.unlink()
                self._backend.wake_all()

    def _folder(self, kind: Kind, name: str, run: int) -> ResourceDir:
        if kind == "Benchmark":
            return self._home.run(name, run)
        return self._home.cache(name) if kind == "DataCache" else self._home.suite(name)

    def _host(self, name: str, spec: Json) -> None:
        # No process runs between commands, so `fill` is dropped and the CLI fills an Eager cache itself,
        # before the first run.
        spec = {field: value for field, value in spec.items() if field != "fill"}
        self._backend.owned[ObjectRef("DataCache", "", name)] = OwnedResource(self._home.cache(name), spec)
        self._backend.wake_all()


@contextlib.asynccontextmanager
async def local_client(home: Home) -> AsyncIterator[LocalClient]:
    _raise_file_limit()
    try:
        async with contextlib.AsyncExitStack() as stack:
            home.check()
            agent = Agent(home)
            stack.callback(agent.close)
            agent.clean_up_dead_agents()
            queue = WorkQueue()
            backend = LocalBackend(home, agent, queue.wake)
            stack.push_async_callback(backend.close)
            controller = Controller(backend, queue)
            port = await stack.enter_async_context(
                serve(
                    controller.broker,
                    backend.authenticate,
                    HOST,
                    0,
                    backend.read_blob,
                    partial(export_from_home, home),
                )
            )
            backend.coordinator = f"http://{HOST}:{port}"
            client = LocalClient(home, agent, backend, queue)
            async with asyncio.TaskGroup() as group:
                services = [
                    group.create_task(each)
                    for each in (controller.run(1, retry=False), client.follow_other_processes())
                ]
                yield client
                await client.settle()
                for service in services:
                    service.cancel()
    except (OSError, StateError, ExceptionGroup) as error:
        cause: BaseException = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, OSError | StateError):
            advice = f": {ADVICE}" if is_full(cause) else ""
            raise ClientError(f"the local state in {home.path} cannot be used: {cause}{advice}") from None
        raise cause from None


def _raise_file_limit() -> None:
    """Each worker holds connections to the coordinator, and macOS's default limit is 256 open files."""
    soft, hard = rlimits.getrlimit(rlimits.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        if 0 <= soft < 65536:
            rlimits.setrlimit(rlimits.RLIMIT_NOFILE, (min(hard, 65536) if hard > 0 else 65536, hard))
