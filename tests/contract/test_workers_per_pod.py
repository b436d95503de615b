"""Workers that share a pod see no difference, and neither does the result."""

import os
import signal

import psutil
import pytest

from tests.support import node_packages
from tests.support.caches import recipe, request
from tests.support.caliper_workspace import module, write_workspace
from tests.support.manifests import benchmark, paced, round_
from tests.support.waiting import eventually

WORK = """
    import os, random, signal, time
    from pathlib import Path
    from paceline_sdk import Workload

    AT_IMPORT = [os.environ["PACELINE_WORKER_INDEX"], os.urandom(8).hex(), random.random()]

    class Notes(Workload):
        async def initialize(self):
            self.made, me = {}, str(self.context.worker_index)
            assert self.arguments["artifacts"] == str(self.context.artifacts)
            print("this is", self.arguments["who"])
            (self.context.artifacts / "who").write_text(self.arguments["who"])
            clones = [Path(self.arguments["clone"])] if "clone" in self.arguments else []
            assert clones == [cache.path for cache in self.context.caches.values()]
            self.files = [Path("mine"), *(clone / "token" for clone in clones)]
            for path in self.files:
                with path.open("a") as file:
                    file.write(f" {me}")

        async def submit(self, operation):
            self.made[str(operation.index)] = operation.random.random()
            self.context.metrics.distribution("drawn").record(operation.random.random())
            if operation.index % 5 == 4:
                operation.fail("Refused")

        async def cleanup(self):
            share = self.context.partition(100)
            files = [path.read_text() for path in self.files]
            self.context.publish("seen", [self.made, share.start, share.stop, files, AT_IMPORT[0]])
            self.context.publish("own", [os.getpid(), *AT_IMPORT[1:]])

    class Reads(Workload):
        def submit(self, operation):
            me = self.context.worker_index
            earlier = [each["read"][0] for own in self.context.outputs.values() for each in own]
            self.context.publish("read", [me, earlier])

    class Dies(Workload):
        def submit(self, operation):
            if self.context.worker_index == 4 and operation.index > 20:
                print("last words")
                os.kill(os.getpid(), getattr(signal, self.arguments["by"]))
                time.sleep(0.5)

        def cleanup(self):
            if self.context.worker_index == 3:
                print("a neighbour's noise\\n" * 20_000)

    class Fails(Workload):
        def submit(self, operation):
            if operation.index > self.arguments["after"]:
                operation.fail("Refused")
"""
NOTES = {"who": "$(worker.index) of $(worker.total)", "artifacts": "$(artifacts.path)"}


def same_for_any_packing(figures):
    counts = [(each["name"], each["succeeded"], each["failed"]) for each in figures["scenarios"]]
    return (
        (figures["succeeded"], figures["failed"], counts),
        [each["seen"] for each in figures["outputs"]],
        [(each["index"], each["operations"]) for each in figures["workerFigures"]],
        [each["figures"] for each in figures["ownMetrics"]],
    )


def run_packed(backend, written, packings, *more, **spec):
    """Rounds have random streams of their own, so each packing is a run with the same seed."""
    backend.write("work.py", WORK)
    spec["workerParameters"] = {"seed": 7}
    for per_pod in packings:
        workers = {"number": 3, "workersPerPod": per_pod}
        yield backend.run(*more, benchmark(written, workers=workers, **spec)).passed()["rounds"][0]


@pytest.mark.test_storage
def test_workers_keep_their_shares_files_clones_logs_and_artifacts_in_any_packing(backend):
    written = round_(module="work:Notes", arguments=NOTES | {"clone": "$(caches.data.path)"}, txNumber=23)
    alone, packed = run_packed(backend, written, (1, 2), recipe(), caches=[request()])
    assert same_for_any_packing(packed) == same_for_any_packing(alone)
    for index, each in enumerate(packed["outputs"]):
        mine, token = each["seen"][3]
        assert (mine, token[16:], each["seen"][4]) == (f" {index}", f" {index}", str(index))
    assert all(
        len(set(values)) == 3 for values in list(zip(*(e["own"] for e in packed["outputs"]), strict=True))[1:]
    )
    assert (packed["workersPerPod"], [each["pod"] for each in packed["workerFigures"]]) == (2, [0, 0, 1])
    assert alone["workersPerPod"] is None
    log = backend.cli("logs", "bench", "--round", "only", "--worker", "1").out
    assert (log.splitlines()[0], log.count("this is")) == ("this is 1 of 3", 1)
    backend.cli("artifacts", "bench", "--out", "kept")
    kept = sorted(path.read_text() for path in (backend.folder / "kept").rglob("who"))
    assert kept == ["0 of 3", "1 of 3", "2 of 3"]


@pytest.mark.slow_on_cluster
def test_a_pod_may_hold_workers_of_several_scenarios(backend):
    workload = {"module": "work:Notes", "arguments": NOTES}
    scenarios = [
        {"name": "first", "workload": workload, "txNumber": 9, "requiredWorkers": 2},
        {"name": "later", "workload": workload, "txNumber": 11, "requiredWorkers": 3, "startAfter": 0.3},
    ]
    alone, packed = run_packed(backend, {"label": "mixed", "scenarios": scenarios}, (1, 3))
    assert same_for_any_packing(packed) == same_for_any_packing(alone)
    assert packed["scenarios"][1]["measuredFrom"] - packed["startedAt"] >= 0.299


@pytest.mark.slow_on_cluster
def test_every_worker_of_a_pod_gets_the_outputs_of_earlier_rounds(backend):
    backend.write("work.py", WORK)
    rounds = [round_(module="work:Reads", txNumber=3) | {"label": label} for label in ("first", "second")]
    result = backend.run(benchmark(*rounds, workers={"number": 3, "workersPerPod": 3})).passed()
    assert result["rounds"][1]["outputs"] == [{"read": [worker, [0, 1, 2]]} for worker in range(3)]


@pytest.mark.slow_on_cluster
def test_javascript_workers_share_a_pod_and_its_bundle(backend):
    node_packages.node_images(backend)
    initialize = 'this.made = []; paceline.publish("place", [given[0], given[1]]);'
    work = module(
        "this.made.push(paceline.operation.index); await this.send({});",
        initialize=initialize,
        cleanup='paceline.publish("made", this.made.sort());',
    )
    write_workspace(backend.folder, node_packages.node_modules("core-0.6"), work_js=work)
    written = round_(module="./work.js", txNumber=6, requiredWorkers=3, workersPerPod=3)
    (figures,) = backend.run(benchmark(written, caliper={"networkConfig": "network.yaml"})).passed()["rounds"]
    assert figures["outputs"] == [{"place": [index, 3], "made": [index, index + 3]} for index in range(3)]
    assert figures["succeeded"] == 6


@pytest.mark.slow_on_cluster
@pytest.mark.parametrize(
    ("by", "reason", "said"),
    [
        ("SIGKILL", "WorkerCrashed", "its process was killed by SIGKILL. Its log ends with:\nlast words"),
        ("SIGTERM", "WorkerLost", "the worker was ended by SIGTERM"),
    ],
)
def test_a_process_that_dies_fails_the_round_with_its_index_and_its_log(backend, by, reason, said):
    backend.write("work.py", WORK)
    packed = {"requiredWorkers": 5, "workersPerPod": 3, "txDuration": 300, "rateControl": paced(100)}
    result = backend.run(benchmark(round_("a", "work:Dies", {"by": by}, **packed))).failed(3).json
    assert (result["reason"], f'round "a", worker 4: {said}' in result["message"]) == (reason, True)
    (figures,) = result["rounds"]
    assert figures["partial"]
    assert {each["index"] for each in figures["workerFigures"]} >= {0, 1, 2, 3}
    assert "last words" in backend.cli("logs", "bench", "--round", "a", "--worker", "4").out
    assert "only the end of the pod's log" in backend.cli("logs", "bench", "--worker", "3").out
    eventually(lambda: not backend.workers())


@pytest.mark.slow_on_cluster
def test_a_lost_pod_is_named_with_its_workers_and_leaves_no_process(backend):
    backend.write("work.py", WORK)
    packed = {"requiredWorkers": 2, "workersPerPod": 2, "txDuration": 300, "rateControl": paced(50)}
    running = backend.start_run(benchmark(round_("a", "work:Fails", {"after": 10**9}, **packed)))
    running.await_load()
    if backend.kube:
        pod = next(name for name in backend.workers() if name.startswith("pod/bench-1-1"))
        backend.kube.run("delete", pod, "--grace-period=0", "--force")
    else:
        parents = [psutil.Process(pid).ppid() for pid in backend.workers()]
        os.kill(next(pid for pid in parents if parents.count(pid) == 2), signal.SIGKILL)
    result = running.wait().failed(3).json
    if backend.kube:
        assert (result["reason"], "its pod was deleted" in result["message"]) == ("WorkerLost", True)
    else:
        assert 'round "a", pod 0 (workers 0 to 1) was killed by SIGKILL' in result["message"]
    eventually(lambda: not backend.workers())


@pytest.mark.slow_on_cluster
def test_progress_and_abort_conditions_count_every_worker_of_a_pod(backend):
    backend.write("work.py", WORK)
    packed = {"requiredWorkers": 3, "workersPerPod": 3, "txDuration": 300, "rateControl": paced(90)}
    written = round_("a", "work:Fails", {"after": 30}, abortOn=["errorRate > 20%"], abortAfter=0.5, **packed)
    ended = backend.run(benchmark(written))
    assert (ended.json["reason"], len(ended.json["rounds"][0]["workerFigures"])) == ("Aborted", 3)
    assert "workers ready in 1 pod" in ended.err
    assert ended.json["rounds"][0]["succeeded"] == 31
