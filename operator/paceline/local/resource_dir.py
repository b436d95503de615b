"""One resource on disk: its status under compare-and-swap, its records and its volumes."""

import contextlib
import fcntl
import json
import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from paceline.api.base import Json
from paceline.api.status.benchmark import BenchmarkStatus
from paceline.api.status.cache import DataCacheStatus
from paceline.api.status.common import END_PHASES, Status
from paceline.api.status.suite import SuiteStatus
from paceline.engine.core.damaged_records import Record
from paceline.engine.core.state import Child, Resource
from paceline.local.trees import remove_tree

_FORMAT = 1
_FIELDS = {"kind": str, "name": str, "uid": str, "spec": dict, "status": dict}
_STATUSES: dict[str, type[Status]] = {
    "Benchmark": BenchmarkStatus,
    "BenchmarkSuite": SuiteStatus,
    "DataCache": DataCacheStatus,
}


class StateError(Exception):
    """Local state that cannot be used."""


class Damaged(StateError):
    """No version of Paceline could use it, so nothing is lost by deleting it."""


class ResourceDir:
    """A resource's directory, which holds `resource.json` and a subdirectory for each kind of child."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = path / "resource.json"

    def read(self) -> Resource | None:
        try:
            stored = json.loads(self.file.read_bytes())
            if stored["format"] > _FORMAT:
                raise StateError(f"{self.file} was written by a later version of Paceline")
            if not all(isinstance(stored[name], kind) for name, kind in _FIELDS.items()):
                raise self._damaged()
            return Resource(**{name: stored[name] for name in _FIELDS}, version=str(int(stored["version"])))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StateError(f"{self.file} cannot be read: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self._damaged() from None

    def read_checked(self) -> Resource | None:
        """Also validates the whole status against its model, which is too slow to do in every reconcile."""
        try:
            if resource := self.read():
                _STATUSES[resource.kind].model_validate(resource.status)
        except (ValidationError, KeyError):
            raise self._damaged() from None
        return resource

    def put(self, resource: Resource) -> None:
        """Creates the resource, or replaces the spec of the one that exists."""
        for kind in ("records", "volumes"):
            (self.path / kind).mkdir(parents=True, exist_ok=True)
        with self.locked():
            stored = self.read_checked()
            self._write(replace(stored, spec=resource.spec) if stored else resource)

    def swap(self, version: str, status: Json, first: Callable[[], None] = lambda: None) -> bool:
        """Writes the status if the stored version is still `version`, and returns whether it did.

        `first` is called after the version has been checked and before the write, while the lock is held.
        """
        with self.locked():
            stored = self.read()
            if stored is None or stored.version != version:
                return False
            first()
            self._write(replace(stored, status=status))
            return True

    def children(self, kind: str) -> Mapping[str, Child]:
        """The children of one kind, by name. Each is a directory named NAME@SCOPE."""
        names = (path.name.partition("@") for path in (self.path / kind).glob("*@*"))
        return {name: Child(uid=name, scope=scope) for name, _, scope in names}

    def find(self, kind: str, name: str) -> Path | None:
        child = self.children(kind).get(name)
        return self.path / kind / f"{name}@{child.scope}" if child else None

    def disown(self, kind: str, name: str) -> Path | None:
        """Returns a child's directory for the caller to remove."""
        return self.find(kind, name)

    def record(self, name: str) -> Record | None:
        path = self.find("records", name)
        if path is None:
            return None
        try:
            files = {file.name: file.read_bytes().decode(errors="replace") for file in path.iterdir()}
        except FileNotFoundError:
            return None
        return Record(files, f"{path}/")

    def blobs(self, name: str) -> dict[str, bytes]:
        """The files of a record of blobs, which are named by their SHA-256. One that is lost is left out."""
        path, found = self.find("records", name), {}
        for file in path.glob("*") if path else ():
            with contextlib.suppress(OSError):
                found[file.name] = file.read_bytes()
        return found

    def write_record(self, name: str, scope: str, files: Mapping[str, str | bytes]) -> None:
        """A rename publishes the record, so it is either complete or absent, and the first write wins."""
        if self.find("records", name):
            return
        staging = self.path / f"draft-{secrets.token_hex(8)}"
        try:
            staging.mkdir()
            for file, text in files.items():
                _write_file(staging / file, text, durable=self._durable)
            staging.rename(self.path / "records" / f"{name}@{scope}")
        except OSError:
            remove_tree(staging)
            if not self.find("records", name):
                raise

    @property
    def _durable(self) -> bool:
        """Whether writes are synced to disk.

        A cache and a suite's trend must survive a power cut. A run need not.
        """
        return self.path.parent.name in ("caches", "suites") and self.path.parent.parent.name != "runs"

    def _write(self, resource: Resource) -> None:
        stored = {name: getattr(resource, name) for name in _FIELDS}
        text = json.dumps({"format": _FORMAT, "version": int(resource.version or 0) + 1, **stored})
        staging = self.path / "resource.json.new"
        _write_file(staging, text, durable=self._durable)
        staging.replace(self.file)

    def _damaged(self) -> Damaged:
        return Damaged(f"{self.file} is damaged: delete {self.path} to start it afresh")

    @contextlib.contextmanager
    def locked(self, name: str = "lock") -> Iterator[None]:
        with (self.path / name).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield
            finally:
                # Closing the file would not release the lock while a child that is being forked shares the
                # descriptor.
                fcntl.flock(lock, fcntl.LOCK_UN)


class OwnedRunDir(ResourceDir):
    """A run's directory as seen by the CLI that reconciles it.

    No other process writes to it, so the resource and the list of records are also kept in memory. Until the
    run ends, the status on disk omits the rounds' summaries, which the rounds' records hold too. Otherwise
    each write would be longer than the one before.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._resource: Resource | None = None
        self._records: dict[str, Child] = {}

    def read(self) -> Resource | None:
        return self._resource if self.file.exists() else None

    def children(self, kind: str) -> Mapping[str, Child]:
        return self._records if kind == "records" else super().children(kind)

    def disown(self, kind: str, name: str) -> Path | None:
        path = self.find(kind, name)
        if kind == "records":
            self._records.pop(name, None)
        return path

    def write_record(self, name: str, scope: str, files: Mapping[str, str | bytes]) -> None:
        super().write_record(name, scope, files)
        self._records.setdefault(name, Child(uid=name, scope=scope))

    def _write(self, resource: Resource) -> None:
        ended = resource.status.get("phase") in END_PHASES
        super()._write(resource if ended else replace(resource, status=resource.status | {"rounds": []}))
        self._resource = replace(resource, version=str(int(resource.version or 0) + 1))


def _write_file(path: Path, text: str | bytes, *, durable: bool) -> None:
    try:
        with path.open("wb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:  # an error from `write` does not name the file
        raise OSError(error.errno, error.strerror, str(path)) from None
