"""YCSB's properties are packed and checked when the manifest is read."""

import json

import pytest

from paceline.api.base import API_VERSION
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from paceline.cli.exits import Stop
from paceline.cli.manifests.loading import load
from tests.support.manifests import benchmark, round_

CORE = "paceline_sdk.ycsb:CoreWorkload"


def workload(module=CORE, **arguments):
    return benchmark(round_("a", module, arguments))


def cache(**parameters):
    spec = {"parameters": parameters, "generator": {"module": "paceline_sdk.ycsb:Load"}}
    return {"apiVersion": API_VERSION, "kind": "DataCache", "metadata": {"name": "db"}, "spec": spec}


@pytest.fixture
def read(tmp_path):
    def read(*documents, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(text.encode())
        (tmp_path / "b.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
        return load([str(tmp_path / "b.yaml")], [], "cluster")

    return read


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"readProportion": 1}, "readProportion: is not a supported property; did you mean readproportion?"),
        ({"store": "redis", "jdbc.fetchsize": 1}, "is not a supported property"),
        ({"store": "mysql"}, "store: must be postgres, redis, sqlite, or a class of your own"),
        ({"recordcount": "1,000"}, "recordcount: must be a whole number from 1 to"),
        ({"recordcount": [1]}, "recordcount: must be a single value"),
        ({"readallfields": "yes"}, "readallfields: must be true or false, not 'yes'"),
        ({"table": 'a"; drop'}, "table: must be a name of up to 59 letters"),
        ({"fieldlengthdistribution": "histogram"}, "must be constant, uniform or zipfian, not 'histogram'"),
        ({"workload": "site.ycsb.workloads.TimeSeriesWorkload"}, "workload: is supported only as"),
        ({"readproportion": 0, "updateproportion": 0}, "every operation's proportion is 0"),
        ({"minscanlength": 1001}, "minscanlength: is above maxscanlength"),
        ({"fieldlength": 10**7}, "fieldlength: times fieldcount is over a record's limit"),
        ({"propertyFile": 1}, "propertyFile: must be a file's path"),
    ],
)
def test_a_bad_argument_is_refused_with_its_place_for_kubectl_too(arguments, message):
    with pytest.raises(Invalid) as raised:
        validate(BenchmarkSpec, workload(**arguments)["spec"], "spec")
    assert str(raised.value.problems[0]).startswith("spec.rounds[0].workload.arguments")
    assert message in str(raised.value.problems[0])


def test_a_reference_is_left_to_the_worker(read):
    read(workload(recordcount="$(env.N)", store="$(env.STORE)", propertyFile=["$(env.FILE)", "/in/image"]))


@pytest.mark.parametrize("order", [list, reversed])
def test_a_bindings_property_is_refused_if_the_rounds_cache_has_a_built_in_store(read, order):
    run = workload(propertyFile="jdbc")
    run["spec"]["caches"] = [{"name": "db"}]
    with pytest.raises(Stop, match=r"jdbc, line 1: 'db\.batchsize' is not a supported property"):
        read(*order([cache(store="sqlite", recordcount=5), run]), jdbc="db.batchsize=1000\n")


def test_property_files_and_a_store_of_ones_own_are_packed(read):
    given = {"propertyFile": "./mine", "store": "my:Store"}
    project = read(cache(**given), workload(**given), mine="recordcount=5\r\nmy.x=1\r\n", my_py="import os\n")
    recipe, run = (each.body["spec"] for each in project.of_kind("DataCache", "Benchmark"))
    assert {"mine": "recordcount=5\r\nmy.x=1\r\n", "my.py": "import os\n"}.items() <= run["files"].items()
    # The cache key is then the same in a checkout on Windows.
    assert recipe["generator"]["files"] == {"mine": "recordcount=5\nmy.x=1\n", "my.py": "import os\n"}
    assert project.warnings == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#\nreadproportoin=1", "mine, line 2: 'readproportoin' is not a supported property; did you mean"),
        ("maxscanrate=5", "mine, line 1: 'maxscanrate' is supported only as 0"),
        ("readproportion=0,5", "'readproportion' must be a number from 0 to 1,000,000, not '0,5'"),
        ("table=\\u12", "mine, line 1: \\u needs four hex digits"),
        ("# nothing", "mine has no property"),
        ("redis.password=hunter2", "'redis.password' holds a password"),
        ("db.url=jdbc:postgresql://h/d?password=hunter2", "'db.url' holds a password"),
        ("url=redis://:hunter2@h", "'url' holds a password"),
        (None, "workers will not get mine"),
    ],
)
@pytest.mark.parametrize("document", [workload, cache])
def test_a_bad_file_is_refused_with_its_line(read, document, text, message):
    with pytest.raises(Stop) as raised:
        read(document(propertyFile="mine"), **{"mine": text} if text else {})
    assert message in str(raised.value) and "hunter2" not in str(raised.value)


def test_a_property_that_the_round_replaces_is_named_in_a_warning(read):
    text = "workload=site.ycsb.workloads.CoreWorkload\noperationcount=9\nhistogram.buckets=1000\ndb.passwd=\n"
    count, buckets, threads = read(workload(propertyFile="mine", threadcount=8), mine=text).warnings
    assert "mine, line 2: 'operationcount' does not end the round" in count
    assert "mine, line 3: 'histogram.buckets' has no effect" in buckets
    assert "arguments.threadcount: has no effect: set the round's users" in threads


def test_a_workload_or_a_store_that_does_not_exist_is_named(read):
    with pytest.raises(Stop, match="has no workload 'Workloada'; did you mean WorkloadA"):
        read(workload("paceline_sdk.ycsb:Workloada"))
    with pytest.raises(Stop, match="store: there is no module absent"):
        read(workload(store="absent:Store"))


def test_a_request_for_a_cache_is_checked_like_the_caches_own_parameters(read):
    run = workload()
    run["spec"]["caches"] = [{"name": "db", "parameters": {"recordcount": "many"}}]
    with pytest.raises(Stop, match=r"caches\[0\]\.parameters\.recordcount: must be a whole number"):
        read(cache(store="sqlite"), run)
