"""YCSB with no code: the template on real PostgreSQL and Redis, and a property file on SQLite."""

import subprocess

import pytest
import yaml

from tests.support.manifests import EXAMPLES
from tests.support.programs import require

OPERATIONS = {
    "A": {"read", "update"},
    "B": {"read", "update"},
    "C": {"read"},
    "D": {"read", "insert"},
    "E": {"scan", "insert"},
    "F": {"read", "read-modify-write"},
}
SYSTEMS = ("postgres", "redis")

ON_SQLITE = """
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata: {name: records}
spec:
  parameters: {store: sqlite, propertyFile: mix, recordcount: 200}
  generator: {module: "paceline_sdk.ycsb:Load"}
  storage: {size: 64Mi}
---
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata: {name: ycsb}
spec:
  caches: [{name: records}]
  rounds:
    - label: first
      txNumber: 300
      users: 3
      workload: &mix {module: "paceline_sdk.ycsb:CoreWorkload", arguments: {propertyFile: mix}}
      thresholds: [failed == 0, read-modify-write.p99 < 1h]
    - {label: second, txNumber: 50, workload: *mix, thresholds: [failed == 0]}
"""


def clients_image(backend):
    if not backend.kube:
        pytest.importorskip("redis")
        return "unused"
    build = [EXAMPLES.parent / "hack" / "cluster", "ycsb-image"]
    return subprocess.run(build, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.mark.slow_on_cluster
def test_a_property_file_describes_the_load_and_the_rounds(backend):
    (backend.folder / "ycsb.yaml").write_text(ON_SQLITE)
    (backend.folder / "mix").write_text(
        "recordcount=1000\nfieldcount=3\nrequestdistribution=latest\n"
        "insertproportion=0.5\nscanproportion=0.5\nreadmodifywriteproportion=0.5\n"
    )
    first, second = backend.run("ycsb.yaml").passed()["rounds"]
    operations = {each["name"]: each for each in first["operations"]}
    assert operations.keys() >= {"read", "insert", "scan", "read-modify-write"}
    (published,) = first["outputs"]
    assert (published["ycsb"]["recordcount"], published["ycsb"]["fieldcount"]) == (200, 3)
    assert published["usertable.nextKey"] == 200 + operations["insert"]["succeeded"]
    assert second["outputs"][0]["usertable.nextKey"] > published["usertable.nextKey"]


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_template_loads_each_system_once_and_gives_every_operations_percentiles(backend):
    require(backend, "postgres", "initdb", "redis-server", "redis-cli")
    assert backend.cli("init", "ycsb", "--template", "ycsb").code == 0
    lines = (backend.folder / "ycsb" / "benchmark.yaml").read_text().splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 120
    assert len(list(yaml.safe_load_all("\n".join(lines)))) == 3

    image, run = clients_image(backend), "template.spec.rounds[run]"
    settings = [
        *(f"datacache/ycsb-{name}:system.image={backend.image(name)}" for name in SYSTEMS),
        *(f"datacache:generator.image={image}", "datacache:generator.requirements=[]"),
        *(f"template.spec.workers.image={image}", "template.spec.workers.requirements=[]"),
        "template.spec.caches[db].parameters.recordcount=500",
        *(f"{run}.txDuration=null", f"{run}.txNumber=600", f"{run}.trim=0"),
    ]
    result = backend.run("ycsb/benchmark.yaml", *(f"--set={each}" for each in settings)).passed()
    assert [backend.cache_status(f"ycsb-{name}")["attempts"] for name in SYSTEMS] == [1, 1]
    assert [step["caches"][0]["hit"] for step in result["steps"]].count(True) == 10
    assert (len(result["groups"]), len(result["variants"])) == (6, 12)
    for variant in result["variants"]:
        figures = {each["operation"]: each for each in variant["figures"] if each.get("operation")}
        assert figures.keys() == OPERATIONS[variant["values"]["workload"]]
        assert sum(each["succeeded"] for each in figures.values()) == 600
        assert all(0 < each["latency"]["p50"] <= each["latency"]["p99"] for each in figures.values())
    table = backend.cli("report", "ycsb", "-o", "table").out
    assert all(word in table for word in (*SYSTEMS, "workload=F", "read-modify-write", "p99"))
