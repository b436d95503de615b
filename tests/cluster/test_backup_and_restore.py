"""The commands of docs/backup.md, as they are written."""

import json
import re
import subprocess

import pytest

from tests.conftest import new_namespace
from tests.support.backends import BackendUnderTest
from tests.support.bundled_project import save
from tests.support.caches import READ, recipe, request
from tests.support.manifests import NOTHING, benchmark, paced, round_, suite
from tests.support.release import ROOT, Release
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.alone, pytest.mark.slow, pytest.mark.test_storage]

_, BACK_UP, RESTORE = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/backup.md").read_text(), re.DOTALL)
*STOP, SCRIPT, START = RESTORE.splitlines()


def shell(kube, folder, *lines):
    text = "\n".join(lines).replace(" perf ", f" {kube.namespace} ").replace("examples/", f"{ROOT}/examples/")
    return subprocess.run(
        ["bash", "-ec", text], cwd=folder, env=kube.environment, text=True, capture_output=True
    )


def as_a_backup_tool_restores(item):
    metadata = {key: item["metadata"].get(key) for key in ("name", "labels", "annotations")}
    return {key: value for key, value in item.items() if key != "status"} | {"metadata": metadata}


def views(backend):
    asked = [("report", name, "-o", "json") for name in ("bench/1", "bench/2", "suite")]
    asked.append(("artifacts", "bench/1", "--out", "out", "-o", "json"))
    ended = [backend.cli(*words) for words in (*asked, ("logs", "bench/1"))]
    assert [each.code for each in ended] == [0] * len(ended), [each.err for each in ended]
    return [each.out for each in ended]


def test_a_restore_runs_nothing_again_and_keeps_every_record(cluster, kube, tmp_path):
    files = {"work.py": READ + "\nprint('a line of the log')\n"}
    save(cluster)
    (cluster.folder / "work.py").unlink()
    # The run after the restore is started by kubectl, so it passes only if this bundle was restored.
    copy = {"label": "copy", "caches": [], "command": ["cp", "/etc/hosts", "$(artifacts.path)"]}
    bench = benchmark(round_(), copy, files=files, caches=[request()], include=["data/"])
    for run_id in ("a", "b"):
        bench["spec"]["runId"] = run_id
        cluster.run(recipe(), bench).passed()
    cluster.run(suite(round_(), template={"files": {"work.py": NOTHING}})).passed()
    endless = round_("endless", txDuration="1h", rateControl=paced(5))
    kube.apply(benchmark(round_(), endless, name="busy", files={"work.py": NOTHING}))
    kube.await_progress("busy", "round 2/2")
    kube.await_load("busy")
    before = views(cluster)
    assert "a line of the log" in before[-1] and "copy/worker-0/hosts" in before[-2]
    assert shell(kube, tmp_path, BACK_UP).returncode == 0
    kube.run("delete", "paceline", "--all")
    saved = [
        item
        for name in ("resources", "records")
        for item in json.loads((tmp_path / f"{name}.json").read_text())["items"]
    ]

    with new_namespace(kube.environment) as fresh, new_namespace(kube.environment) as by_a_tool:
        assert "the operator is running" in shell(fresh, tmp_path, SCRIPT).stderr
        assert not fresh.names("paceline")
        try:
            stopped = shell(fresh, tmp_path, *STOP)
            assert stopped.returncode == 0, stopped.stderr
            tool_made = {
                "apiVersion": "v1",
                "kind": "List",
                "items": list(map(as_a_backup_tool_restores, saved)),
            }
            by_a_tool.run("create", "-f", "-", input=json.dumps(tool_made))
            for target in (fresh, by_a_tool, fresh):
                restored = shell(target, tmp_path, SCRIPT)
                assert restored.returncode == 0, restored.stderr
            assert "Benchmark/bench has a status already" in restored.stdout
        finally:
            shell(fresh, tmp_path, START).check_returncode()
            eventually(Release(kube).holder)

        for target in (fresh, by_a_tool):
            busy = target.finished("busy")
            assert (busy["run"], busy["reason"]) == (1, "TaskLost")
            assert busy["rounds"][0]["succeeded"] == 1
            backend = BackendUnderTest(tmp_path / target.namespace, target.environment, target)
            assert views(backend) == before
            runs = [each["status"].get("run") for each in target.list("benchmarks,benchmarksuites")]
            assert sorted(runs) == [1, 1, 1, 2]
            assert not [each for each in target.list("events") if each["reason"] == "RunStarted"]

        fresh.run("patch", "benchmark", "bench", "--type=merge", "-p", '{"spec": {"runId": "c"}}')
        eventually(lambda: fresh.status("bench")["run"] == 3)
        status = fresh.finished("bench")
        assert (status["phase"], [past["run"] for past in status["history"]]) == ("Succeeded", [2, 1])
        by_a_tool.run("delete", "benchmarks,benchmarksuites", "--all")
        eventually(lambda: not [name for name in by_a_tool.names("configmaps") if "/data-" not in name])
