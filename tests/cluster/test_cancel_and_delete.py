"""Cancelling, editing and deleting in mid-run: nothing hangs, nothing is left, and nothing is mixed up."""

import pytest

from tests.support.caches import recipe, request
from tests.support.faults import HELD, WORK, endless, held_round, let_go, redis_system, shell
from tests.support.manifests import NOTHING, benchmark, round_
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


def sleeping_in(method):
    return f"import time\n{NOTHING}    def {method}(self, *_): time.sleep(3600)"


def stuck_in_each_phase(prefix):
    """Each manifest with the phase that it stays in, and what its progress then says."""
    clones = [request(), request(name="once", dataCache="data", sharing="PerRun")]
    never_ready = redis_system(port=1)
    return [
        (benchmark(round_(), name=f"{prefix}-queued", filesFrom="absent"), "Queued", "absent"),
        (endless(f"{prefix}-preparing", sleeping_in("prepare_worker_parameters")), "Preparing", "preparing"),
        (
            endless(f"{prefix}-filling", caches=[request(parameters={"rows": 2, "sleep": 3600})]),
            "Provisioning",
            "50%",
        ),
        (
            endless(f"{prefix}-system", caches=clones, systems=[never_ready]),
            "Provisioning",
            "WaitingForSystem",
        ),
        (
            endless(f"{prefix}-barrier", sleeping_in("initialize"), caches=clones),
            "Running",
            "0/1 workers ready",
        ),
        (endless(f"{prefix}-running", caches=clones, systems=[redis_system()]), "Running", "succeeded"),
    ]


@pytest.mark.slow
@pytest.mark.test_storage
def test_cancelling_or_deleting_in_any_phase_leaves_no_pod_and_no_clone(kube):
    stuck = [*stuck_in_each_phase("cancel"), *stuck_in_each_phase("delete")]
    kube.apply(recipe(), *(manifest for manifest, _, _ in stuck))
    names = [manifest["metadata"]["name"] for manifest, _, _ in stuck]
    for name, (_, phase, progress) in zip(names, stuck, strict=True):
        kube.await_progress(name, progress)
        assert kube.status(name)["phase"] == phase, name
    assert all("db" in kube.status(name)["message"] for name in names if name.endswith("-system"))
    cancelled, deleted = names[:6], names[6:]
    kube.run("patch", "benchmark", *cancelled, "--type=merge", "-p", '{"spec": {"cancel": 1}}')
    kube.run("delete", "benchmark", *deleted)
    assert [kube.finished(name)["reason"] for name in cancelled] == ["Cancelled"] * 6
    (entry,) = (each for each in kube.status("data", "datacache")["entries"] if each["phase"] == "Ready")
    eventually(lambda: kube.names(WORK) == [f"persistentvolumeclaim/{entry['source']['volume']}"])
    eventually(lambda: not [name for name in kube.names("configmaps") if "/delete-" in name])


@pytest.mark.slow
def test_no_worker_sees_the_parameters_of_a_run_that_was_edited_or_deleted_and_made_again(kube):
    def version(number):
        mounted = shell('cat "$PACELINE_PARAMETERS_DIR/parameters.json"', label="file")
        mounted["metrics"] = [{"name": "version", "regex": r'"version": ?(\d+)'}]
        rounds = mounted, held_round(requiredWorkers=2)
        return benchmark(*rounds, files={"work.py": HELD}, workerParameters={"version": number})

    def assert_ends_with(number):
        result = kube.result("bench")
        assert result["workerParameters"]["version"] == result["rounds"][0]["metrics"]["version"] == number
        assert result["rounds"][1]["outputs"] == [{"parameters": result["workerParameters"]}] * 2
        assert result["rounds"][1]["succeeded"] == 100
        return result["run"]

    def await_held(run):
        eventually(lambda: kube.status("bench").get("run") == run)
        kube.await_load("bench")

    def let_go_of_new_pods(old):
        eventually(lambda: not set(old) & set(kube.pods("bench")))
        let_go(kube, "bench")

    kube.apply(version(1))
    await_held(1)
    old = kube.pods("bench")
    # The same name and run number, while the old pods still run.
    kube.run("delete", "benchmark", "bench", "--wait=false")
    kube.apply(version(2))
    await_held(1)
    let_go_of_new_pods(old)
    assert assert_ends_with(2) == 1

    kube.apply(version(3))
    await_held(2)
    kube.apply(version(4))
    await_held(3)
    let_go(kube, "bench")
    assert assert_ends_with(4) == 3
    eventually(lambda: not kube.names(WORK))


@pytest.mark.slow
@pytest.mark.test_storage
def test_a_deleted_data_cache_spares_the_round_in_flight_and_fails_the_next(kube):
    files = {"work.py": HELD}
    kube.apply(
        recipe(),
        benchmark(held_round(), round_("next"), files=files, caches=[request()]),
        benchmark(
            round_(), name="waiting", files=files, caches=[request(parameters={"rows": 2, "sleep": 3600})]
        ),
    )
    kube.await_load("bench")
    kube.await_progress("waiting", "50%")
    kube.run("delete", "datacache", "data")
    kube.await_progress("waiting", "waiting for the DataCache data")
    let_go(kube, "bench")
    status = kube.finished("bench")
    assert (status["reason"], [each["succeeded"] for each in status["rounds"]]) == ("CacheLost", [100])
    assert "the DataCache data was deleted" in kube.finished("waiting")["message"]
    eventually(lambda: not kube.names(f"{WORK},volumesnapshots"))


@pytest.mark.slow
@pytest.mark.test_storage
def test_a_namespace_can_be_deleted_in_mid_round_and_mid_fill(kube):
    kube.apply(
        recipe(),
        endless("bench", caches=[request()], systems=[redis_system()]),
        endless("filling", caches=[request(parameters={"rows": 2, "sleep": 3600})]),
    )
    kube.await_load("bench")
    kube.await_progress("filling", "50%")
    volumes = {f"persistentvolume/{claim['spec']['volumeName']}" for claim in kube.list("pvc")}
    assert len(volumes) >= 3
    kube.run("delete", "namespace", kube.namespace, "--timeout=240s")
    eventually(lambda: not volumes & set(kube.names("persistentvolumes")))
