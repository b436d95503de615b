"""How entries are cloned on storage that can do more, or less."""

import subprocess

import pytest

from tests.support.caches import READ, recipe, request, warm
from tests.support.manifests import benchmark, round_
from tests.support.release import ROOT, Release
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.test_storage]


def on(storage_class, **storage):
    return recipe(storage={"size": "64Mi", "storageClassName": storage_class, **storage})


def reader(**fields):
    only = round_(requiredWorkers=2, txNumber=2, arguments={"spoil": fields.get("sharing") != "PerRun"})
    return benchmark(only, files={"work.py": READ}, caches=[request(**fields)])


def assert_reads_the_data(result):
    token = result["caches"][0]["manifest"]["outputs"]["token"]
    assert [output["token"] for output in result["rounds"][0]["outputs"]] == [token, token]


@pytest.mark.parametrize(
    ("storage_class", "strategy", "why_not"),
    [
        pytest.param("test-immediate", "Snapshot", {}, marks=pytest.mark.slow),
        pytest.param(
            "test-clones",
            "Clone",
            {"Snapshot": "no VolumeSnapshotClass has the driver"},
            marks=pytest.mark.slow,
        ),
        ("test-plain", "Copy", {"Snapshot": "no VolumeSnapshotClass", "Clone": "handed out an empty volume"}),
    ],
)
def test_auto_takes_the_best_strategy_that_works_and_says_why(cluster, storage_class, strategy, why_not):
    assert_reads_the_data(cluster.run(on(storage_class), reader()).passed())
    (entry,) = cluster.entries()
    assert (entry["strategy"], entry["rejectedStrategies"].keys()) == (strategy, why_not.keys())
    assert all(text in entry["rejectedStrategies"][name] for name, text in why_not.items())
    assert cluster.kube.status("bench")["caches"][0]["oneNode"] is (strategy == "Copy")
    # The first run spoilt its clones. This one shares a clone, and another user reads it.
    again = reader(sharing="PerRun")
    again["spec"]["workers"] = {"pod": {"securityContext": {"runAsUser": 1234}}}
    assert_reads_the_data(cluster.run(on(storage_class), again).passed())


@pytest.mark.slow
def test_a_strategy_that_was_asked_for_and_hands_out_empty_volumes_fails_the_fill(cluster):
    ended = cluster.run(on("test-plain", cloneStrategy="Clone"), reader())
    result = ended.failed(3, "cloneStrategy Clone does not work here", "empty volume").json
    assert result["rounds"] == []


@pytest.mark.slow
def test_a_class_that_offers_read_only_many_lets_a_round_span_nodes(cluster):
    assert_reads_the_data(
        cluster.run(on("test-snapshots", readOnlyMany=True), reader(sharing="PerRun")).passed()
    )
    assert not cluster.kube.status("bench")["caches"][0]["oneNode"]


@pytest.mark.slow
def test_a_claim_that_cannot_be_provisioned_fails_with_that_cause(cluster):
    cache = on("absent")
    cache["spec"]["startTimeout"] = "60s"
    cluster.run(cache, reader()).failed(3, "ProvisioningFailed", '"absent" not found')


@pytest.fixture
def release(kube):
    """Its values are put back afterwards."""
    release = Release(kube)
    values = release.values()
    yield release
    release.install(values)


@pytest.mark.alone
@pytest.mark.slow
def test_it_works_with_no_snapshot_api_and_uses_one_that_is_installed_later(cluster, release):
    switch = [ROOT / "hack" / "cluster", "snapshot-api"]
    try:
        subprocess.run([*switch, "off"], check=True)
        # The new operator starts without the API, so it has no watch on snapshots and finds them by listing.
        release.change(resyncSeconds=10)
        assert_reads_the_data(cluster.run(on("test-snapshots"), reader()).passed())
        (entry,) = cluster.entries()
        assert entry["strategy"] == "Clone"
        assert "no VolumeSnapshot API" in entry["rejectedStrategies"]["Snapshot"]
    finally:
        subprocess.run([*switch, "on"], check=True)
    eventually(lambda: not cluster.entries()[0]["users"])
    result = cluster.run(on("test-snapshots"), reader()).passed()
    assert_reads_the_data(result)
    assert (result["caches"][0]["hit"], cluster.entries()[0]["strategy"]) == (True, "Snapshot")
    (pod,) = release.pods().values()
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0


@pytest.mark.alone
@pytest.mark.slow
def test_the_charts_cap_evicts_across_the_caches_of_a_namespace(cluster, release):
    release.change(caches={"namespaceCap": "20"})  # each entry has 16 bytes
    for name in ("older", "newer"):
        warm(cluster, on("test-plain", cloneStrategy="Copy") | {"metadata": {"name": name}})
    assert "the namespace's cap" in cluster.kube.await_event("Evicted")[0]
    assert [entry["cache"] for entry in cluster.entries()] == ["newer"]
