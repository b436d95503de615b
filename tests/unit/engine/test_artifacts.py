"""Artifacts in simulation: through crashes, within a run's limit and a namespace's cap, and until deleted."""

import hashlib
import itertools
import json
import random

import pytest

from paceline.kube.apiclient.client import Api
from paceline.kube.resources.blob_config_maps import BYTES, content_of
from paceline.kube.resources.blob_records import read_blobs
from paceline.kube.resources.configmap_records import read_record
from paceline.kube.resources.metadata import OWNER
from tests.support.manifests import benchmark, round_
from tests.unit.engine.simulation import CALM, STORM, Simulation
from tests.unit.engine.stand_in_api_server import StandInConnection
from tests.unit.engine.stand_in_artifact_nodes import StandInArtifactNodes

MIB = 2**20
COMMAND = {"label": "tool", "command": ["tool", "--out", "$(artifacts.path)"], "requiredWorkers": 2}


def writing(size, **options):
    """A simulation in which each worker writes one file, with content of its own."""
    simulation = Simulation(**options)
    StandInArtifactNodes(
        simulation, lambda task, index: {"file": random.Random(f"{task}{index}").randbytes(size)}
    )
    return simulation


async def ended(simulation, name="bench", run=1):
    """The run's result, once each artifact that it lists has been read back and found whole."""
    status = lambda: simulation.status(name)  # noqa: E731
    await simulation.until(lambda: status().get("run") == run and status().get("finishedAt"))
    simulation.weather = CALM  # this reader does not retry
    api = Api(StandInConnection(simulation, simulation.dice("reader")))
    uid = simulation.server.get("benchmarks", "one", name)["metadata"]["uid"]
    result = json.loads((await read_record(api, "one", status()["resultRecord"], uid))["result.json"])
    for record, artifacts in itertools.groupby(result["artifacts"], key=lambda each: each["record"]):
        blobs = await read_blobs(api, "one", record, uid)
        assert all(hashlib.sha256(blobs[each["sha256"]]).hexdigest() == each["sha256"] for each in artifacts)
    return result


def result_of(simulation, manifest, meanwhile=None):
    results = []

    async def story():
        simulation.apply(manifest)
        if meanwhile:
            await meanwhile()
        results.append(await ended(simulation))

    simulation.run(story)
    return results[0]


def kept(result):
    return [(each["round"], each["worker"]) for each in result["artifacts"]]


def stored_bytes(simulation):
    return sum(len(content_of(each)) for each in simulation.server.all("configmaps"))


@pytest.mark.parametrize("exit_code", [pytest.param(0, marks=pytest.mark.slow), 1])
def test_a_crash_after_any_write_loses_no_artifact_and_stores_none_twice(exit_code):
    for number in itertools.count(1):
        simulation = writing(100)
        simulation.crash_after, simulation.nodes.exit_code = number, exit_code
        result = result_of(simulation, benchmark(round_("load", txNumber=2, requiredWorkers=2), COMMAND))
        assert result["reason"] == ("CommandFailed" if exit_code else "Passed"), number
        assert kept(result) == [("load", 0), ("load", 1), ("tool", 0), ("tool", 1)], number
        assert stored_bytes(simulation) == 400, number
        if len(simulation.writes) < number:
            break


def test_faults_of_the_api_server_lose_no_artifact():
    simulation = writing(MIB // 2, seed=1, weather=STORM)
    result = result_of(simulation, benchmark(round_("load", txNumber=2, requiredWorkers=2), COMMAND))
    assert (result["reason"], len(kept(result)), stored_bytes(simulation)) == ("Passed", 4, 2 * MIB)


def test_the_rounds_of_a_run_share_4_mib_and_what_does_not_fit_is_named():
    simulation = writing(MIB + 1)
    rounds = [round_(label, txNumber=2, requiredWorkers=2) for label in ("a", "b", "c")]
    result = result_of(simulation, benchmark(*rounds))
    assert (result["reason"], [label for label, _ in kept(result)]) == ("Passed", ["a", "a", "b"])
    assert [(each["round"], each["count"]) for each in result["droppedArtifacts"]] == [("b", 1), ("c", 2)]
    (warning,) = (
        each for each in simulation.status("bench")["rounds"][2]["warnings"] if "Artif" in each["reason"]
    )
    assert "file of worker 0 (no room for its 1,048,577 bytes), file of worker 1" in warning["message"]
    assert stored_bytes(simulation) == 3 * (MIB + 1)
    # The operator's watches select by the owner's label, so they must not carry the content.
    watched = (each for each in simulation.server.all("configmaps") if OWNER in each["metadata"]["labels"])
    assert not any(map(content_of, watched))


def test_runs_at_the_same_time_keep_within_half_of_the_namespaces_cap_and_still_pass():
    simulation, results = writing(1000), []
    simulation.blob_cap = 5000

    async def story():
        for name in "abcd":
            simulation.apply(benchmark(round_(), name=name))
        results.extend([await ended(simulation, name) for name in "abcd"])

    simulation.run(story)
    assert {each["reason"] for each in results} == {"Passed"}
    assert sorted(len(each["artifacts"]) for each in results) == [0, 0, 1, 1]
    assert stored_bytes(simulation) == 2000
    for dropped in (dropped for each in results for dropped in each["droppedArtifacts"]):
        assert "file of worker 0" in dropped["message"] and "blobs.namespaceCap" in dropped["message"]


def test_artifacts_go_when_their_run_leaves_the_history_or_their_benchmark_is_deleted():
    simulation, sizes = writing(100), []

    async def story():
        for run in (1, 2, 3):
            simulation.apply(benchmark(round_(), historyLimit=2, runId=str(run)))
            await ended(simulation, run=run)
            await simulation.settle()
            sizes.append(stored_bytes(simulation))
        simulation.delete("bench")

    simulation.run(story)
    assert (sizes, simulation.server.all("configmaps")) == ([100, 200, 200], [])


def test_a_run_that_is_cancelled_before_its_barrier_keeps_what_its_workers_have_written():
    simulation = writing(100)
    simulation.nodes.start_time = lambda pod: (
        500 * ("-load-" in pod["metadata"]["name"] and "-1-uid" in pod["metadata"]["name"])
    )

    async def cancel():
        await simulation.until(lambda: "1/2 workers ready" in str(simulation.status("bench").get("progress")))
        simulation.edit("bench", cancel=1)

    result = result_of(simulation, benchmark(round_("load", txNumber=2, requiredWorkers=2)), cancel)
    assert (result["reason"], result["rounds"], kept(result)) == ("Cancelled", [], [("load", 0)])


def test_a_helper_that_dies_fails_its_run_and_is_named():
    simulation = writing(100)
    simulation.nodes.helper_dies = True
    result = result_of(simulation, benchmark(COMMAND))
    assert result["reason"] == "WorkerLost"
    assert "its command's helper exited with code 137" in result["message"]


def test_a_run_without_artifacts_stores_and_starts_nothing_for_them():
    simulation, containers = Simulation(), set()

    def note(plural, old, new):
        if plural == "pods" and new:
            containers.update(each["name"] for each in new["spec"]["containers"])
            assert "shareProcessNamespace" not in new["spec"]
        if plural == "configmaps" and new:
            assert "artifacts" not in new["metadata"]["name"] and BYTES not in new["metadata"]["labels"]

    simulation.server.watchers.append(note)
    result = result_of(simulation, benchmark(round_(), {"label": "tool", "command": ["tool"]}))
    assert (result["reason"], result["artifacts"], containers) == ("Passed", [], {"worker"})
    assert not any("artifacts" in path for path in simulation.requests)
