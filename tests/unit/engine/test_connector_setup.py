"""A Caliper connector is set up once for a run, through any crash of the operator."""

import pytest

from tests.support.manifests import benchmark, data_cache, round_
from tests.unit.engine.simulation import Simulation, through_each_crash

CALIPER = {"networkConfig": "network.json", "secret": {"name": "keys", "files": {"file-1": "network/a"}}}
SYSTEM = {"image": "chain", "port": 8545}


def javascript(label, **fields):
    return round_(label, "work.js", **fields)


class Recorded(Simulation):
    """Keeps the pod and the assignment of each worker that began, and the role of each one's Job."""

    def __init__(self):
        super().__init__()
        self.workers, self.jobs, began = [], [], self.promises.began

        def note(job, pod, assignment):
            self.workers.append((job["spec"]["template"]["spec"], assignment))
            self.jobs.append(job["metadata"]["name"].removeprefix("bench-1-")[:-9])
            began(job, pod, assignment)

        self.promises.began = note


def run(*manifests):
    simulation = Recorded()

    async def story():
        for manifest in manifests:
            simulation.apply(manifest)

    simulation.run(story)
    assert simulation.status("bench")["reason"] == "Passed"
    return simulation, simulation.workers


def prepared_for(workers):
    rounds = (assignment for _, assignment in workers if assignment["kind"] == "round")
    return {each["round"]["label"]: each.get("caliper", {}).get("workerArguments") for each in rounds}


@pytest.mark.slow
def test_the_setup_runs_once_after_a_crash_at_any_write():
    rounds = javascript("open"), javascript("query", requiredWorkers=2, txNumber=2)
    manifest = benchmark(*rounds, caliper=CALIPER, systems=[SYSTEM | {"name": "chain"}])
    for simulation in through_each_crash(manifest, Recorded):
        assert simulation.status("bench")["reason"] == "Passed"
        assert simulation.jobs == ["prepare", "chain", "setup-1", "1-open", "2-query", "2-query"]


def test_the_setup_precedes_the_first_javascript_and_only_its_pods_get_node_and_the_secret():
    scenarios = [
        {"name": "python", "txNumber": 2, "requiredWorkers": 2, "workload": {"module": "work"}},
        {"name": "node", "txNumber": 1, "workload": {"module": "work.js"}},
    ]
    rounds = round_("python", requiredWorkers=5, txNumber=5), {"label": "mixed", "scenarios": scenarios}
    simulation, workers = run(benchmark(*rounds, caliper=CALIPER))
    assert list(dict.fromkeys(simulation.jobs)) == ["prepare", "1-python", "setup-2", "2-mixed"]
    hosts = [each["caliper"] for _, each in workers if each["kind"] == "round" and "caliper" in each]
    assert [(each["firstWorker"], each["workerArguments"]) for each in hosts] == [
        (2, "made by bench-1-setup-2 for 3")
    ]
    has_secret = [any("secret" in volume for volume in pod["volumes"]) for pod, _ in workers]
    assert has_secret == [False] * 6 + [True] * 4
    has_node = [pod["containers"][0]["image"].endswith("node") for pod, _ in workers]
    assert has_node == [True] + [False] * 5 + [True] * 4


def test_a_reset_repeats_the_setup_only_if_it_restarts_a_system():
    rounds = javascript("a"), javascript("b", reset=True), javascript("c")
    manifest = benchmark(*rounds, caliper=CALIPER, caches=[{"name": "data"}])
    recipe = {"generator": {"module": "fill"}, "storage": {"size": "1Mi", "storageClassName": "class"}}
    first, second = "made by bench-1-setup-1 for 1", "made by bench-1-setup-2 for 1"
    assert prepared_for(run(data_cache(**recipe), manifest)[1]) == {"a": first, "b": first, "c": first}
    loaded = data_cache(**recipe, system=SYSTEM | {"mountPath": "/data"})
    assert prepared_for(run(loaded, manifest)[1]) == {"a": first, "b": second, "c": second}
