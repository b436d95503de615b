"""The real coordinator on loopback, and the SDK's own download."""

import asyncio
import contextlib
import hashlib
import random
import threading
import weakref

import pytest

from paceline.api.protocol.assignment import CheckAssignment
from paceline.api.protocol.assignment_parts import Blob
from paceline.coordinator import blob_downloads
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller
from paceline.coordinator.server import serve
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.worker import blobs
from paceline_sdk.worker.connection import Connection

CONTENT = random.Random(0).randbytes(8 << 20)
SHA256 = hashlib.sha256(CONTENT).hexdigest()
OWNER = ObjectRef("Benchmark", "space", "bench")
ORDERS = {
    "with": Orders(assignment=CheckAssignment(total=100, bundle=Blob(sha256=SHA256, size=len(CONTENT)))),
    "without": Orders(assignment=CheckAssignment()),
    "stopped": Orders("stop"),
}


class Tracked(bytearray):
    """Unlike bytes, it can have a weak reference."""


class Coordinator:
    """A token is a task's name and an index."""

    def __init__(self, folder):
        self.folder, self.port, self.content, self.reads = folder, 0, CONTENT, []
        self.stopping = threading.Event()

    @contextlib.asynccontextmanager
    async def serving(self):
        broker = Broker(lambda ref: None)
        broker.post(OWNER, ORDERS)
        async with serve(broker, self._authenticate, "127.0.0.1", self.port, self._read) as self.port:
            yield

    async def _authenticate(self, token):
        task, index = token.split("/")
        return Caller(OWNER, task, "job", int(index), token, "/")

    async def _read(self, namespace, sha256):
        assert (namespace, sha256) == ("space", SHA256)
        content = self.content
        if not isinstance(content, bytes):
            self.reads.append(None)
            return content and content()
        self.reads.append(weakref.ref(copy := Tracked(content)))
        return copy

    def as_worker(self, token, call):
        def work():
            (file := self.folder / token.replace("/", "-")).write_text(token)
            with contextlib.closing(Connection(f"http://127.0.0.1:{self.port}", file)) as connection:
                return call(connection)

        return asyncio.ensure_future(asyncio.to_thread(work))

    def download(self, index=0):
        return self.as_worker(f"with/{index}", lambda each: blobs.download(each, SHA256, self.stopping))

    async def has_read(self, times):
        while len(self.reads) < times:
            await asyncio.sleep(0.001)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(blob_downloads, "RETRY_SECONDS", 0.01)
    coordinator = Coordinator(tmp_path)

    async def main(scenario):
        try:
            async with asyncio.timeout(60):
                await scenario(coordinator)
        finally:
            coordinator.stopping.set()

    return lambda scenario: asyncio.run(main(scenario))


def test_all_workers_are_served_from_one_read(run):
    async def scenario(coordinator):
        async with coordinator.serving():
            for download in [coordinator.download(index) for index in range(20)]:
                assert await download == CONTENT
        assert len(coordinator.reads) == 1

    run(scenario)


def test_the_copy_is_dropped_when_unused_and_read_again_when_asked_for(run, monkeypatch):
    monkeypatch.setattr(blob_downloads, "KEPT_SECONDS", 0.01)

    async def scenario(coordinator):
        async with coordinator.serving():
            await coordinator.download()
            while coordinator.reads[0]() is not None:
                await asyncio.sleep(0.01)
            assert await coordinator.download() == CONTENT
        assert len(coordinator.reads) == 2

    run(scenario)


@pytest.mark.parametrize(
    ("token", "name"),
    [
        ("without/0", SHA256),
        ("stopped/0", SHA256),
        ("with/100", SHA256),
        ("with/0", "0" * 64),
        ("with/0", ""),
    ],
)
def test_a_worker_gets_only_the_blobs_of_its_own_assignment(run, token, name):
    async def scenario(coordinator):
        async with coordinator.serving():
            status, _ = await coordinator.as_worker(token, lambda each: each.request(f"/v1/blobs/{name}"))
        assert (status, coordinator.reads) == (403, [])

    run(scenario)


def test_a_download_survives_restarts_that_cut_it_short(run, monkeypatch):
    monkeypatch.setattr(blobs, "_MISMATCHES", 1)

    async def scenario(coordinator):
        async with coordinator.serving():
            download = coordinator.download()
            await coordinator.has_read(1)
            for _ in range(20):  # each turn of the loop sends at most one of 128 chunks
                await asyncio.sleep(0)
        assert not download.done()
        async with coordinator.serving():
            assert await download == CONTENT
        assert len(coordinator.reads) == 2

    run(scenario)


@pytest.mark.parametrize("fault", [None, lambda: 1 / 0], ids=["missing", "unreadable"])
def test_a_download_goes_on_when_the_blob_comes_back(run, fault):
    async def scenario(coordinator):
        coordinator.content = fault
        async with coordinator.serving():
            download = coordinator.download()
            await coordinator.has_read(2)
            coordinator.content = CONTENT
            assert await download == CONTENT

    run(scenario)


@pytest.mark.parametrize(("content", "reason"), [(None, "BlobMissing"), (b"other bytes", "BlobDamaged")])
def test_a_blob_that_stays_missing_or_differs_fails_the_task_by_name(run, monkeypatch, content, reason):
    monkeypatch.setattr(blobs, "MISSING_TIMEOUT", 0.01)

    async def scenario(coordinator):
        coordinator.content = content
        async with coordinator.serving():
            with pytest.raises(TaskError) as raised:
                await coordinator.download()
        assert raised.value.reason == reason
        assert SHA256[:12] in raised.value.message and "paceline render" in raised.value.message

    run(scenario)


def test_a_stop_ends_a_download_that_waits(run):
    async def scenario(coordinator):
        coordinator.content = None
        async with coordinator.serving():
            download = coordinator.download()
            await coordinator.has_read(1)
            coordinator.stopping.set()
            assert await download is None

    run(scenario)
