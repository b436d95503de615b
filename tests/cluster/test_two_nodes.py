"""Runs that span the development cluster's two nodes, and what follows when one is lost."""

import contextlib
import fcntl
import tempfile
from pathlib import Path

import pytest

from tests.support.caches import recipe, request
from tests.support.faults import HACK, WORK, endless_round, redis_system, shell
from tests.support.manifests import NOTHING, benchmark, data_cache, round_
from tests.support.redis_members import redis
from tests.support.waiting import eventually

# Each may have to wait for the other.
pytestmark = [pytest.mark.cluster, pytest.mark.test_storage, pytest.mark.timeout(1500), pytest.mark.slow]

COUNT = """\
import os, socket
from paceline_sdk import Workload

class Count(Workload):
    def initialize(self):
        db = self.context.systems["db"]
        self.db = socket.create_connection((db.host, db.port))
        self.context.publish("node", os.environ["NODE"])
        for cache in self.context.caches.values():
            self.context.publish("token", (cache.path / "token").read_text())
            if os.access(cache.path, os.W_OK):
                (cache.path / "token").write_text("spoilt")

    def submit(self, operation):
        self.db.sendall(b"INCR n\\r\\n")
        assert self.db.recv(100).startswith(b":")
"""
TOLERANT = {"tolerations": [{"key": "paceline.dev/second-node", "operator": "Exists"}]}
ON_SECOND = TOLERANT | {"nodeSelector": {"kubernetes.io/hostname": "second"}}


def spread(when_unsatisfiable="DoNotSchedule"):
    constraint = {
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": when_unsatisfiable,
        "labelSelector": {"matchLabels": {"app.kubernetes.io/managed-by": "paceline"}},
        "matchLabelKeys": ["paceline.dev/task"],
    }
    return TOLERANT | {"topologySpreadConstraints": [constraint]}


@pytest.fixture
def second_node(kube):
    """Its taint keeps other tests' pods away, so only these tests have to take turns."""

    def switch(state):
        kube.tool(HACK, "second-node", state)

    with (Path(tempfile.gettempdir()) / "paceline-second-node.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        switch("on")
        yield switch
        switch("off")


def processes_with(variable):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            found += [path.parent.name] if variable.encode() in path.read_bytes().split(b"\0") else []
    return found


def test_workers_clones_and_a_system_span_two_nodes_with_exact_counts(kube, second_node):
    caches = [
        request(),
        request(name="wide", sharing="PerRun"),
        request(name="narrow", dataCache="data", sharing="PerRun"),
    ]
    total = {
        "label": "total",
        "image": "localhost/redis:dev",
        "command": ["redis-cli", "-h", "$(systems.db.host)", "get", "n"],
        "metrics": [{"name": "n", "regex": r"^(\d+)$"}],
        "caches": [],
    }
    node = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    kube.apply(
        recipe(),
        recipe(name="wide", storage={"size": "64Mi", "readOnlyMany": True}),
        benchmark(
            round_("own", txNumber=501, requiredWorkers=4, caches=["data"], pod=spread()),
            round_("wide", txNumber=30, caches=["wide"], pod=spread()),
            round_("narrow", txNumber=7, caches=["narrow"], pod=spread("ScheduleAnyway")),
            total,
            files={"work.py": COUNT},
            workers={"number": 2, "pod": {"env": [node]}},
            systems=[redis_system(pod=ON_SECOND)],
            caches=caches,
        ),
    )
    result = kube.result("bench")
    assert result["phase"] == "Succeeded", result["message"]
    *rounds, counted = result["rounds"]
    assert [each["succeeded"] for each in rounds] == [501, 30, 7]
    assert counted["metrics"]["n"] == 538
    own, wide, narrow = (sorted(output["node"] for output in each["outputs"]) for each in rounds)
    assert (own, wide, len(set(narrow))) == (["node", "node", "second", "second"], ["node", "second"], 1)
    for each, cache in zip(rounds, result["caches"], strict=True):
        assert {output["token"] for output in each["outputs"]} == {cache["manifest"]["outputs"]["token"]}


def test_a_lost_node_ends_its_runs_stops_their_load_and_holds_up_nothing_after_them(kube, second_node):
    mark, files = {"name": "TEST_NAMESPACE", "value": kube.namespace}, {"work.py": NOTHING}

    def holding(name, *rounds, volume, caches=()):
        """The volume is first used, and so stays, on the node that survives."""
        return benchmark(
            shell("true", label="touch", caches=[volume]),
            *rounds,
            name=name,
            files=files,
            workers={"pod": {"env": [mark]}},
            exclusiveGroup=volume,
            caches=[request(name=volume), *caches],
        )

    load = endless_round("load", requiredWorkers=2, pod=spread(), caches=["data"])
    kube.apply(
        recipe(),
        *(data_cache(name, mode="Shared") for name in ("one", "two")),
        holding("struck", load, volume="one", caches=[request()]),
        holding("deleted", endless_round("load", pod=ON_SECOND, caches=[]), volume="two"),
        benchmark(endless_round(pod=ON_SECOND | {"env": [mark]}), name="cancelled", files=files),
    )
    for name in ("struck", "deleted", "cancelled"):
        kube.await_load(name)
    workers = kube.pods("struck", "load")
    eventually(lambda: len(processes_with(f"TEST_NAMESPACE={kube.namespace}")) == 4)

    second_node("lose")
    kube.apply(holding("after-struck", volume="one"), holding("after-deleted", volume="two"))
    kube.run("delete", "benchmark", "deleted")
    kube.run("patch", "benchmark", "cancelled", "--type=merge", "-p", '{"spec": {"cancel": 1}}')
    kube.await_progress("after-deleted", "until the pods of deleted have ended")
    assert kube.finished("cancelled")["phase"] == "Cancelled"

    status = kube.finished("struck")
    assert (status["phase"], status["reason"]) == ("Failed", "WorkerLost")
    assert "its node, second, is unreachable" in status["message"]
    assert status["rounds"][1]["partial"]
    assert status["rounds"][1]["succeeded"] > 0
    started = [
        each["involvedObject"]["name"] for each in kube.list("events") if each["reason"] == "Scheduled"
    ]
    assert sorted(name for name in started if name.startswith("struck-1-2-load")) == workers

    kube.apply(benchmark(shell("true"), name="struck"), benchmark(shell("true"), name="cancelled"))
    for name in ("after-struck", "after-deleted"):
        status = kube.finished(name)
        assert (status["phase"], status["caches"][0]["dirty"]) == ("Succeeded", True)
    for name in ("struck", "cancelled"):
        assert [kube.finished(name)[field] for field in ("run", "phase")] == [2, "Succeeded"]
    # No kubelet has told them to: they stopped because they lost the coordinator.
    eventually(lambda: not processes_with(f"TEST_NAMESPACE={kube.namespace}"))
    assert len([pod for pod in kube.list("pods") if pod["spec"].get("nodeName") == "second"]) == 3

    second_node("off")
    eventually(lambda: all(name.startswith("persistentvolumeclaim/") for name in kube.names(WORK)))
    eventually(lambda: len(kube.names("pvc")) == 3)


def test_a_systems_members_spread_over_the_nodes(cluster, second_node):
    node = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    kv = redis(cluster, options="--dbfilename $NODE", name="kv", replicas=2, pod=TOLERANT | {"env": [node]})
    asked = round_("only", "work:Ask", {"nodes": "CONFIG GET dbfilename"})
    [outputs] = cluster.run(benchmark(asked, systems=[kv])).passed()["rounds"][0]["outputs"]
    assert sorted(outputs["nodes"]) == ["node", "second"]
