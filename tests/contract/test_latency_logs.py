"""Rounds whose commands log their latencies, with real k6 and real pgbench."""

import csv
import gzip
import os
import subprocess

import pytest
import yaml
from hdrh.histogram import HdrHistogram

from tests.support import conda_forge
from tests.support.latency_logs import assert_percentiles
from tests.support.manifests import EXAMPLES, benchmark, suite
from tests.support.programs import require

LINES = {"files": "*.log", "regex": r"^(?P<name>\w+) (?P<value>\d+)(?: (?P<failed>\w+))?$", "unit": "ms"}


def logging(backend, script, label="logged", **fields):
    """A round whose script has the artifacts folder as $0, and the worker's index as $1."""
    command = ["sh", "-c", script, "$(artifacts.path)", "$(worker.index)"]
    return {"label": label, "image": backend.image("tools"), "command": command, "latencies": LINES} | fields


def kept_logs(backend, name, pattern):
    out = backend.folder / "kept"
    target = ["--cluster", "-n", backend.kube.namespace] if backend.kube else []
    assert backend.cli("artifacts", name, "--out", out, *target).code == 0
    return sorted(out.rglob(pattern))


def test_workers_logs_have_one_p99_beside_the_commands_metrics_and_are_not_kept(backend):
    # Worker 0 is fast and worker 1 is slow, so no worker's own median is the true one.
    script = 'seq -f "login %g" "$1"01 "$1"99 >"$0/a.log"; echo "login 1 Refused" >"$0/b.log"; echo rows=4'
    metrics = [{"name": "rows", "regex": r"rows=(\d+)", "merge": "sum"}]
    thresholds = ["login.p99 < 199ms", "rows == 8", "errorRate < 1%"]
    only = logging(backend, script, requiredWorkers=2, metrics=metrics, thresholds=thresholds)
    result = backend.run(benchmark(only)).failed(1, "errorRate < 1%").json
    (figures,) = result["rounds"]
    assert_percentiles(figures, [value / 1000 for value in [*range(1, 100), *range(101, 200)]])
    assert [each["passed"] for each in figures["thresholds"]] == [True, True, False]
    assert (figures["failed"], figures["logs"]) == (2, {"files": 4, "skippedLines": 0})
    assert not result["artifacts"]


@pytest.mark.slow_on_cluster
def test_one_worker_without_a_sample_fails_the_run_and_its_log_is_kept(backend):
    script = 'if [ "$1" = 0 ]; then echo "read 1"; else echo "no connection"; fi >"$0/a.log"'
    ended = backend.run(benchmark(logging(backend, script, requiredWorkers=2, thresholds=["p99 < 1s"])))
    assert ended.failed(3, "worker 1", "no sample in a.log").json["reason"] == "InvalidLatencyLog"
    assert "no connection\n" in [path.read_text() for path in kept_logs(backend, "bench", "a.log")]


@pytest.mark.slow_on_cluster
def test_a_command_that_fails_is_blamed_and_not_the_log_that_it_never_wrote(backend):
    ended = backend.run(benchmark(logging(backend, "sleep 0.5; echo wrong flag; exit 2")))
    assert ended.failed(3, "exited with code 2", "wrong flag").json["reason"] == "CommandFailed"


@pytest.mark.slow_on_cluster
def test_a_suite_ranks_by_a_percentile_from_an_hdr_log(backend):
    files = {}
    for milliseconds in (30, 20):
        (histogram := HdrHistogram(1, 1000, 2)).record_value(milliseconds)
        files[f"{milliseconds}.hlog"] = f"Tag=login,0.000,1.000,0.000,{histogram.encode().decode()}\n"
    latencies = {"files": "*.hlog", "format": "hdr", "unit": "ms"}
    only = logging(backend, 'cp $(matrix.ms).hlog "$0"', latencies=latencies)
    ranked = suite(only, template={"files": files}, matrix={"ms": [30, 20]}, rankBy={"metric": "login.p95"})
    result = backend.run(ranked).passed()
    assert [(each["name"], each["median"]) for each in result["variants"]] == [
        ("ms=20", 0.02),
        ("ms=30", 0.03),
    ]


def k6_image(backend):
    """Makes k6 and nginx available."""
    require(backend, "nginx")
    k6 = conda_forge.newest("k6=1.2") / "bin" / "k6"
    if backend.kube:
        build = [EXAMPLES.parent / "hack" / "cluster", "k6-image", k6]
        return subprocess.run(build, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    backend.environment["PATH"] += f"{os.pathsep}{k6.parent}"
    return "unused"


TROUBLED_SCRIPT = """
import http from 'k6/http';
export const options = { iterations: 2 };
const get = (path, name, more) => http.get(__ENV.BASE_URL + path, { tags: { name }, ...more });
export default function () {
  get('/items/1', 'list, page 1');
  get('/items/2', 'list, page 2');
  get('/broken', 'broken');
  get('/broken', 'expected', { responseCallback: http.expectedStatuses(500) });
  get('/slow', 'slow', { timeout: '200ms' });
}
"""


@pytest.mark.slow_on_cluster
def test_the_k6_example_keeps_any_scripts_failures_timeouts_and_names(backend):
    spec = yaml.safe_load((EXAMPLES / "k6" / "benchmark.yaml").read_text())["spec"]
    (web,), (shop,) = spec["systems"], spec["rounds"]
    locations = "location /broken { return 500; } location /slow { limit_rate 1; return 200 slow; }"
    web["command"][2] = web["command"][2].replace("listen $1;", f"listen $1; {locations}")
    web["image"] = backend.image("tools")
    shop |= {"image": k6_image(backend), "requiredWorkers": 1, "thresholds": ["errorRate < 1%", "max < 1h"]}
    written = benchmark(
        shop, systems=[web], workerParameters={"seconds": 1}, files={"script.js": TROUBLED_SCRIPT}
    )
    (figures,) = backend.run(written).failed(1, "errorRate was 40%", "max was at least").json["rounds"]
    assert [each["passed"] for each in figures["thresholds"]] == [False, False]
    assert {each["kind"]: each["count"] for each in figures["errors"]} == {"1500": 2, "1050": 2}
    assert {each["name"]: (each["succeeded"], each["timedOut"]) for each in figures["operations"]} == {
        "list, page 1": (2, 0),
        "list, page 2": (2, 0),
        "broken": (0, 0),
        "expected": (2, 0),
        "slow": (0, 2),
    }


@pytest.mark.slow_on_cluster
def test_the_k6_examples_percentiles_are_those_of_three_workers_raw_logs(backend):
    image = k6_image(backend)
    (figures,) = backend.run(
        EXAMPLES / "k6" / "benchmark.yaml",
        f"--set=systems[web].image={backend.image('tools')}",
        f"--set=rounds[shop].image={image}",
        "--set=workerParameters.seconds=2",
        "--set=rounds[shop].latencies.keep=true",
        '--set=rounds[shop].thresholds=["p99 < 10m", "login.p95 < 10m", "errorRate < 0.1%"]',
    ).passed()["rounds"]
    logs, seconds = kept_logs(backend, "k6", "k6.csv.gz"), {"item": [], "login": []}
    assert len(logs) == 3
    for path in logs:
        for row in csv.DictReader(gzip.decompress(path.read_bytes()).decode().splitlines()):
            if row["metric_name"] == "http_req_duration":
                seconds[row["name"]].append(float(row["metric_value"]) / 1000)
    assert_percentiles(figures, seconds["item"] + seconds["login"])
    assert [each["name"] for each in figures["operations"]] == list(seconds)
    for operation in figures["operations"]:
        assert_percentiles(operation, seconds[operation["name"]])
    assert figures["metrics"]["iterations"] == len(seconds["login"])
    assert sum(each["succeeded"] for each in figures["timeline"]) == figures["succeeded"]


@pytest.mark.slow_on_cluster
def test_the_pgbench_examples_percentiles_are_those_of_two_workers_raw_logs(backend):
    require(backend, "postgres", "pgbench")
    _, figures = backend.run(
        EXAMPLES / "pgbench-log" / "benchmark.yaml",
        f"--set=systems[db].image={backend.image('postgres')}",
        f"--set=workers.image={backend.image('postgres')}",
        "--set=workerParameters={scale: 1, seconds: 1}",
        "--set=rounds[mixed].latencies.keep=true",
        '--set=rounds[mixed].thresholds=["p99 < 10m", "0.p95 < 10m", "errorRate < 0.1%", "tps > 0"]',
    ).passed()["rounds"]
    logs = kept_logs(backend, "pgbench-log", "pgbench.*")
    rows = [line.split() for path in logs for line in path.read_text().splitlines()]
    assert len(logs) == 4
    assert figures["logs"] == {"files": 4, "skippedLines": 0}
    assert_percentiles(figures, [int(row[2]) / 1e6 for row in rows])
    for operation in figures["operations"]:
        assert_percentiles(operation, [int(row[2]) / 1e6 for row in rows if row[3] == operation["name"]])
