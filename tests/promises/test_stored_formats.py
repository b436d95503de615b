"""Each folder of stored/ is what one release left behind. See capture.py."""

import asyncio
import json
import shutil

import pytest

from paceline.api.results.records import Plan
from paceline.archive.store import Archive
from paceline.cli.archive.maintenance import import_runs
from paceline.cli.targets import Target
from paceline.kube.apiclient.client import Api
from paceline.kube.cli.cluster_client import ClusterClient
from paceline.kube.resources.configmap_records import read_record
from tests.promises import remote_cache
from tests.promises.capture import LARGE, STORED
from tests.support.archives import in_process
from tests.unit.engine.simulation import Simulation
from tests.unit.engine.stand_in_api_server import StandInConnection

FIRST_IDS = {"4e75e01a27bccc421c21", "23ff4bd7a475f91c94b0"}


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def stored(request):
    return {path.stem: json.loads(path.read_text()) for path in (STORED / request.param).iterdir()}


@pytest.fixture
def restored(local, stored):
    for path, text in stored["home"].items():
        if text is None:
            (local.home / path).mkdir(parents=True)
        else:
            (local.home / path).write_text(text)
    return local


def assert_within(old, new, place="the top"):
    """A later version may add fields."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert name in new, f"{place} has lost {name}"
            assert_within(value, new[name], name)
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_within(*pair, place)
    else:
        assert old == new, place


@pytest.mark.parametrize("name", ["bench", "suite"])
def test_a_result_opens_from_its_file_and_from_the_local_state(restored, stored, name):
    old = stored["results"][name]
    restored.write("saved.json", json.dumps(old))
    for reference in ("saved.json", name):
        assert_within(old, restored.cli("report", reference, "-o", "json").passed())
    assert old["name"] in restored.cli("report", name, "-o", "html").out


def test_local_entries_logs_parameters_and_trends_serve_the_next_run(restored, stored):
    *caches, bench, suite = stored["manifests"]
    old = stored["results"]["bench"]
    assert "a line for the log" in restored.cli("logs", "bench/1").out
    new = restored.run(*caches, bench, "--replay", "bench/1").passed()
    assert [(each["key"], each["hit"], each["manifest"]) for each in new["caches"]] == [
        (each["key"], True, each["manifest"]) for each in old["caches"]
    ]
    assert (new["run"], new["workerParameters"]) == (2, {"large": 2**64 - 1})
    assert new["rounds"][0]["outputs"] == [old["rounds"][0]["outputs"][0] | {"sets": [{"loaded": 1}]}]
    again = restored.run(suite).passed()
    assert (again["run"], [each["baseline"] for each in again["variants"]]) == (2, [2, 1])


def test_an_operator_takes_over_a_clusters_objects_and_starts_and_deletes_nothing(stored):
    simulation, objects = Simulation(), stored["cluster"]
    server, namespace = simulation.server, objects["benchmarks"][0]["metadata"]["namespace"]
    for plural, bodies in objects.items():
        for body in bodies:
            server.restore(plural, body)
            simulation.promises.data[body["metadata"]["name"]] = ["first half", "second half", "manifest"]
    bench = server.get("benchmarks", namespace, "bench")

    async def story():
        await asyncio.sleep(300)
        assert [path for path in simulation.writes if not path.endswith("/status")] == []
        for plural in ("benchmarks", "benchmarksuites", "datacaches"):
            for body in objects[plural]:
                assert_within(body["status"], simulation.status(body["metadata"]["name"], namespace, plural))
        api = Api(StandInConnection(simulation, simulation.dice("reader")))
        assert await read_record(api, namespace, "large", bench["metadata"]["uid"]) == LARGE
        simulation.edit("bench", namespace, runId="again")

    simulation.run(story)
    status = simulation.status("bench", namespace)
    assert (status["run"], len(status["rounds"])) == (2, 1)
    assert [(each["key"], each["hit"]) for each in status["caches"]] == [
        (each["key"], True) for each in bench["status"]["caches"]
    ]


def test_a_frozen_plan_still_reads_as_it_was_written(stored):
    texts = [
        each["data"]["plan.json"]
        for each in stored["cluster"]["configmaps"]
        if "plan.json" in each.get("data", ())
    ]
    plans = [plan for plan in map(json.loads, texts) if "rounds" in plan["spec"]]
    assert len(plans) == 3
    for plan in plans:
        assert_within(plan, Plan.model_validate(plan).dump())


@pytest.mark.parametrize(
    "release",
    [
        *sorted(path.parent.name for path in STORED.glob("*/remote.json")),
        pytest.param(None, id="captured now", marks=pytest.mark.slow),
    ],
)
def test_what_a_release_pushed_to_a_remote_cache_is_pulled(local, tmp_path, release):
    if release:
        captured = json.loads((STORED / release / "remote.json").read_text())
    else:
        captured = remote_cache.capture(tmp_path)
    old, new = captured["result"], local.run(*remote_cache.restore(captured, tmp_path / "store")).passed()
    (before,), (after,) = old["caches"], new["caches"]
    assert (after["source"], after["key"]) == ("remote", before["key"])
    assert_within(before["manifest"] | {"user": after["manifest"]["user"]}, after["manifest"])
    assert new["rounds"][0]["metrics"] == old["rounds"][0]["metrics"] != {}
    (listed,) = local.cli("cache", "remote", "list", tmp_path / "store", "-o", "json").passed()
    assert (listed["cache"], listed["state"]) == ("data", "complete")


def test_a_homes_runs_are_imported_and_then_read_without_it(restored, stored):
    shutil.rmtree(restored.home / "archive", ignore_errors=True)
    in_process(restored.home, "archive", "import").failed(0, "Archived 2 runs")
    in_process(restored.home, "archive", "import").failed(0, "Archived 0 runs")
    for folder in ("runs", "suites"):
        shutil.rmtree(restored.home / folder)
    for name, old in stored["results"].items():
        assert_within(old, in_process(restored.home, "report", name, "-o", "json").passed())
    assert "a line for the log" in in_process(restored.home, "logs", "bench/1").out
    assert len(in_process(restored.home, "list", "suite", "-o", "json").passed()) == 3


def test_a_clusters_runs_are_imported(stored, tmp_path):
    simulation, objects = Simulation(), stored["cluster"]
    namespace = objects["benchmarks"][0]["metadata"]["namespace"]
    for plural in ("benchmarks", "benchmarksuites", "configmaps"):
        for body in objects[plural]:
            simulation.server.restore(plural, body)
    client = ClusterClient(Api(StandInConnection(simulation, simulation.dice("reader"))), namespace)
    assert asyncio.run(import_runs(client, None, Target(True, namespace, None, tmp_path.as_uri()))) == 0
    runs = in_process(tmp_path, "list", "--steps", "-o", "json", "--archive", tmp_path).passed()
    assert [(each["namespace"], bool(each["stepOf"])) for each in runs] == [
        (namespace, step) for step in (False, False, True, True)
    ]
    assert "a line for the log" in in_process(tmp_path, "logs", "bench", "--archive", tmp_path).out


def test_an_archive_is_read_whole_and_a_backends_runs_keep_their_ids(restored, stored, tmp_path):
    """Release 0.1.0 had no archive, so for it these are the ids that the first import gave."""
    archived = stored.get("archive", {"files": {}, "results": {}})
    archive = Archive((tmp_path / "archive").as_uri())
    for name, text in archived["files"].items():
        archive.store.put(name, text.encode())
    entries = archive.entries(None, ["benchmarks", "suites", "steps"])
    assert {each.id for each in entries} == archived["results"].keys()
    for entry in entries:
        assert_within(json.loads(archived["files"][entry.key]) | {"sha256": ""}, summary_of(archive, entry))
        assert_within(
            archived["results"][entry.id], json.loads(archive.result(archive.summary(entry)).text())
        )
        assert "result.json" in archive.packed(entry).files
    ids = {each["id"] for each in in_process(restored.home, "list", "-o", "json").passed()}
    assert len(ids) == 2
    assert ids <= (archived["results"].keys() or FIRST_IDS)


def summary_of(archive, entry):
    return archive.summary(entry).model_dump(mode="json") | {"sha256": ""}
