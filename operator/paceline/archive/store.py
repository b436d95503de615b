"""Writes runs to an archive, and reads them back with every byte checked."""

import contextlib
import hashlib
import json
import re
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pydantic import ValidationError

from paceline.api.base import Stored
from paceline.api.results import records
from paceline.api.results.archive import ArchivedFile, Group, RunFiles, RunSummary
from paceline.api.results.records import RunResult
from paceline.api.results.suite import SuiteResult
from paceline.api.validation import Problem
from paceline.archive import layout
from paceline.archive.layout import Entry
from paceline.archive.packing import PackedRun
from paceline_sdk.shared.object_store import Store, StoreError, folder_of

A = TypeVar("A")
T = TypeVar("T")
M = TypeVar("M", bound=Stored)

_PARALLEL = 16
_LOST = "it accepted the file, and has lost it or a part of it"
# A summary's last field is the SHA-256 of all bytes before it.
_SEAL = re.compile(rb',"sha256":"([0-9a-f]{64})"\}\n')
_SEAL_BYTES = len(b',"sha256":""}\n') + 64


class DamagedRun(StoreError):
    """A file of an archived run is not what was written."""

    def __init__(self, place: str, fault: str) -> None:
        Exception.__init__(self, f"{place} is damaged ({fault})")
        self.cause = "failed"


class Archive:
    """The runs below one URL. Any number of processes may write at once. Every failure is a StoreError."""

    def __init__(self, url: str, *, timeout: float | None = None, retries: int = 3) -> None:
        self.store = Store(url, timeout=timeout, retries=retries)
        self.url = self.store.url
        self._folder = folder_of(self.url)

    def has(self, entry: Entry) -> bool:
        return self.store.head(entry.key) is not None

    def write(self, run: PackedRun, *, deadline: float | None = None) -> bool:
        """Whether the run was new. No file is begun after `deadline`, which is a `time.monotonic()`."""
        entry = Entry.of(run.summary)
        if Entry.parse(entry.key) is None or not all(map(layout.PATH.fullmatch, run.files)):
            raise StoreError("invalid", self.url, f"the run {entry.id} has a name that no run can have")
        if self.has(entry):
            return False
        listed = [
            ArchivedFile(path=path, size=len(content), sha256=_sha256(content))
            for path, content in sorted(run.files.items())
        ]
        listing = json.dumps(RunFiles(files=listed, logs=list(run.logs)).dump(), indent=1).encode()
        folder = f"{layout.RUNS}/{entry.id}/{secrets.token_hex(4)}"
        contents = {f"{folder}/{path}": each for path, each in {**run.files, layout.FILES: listing}.items()}
        place = {"folder": folder, "size": sum(map(len, contents.values())), "files_sha256": _sha256(listing)}
        self._put_files(folder, contents, deadline)
        try:
            self.store.put(entry.key, _sealed(run.summary.model_copy(update=place)), create_only=True)
        except StoreError as error:
            if error.cause != "exists":
                raise  # the summary may have arrived all the same, so its files must stay
            # What exists may be this very summary, from a request whose answer was lost.
            if self.summary(entry).folder != folder:
                with contextlib.suppress(StoreError):
                    self.store.delete(contents)
                return False
        if not self.has(entry):
            raise StoreError("failed", f"{self.url}/{entry.key}", _LOST)
        return True

    def entries(self, name: str | None = None, groups: Iterable[Group] = layout.GROUPS[:2]) -> list[Entry]:
        """The complete runs, the oldest first. This reads no file."""
        if name is not None and not layout.NAME.fullmatch(name):
            return []
        prefixes = ["/".join(filter(None, (layout.SUMMARIES, group, name))) for group in groups]
        keys = (each.key for prefix in prefixes for each in self.store.objects(prefix))
        return sorted(filter(None, map(Entry.parse, keys)))

    def summary(self, entry: Entry) -> RunSummary:
        content, place = self._get(entry.key), f"{self.url}/{entry.key}"
        seal = _SEAL.fullmatch(content[-_SEAL_BYTES:])
        if not seal or seal[1].decode() != _sha256(content[:-_SEAL_BYTES]):
            raise DamagedRun(place, "it does not match its own SHA-256")
        summary = _parsed(content, RunSummary, place)
        folder = layout.FOLDER.fullmatch(summary.folder)
        if Entry.of(summary) != entry or not folder or folder["id"] != entry.id:
            raise DamagedRun(place, "it describes another run than its name does")
        return summary

    def summaries(self, entries: Sequence[Entry]) -> tuple[list[RunSummary], list[str]]:
        """The summaries, and what is wrong with the damaged ones. A run just pruned is in neither."""

        def read(entry: Entry) -> RunSummary | str | None:
            try:
                return self.summary(entry)
            except DamagedRun as error:
                return str(error)
            except StoreError as error:
                if error.cause != "missing":
                    raise
            return None

        found = self.each(read, entries)
        return [each for each in found if isinstance(each, RunSummary)], [
            each for each in found if isinstance(each, str)
        ]

    def files(self, summary: RunSummary) -> RunFiles:
        content = self._checked(f"{summary.folder}/{layout.FILES}", summary.files_sha256)
        place = f"{self.url}/{summary.folder}/{layout.FILES}"
        listing = _parsed(content, RunFiles, place)
        paths = {each.path for each in listing.files}
        if not all(map(layout.PATH.fullmatch, paths)) or not paths >= {log.path for log in listing.logs}:
            raise DamagedRun(place, "it names a file that no run can have")
        return listing

    def read(self, summary: RunSummary, file: ArchivedFile) -> bytes:
        """`file` is one of those that `files` gives."""
        return self._checked(f"{summary.folder}/{file.path}", file.sha256)

    def result(self, summary: RunSummary) -> RunResult | SuiteResult:
        place = f"{self.url}/{summary.folder}/{records.RESULT}"
        file = next((each for each in self.files(summary).files if each.path == records.RESULT), None)
        if file is None:
            raise DamagedRun(place, f"{layout.FILES} does not list it")
        if summary.kind == "BenchmarkSuite":
            return _parsed(self.read(summary, file), SuiteResult, place)
        return _parsed(self.read(summary, file), RunResult, place)

    def packed(self, entry: Entry) -> PackedRun:
        """A whole run, to write it to another archive."""
        listing = self.files(summary := self.summary(entry))
        return PackedRun(
            summary, {each.path: self.read(summary, each) for each in listing.files}, listing.logs
        )

    def each(self, work: Callable[[A], T], items: Sequence[A]) -> list[T]:
        """Make a request for each item: several at once, unless the store is a folder."""
        if self._folder or len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(_PARALLEL) as pool:
            return list(pool.map(work, items))

    def _put_files(self, folder: str, contents: dict[str, bytes], deadline: float | None) -> None:
        def put(key: str) -> None:
            if deadline is not None and time.monotonic() > deadline:
                raise StoreError("slow", self.url, "the run's files did not arrive in time")
            self.store.put(key, contents[key])

        try:
            self.each(put, list(contents))
            stored = {each.key: each.size for each in self.store.objects(folder)}
            if lost := [key for key, content in contents.items() if stored.get(key) != len(content)]:
                raise StoreError("failed", f"{self.url}/{lost[0]}", _LOST)
        except StoreError as error:
            # Above all a full store needs the room. One that does not answer is left to `prune`.
            if error.cause not in ("down", "slow"):
                with contextlib.suppress(StoreError):
                    self.store.delete(contents)
            raise

    def _checked(self, key: str, sha256: str) -> bytes:
        try:
            content = self._get(key)
        except StoreError as error:
            if error.cause != "missing":
                raise
            raise DamagedRun(f"{self.url}/{key}", "it is missing") from None
        if _sha256(content) != sha256:
            raise DamagedRun(f"{self.url}/{key}", "it does not match its SHA-256")
        return content

    def _get(self, key: str) -> bytes:
        if self._folder:  # several times as fast as the store's client, which counts for a history
            with contextlib.suppress(OSError):
                return (self._folder / key).read_bytes()
        return self.store.get(key)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _sealed(summary: RunSummary) -> bytes:
    """Absent fields are written as null, so that every summary gives DuckDB the same columns."""
    text = json.dumps(summary.model_dump(mode="json"), separators=(",", ":"), ensure_ascii=False)
    content = text.removesuffix("}").encode(errors="replace")
    return b'%s,"sha256":"%s"}\n' % (content, _sha256(content).encode())


def _parsed(content: bytes, model: type[M], place: str) -> M:
    try:
        # Pydantic's own parser is faster, but refuses the lone surrogates that a result may have.
        if model is RunSummary:
            return model.model_validate_json(content)
        return model.model_validate(json.loads(content))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",):
            raise StoreError("invalid", place, "a later release of Paceline wrote it: upgrade") from None
        raise DamagedRun(place, str(Problem(first["loc"], first["msg"]))) from None
    except (ValueError, RecursionError):
        raise DamagedRun(place, "it is not JSON") from None
