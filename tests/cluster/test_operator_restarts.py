"""Whatever befalls the operator, a round in flight goes on and its counts come out exact."""

import json

import pytest

from paceline.api.base import RELEASE
from tests.support.caches import recipe, request
from tests.support.gates import COUNTING, GATES, await_more_load, await_progress, exact_result, open_gate
from tests.support.manifests import benchmark, paced, round_
from tests.support.redis_members import redis
from tests.support.release import NAMESPACE, ROOT, Release
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.alone]

FILES = {"work.py": COUNTING}
FILL = """
from paceline_sdk import Generator

class Fill(Generator):
    def generate(self):
        self.context.progress(1, 2)
        wait_for("fill")
        (self.context.path / "data").write_text("whole")
"""
SYSTEM = """
wait_for("system")
with socket.create_server(("", 7000)) as server:
    while True:
        server.accept()[0].close()
"""


def lasting(label="only", workers=2, **gates):
    return round_(label, arguments=gates, txDuration="1h", rateControl=paced(10), requiredWorkers=workers)


@pytest.fixture
def release(kube):
    return Release(kube)


@pytest.mark.slow
def test_an_upgrade_to_two_confined_operators_the_holders_death_and_an_api_restart_cost_no_round(
    kube, release
):
    def may(namespace, *what):
        account = f"--as=system:serviceaccount:{NAMESPACE}:paceline"
        return kube.tool("kubectl", "auth", "can-i", account, namespace, *what, check=False).returncode == 0

    def restarts():
        return {
            name: pod["status"]["containerStatuses"][0]["restartCount"]
            for name, pod in release.pods().items()
        }

    kube.apply(benchmark(lasting(until="done"), files=FILES))
    await_more_load(kube)
    values, old, elsewhere = release.values(), release.pods(), f"{kube.namespace}-elsewhere"
    kube.run("create", "namespace", elsewhere)
    try:
        changes = {"replicas": 2, "watchNamespaces": [kube.namespace], "networkPolicy": {"enabled": True}}
        release.install(values | changes)
        eventually(lambda: not old.keys() & release.pods())
        kube.tool("kubectl", "-n", elsewhere, "apply", "-f", "-", input=json.dumps(benchmark(round_())))
        await_more_load(kube)
        release.helm("test", "paceline")

        holder = eventually(release.holder)
        release.kill(holder)
        eventually(lambda: release.holder() not in (None, holder))
        await_more_load(kube)

        release.kubectl("rollout", "status", "deployment/paceline")
        before = restarts()
        kube.tool(ROOT / "hack" / "cluster", "restart-api")
        await_more_load(kube)
        open_gate(kube, "done")
        result = exact_result(kube)
        assert (result["phase"], result["rounds"][0]["partial"]) == ("Succeeded", False)
        assert restarts().items() <= before.items()

        untouched = json.loads(
            kube.tool("kubectl", "-n", elsewhere, "get", "benchmark/bench", "-ojson").stdout
        )
        assert untouched["status"]["observedGeneration"] == -1
        for right in (("create", "jobs"), ("list", "benchmarks"), ("get", "configmaps"), ("list", "pods")):
            scopes = (f"-n={kube.namespace}", f"-n={elsewhere}", "--all-namespaces")
            assert [may(scope, *right) for scope in scopes] == [True, False, False]
    finally:
        kube.run("delete", "namespace", elsewhere, "--wait=false")
        release.install(values)


@pytest.mark.slow
def test_an_uninstall_in_mid_run_hangs_nothing_and_the_plain_manifests_carry_on(kube, release):
    for name in ("bench", "dropped"):
        kube.apply(benchmark(lasting(workers=1, until="done"), name=name, files=FILES))
    for name in ("bench", "dropped"):
        await_more_load(kube, name=name)
    values = release.values()
    image = f"{values['image']['repository']}:{values['image']['tag']}"
    plain = (ROOT / "deploy" / "operator.yaml").read_text().replace(f'"paceline:{RELEASE}"', f'"{image}"')
    try:
        release.helm("uninstall", "paceline", "--wait")
        eventually(lambda: not release.pods())
        kube.run("delete", "benchmark", "dropped", "--timeout=60s")
        eventually(lambda: not [name for name in kube.names("jobs,pods,configmaps") if "/dropped-" in name])

        kube.tool("kubectl", "apply", "-f", "-", input=plain)
        open_gate(kube, "done")
        assert exact_result(kube)["phase"] == "Succeeded"
    finally:
        kube.tool("kubectl", "delete", "--ignore-not-found", "-f", "-", input=plain)
        release.install(values)


@pytest.mark.test_storage
def test_a_run_with_a_cache_miss_survives_a_kill_in_each_phase(kube, release):
    def kill_and_open(gate):
        release.kill(eventually(release.holder))
        # It is known to be dead, so its successor may be spared the wait.
        release.kubectl("patch", "lease", "paceline", "-p", '{"spec": {"holderIdentity": ""}}')
        open_gate(kube, gate)

    def await_running(role):
        running = ("get", "pods", "--field-selector=status.phase=Running", "-o", "name")
        await_progress(kube, lambda _: role in kube.run(*running).stdout)

    rounds = (
        lasting("whole", prepare="prepare", initialize="barrier", until="round"),
        lasting("cut", cleanup="ending") | {"workersPerPod": 2},
    )
    system = {"name": "slow", "command": ["python3", "-c", GATES + SYSTEM], "port": 7000, "stopTimeout": 1}
    kube.apply(recipe(GATES + FILL), benchmark(*rounds, files=FILES, caches=[request()], systems=[system]))

    await_running("prepare")
    assert kube.status("bench")["phase"] == "Preparing"
    kill_and_open("prepare")
    await_progress(kube, lambda progress: (progress.get("activity"), progress.get("done")) == ("Filling", 1))
    kill_and_open("fill")
    await_progress(kube, lambda _: kube.status("data", "datacache").get("ready"))
    await_running("slow")
    assert kube.status("bench")["phase"] == "Provisioning"
    kill_and_open("system")
    await_progress(kube, lambda progress: (progress.get("activity"), progress.get("done")) == ("Starting", 1))
    kill_and_open("barrier")
    await_more_load(kube, "whole")
    kill_and_open("round")
    await_more_load(kube, "cut")
    kube.run("patch", "benchmark", "bench", "--type=merge", "-p", '{"spec": {"cancel": 1}}')
    eventually(lambda: "ending" in kube.status("bench"))
    kill_and_open("ending")

    result = exact_result(kube)
    assert (result["phase"], [each["partial"] for each in result["rounds"]]) == ("Cancelled", [False, True])
    assert (result["caches"][0]["hit"], kube.status("data", "datacache")["attempts"]) == (False, 1)
    eventually(lambda: not kube.names("jobs,pods"))


@pytest.mark.slow
def test_an_event_happens_once_and_on_time_while_the_operator_is_dead(cluster, release):
    kill = {"at": 8, "action": "kill", "system": "kv", "duration": 1}
    written = round_("only", "work:Ping", txDuration=30, rateControl=paced(10), events=[kill])
    run = cluster.start_run(benchmark(written, systems=[redis(cluster, name="kv")]))
    run.await_load()
    release.kill(eventually(release.holder))
    [event] = run.wait().passed()["rounds"][0]["events"]
    assert event["at"] == pytest.approx(8, abs=0.25) and event["outage"] >= 0.9
    assert cluster.cli("logs", "bench").out.count("member 0 of 1") == 2
