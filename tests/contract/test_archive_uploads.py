"""`spec.archive` against a real S3 server: a built-in task writes each run, whatever the store does."""

import json

import pytest

from paceline.archive.store import Archive
from tests.support.manifests import benchmark, paced, round_, suite
from tests.support.waiting import eventually

WORK = """\
from paceline_sdk import Workload

class Work(Workload):
    async def initialize(self):
        print("a line in the log")
        (self.context.artifacts / "profile.txt").write_text("an artifact")

    async def submit(self, operation):
        pass
"""
FAULTS = {
    "down": ("StoreDown", "the store is down or cannot be reached"),
    "slow": ("StoreSlow", "the store is too slow"),
    "full": ("StoreFull", "the store is full"),
    "refuse_credentials": ("StoreRefused", "the store refused the credentials"),
}


def archived(url, pod=None, **spec):
    return benchmark(round_(), files={"work.py": WORK}, archive={"url": url, "pod": pod or {}}, **spec)


def contents(url):
    """Each run's number, and its files, every one checked against its digest."""
    archive = Archive(url)
    return {entry.run: archive.packed(entry).files for entry in archive.entries()}


@pytest.fixture
def store(s3, monkeypatch):
    """This process reads the store past the proxy."""
    for name, value in s3.direct_variables.items():
        monkeypatch.setenv(name, value)
    return s3


@pytest.mark.slow_on_cluster
def test_the_task_writes_a_failed_run_whole_and_just_as_the_cli_does(backend, store):
    manifest = archived(store.url, store.connect(backend))
    manifest["spec"]["rounds"][0]["thresholds"] = ["throughput < 0"]
    backend.run(manifest).failed(1, "ThresholdFailed", f"run 1 is archived in {store.url}")
    (files,) = contents(store.url).values()
    assert {1: files} == contents((backend.home / "archive").as_uri())
    assert b"an artifact" in files.values()
    assert any(b"a line in the log" in content for content in files.values())


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_store_is_named_and_the_next_local_run_archives_what_waits(local, store, fault):
    store.connect(local)
    local.environment["PACELINE_STORE_TIMEOUT"] = "1" if fault == "slow" else "60"
    getattr(store.proxy, fault)()
    ended = local.run(archived(store.url, historyLimit=1))
    assert ended.passed()["reason"] == "Passed"
    ended.failed(0, *FAULTS[fault], "run 1 is not archived yet")
    assert store.server.secret not in ended.err
    assert contents(store.url) == {}
    store.proxy.heal()
    local.environment["PACELINE_STORE_TIMEOUT"] = "60"
    local.run(archived(store.url, historyLimit=1)).passed()
    assert sorted(contents(store.url)) == [1, 2]


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["/logs/", "/summaries/"])
def test_a_write_that_the_store_loses_is_noticed_and_made_again(local, store, lost):
    store.connect(local)
    store.proxy.lose_part(f"^PUT .*{lost}")
    local.run(archived(store.url)).failed(0, "warning: Store", "run 1 is archived")
    assert store.proxy.faulted
    assert contents(store.url) == contents((local.home / "archive").as_uri())


@pytest.mark.slow
def test_a_local_suite_archives_its_waiting_run_with_its_steps_once_the_url_is_right(local, tmp_path):
    (tmp_path / "a-file").touch()

    def nightly(folder):
        template, archive = {"files": {"work.py": WORK}}, {"url": folder.as_uri()}
        return suite(round_(), template=template, repetitions=2, historyLimit=1, archive=archive)

    local.run(nightly(tmp_path / "a-file" / "archive")).failed(0, "StoreFailed", "run 1 is not archived yet")
    local.run(nightly(tmp_path / "archive")).failed(0, "run 2 is archived")
    archive = Archive((tmp_path / "archive").as_uri())
    summaries, _ = archive.summaries(archive.entries())
    assert [(each.run, len(each.steps)) for each in summaries] == [(1, 2), (2, 2)]


@pytest.mark.slow
def test_sync_sends_the_local_runs_that_wait_for_spec_archive_and_fails_while_it_cannot(local, tmp_path):
    (obstacle := tmp_path / "store").touch()
    url = (obstacle / "results").as_uri()
    for _ in range(2):
        local.run(archived(url, historyLimit=1)).failed(0, "paceline archive sync")
    local.cli("archive", "sync").failed(3, "runs still wait")
    obstacle.unlink()
    assert len(local.cli("archive", "sync").failed(0).out.splitlines()) == 2
    assert sorted(contents(url)) == [1, 2]
    local.cli("archive", "sync").failed(0, "No run waits")


@pytest.mark.slow
def test_a_cancelled_local_run_is_archived(local, tmp_path):
    manifest = archived((tmp_path / "archive").as_uri())
    manifest["spec"]["rounds"] = [round_(txDuration="1h", rateControl=paced(9))]
    running = local.start_run(manifest)
    running.await_load()
    assert "run 1 is archived" in running.interrupt().err
    assert json.loads(contents((tmp_path / "archive").as_uri())[1]["result.json"])["phase"] == "Cancelled"


@pytest.mark.slow
@pytest.mark.cluster
def test_on_a_cluster_a_missing_secret_and_a_store_that_is_down_show_until_they_are_mended(kube, store):
    def condition():
        return next(each for each in kube.status("bench")["conditions"] if each["type"] == "Archived")

    store.proxy.down()
    kube.apply(archived(store.url, {"envFrom": [{"secretRef": {"name": "s3"}}]}))
    assert kube.finished("bench")["reason"] == "Passed"
    eventually(lambda: 'secret "s3" not found' in condition()["message"])
    kube.apply(store.secret(kube))
    assert "the store is down" in kube.await_event("StoreDown")[0]
    assert (condition()["status"], contents(store.url)) == ("False", {})
    store.proxy.heal()
    kube.run("wait", "--for=condition=Archived", "benchmark/bench", "--timeout=300s")
    assert (sorted(contents(store.url)), kube.status("bench")["run"]) == ([1], 1)
    eventually(lambda: not kube.names("jobs,pods"))
