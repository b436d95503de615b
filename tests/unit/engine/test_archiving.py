"""`spec.archive` in simulation: every ended run reaches the store, and no run depends on the store."""

import asyncio
import itertools
import json
import os
from unittest import mock

import pytest

from paceline.archive.packing import Packer
from paceline.kube.manager.status_metrics import StatusCollector
from paceline.kube.resources.metadata import UPLOAD, as_resource
from tests.support.manifests import benchmark, round_, suite
from tests.unit.engine.simulation import STORM
from tests.unit.engine.stand_in_uploads import ARCHIVE, URL, ArchivingSimulation

SEEDS = range(int(os.environ.get("PACELINE_TEST_SEEDS", "1")))
SUITES = "benchmarksuites"


@pytest.fixture
def simulation(tmp_path):
    return ArchivingSimulation(tmp_path)


def archived_benchmark(**spec):
    return benchmark(round_(), **{"archive": ARCHIVE} | spec)


def nightly(**spec):
    return suite(round_(), name="nightly", repetitions=2, archive=ARCHIVE, **spec)


async def run_to_end(simulation, manifest, number):
    name, plural = manifest["metadata"]["name"], f"{manifest['kind'].lower()}s"
    simulation.apply(manifest | {"spec": manifest["spec"] | {"runId": str(number)}})
    await simulation.until(
        lambda: (
            (status := simulation.status(name, plural=plural)).get("run") == number and "finishedAt" in status
        )
    )


def events(simulation, reason):
    return [each["message"] for each in simulation.events if each["reason"] == reason]


def samples(simulation, name):
    resources = [as_resource(each) for each in simulation.server.all("benchmarks")]
    families = StatusCollector(lambda: resources).collect()
    return [(one.labels, one.value) for each in families for one in each.samples if one.name == name]


def test_a_crash_after_any_write_from_the_end_of_a_run_on_archives_it_once_with_its_logs(tmp_path):
    first = None
    for number in itertools.count():
        if first and number < first:
            continue
        simulation = ArchivingSimulation(tmp_path / str(number))
        simulation.crash_after = number

        async def story(simulation=simulation):
            await run_to_end(simulation, archived_benchmark(), 1)
            simulation.writes_at_the_end = len(simulation.writes)

        simulation.run(story)
        first = first or simulation.writes_at_the_end - 6
        (summary,), _ = simulation.archive.summaries(simulation.archive.entries())
        files = simulation.archive.files(summary)
        assert {"result.json", "plan.json", "parameters.json"} <= {each.path for each in files.files}, number
        assert "only" in {log.round for log in files.logs}, number
        assert (summary.reason, simulation.condition()["status"]) == ("Passed", "True"), number
        if len(simulation.writes) < number:
            break


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_superseded_runs_and_suites_are_archived_amid_faults_and_restarts(tmp_path, seed):
    simulation = ArchivingSimulation(tmp_path, seed, STORM)

    async def story():
        simulation.apply(nightly())
        for number in range(5):
            simulation.apply(archived_benchmark(runId=str(number), historyLimit=1))
            simulation.fault = simulation.random.choice([None, "down"])
            await asyncio.sleep(simulation.random.uniform(0, 40))
            simulation.restart()
        simulation.fault = None

    simulation.run(story)
    assert simulation.archived() == [*range(1, simulation.status("bench")["run"] + 1)]
    assert (simulation.archived("suites"), simulation.archived("steps")) == ([1], [1, 1])


@pytest.mark.parametrize(
    ("cause", "reason"),
    [("down", "StoreDown"), ("slow", "StoreSlow"), ("full", "StoreFull"), ("refused", "StoreRefused")],
)
def test_a_faulty_store_is_named_and_retried_with_back_off_and_changes_no_verdict(simulation, cause, reason):
    simulation.fault = cause

    async def story():
        await run_to_end(simulation, archived_benchmark(), 1)
        await simulation.until(lambda: len(simulation.uploads) == 6)
        condition = simulation.condition()
        assert (condition["status"], condition["reason"]) == ("False", reason)
        assert condition["message"].startswith(f"run 1 waits for the store: {URL}: the store ")
        assert simulation.condition(type="Ready")["status"] == "True"
        assert len(events(simulation, reason)) == 1
        labels = {"namespace": "one", "kind": "Benchmark", "name": "bench"}
        assert samples(simulation, "paceline_archive_waiting_runs") == [(labels, 1)]
        assert samples(simulation, "paceline_archive_problem") == [(labels | {"reason": reason}, 1)]
        simulation.fault = None

    simulation.run(story)
    pauses = [later - earlier for earlier, later in itertools.pairwise(simulation.uploads)]
    assert pauses[-1] > 24 > 12 > pauses[0]
    assert (simulation.archived(), simulation.condition()["reason"]) == ([1], "Archived")
    assert samples(simulation, "paceline_archive_problem") == []


def test_a_slow_upload_holds_neither_the_verdict_nor_the_group_nor_the_budget(tmp_path):
    simulation = ArchivingSimulation(tmp_path, budget=1)
    simulation.upload_time = 500

    async def story():
        await run_to_end(simulation, archived_benchmark(exclusiveGroup="group"), 1)
        await simulation.until(lambda: simulation.uploads)
        await run_to_end(simulation, benchmark(round_(), name="other", exclusiveGroup="group"), 1)
        await run_to_end(simulation, archived_benchmark(exclusiveGroup="group"), 2)
        assert simulation.condition(type="Finished")["status"] == "True"
        assert (simulation.archived(), simulation.condition()["reason"]) == ([], "Archiving")
        simulation.upload_time = 1

    simulation.run(story)
    assert simulation.archived() == [1, 2]


def test_no_upload_overlaps_the_next_runs_workers_unless_it_is_slow(simulation):
    simulation.fault, together = "down", []

    def note(*_):
        together.append({UPLOAD in pod["metadata"]["labels"] for pod in simulation.server.all("pods")})

    async def story():
        simulation.server.watchers.append(note)
        long = benchmark(round_(arguments={"seconds": 100}), archive=ARCHIVE)
        simulation.apply(long)
        await simulation.until(simulation.started)
        simulation.edit("bench", runId="supersedes")
        await simulation.until(lambda: len(simulation.promises.measurements) == 2)
        assert {True, False} not in together[together.index({True}) :]
        del together[:]
        await asyncio.sleep(90)
        assert len(simulation.uploads) == 1
        assert not any(True in each for each in together)
        simulation.fault = None

    simulation.run(story)
    assert simulation.archived() == [1, 2]


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [("s3://typo", "StoreFailed"), ("ftp://perf", "InvalidSpec"), ("file:///in/no/volume", "InvalidSpec")],
)
def test_fixing_the_url_lets_the_waiting_runs_through_at_once_and_starts_no_run(simulation, wrong, reason):
    async def story():
        await run_to_end(simulation, archived_benchmark(archive={"url": wrong}), 1)
        await asyncio.sleep(400)
        assert (simulation.status("bench")["reason"], simulation.condition()["reason"]) == ("Passed", reason)
        simulation.edit("bench", archive=ARCHIVE)
        await simulation.until(simulation.archived, within=15)

    simulation.run(story)
    assert simulation.status("bench")["run"] == 1


@pytest.mark.slow
def test_the_history_limit_spares_twenty_waiting_runs_and_says_which_it_loses(simulation):
    simulation.fault, simulation.upload_time = "down", 0

    async def story():
        for number in range(1, 24):
            await run_to_end(simulation, archived_benchmark(historyLimit=1), number)
        assert [past["run"] for past in simulation.status("bench")["history"]] == [*range(22, 2, -1)]
        simulation.fault = None

    simulation.run(story)
    assert simulation.archived() == [*range(3, 24)]
    assert simulation.status("bench")["history"] == []
    assert [each[:22] for each in events(simulation, "RunNotArchived")] == [
        f"run {run} was not archived" for run in (1, 2)
    ]
    assert "spares only 20 runs" in simulation.condition()["message"]
    assert samples(simulation, "paceline_archive_lost_runs_total")[0][1] == 2


def test_a_suites_steps_stay_until_they_are_archived_with_their_run(simulation):
    simulation.fault = "full"

    async def story():
        for number in (1, 2):
            await run_to_end(simulation, nightly(historyLimit=1), number)
        await asyncio.sleep(60)
        assert len(simulation.server.all("benchmarks")) == 4
        assert simulation.condition("nightly", SUITES)["reason"] == "StoreFull"
        simulation.fault = None

    simulation.run(story)
    summaries, _ = simulation.archive.summaries(simulation.archive.entries())
    assert [(each.run, len(each.steps)) for each in summaries] == [(1, 2), (2, 2)]
    assert len(simulation.server.all("benchmarks")) == 2
    assert simulation.condition("nightly", SUITES)["status"] == "True"


def test_a_run_whose_result_was_deleted_is_given_up_and_holds_up_no_other(simulation):
    simulation.fault = "down"

    async def story():
        await run_to_end(simulation, archived_benchmark(), 1)
        record = simulation.status("bench")["resultRecord"]
        simulation.delete(record, plural="configmaps")
        await simulation.until(lambda: simulation.condition()["reason"] == "RunNotArchived")
        simulation.fault = None
        await run_to_end(simulation, archived_benchmark(), 2)

    simulation.run(story)
    assert (simulation.archived(), simulation.condition()["status"]) == ([2], "True")


def test_a_run_that_cannot_be_packed_holds_up_no_later_one(simulation):
    finish = Packer.finish

    def fail_for_the_first(packer):
        packed = finish(packer)
        if packed.summary.run == 1:
            raise RuntimeError("a bug")
        return packed

    async def story():
        with mock.patch.object(Packer, "finish", fail_for_the_first):
            for number in (1, 2):
                await run_to_end(simulation, archived_benchmark(), number)
            await simulation.until(lambda: simulation.status("bench")["archive"]["waiting"] == [1])
            assert simulation.archived() == [2]
            assert "packing run 1 raised RuntimeError: a bug" in simulation.condition()["message"]

    simulation.run(story)
    assert simulation.archived() == [1, 2]


def test_a_killed_upload_is_tried_again(simulation):
    async def story():
        await run_to_end(simulation, archived_benchmark(), 1)
        await simulation.until(lambda: simulation.uploads)
        simulation.nodes.kill(
            *(pod for pod in simulation.server.all("pods") if UPLOAD in pod["metadata"]["labels"])
        )

    simulation.run(story)
    assert (simulation.archived(), len(simulation.uploads)) == ([1], 2)


def test_setting_the_archive_takes_in_the_history_and_removing_it_leaves_nothing(simulation):
    async def story():
        for number in (1, 2):
            await run_to_end(simulation, benchmark(round_()), number)
        assert "archive" not in simulation.status("bench")
        simulation.edit("bench", archive=ARCHIVE)
        await simulation.until(lambda: simulation.condition().get("status") == "True")
        simulation.upload_time = 500
        await run_to_end(simulation, archived_benchmark(), 3)
        await simulation.until(lambda: len(simulation.uploads) == 2)
        simulation.edit("bench", archive=None)

    simulation.run(story)
    assert (simulation.archived(), simulation.condition()) == ([1, 2], {})
    assert "archive" not in simulation.status("bench")


def test_an_archived_resource_is_idle_and_its_records_hold_no_archive_settings(simulation):
    async def story():
        await run_to_end(simulation, archived_benchmark(), 1)
        await simulation.settle()
        writes = len(simulation.writes)
        await asyncio.sleep(1000)
        assert len(simulation.writes) == writes

    simulation.run(story)
    assert URL not in json.dumps(simulation.server.all("configmaps"))
