"""Runs that release 0.1.0 began finish exactly after a Helm upgrade to this checkout.

The old image and chart are built from the git history. Pods that the old operator made keep its image,
so the old SDK talks to the new coordinator.
"""

import json
import subprocess
from collections import Counter

import pytest

from tests.support.caches import recipe, request
from tests.support.gates import GATES, await_more_load, await_progress, exact_result, open_gate
from tests.support.manifests import benchmark, paced, round_
from tests.support.release import ROOT, Release
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.alone, pytest.mark.slow]

COMMIT = "e0b94ca8c0aac436990864dd798edb3ca71498c5"
# It counts operations by round, so the counts have a source other than the workers and the operator.
COUNTER = """
import collections, json, socket

counts = collections.Counter()
with socket.create_server(("", 7000)) as server:
    while True:
        with server.accept()[0] as connection:
            if label := connection.makefile().readline().strip():
                counts[label] += 1
                connection.sendall(json.dumps(counts).encode() + b"\\n")
"""
WORK = (
    GATES
    + """
import json, os, secrets
from paceline_sdk import Workload

class Work(Workload):
    def prepare_worker_parameters(self, parameters):
        parameters.setdefault("drawn", [secrets.token_hex(8), 2**64 - 1])

    async def initialize(self):
        self.count, context = 0, self.context
        context.publish("drawn", list(context.worker_parameters["drawn"]))
        for cache in context.caches.values():
            file = cache.path / "token"
            context.publish("token", file.read_text())
            context.publish("ids", [file.stat().st_uid, file.stat().st_gid, os.getuid(), os.getgid()])

    async def submit(self, operation):
        self.count += 1
        for system in self.context.systems.values():
            with socket.create_connection((system.host, system.port)) as connection:
                connection.sendall(self.arguments["as"].encode() + b"\\n")
                self.context.publish("served", json.loads(connection.makefile().readline()))
        if "until" in self.arguments and is_open(self.arguments["until"]):
            self.context.stop()

    async def cleanup(self):
        self.context.publish("count", self.count)
"""
)
FILES = {"work.py": WORK}
LABELS = ["before", "during", "after", "last"]
# A pod with this affinity stays unscheduled until a pod with the label exists.
UNBLOCKS = {"unblocks": "yes"}
BLOCKED = {
    "affinity": {
        "podAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [
                {"labelSelector": {"matchLabels": UNBLOCKS}, "topologyKey": "kubernetes.io/os"}
            ]
        }
    }
}


def counted(label, **fields):
    return round_(label, arguments={"as": label}, **fields)


def main_run():
    during = {"as": "during", "until": "upgraded"}
    return benchmark(
        counted("before", txNumber=7, requiredWorkers=2),
        round_("during", arguments=during, txDuration="1h", rateControl=paced(10), requiredWorkers=2),
        counted("after", txNumber=11, requiredWorkers=3),
        counted("last"),
        files=FILES,
        caches=[request()],
        systems=[{"name": "counter", "command": ["python3", "-c", COUNTER], "port": 7000, "stopTimeout": 1}],
    )


def blocked_runs():
    """In each, an old pod of another kind first asks for its assignment after the upgrade."""
    command = {"label": "held", "command": ["echo", "score $(workerParameters.score)"], "pod": BLOCKED}
    command["metrics"] = [{"name": "score", "regex": r"score (\d+)"}]
    return [
        benchmark(round_(pod=BLOCKED), name="preparing", files=FILES),
        benchmark(round_("first"), round_("held", txNumber=5, pod=BLOCKED), name="starting", files=FILES),
        benchmark(command, name="gated", workerParameters={"score": 42}),
    ]


@pytest.fixture
def old_release(kube, tmp_path):
    """The cluster's release at 0.1.0, and a function that upgrades it to what it was before."""
    if subprocess.run(["git", "-C", ROOT, "cat-file", "-e", COMMIT], capture_output=True).returncode:
        pytest.skip(f"the git history lacks release 0.1.0, commit {COMMIT:.7}: run git fetch --unshallow")
    image = kube.tool(ROOT / "hack" / "cluster", "release-image", COMMIT).stdout.strip()
    kube.tool("git", "-C", ROOT, "archive", "--output", tmp_path / "chart.tar", COMMIT, "charts/paceline")
    kube.tool("tar", "-C", tmp_path, "-xf", tmp_path / "chart.tar")
    release = Release(kube)
    usual, (repository, tag) = release.values(), image.split(":")
    try:
        release.install({"image": {"repository": repository, "tag": tag}}, tmp_path / "charts" / "paceline")
        yield image, lambda: release.install(usual)
    finally:
        release.install(usual)


def images(kube, phase):
    """Of the pods in this phase, by their Benchmark."""
    found = {}
    for pod in kube.list("pods"):
        if pod["status"]["phase"] == phase:
            name = pod["metadata"]["labels"].get("paceline.dev/benchmark")
            found.setdefault(name, set()).add(pod["spec"]["containers"][0]["image"])
    return found


def pods_of_jobs(kube, run):
    """How many pods each of a run's Jobs has had, by role. Events outlast the Jobs, and tell two apart."""
    pods = Counter()
    for event in kube.list("events"):
        job = event["involvedObject"]
        if event["reason"] == "SuccessfulCreate" and job["name"].startswith(f"{run}-"):
            pods[job["name"][len(run) + 1 : -9], job["uid"]] += event.get("count", 1)
    return sorted((role, count) for (role, _), count in pods.items())


def published(result, name):
    return [output[name] for each in result["rounds"] for output in each["outputs"]]


def test_runs_in_flight_finish_exactly_and_their_cache_serves_the_next_run(kube, cluster, old_release):
    old_image, upgrade = old_release
    kube.apply(benchmark(round_(), name="ended", files=FILES))
    ended = exact_result(kube, "ended")
    kube.apply(recipe(), main_run())
    await_more_load(kube, "during")
    kube.apply(*blocked_runs())
    await_progress(kube, lambda _: kube.status("starting").get("rounds"), "starting")
    blocked = {name: {old_image} for name in ("preparing", "starting", "gated")}
    eventually(lambda: images(kube, "Pending") == blocked)
    assert images(kube, "Running")["bench"] == {old_image}
    before = kube.status("bench")
    parameters = kube.get("configmap", before["parametersRecord"])["data"]

    upgrade()
    await_more_load(kube, "during")
    open_gate(kube, "upgraded")
    kube.apply(unblocking_pod(old_image))

    result = exact_result(kube)
    counts = {each["label"]: each["succeeded"] for each in result["rounds"]}
    assert (result["phase"], list(counts)) == ("Succeeded", LABELS)
    assert counts == {"before": 7, "during": counts["during"], "after": 11, "last": 1}
    assert counts == result["rounds"][-1]["outputs"][0]["served"]
    assert not any(each["partial"] for each in result["rounds"])
    assert before["rounds"][0].items() <= kube.status("bench")["rounds"][0].items()
    assert pods_of_jobs(kube, "bench-1") == [
        *[("1-before", 2), ("2-during", 2), ("3-after", 3), ("4-last", 1)],
        *[("counter", 1), ("prepare", 1)],
    ]
    assert result["workerParameters"] == json.loads(parameters["parameters.json"])
    assert published(result, "drawn") == [result["workerParameters"]["drawn"]] * 8
    assert str(result["seed"]) == parameters["seed"]

    assert [each["succeeded"] for each in exact_result(kube, "preparing")["rounds"]] == [1]
    assert [each["succeeded"] for each in exact_result(kube, "starting")["rounds"]] == [1, 5]
    assert kube.finished("gated")["rounds"][0]["metrics"] == {"score": 42}
    assert [kube.status(name)["reason"] for name in blocked] == ["Passed"] * 3
    assert [pods_of_jobs(kube, f"{name}-1") for name in blocked] == [
        [("1-only", 1), ("prepare", 1)],
        [("1-first", 1), ("2-held", 1), ("prepare", 1)],
        [("1-held", 1)],
    ]

    kube.apply(benchmark(round_(), name="next", files=FILES, caches=[request()]))
    following = exact_result(kube, "next")
    (filled,), (reused,) = result["caches"], following["caches"]
    assert (filled["hit"], reused["hit"], reused["key"]) == (False, True, filled["key"])
    assert kube.status("data", "datacache")["attempts"] == 1
    for name in ("token", "ids"):
        first, *later = published(result, name) + published(following, name)
        assert later == [first] * 8, name

    cluster.cli("archive", "import", "ended", "--cluster", "-n", kube.namespace).failed(0, "Archived 1 run")
    kube.run("delete", "benchmark", "ended")
    archived = cluster.cli("report", "ended", "-o", "json").passed()
    assert (archived["seed"], archived["origin"]["paceline"]) == (ended["seed"], "0.1.0")
    assert archived["rounds"][0]["outputs"] == ended["rounds"][0]["outputs"]


def unblocking_pod(image):
    context = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container = {"name": "idle", "image": image, "command": ["sleep", "1h"], "securityContext": context}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "unblocks", "labels": UNBLOCKS},
        "spec": {"containers": [container], "terminationGracePeriodSeconds": 0},
    }
