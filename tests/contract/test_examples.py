"""The shipped examples, as users run them."""

import random
import shutil

import pytest

from tests.support.manifests import EXAMPLES
from tests.support.programs import require
from tests.support.waiting import eventually


@pytest.mark.timeout(900)
def test_the_quickstart_misses_then_hits_until_an_identifying_parameter_changes(backend):
    quickstart = EXAMPLES / "quickstart" / "benchmark.yaml"
    # Its latency threshold would make this a timed test.
    untimed = '--set=rounds[read].thresholds=["errorRate < 0.1%"]'
    first = backend.run(quickstart, untimed).passed()
    assert (first["version"], first["name"], first["run"], first["phase"]) == (1, "accounts", 1, "Succeeded")
    assert [(each["name"], each["hit"]) for each in first["caches"]] == [("accounts", False)]
    check, read = first["rounds"]
    assert (check["label"], check["workers"], check["succeeded"], check["failed"]) == ("check", 1, 100, 0)
    assert (read["label"], read["workers"], read["failed"], len(read["outputs"])) == ("read", 4, 0, 4)
    assert read["latency"].keys() == {"min", "mean", "p50", "p90", "p99", "max"}
    assert {"sendRate", "throughput", "warnings"} <= read.keys()

    def again(*settings):
        short = [
            "rounds[read].txDuration=null",
            "rounds[read].txNumber=20",
            "rounds[read].trim=0",
            "workers.number=1",
            *settings,
        ]
        (cache,) = backend.run(quickstart, untimed, *(f"--set={setting}" for setting in short)).passed()[
            "caches"
        ]
        return cache

    key = first["caches"][0]["key"]
    second, other_batch = again(), again("datacache:parameters.batch=5000")
    assert (second["hit"], second["key"]) == (other_batch["hit"], other_batch["key"]) == (True, key)
    assert other_batch["manifest"] == first["caches"][0]["manifest"]
    assert backend.cache_status("accounts")["attempts"] == 1

    other_rows = again("datacache:parameters.rows=1000")
    assert not other_rows["hit"]
    assert other_rows["key"] != key
    assert "parameters.rows is 1000, not 2000000" in other_rows["message"]
    assert backend.cache_status("accounts")["attempts"] == 2


def test_one_loader_and_ten_readers_share_a_seed_that_the_next_run_does_not(backend):
    require(backend, "postgres", "initdb")
    arguments = [
        EXAMPLES / "postgres" / "benchmark.yaml",
        f"--set=workers.image={backend.image('paceline-postgres-example')}",
        f"--set=systems[db].image={backend.image('postgres')}",
    ]
    result = backend.run(*arguments).passed()
    load, read = result["rounds"]
    seed = result["workerParameters"]["seed"]
    assert (load["workers"], load["outputs"][0]["rows"]) == (1, 1_000_000)
    assert (read["workers"], read["succeeded"], read["failed"]) == (10, 20_000, 0)
    assert [each["seed"] for each in load["outputs"] + read["outputs"]] == [seed] * 11
    assert 2**32 < seed < 2**64
    # The second module drew these from the seed that the first had made.
    assert result["workerParameters"]["hot"] == random.Random(seed).sample(range(1_000_000), 20)

    small = ["--set=workerParameters.rows=100", "--set=workers.number=1", "--set=rounds[read].txNumber=10"]
    assert backend.run(*arguments, *small).passed()["workerParameters"]["seed"] != seed
    eventually(lambda: not backend.workers())


def test_pgbench_loads_postgres_once_and_reads_its_figures(backend):
    require(backend, "postgres", "pgbench")
    arguments = [
        EXAMPLES / "pgbench" / "benchmark.yaml",
        f"--set=datacache:parameters.image={backend.image('postgres')}",
        "--set=datacache:parameters.scale=1",
        "--set=workerParameters.seconds=1",
        f"--set=rounds[tpcb].image={backend.image('postgres')}",
        '--set=rounds[tpcb].thresholds=["tps > 0", "latency < 10m"]',
    ]
    first = backend.run(*arguments).passed()
    assert first["caches"][0]["hit"] is False
    assert first["rounds"][0]["metrics"]["tps"] > 0
    assert first["rounds"][0]["metricInfo"]["latency"] == {"unit": "ms", "better": "lower"}

    query = (
        "select 'buffers=' || (select setting from pg_settings where name = 'shared_buffers') "
        "|| ' accounts=' "
        "|| (select count(*) from pgbench_accounts) || ' history=' || (select count(*) from pgbench_history)"
    )
    second = backend.run(
        *arguments,
        "--set=caches[db].parameters.sharedBuffers=32MB",
        "--set=rounds[tpcb].command=[psql, -h, $(systems.db.host), -p, $(systems.db.port), -U, postgres, "
        f'-c, "{query}"]',
        "--set=rounds[tpcb].thresholds=[]",
        "--set=rounds[tpcb].metrics=["
        + ",".join(f"{{name: {name}, regex: '{name}=(\\d+)'}}" for name in ("buffers", "accounts", "history"))
        + "]",
    ).passed()
    assert second["caches"][0]["hit"] is True
    # This request's buffers, all the rows, and none of the first run's transactions.
    assert second["rounds"][0]["metrics"] == {"buffers": 32 * 128, "accounts": 100_000, "history": 0}


@pytest.mark.slow_on_cluster
def test_the_http_example_needs_no_code(backend):
    require(backend, "nginx")
    result = backend.run(
        EXAMPLES / "http" / "benchmark.yaml",
        f"--set=systems[web].image={backend.image('tools')}",
        "--set=rounds[steady].txDuration=2",
        "--set=rounds[steady].trim=0",
        '--set=rounds[steady].thresholds=["failed == 0"]',
    ).passed()
    assert result["rounds"][0]["succeeded"] > 0
    assert result["rounds"][1]["succeeded"] == 20_000


@pytest.mark.slow
def test_the_example_with_many_workers_has_two_pods(backend):
    one, many = backend.run(EXAMPLES / "many-workers" / "benchmark.yaml").passed()["rounds"]
    assert (one["workersPerPod"], many["succeeded"]) == (None, 2400)
    assert [each["pod"] for each in many["workerFigures"]] == [0] * 12 + [1] * 12


@pytest.mark.slow_on_cluster
def test_the_bundle_examples_workload_reads_its_csv_and_its_script_finds_a_second_one(backend):
    login, count = backend.run(EXAMPLES / "bundle" / "benchmark.yaml").passed()["rounds"]
    assert (login["succeeded"], login["failed"]) == (200, 0)
    assert [each["users"] for each in login["outputs"]] == [5, 5]
    assert count["metrics"] == {"users": 5}


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_challenge_generates_once_loads_twice_and_ranks_six_runs(backend):
    require(backend, "postgres", "psql", "redis-server", "redis-cli")
    folder = shutil.copytree(EXAMPLES / "challenge", backend.folder / "two systems é")
    arguments = [
        folder,
        *(f"--set=datacache/{name}:parameters.image={backend.image(name)}" for name in ("postgres", "redis")),
        "--set=template.spec.rounds[lookup].txDuration=null",
        "--set=template.spec.rounds[lookup].txNumber=200",
        "--set=template.spec.rounds[lookup].trim=0",
    ]
    for run, hits in ((1, [False, False, True, True, True, True]), (2, [True] * 6)):
        result = backend.run(*arguments).passed()
        steps = result["steps"]
        assert [step["name"] for step in steps] == [
            "postgres",
            "redis",
            "redis",
            "postgres",
            "postgres",
            "redis",
        ]
        assert [step["caches"][0]["hit"] for step in steps] == hits
        assert {(step["rounds"][0]["succeeded"], step["rounds"][0]["failed"]) for step in steps} == {(200, 0)}
        assert [backend.cache_status(name)["attempts"] for name in ("people", "postgres", "redis")] == [
            1,
            1,
            1,
        ]
        runs = [
            each
            for each in backend.cli("list", "--steps", "-o", "json").passed()
            if each["kind"] == "Benchmark"
        ]
        assert [each["reason"] for each in runs] == ["Passed"] * 6 * run
        first, second = result["variants"]
        assert (first["rank"], second["rank"], result["leader"]) == (1, 2, first["name"])
        assert (len(first["samples"]), len(second["samples"])) == (3, 3)
        assert first["median"] > second["median"]
    (people,) = backend.entries("people")
    for name in ("postgres", "redis"):
        (entry,) = backend.cli("cache", "show", name, "-o", "json").passed()
        assert entry["manifest"]["inputs"] == {"people": people["key"]}
