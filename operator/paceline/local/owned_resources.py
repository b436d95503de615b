"""The resources that this CLI reconciles, and their peers in other CLIs."""

import contextlib
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from paceline.api.base import Json
from paceline.api.status.archive import ArchiveStatus
from paceline.api.status.common import END_PHASES
from paceline.client.protocol import ClientError
from paceline.engine.core.actions import CreateBenchmark
from paceline.engine.core.causes import Cause
from paceline.engine.core.state import ObjectRef, Resource
from paceline.local.agent import Agent
from paceline.local.home import Home
from paceline.local.resource_dir import OwnedRunDir, ResourceDir, StateError
from paceline.local.task import LocalTask
from paceline.local.usage import RoundUsage


@dataclass
class OwnedResource:
    """What this CLI holds in memory for one resource. Several CLIs may reconcile the same DataCache."""

    folder: ResourceDir
    spec: Json
    generation: int = 1
    annotations: dict[str, str] = field(default_factory=dict)
    tasks: dict[str, LocalTask] = field(default_factory=dict)
    usage: RoundUsage | None = None
    suite: str | None = None
    """The UID of the suite whose step it is."""
    volume_problems: dict[str, str] = field(default_factory=dict)
    refusals: dict[str, Cause] = field(default_factory=dict)
    """Why each of these records of blobs could not be written."""
    unwritten: Json | None = None
    """The status after an eviction, if the disk is still too full to write it."""


class OwnedResources(dict[ObjectRef, OwnedResource]):
    """The resources that this CLI reconciles, by reference."""

    def __init__(self, home: Home, agent: Agent) -> None:
        self._home = home
        self._agent = agent

    def resource(self, ref: ObjectRef) -> Resource | None:
        owned = self.get(ref)
        stored = owned.folder.read() if owned else None
        if owned is None or stored is None:
            return None
        return replace(
            stored,
            spec=owned.spec,
            status=owned.unwritten or stored.status,
            generation=owned.generation,
            annotations=owned.annotations,
            suite=owned.suite,
        )

    def peers(self, agents: frozenset[str]) -> tuple[Resource, ...]:
        owned = {each.folder.path for each in self.values()}
        runs = (run for agent in sorted(agents) for run in self._agent.runs_of(agent))
        others = (
            _if_readable(folder) for folder in (*self._home.caches(), *runs) if folder.path not in owned
        )
        return tuple(filter(None, (*map(self.resource, self), *others)))

    def add_run(
        self, name: str, spec: Json, *, suite: str | None = None, archive: ArchiveStatus | None = None
    ) -> int:
        """Each run of a Benchmark is a resource of its own, so that several CLIs can run one name."""
        folder = OwnedRunDir(self._home.new_run(name).path)
        self._agent.adopt(folder)
        status = {"run": int(folder.path.name) - 1, **({"archive": archive.dump()} if archive else {})}
        folder.put(Resource("Benchmark", name, str(uuid.uuid4()), spec, status))
        self[ObjectRef("Benchmark", "", name)] = OwnedResource(folder, dict(spec), suite=suite)
        return int(folder.path.name)

    def add_suite(self, name: str, spec: Json) -> None:
        """A suite's directory lasts from run to run for its trend, so only one CLI may use it at a time."""
        folder = self._home.suite(name)
        folder.path.mkdir(parents=True, exist_ok=True)
        with folder.locked("hosting"):
            if not self._agent.await_release(folder):
                raise ClientError(f"another paceline command is running the suite {name}: wait, or cancel it")
            self._agent.clean_up_dead_agents()
            self._agent.end_if_interrupted(folder)
            self._agent.adopt(folder)
        folder.put(Resource("BenchmarkSuite", name, str(uuid.uuid4()), spec))
        stored = folder.read()
        assert stored
        self[ObjectRef("BenchmarkSuite", "", name)] = OwnedResource(
            folder, dict(spec), generation=int(stored.version)
        )

    def add_step(self, suite: OwnedResource, uid: str, action: CreateBenchmark) -> None:
        if suite.folder.find("benchmarks", action.name) is None:
            self._drop_ended_steps()
            (suite.folder.path / "benchmarks" / f"{action.name}@{action.scope}").mkdir(parents=True)
            self.add_run(action.name, action.spec, suite=uid)

    def steps(self, names: Iterable[str]) -> dict[str, Resource]:
        found = {
            name: self.resource(ObjectRef("Benchmark", "", name)) or _if_readable(self._home.run(name, 1))
            for name in names
        }
        return {name: resource for name, resource in found.items() if resource}

    def remove_step(self, name: str) -> Path:
        """Forgets a suite's step, and returns its directory for the caller to remove."""
        if owned := self.pop(ObjectRef("Benchmark", "", name), None):
            self._agent.give_up(owned.folder)
        return self._home.run(name, 1).path.parent

    def _drop_ended_steps(self) -> None:
        """Forgets finished steps, since every reconcile would otherwise read all of a long suite's
        Benchmarks.
        """
        entries = (entry for cache in self.peers(frozenset()) for entry in cache.status.get("entries", ()))
        users = {user["holder"] for entry in entries for user in entry["users"]}
        for ref, owned in list(self.items()):
            resource = self.resource(ref) if owned.suite else None
            status = resource.status if resource else {}
            busy = owned.tasks or status.get("demands") or owned.folder.children("volumes")
            if status.get("phase") in END_PHASES and not busy and f"Benchmark/{ref.name}" not in users:
                self.remove_step(ref.name)


def _if_readable(folder: ResourceDir) -> Resource | None:
    """Returns None for a damaged resource, so that it stops only the runs that need it."""
    with contextlib.suppress(StateError):
        return folder.read()
    return None
