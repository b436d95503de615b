"""The archive that the CLI keeps of the runs that it follows, on each backend."""

import shutil

import pytest

from paceline.archive.store import Archive
from tests.support.archives import files_in, in_process
from tests.support.backends import BackendUnderTest
from tests.support.manifests import benchmark, round_, suite

pytestmark = pytest.mark.slow_on_cluster

SECRET = "hunter2-hunter2"
SOURCE = """\
import secrets

from paceline_sdk import Workload


class Work(Workload):
    def prepare_worker_parameters(self, parameters):
        parameters["drawn"] = secrets.token_hex(4)

    def initialize(self):
        print("logging in with", "-".join(["hunter2"] * 2))
        (self.context.artifacts / "profile.txt").write_text("flames")

    def submit(self, operation):
        pass
"""
BENCH = benchmark(round_(arguments={"password": SECRET}), files={"work.py": SOURCE}, historyLimit=1)
SCORE = {"name": "score", "regex": r"(\d+)", "better": "higher"}
SUITE = suite(
    {"label": "only", "command": ["echo", "$(matrix.score)"], "metrics": [SCORE]}, matrix={"score": [1, 2]}
)


def reader(backend):
    if backend.kube:
        return backend.cli
    return lambda *words: in_process(backend.home, *words)


def test_with_no_setting_a_run_that_the_backend_has_erased_reads_as_before_and_replays(backend):
    cli = reader(backend)
    first = backend.run(BENCH, "--tag", "commit=a").passed()
    views = [
        ("logs", "bench/1"),
        ("logs", "bench/1", "--round", "only", "--worker", "0"),
        ("artifacts", "bench/1"),
    ]
    views += [("report", "bench/1", "-o", each) for each in ("json", "csv", "table")]
    before = [cli(*words).out for words in views]
    assert all(before)
    if backend.kube:
        backend.kube.run("delete", "benchmark", "bench")
    else:
        shutil.rmtree(backend.home / "runs")
    assert [cli(*words).out for words in views] == before
    assert cli("artifacts", "bench", "--out", backend.folder / "out").code == 0
    assert files_in(backend.folder / "out") == {"only/worker-0/profile.txt": b"flames"}
    assert not any(SECRET.encode() in content for content in files_in(backend.home / "archive").values())

    second = backend.run(BENCH, "--replay", "bench/1").passed()
    assert (second["seed"], second["workerParameters"]) == (first["seed"], first["workerParameters"])
    assert "1 more run is in the archive" in cli("list").err
    old, new = cli("list", "--archived", "-o", "json").passed()
    assert [each["id"] for each in cli("list", "-o", "json").passed()] == [new["id"]] != [old["id"]]
    assert cli("compare", f"@{old['id']}", "bench", "-o", "json").passed()["differences"] == []

    archive = Archive((backend.home / "archive").as_uri())
    one, other = archive.summaries(archive.entries())[0]
    assert one.fingerprints == other.fingerprints
    assert all(dict(one.fingerprints).values())
    assert "CPU" in one.machine


@pytest.mark.slow
def test_a_suite_is_read_with_its_steps_on_a_laptop_and_an_import_writes_the_same_files(backend, tmp_path):
    flags = ["--cluster", "-n", backend.kube.namespace] if backend.kube else []
    followed, imported = tmp_path / "followed", tmp_path / "imported"
    ended = backend.run(SUITE, "--archive", followed)
    assert "Archived suite/1 as @" in ended.err
    assert not (backend.home / "archive").exists()
    backend.cli("archive", "import", "--archive", followed, *flags).failed(
        0, "Archived 0 runs", "had 1 already"
    )
    backend.cli("archive", "import", "--archive", imported, *flags).failed(0, "Archived 1 run")
    one, other = (Archive(folder.as_uri()) for folder in (followed, imported))
    entries = one.entries(None, ["suites", "steps"])
    assert [one.packed(each).files for each in entries] == [other.packed(each).files for each in entries]

    laptop = BackendUnderTest(tmp_path / "laptop", {"PACELINE_ARCHIVE": str(followed)})
    assert laptop.cli("report", "suite", "-o", "json").passed() == ended.passed()
    _, *steps = laptop.cli("list", "suite", "-o", "json").passed()
    logs = [laptop.cli("logs", step["name"], "--round", "only", "--worker", "0").out for step in steps]
    assert sorted(logs) == ["1\n", "2\n"]
    figures = one.summary(one.entries()[0]).figures
    assert {each["variant"]: each["value"] for each in figures if each.get("ranks")} == {
        "score=1": 1,
        "score=2": 2,
    }
