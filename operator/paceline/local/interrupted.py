"""Works out the final state of a run whose CLI has died.

That is done in memory, so the run reads the same whether or not PACELINE_HOME can be written.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from paceline.api.base import Json
from paceline.engine.core import reads
from paceline.engine.core.actions import WriteRecord
from paceline.engine.core.damaged_records import DamagedRecord, Record
from paceline.engine.core.state import Child, ObservedState, Platform, Read, Resource
from paceline.engine.interruption import decide_interrupted, in_flight
from paceline.local.home import Home
from paceline.local.resource_dir import Damaged, ResourceDir, StateError

_PLATFORM = Platform(
    barrier_lead=0, progress_interval=0, fill_grace_period=0, lasting_folders=True, backend="local"
)
# The round's figures, the result and the final status take one reconcile each.
_MOST_RECONCILES = 5


class Interrupted:
    """A stored run, reconciled to its end. `resource` and `record` show it, and `store` writes it to disk."""

    def __init__(self, home: Home, folder: ResourceDir, stored: Resource) -> None:
        self._home = home
        self._folder = folder
        self._written: dict[str, WriteRecord] = {}
        self._steps: dict[str, Interrupted] = {}
        self.resource = replace(stored, generation=stored.status.get("observedGeneration", 1))
        try:
            last_written = folder.file.stat().st_mtime
            for _ in range(_MOST_RECONCILES):
                if in_flight(self.resource):
                    self._reconcile(last_written)
        # A record is valid JSON, but not what the engine wrote.
        except (OSError, ValueError, LookupError, TypeError):
            raise Damaged(f"a record in {folder.path} is damaged: delete that folder") from None
        released: Json = {"tasks": [], "demands": [], "holds": [], "admission": None}
        self.resource = replace(self.resource, status=self.resource.status | released)

    def record(self, name: str) -> Record | None:
        written = self._written.get(name)
        return Record(written.files, f"{self._folder.path}: ") if written else self._folder.record(name)

    def store(self) -> None:
        for each in self._written.values():
            self._folder.write_record(each.name, each.scope, each.files)
        self._folder.swap(self.resource.version, self.resource.status)

    def answer(self, read: Read[Any]) -> Any:
        match read:
            case reads.ReadRecord(name=name, owner=owner):
                owners = (each for each in (self, *self._steps.values()) if each.resource.uid == owner)
                return next((each.record(name) for each in owners), None)
            case reads.ReadBenchmarks(names=names):
                return {name: step.resource for name in names if (step := self._step(name))}
            case reads.ReadTables():
                from paceline.engine.suite.table import rows_in  # a plain run starts sooner without these
                from paceline.results.compare.suite_table import combined

                return [
                    combined([rows_in(self._undamaged(it)) for it in own], read.repetitions, read.most_rows)
                    for own in read.results
                ]
        return None

    def _undamaged(self, read: reads.ReadRecord) -> Any:
        try:
            return self.answer(read)
        except DamagedRecord:
            return None

    def _step(self, name: str) -> "Interrupted | None":
        folder = self._home.run(name, 1)
        try:
            if name not in self._steps and (stored := folder.read_checked()):
                self._steps[name] = Interrupted(self._home, folder, stored)
        except StateError:
            return None
        return self._steps.get(name)

    def _reconcile(self, now: float) -> None:
        written = {name: Child(name, each.scope) for name, each in self._written.items()}
        decision = decide_interrupted(
            ObservedState(
                resource=self.resource,
                platform=_PLATFORM,
                records={**self._folder.children("records"), **written},
                benchmarks=self._folder.children("benchmarks"),
                answers=_Answers(self),
                now=now,
            )
        )
        self._written |= {each.name: each for each in decision.actions if isinstance(each, WriteRecord)}
        self.resource = replace(self.resource, status=decision.status)


class _Answers(Mapping[Read[Any], Any]):
    """Answers each of the engine's reads on demand, so that no reconcile has to be repeated for one."""

    def __init__(self, run: Interrupted) -> None:
        self._run = run

    def __getitem__(self, read: Read[Any]) -> Any:
        return self._run.answer(read)

    def __contains__(self, read: object) -> bool:
        return True

    def __iter__(self) -> Iterator[Read[Any]]:
        return iter(())

    def __len__(self) -> int:
        return 0
