"""The helper beside a command, in a real pod."""

import pytest

from tests.support.manifests import benchmark, round_
from tests.support.release import Release
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

UNTIL_TOLD = 'echo kept >"$1/file"; until test -e "$HOME/go"; do sleep 0.1; done'


def waiting(cluster, script=UNTIL_TOLD, **fields):
    words = ["sh", "-c", script, "sh", "$(artifacts.path)"]
    return {"label": "tool", "image": cluster.image("tools"), "command": words, **fields}


def running_pod(kube):
    (pod,) = eventually(lambda: kube.pods("bench", "tool"), timeout=300)
    return pod


def assert_kept(cluster):
    assert cluster.cli("artifacts", "bench", "--out", "out").code == 0
    assert (cluster.folder / "out/tool/worker-0/file").read_text() == "kept\n"


def test_a_helper_fits_a_quota_keeps_its_pod_guaranteed_and_gets_none_of_the_commands_variables(
    cluster, kube
):
    kube.run(
        "create", "quota", "room", "--hard=limits.cpu=2,limits.memory=1Gi,requests.cpu=2,requests.memory=1Gi"
    )
    settings = {
        "resources": {"limits": {"cpu": "100m", "memory": "128Mi"}},
        "env": [{"name": "MINE", "value": "1"}],
    }
    kube.apply(benchmark(waiting(cluster, pod=settings)))
    pod = kube.get("pod", name := running_pod(kube))
    assert pod["status"]["qosClass"] == "Guaranteed"
    variables = {each["name"]: [one["name"] for one in each["env"]] for each in pod["spec"]["containers"]}
    assert "MINE" in variables["worker"] and "MINE" not in variables["helper"]
    kube.run("exec", name, "-c", "helper", "--", "touch", "go", check=False)
    assert kube.finished("bench")["reason"] == "Passed"
    assert_kept(cluster)


def test_a_command_that_is_killed_for_its_memory_keeps_its_files(cluster):
    greedy = waiting(
        cluster,
        'echo kept >"$1/file"; exec tail /dev/zero',
        pod={"resources": {"limits": {"memory": "64Mi"}}},
    )
    cluster.run(benchmark(greedy)).failed(3, "code 137")
    assert_kept(cluster)


def test_a_deleted_pod_still_sends_its_files(cluster, kube):
    kube.apply(benchmark(waiting(cluster)))
    name = running_pod(kube)
    # The helper handles SIGTERM by the time it has its third thread. No other process here has several.
    under_way = 'test -s "$PACELINE_ARTIFACTS_PATH/file" && grep -qs "^Threads:.3" /proc/[0-9]*/status'
    eventually(lambda: kube.run("exec", name, "--", "sh", "-c", under_way, check=False).returncode == 0)
    kube.run("delete", "pod", name, "--wait=false")
    assert kube.finished("bench")["reason"] == "WorkerLost"
    assert_kept(cluster)


def test_a_quota_that_refuses_the_artifacts_does_not_fail_the_run(cluster, kube):
    writer = (
        "from paceline_sdk import Workload\nclass Writer(Workload):\n"
        "    def submit(self, operation): (self.context.artifacts / 'large').write_bytes(bytes(4 * 2**20))\n"
    )
    # This has room for the run's other records, but not for all five parts of the file besides.
    kube.run("create", "quota", "room", "--hard=configmaps=10")
    result = cluster.run(benchmark(round_(), files={"work.py": writer})).passed()
    assert result["artifacts"] == []
    assert "large of worker 0" in result["droppedArtifacts"][0]["message"]


@pytest.mark.alone
def test_a_command_that_ends_while_the_operator_is_dead_keeps_its_files(cluster, kube):
    release = Release(kube)
    kube.apply(benchmark(waiting(cluster)))
    name = running_pod(kube)
    release.kill(eventually(release.holder))
    kube.run("exec", name, "-c", "helper", "--", "touch", "go", check=False)
    assert kube.finished("bench")["reason"] == "Passed"
    assert_kept(cluster)
