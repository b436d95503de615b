"""What workloads and commands write is kept with their run however it ends, and can be fetched."""

import hashlib
import pstats
import random

import pytest

from tests.support.manifests import EXAMPLES, benchmark, paced, round_
from tests.support.waiting import eventually

WRITER = """
import os, random
from paceline_sdk import Workload

class Writer(Workload):
    def initialize(self):
        folder, index = self.context.artifacts, self.context.worker_index
        (folder / "deep").mkdir(exist_ok=True)
        (folder / "deep" / "größe").write_bytes(random.Random(index).randbytes(self.arguments.get("size", 9)))
        if self.arguments.get("odd") and index == 0:
            (folder / "empty").touch()
            (folder / "token").symlink_to(os.environ["PACELINE_TOKEN_FILE"])
            with (folder / "huge").open("wb") as file:
                file.truncate(2**30)
        self.fail("initialize")

    def submit(self, operation): pass

    def cleanup(self):
        (self.context.artifacts / "last").write_text("cleaned up")
        self.fail("cleanup")

    def fail(self, where):
        if self.arguments.get("fail") == where:
            raise RuntimeError("on purpose")
"""
UNTIL_STOPPED = """
trap 'echo summary >"$1/last"; exit 1' TERM; echo early >"$1/first"; echo running
while true; do sleep 0.1; done
"""


def command(backend, script, label="tool", **fields):
    """It runs in an image that has no Python."""
    words = ["sh", "-c", script, "sh", "$(artifacts.path)"]
    return {"label": label, "image": backend.image("tools"), "command": words, **fields}


def fetched(backend, reference="bench", *options):
    out = backend.folder / f"out-{len(list(backend.folder.iterdir()))}"
    listed = backend.cli("artifacts", reference, "--out", out, "-o", "json", *options).passed()
    files = {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert {each["path"]: (each["size"], each["sha256"]) for each in listed} == {
        path: (len(content), hashlib.sha256(content).hexdigest()) for path, content in files.items()
    }
    return files


def test_a_workloads_files_and_a_failed_commands_are_kept_and_what_cannot_be_is_named(backend):
    size = 2**20 + 5
    load = round_("load", arguments={"size": size, "odd": True}, txNumber=2, requiredWorkers=2)
    failing = command(backend, 'echo why >"$1/log"; exit 7', label="../tool")
    result = backend.run(benchmark(load, failing, files={"work.py": WRITER})).failed(3, "code 7").json
    assert fetched(backend) == {
        **{f"load/worker-{index}/deep/größe": random.Random(index).randbytes(size) for index in (0, 1)},
        **{f"load/worker-{index}/last": b"cleaned up" for index in (0, 1)},
        "load/worker-0/empty": b"",
        "%2E.%2Ftool/worker-0/log": b"why\n",
    }
    (warning,) = (each for each in result["rounds"][0]["warnings"] if each["reason"] == "ArtifactsDropped")
    assert "token of worker 0 (a symbolic link), huge of worker 0 (no room" in warning["message"]
    assert f"of {4 if backend.kube else 256} MiB" in warning["message"]


@pytest.mark.slow_on_cluster
def test_a_command_has_a_folder_only_if_it_or_its_environment_names_one(backend):
    found = [{"name": "found", "regex": r"found (\d+)"}]
    script = 'test -d "$PACELINE_ARTIFACTS_PATH" && echo found 1 || echo found 0'
    by_variable = {"env": [{"name": "OUT", "value": "$(artifacts.path)/file"}]}
    rounds = [
        command(backend, 'sleep 1; echo $PACELINE_WORKER_INDEX >"$1/index"', "two", requiredWorkers=2),
        {
            "label": "env",
            "command": ["sh", "-c", f'echo >"$OUT"; {script}'],
            "pod": by_variable,
            "metrics": found,
        },
        {"label": "without", "command": ["sh", "-c", script], "metrics": found},
    ]
    result = backend.run(benchmark(*rounds)).passed()
    assert [each["metrics"] for each in result["rounds"]] == [{}, {"found": 1}, {"found": 0}]
    assert fetched(backend, "bench/1", "--round", "two", "--worker", "1") == {"two/worker-1/index": b"1\n"}
    listed = backend.cli("artifacts", "bench")
    assert [line.split()[:3] for line in listed.out.splitlines()[2:]] == [
        ["two", "0", "index"], ["two", "1", "index"], ["env", "0", "file"],
    ]  # fmt: skip
    backend.cli("artifacts", "bench", "--round", "tow").failed(2, "has no round tow")


@pytest.mark.slow_on_cluster
@pytest.mark.parametrize("where", ["initialize", "cleanup"])
def test_a_workload_that_raises_keeps_what_it_wrote(backend, where):
    backend.run(benchmark(round_(arguments={"fail": where}), files={"work.py": WRITER})).failed(
        3, "on purpose"
    )
    files = fetched(backend)
    assert files["only/worker-0/deep/größe"] == random.Random(0).randbytes(9)
    assert where == "initialize" or files["only/worker-0/last"] == b"cleaned up"


@pytest.mark.slow
def test_a_cancelled_workload_keeps_what_its_cleanup_writes(backend):
    running = backend.start_run(
        benchmark(round_(txDuration="10m", rateControl=paced(20)), files={"work.py": WRITER})
    )
    running.await_load()
    backend.cli("cancel", "bench")
    assert running.wait().json["phase"] == "Cancelled"
    assert fetched(backend)["only/worker-0/last"] == b"cleaned up"


@pytest.mark.slow
def test_an_aborted_workload_keeps_what_its_cleanup_writes(backend):
    load = round_(txDuration="10m", rateControl=paced(20), abortOn=["succeeded > 1"], abortAfter="1s")
    assert backend.run(benchmark(load, files={"work.py": WRITER})).json["reason"] == "Aborted"
    assert fetched(backend)["only/worker-0/last"] == b"cleaned up"


@pytest.mark.slow_on_cluster
def test_a_cancelled_command_is_stopped_first_so_that_its_last_files_are_kept(backend):
    running = backend.start_run(benchmark(command(backend, UNTIL_STOPPED)))
    eventually(lambda: "running" in backend.cli("logs", "bench").out, timeout=300)
    backend.cli("cancel", "bench")
    assert running.wait().json["phase"] == "Cancelled"
    assert fetched(backend) == {"tool/worker-0/first": b"early\n", "tool/worker-0/last": b"summary\n"}


@pytest.mark.slow
def test_a_command_that_times_out_and_ignores_sigterm_keeps_what_it_has_written(backend):
    stuck = command(backend, """trap '' TERM; echo early >"$1/first"; sleep 600""", timeout="15s")
    assert backend.run(benchmark(stuck)).failed(3).json["reason"] == "RoundTimeout"
    assert fetched(backend) == {"tool/worker-0/first": b"early\n"}


@pytest.mark.slow
def test_artifacts_go_with_the_run_that_leaves_the_history(backend):
    def stored():
        if backend.kube:
            return {
                name.split("-artifacts-")[0]
                for name in backend.kube.names("configmaps")
                if "-artifacts-" in name
            }
        return {path.name.split("-artifacts-")[0] for path in backend.home.rglob("*-artifacts-*")}

    backend.environment["PACELINE_ARCHIVE"] = "none"  # an archive would keep them
    for _ in range(2):
        backend.run(benchmark(round_(), files={"work.py": WRITER}, historyLimit=1)).passed()
    eventually(lambda: [name[-7:] for name in stored()] == ["bench-2"])
    backend.cli("artifacts", "bench/1").failed(2, "there is no run bench/1")


@pytest.mark.slow_on_cluster
def test_the_example_leaves_a_profile_that_python_can_read(backend):
    backend.run(EXAMPLES / "artifacts/benchmark.yaml").passed()
    files = fetched(backend, "profile")
    assert b"localhost" in files["hosts/worker-0/hosts"]
    (backend.folder / "sort.prof").write_bytes(files["sort/worker-0/sort.prof"])
    assert "sort_numbers" in pstats.Stats(str(backend.folder / "sort.prof")).get_stats_profile().func_profiles
