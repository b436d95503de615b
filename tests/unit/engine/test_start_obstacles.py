"""A run that cannot start names the object, the cause and the field within 30 s, if the cause lasts."""

import asyncio

import pytest

from paceline.coordinator.caller import Refused
from tests.support.manifests import benchmark, data_cache, round_
from tests.unit.engine.simulation import Simulation
from tests.unit.engine.stand_in_nodes import StandInNodes
from tests.unit.engine.stand_in_obstacles import PROVISIONER, StandInObstacles
from tests.unit.engine.virtual_time import Clock

BOUND = 30
REQUIRED = "failed quota: team: must specify limits.cpu for: worker; memory for: worker"
CACHE = data_cache(
    generator={"module": "fill"}, storage={"size": "64Mi", "storageClassName": "class"}, startTimeout=100
)
SYSTEM = {"name": "db", "image": "db", "port": 1}
WEBHOOK_DOWN = 'Internal error occurred: failed calling webhook "guard.example.com": connection refused'


def waiting(name, reason, message=""):
    return {"name": name, "state": {"waiting": {"reason": reason, "message": message}}}


def staying(set_up):
    async def obstacle(held):
        set_up(held)
        await held.stay()

    return obstacle


def refused(why):
    return staying(lambda held: held.refuse(why))


def unfit(nodes):
    return staying(lambda held: held.unscheduled(f"0/3 nodes are available: {nodes}. preemption: 0/3 nodes."))


def not_created(reason, message):
    return staying(lambda held: held.on_a_node(containerStatuses=[waiting("worker", reason, message)]))


def told_on_a_node(*events, volumes=()):
    def set_up(held):
        held.on_a_node({"volumes": list(volumes)}, containerStatuses=[waiting("worker", "ContainerCreating")])
        for reason, message in events:
            held.event(held.pod, reason, message)

    return staying(set_up)


def unbound(reason, message, **claim):
    async def obstacle(held):
        made, spec = held.claim("slow-data", **claim)
        held.event(made, reason, message)
        held.unscheduled(
            "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.", spec=spec
        )
        await held.stay(made)

    return obstacle


NO_PROVISIONER = unbound("ExternalProvisioning", "Waiting for a volume to be created")
UNMOUNTED = "FailedMount", 'MountVolume.SetUp failed for volume "keys" : secret "tls" not found'
OBSTACLES = {
    "resources": (unfit("3 Insufficient cpu"), "Unschedulable", "-0-held", "spec.workers.pod.resources"),
    "selector and taint": (
        unfit(
            "1 node(s) didn't match Pod's node affinity/selector, 2 node(s) had untolerated taint {a.b/c: }"
        ),
        "Unschedulable",
        "spec.workers.pod.nodeSelector",
        "spec.workers.pod.tolerations",
    ),
    "volume affinity": (
        unfit("3 node(s) had volume node affinity conflict"),
        "Unschedulable",
        "where its volumes are",
    ),
    "scheduling gate": (
        staying(
            lambda held: held.unscheduled(
                "blocked", "SchedulingGated", {"schedulingGates": [{"name": "a/queue"}]}
            )
        ),
        "WaitingForPod",
        "scheduling gates to be removed (a/queue)",
        "spec.workers.pod.labels",
    ),
    "no scheduler": (
        staying(lambda held: held.pending()),
        "WaitingForPod",
        "the scheduler default-scheduler",
    ),
    "no Job controller": (staying(lambda held: None), "WaitingForPod", "has 0 of its 1 pods"),
    "image": (
        not_created("ImagePullBackOff", 'Back-off pulling image "mine"'),
        "ImagePullFailed",
        '"mine"',
        "spec.workers.image",
        "spec.workers.pod.imagePullSecrets",
    ),
    "secret": (
        not_created("CreateContainerConfigError", 'secret "key" not found'),
        "ContainerRefused",
        '"key"',
        "create it, or change spec.workers.pod.env",
    ),
    "mount": (
        told_on_a_node(UNMOUNTED, volumes=[{"name": "keys"}]),
        "FailedMount",
        '"tls"',
        "spec.workers.pod.volumes",
    ),
    "attach": (
        told_on_a_node(("FailedAttachVolume", 'Multi-Attach error for volume "pvc-1"')),
        "FailedAttachVolume",
        "pvc-1",
        "storage driver on the node node-7",
    ),
    "sandbox": (
        told_on_a_node(("FailedCreatePodSandBox", "no IP addresses")),
        "FailedCreatePodSandBox",
        "node-7",
    ),
    "a slow pull after a failed mount": (
        told_on_a_node(UNMOUNTED, ("Pulling", 'Pulling image "mine"')),
        "WaitingForPod",
        "-0-held is Pending",
        "node-7",
        'Its last Event is Pulling: Pulling image "mine"',
    ),
    "an injected init container": (
        staying(
            lambda held: held.on_a_node(initContainerStatuses=[{"name": "vault", "state": {"running": {}}}])
        ),
        "WaitingForPod",
        "its init container vault",
        "spec.workers.pod.annotations",
    ),
    "no provisioner": (
        NO_PROVISIONER,
        "WaitingForVolume",
        "claim slow-data of the class fast",
        f"{PROVISIONER}, has not answered",
        "spec.storage.storageClassName",
    ),
    "no class": (
        unbound("ProvisioningFailed", 'storageclass.storage.k8s.io "fast" not found', taken_up=False),
        "ProvisioningFailed",
        "slow-data",
        "create that class",
        "spec.storage.storageClassName",
    ),
    "a quota that requires": (
        refused(REQUIRED),
        "QuotaExceeded",
        "set limits.cpu, requests.memory in spec.workers.pod.resources",
    ),
    "a quota that is used up": (
        refused("exceeded quota: team, requested: pods=1, used: pods=4, limited: pods=4"),
        "QuotaExceeded",
        "raise pods in the ResourceQuota team",
    ),
    "a LimitRange": (
        refused("maximum cpu usage per Container is 500m, but limit is 2"),
        "AdmissionRefused",
        "fit spec.workers.pod.resources to the namespace's LimitRange",
    ),
    "Pod Security": (
        refused('violates PodSecurity "restricted:latest": runAsUser=0'),
        "AdmissionRefused",
        "spec.workers.pod.securityContext",
    ),
    "a service account": (
        refused('error looking up service account one/runner: serviceaccount "runner" not found'),
        "AdmissionRefused",
        "spec.workers.pod.serviceAccountName",
    ),
    "a priority class": (
        refused("no PriorityClass with name high was found"),
        "AdmissionRefused",
        "spec.workers.pod.priorityClassName",
    ),
}


def play(manifests, obstacle=None, role="", simulation=None):
    """Each reason and message that the Benchmark showed, with the seconds since the obstacle, and its end."""
    simulation, shown, began = simulation or Simulation(), [], []

    async def timed(held):
        began.append(Clock.time())
        await obstacle(held)

    def note(plural, old, new):
        if (
            plural == "benchmarks"
            and new
            and new["status"].get("reason")
            and not new["status"].get("finishedAt")
        ):
            shown.append((Clock.time() - began[0], new["status"]["reason"], new["status"]["message"]))

    async def story():
        began.extend([] if obstacle else [Clock.time()])
        for manifest in manifests:
            simulation.apply(manifest)

    if obstacle:
        StandInObstacles(simulation, timed, lambda job: f"-{role}" in job["metadata"]["name"])
    simulation.server.watchers.append(note)
    simulation.run(story)
    return shown, simulation.status(manifests[-1]["metadata"]["name"])


def assert_named(shown, end, reason, *words):
    (seconds, first_reason, message), *_ = shown
    assert seconds <= BOUND
    assert {first_reason, shown[-1][1]} == {reason}
    assert end["reason"] == ("StartTimeout" if reason.startswith("WaitingFor") else reason)
    for text in (message, end["message"]):
        assert [word for word in words if word not in text] == [], text


@pytest.mark.parametrize("name", OBSTACLES)
def test_an_obstacle_is_named_within_30_s_and_again_at_the_deadline(name):
    obstacle, *expected = OBSTACLES[name]
    run = benchmark(round_(), workers={"image": "paceline"}, startTimeout=100)
    assert_named(*play([run], obstacle), *expected)


@pytest.mark.parametrize(
    ("obstacle", "workers", "advised"),
    [("image", {}, True), ("image", {"image": "paceline"}, False), ("secret", {}, False)],
)
def test_only_a_failed_pull_of_the_node_image_says_how_to_build_or_replace_it(obstacle, workers, advised):
    caliper = {"networkConfig": "network.json"}
    run = benchmark(round_("a", "work.js"), caliper=caliper, workers=workers, startTimeout=100)
    held, reason, *_ = OBSTACLES[obstacle]
    shown, end = play([run], held)
    assert_named(shown, end, reason)
    advice = ("the chart's nodeImage", "docker build --target node", "set spec.workers.image")
    assert [each in end["message"] for each in advice] == [advised] * 3


@pytest.mark.parametrize(
    ("role", "place", "spec"),
    [
        ("prepare", "spec.rounds[0].pod", {"rounds": [round_(pod={"resources": {}})]}),
        ("2-b", "spec.rounds[1].pod", {"rounds": [round_("a"), round_("b", pod={"resources": {}})]}),
        ("2-b", "spec.workers.pod", {"rounds": [round_("a"), {"label": "b", "command": ["true"]}]}),
        ("db", "spec.systems[1].pod", {"systems": [SYSTEM | {"name": "other"}, SYSTEM]}),
        ("generate", "spec.generator.pod", {"caches": [{"name": "data"}]}),
    ],
)
def test_the_field_is_named_where_the_user_would_write_it(role, place, spec):
    shown, end = play([CACHE, benchmark(round_(), startTimeout=100, **spec)], refused(REQUIRED), role)
    owner = " (in the DataCache data)" if "caches" in spec else ""
    assert_named(shown, end, "QuotaExceeded", f"{place}.resources{owner}")


@pytest.mark.parametrize("role", ["generate", "seal"])
def test_a_run_that_waits_for_a_fill_names_what_holds_up_the_fill(role):
    shown, end = play([CACHE, benchmark(round_(), caches=[{"name": "data"}])], NO_PROVISIONER, role)
    assert_named(shown, end, "WaitingForVolume", "filling data", "slow-data", "fast", PROVISIONER)


def test_a_slow_provisioner_fails_no_run_and_costs_a_cache_no_strategy():
    async def slow(held):
        claim, spec = held.claim(held.job["metadata"]["name"] + "-clone")
        held.pending(spec)
        await asyncio.sleep(90)
        held.server.remove("persistentvolumeclaims", claim)

    simulation = Simulation()
    shown, end = play([CACHE, benchmark(round_(), caches=[{"name": "data"}])], slow, "check", simulation)
    assert ({reason for _, reason, _ in shown}, end["reason"]) == ({"WaitingForVolume"}, "Passed")
    assert simulation.status("data", plural="datacaches")["entries"][0]["source"]["strategy"] == "Snapshot"


@pytest.mark.parametrize(
    "message", ['running PreFilter plugin "VolumeBinding": not found', "any other words"]
)
@pytest.mark.parametrize(("seconds", "reasons"), [(4.5, set()), (12, {"Unschedulable"})])
def test_an_obstacle_shows_only_if_it_lasts(message, seconds, reasons):
    async def passing(held):
        held.unscheduled(message, "SchedulerError")
        await asyncio.sleep(seconds)

    shown, end = play([benchmark(round_())], passing)
    assert ({reason for _, reason, _ in shown}, end["reason"]) == (reasons, "Passed")


def test_obstacles_that_take_turns_show_though_none_lasts():
    async def alternating(held):
        while held.server.current("jobs", held.job):
            for reason in ("ErrImagePull", "ContainerCreating"):
                held.on_a_node(containerStatuses=[waiting("worker", reason)])
                await asyncio.sleep(3)

    shown, _ = play([benchmark(round_(), startTimeout=100)], alternating)
    assert shown[0][0] <= BOUND


def test_a_deadline_that_comes_before_any_cause_has_lasted_still_names_the_pod():
    async def story():
        await asyncio.sleep(60)  # a new operator holds back every deadline
        simulation.apply(benchmark(round_(), startTimeout=3))

    simulation = Simulation()
    StandInObstacles(simulation, told_on_a_node())
    simulation.run(story)
    assert "-0-held is Pending, and waits for the node node-7" in simulation.status("bench")["message"]


def answering(simulation, plural, status, message, chosen=lambda body: True, seconds=10**6):
    answer, until = simulation.server.answer, []

    def admit(method, path, query, body):
        until.append(Clock.time() + seconds)
        if method == "POST" and path.endswith(plural) and chosen(body) and Clock.time() < until[0]:
            return status, {"message": message}
        return answer(method, path, query, body)

    simulation.server.answer = admit
    return simulation


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (500, WEBHOOK_DOWN),
        (400, 'admission webhook "guard.example.com" denied the request: no'),
        (
            422,
            'jobs.batch "j" is forbidden: '
            "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no",
        ),
    ],
)
def test_admission_that_refuses_a_job_is_named_whatever_its_status(status, message):
    simulation = answering(Simulation(), "jobs", status, message)
    assert_named(
        *play([benchmark(round_(), startTimeout=100)], simulation=simulation), "AdmissionRefused", message
    )


def test_a_webhook_that_is_down_holds_up_a_record_and_fails_no_run():
    simulation = answering(Simulation(), "configmaps", 500, WEBHOOK_DOWN, seconds=60)
    shown, end = play([benchmark(round_())], simulation=simulation)
    assert shown[0][0] <= BOUND
    assert "guard.example.com" in shown[0][2]
    assert end["reason"] == "Passed"


def test_a_clone_for_the_run_that_a_quota_refuses_is_named():
    amounts = "requested: requests.storage=1Gi, used: requests.storage=1Gi, limited: requests.storage=1Gi"
    message = f'persistentvolumeclaims "c" is forbidden: exceeded quota: disks, {amounts}'
    simulation = answering(Simulation(), "claims", 403, message, lambda body: "dataSource" in body["spec"])
    run = benchmark(round_(), caches=[{"name": "data", "sharing": "PerRun"}], startTimeout=100)
    pending = staying(lambda held: held.pending())
    shown, end = play([CACHE, run], pending, "1-data", simulation)
    assert_named(shown, end, "QuotaExceeded", "ResourceQuota disks", "spec.storage.size")


def test_runs_whose_pods_get_no_node_give_up_their_turns_so_that_the_next_is_told_too():
    simulation, names = Simulation(), "abcd"

    async def story():
        for name in names:
            simulation.apply(benchmark(round_(), name=name, startTimeout=100))
        await simulation.until(lambda: simulation.status("d").get("reason") == "AdmissionRefused", BOUND)

    StandInObstacles(
        simulation, staying(lambda held: held.pending()), lambda job: job["metadata"]["name"] < "d"
    )
    StandInObstacles(simulation, refused("no"), lambda job: job["metadata"]["name"] > "d")
    simulation.run(story)


def test_an_eager_cache_names_what_holds_up_its_fill_in_its_condition():
    simulation = Simulation()

    async def story():
        simulation.apply(CACHE | {"spec": CACHE["spec"] | {"fill": "Eager"}})
        await asyncio.sleep(BOUND)
        ready, *_ = simulation.status("data", plural="datacaches")["conditions"]
        assert (ready["status"], PROVISIONER in ready["message"]) == ("False", True)

    StandInObstacles(simulation, NO_PROVISIONER)
    simulation.run(story)


def test_a_gate_that_has_called_in_is_no_obstacle_but_its_pod_is_named_at_the_deadline(monkeypatch):
    async def copying(nodes, caller, until, **fields):
        (pod,) = simulation.server.all("pods")
        gate = {"name": "gate", "state": {"running": {}}}
        simulation.server.update("pods", pod, status={"phase": "Pending", "initContainerStatuses": [gate]})
        await report(nodes, caller, ("stored",), state="working")
        raise Refused(403, "it was stopped")

    simulation, report = Simulation(), StandInNodes._report
    monkeypatch.setattr(StandInNodes, "_report", copying)
    shown, end = play(
        [benchmark({"label": "only", "command": ["true"]}, startTimeout=100)], simulation=simulation
    )
    assert (shown, end["reason"]) == ([], "StartTimeout")
    assert "is Pending, and waits for its init container gate" in end["message"]
