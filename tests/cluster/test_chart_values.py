"""The chart as Helm renders it. The development cluster supplies Helm."""

import json
import subprocess
import sys

import pytest
import yaml

from paceline.kube.resources.mesh import native_sidecar_annotations
from tests.support.release import CHART, NAMESPACE, ROOT

pytestmark = pytest.mark.cluster

MONITOR = {"enabled": True, "interval": "7s", "labels": {"release": "mine"}}
PEERS = [{"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}]
POD = {
    "imagePullSecrets": [{"name": "registry"}],
    "priorityClassName": "high",
    "nodeSelector": {"pool": "a"},
    "tolerations": [{"operator": "Exists"}],
    "affinity": {"nodeAffinity": {}},
    "topologySpreadConstraints": [
        {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
    ],
}
PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
EVERYTHING = POD | {
    "image": {"repository": "example.org/paceline", "tag": "1.0", "pullPolicy": "Always"},
    "nodeImage": "example.org/with-node@sha256:12ab",
    "replicas": 2,
    "watchNamespaces": ["one", "2"],
    "resyncSeconds": 45,
    "workers": {"budget": 10_000_000, "clusterAssignsUser": True, "nativeSidecars": False},
    "runs": {"startingPerNode": 0},
    "caches": {"namespaceCap": "5Gi"},
    "blobs": {"namespaceCap": "7Mi"},
    "rbac": {"aggregate": False},
    "networkPolicy": {"enabled": True, "metricsFrom": PEERS},
    "metrics": {"serviceMonitor": MONITOR, "dashboard": {"enabled": True, "labels": {"board": "yes"}}},
    "resources": {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "2Gi"}},
    "podSecurityContext": {"runAsUser": 1_000_650_000, "runAsNonRoot": False},
    "podLabels": {"team": "true", "app.kubernetes.io/name": "other"},
    "podAnnotations": {"note": "a: b"},
    **{probe: {"periodSeconds": 71 + index} for index, probe in enumerate(PROBES)},
}


@pytest.fixture(scope="module")
def helm(cluster_environment):
    def helm(*arguments, values):
        options = {"input": json.dumps(values), "text": True, "capture_output": True}
        return subprocess.run(["helm", *arguments, CHART, "-f", "-"], env=cluster_environment, **options)

    return helm


def render(helm, values, release="paceline"):
    done = helm("template", release, "-n", NAMESPACE, values=values)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader)))


def of(objects, kind):
    return [each for each in objects if each["kind"] == kind]


@pytest.fixture(scope="module")
def default(helm):
    return render(helm, {})


@pytest.fixture(scope="module")
def changed(helm):
    return render(helm, EVERYTHING)


def test_every_value_is_in_the_schema_and_in_these_tests():
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert values.keys() == EVERYTHING.keys() == schema["properties"].keys() - {"global"}


@pytest.mark.parametrize("values", [{}, EVERYTHING])
def test_the_chart_passes_lint(helm, values):
    done = helm("lint", "--strict", values=values)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("values", "place"),
    [
        ({"replica": 2}, "replica"),
        ({"workers": {"budget": -1}}, "budget"),
        ({"workers": {"clusterAssignsUser": "false"}}, "clusterAssignsUser"),
        ({"runs": {"startingPerNode": "few"}}, "startingPerNode"),
        ({"resyncSeconds": 9}, "resyncSeconds"),
        ({"watchNamespaces": ["team-*"]}, "watchNamespaces"),
        ({"caches": {"namespaceCap": "5GB"}}, "namespaceCap"),
        ({"caches": {"namespaceCap": "0"}}, "namespaceCap"),
        ({"blobs": {"namespaceCap": "5MB"}}, "namespaceCap"),
    ],
)
def test_a_bad_value_is_refused_by_name(helm, values, place):
    done = helm("template", values=values)
    assert (done.returncode, place in done.stderr) == (1, True)


def test_values_reach_the_operators_pod(changed):
    (deployment,) = of(changed, "Deployment")
    template = deployment["spec"]["template"]
    (container,) = template["spec"]["containers"]
    assert deployment["spec"]["replicas"] == 2
    assert {field: template["spec"][field] for field in POD} == POD
    assert template["metadata"]["annotations"] == EVERYTHING["podAnnotations"]
    wanted = deployment["spec"]["selector"]["matchLabels"] | {"team": "true"}
    assert template["metadata"]["labels"].items() >= wanted.items()
    assert (container["image"], container["imagePullPolicy"]) == ("example.org/paceline:1.0", "Always")
    assert container["resources"] == EVERYTHING["resources"]
    assert [container[probe]["periodSeconds"] for probe in PROBES] == [71, 72, 73]
    environment = {each["name"].removeprefix("PACELINE_"): each.get("value") for each in container["env"]}
    names = ("IMAGE", "WORKER_BUDGET", "CACHE_CAP", "WATCH_NAMESPACES")
    assert [environment[name] for name in names] == [container["image"], "10000000", "5Gi", "one 2"]
    assert (environment["STARTING_PER_NODE"], environment["IMAGE_PULL_POLICY"]) == ("0", "Always")
    assert (environment["RESYNC_SECONDS"], environment["CLUSTER_ASSIGNS_USER"]) == ("45", "true")
    assert environment["BLOB_CAP"] == "7Mi"
    assert environment["NODE_IMAGE"] == EVERYTHING["nodeImage"]


def test_values_reused_from_an_earlier_release_leave_the_node_image_to_the_operator(helm, default):
    assert render(helm, {"nodeImage": None}) == default
    (container,) = of(default, "Deployment")[0]["spec"]["template"]["spec"]["containers"]
    assert {"name": "PACELINE_NODE_IMAGE", "value": ""} in container["env"]


@pytest.mark.parametrize(("blobs", "cap"), [(None, "128Mi"), ({"namespaceCap": ""}, "")])
def test_values_reused_from_an_earlier_release_get_a_blob_cap_and_empty_turns_it_off(helm, blobs, cap):
    (deployment,) = of(render(helm, {"blobs": blobs}), "Deployment")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert {"name": "PACELINE_BLOB_CAP", "value": cap} in container["env"]


def pod_security(objects):
    (deployment,), (test,) = of(objects, "Deployment"), of(objects, "Pod")
    return [pod["spec"]["securityContext"] for pod in (deployment["spec"]["template"], test)]


def test_the_charts_pods_name_no_user_unless_a_value_does(default, changed):
    restricted = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert pod_security(default) == [restricted] * 2
    assert pod_security(changed) == [restricted | EVERYTHING["podSecurityContext"]] * 2
    assert "runAs" not in json.dumps(default).replace("runAsNonRoot", "")


def test_values_that_are_reused_from_a_release_without_them_leave_the_users_as_they_were(helm, default):
    """`helm upgrade --reuse-values` takes no new default, and null likewise removes one."""
    objects = render(helm, {"podSecurityContext": None, "workers": {"clusterAssignsUser": None}})
    assert objects == default
    (container,) = of(objects, "Deployment")[0]["spec"]["template"]["spec"]["containers"]
    assert {"name": "PACELINE_CLUSTER_ASSIGNS_USER", "value": ""} in container["env"]


def test_native_sidecars_are_asked_for_unless_switched_off_also_with_reused_values(helm, default, changed):
    assert render(helm, {"workers": {"nativeSidecars": None}}) == default
    for objects, value in ((default, "true"), (changed, "false")):
        (container,) = of(objects, "Deployment")[0]["spec"]["template"]["spec"]["containers"]
        assert {"name": "PACELINE_NATIVE_SIDECARS", "value": value} in container["env"]
        asked = of(objects, "Pod")[0]["metadata"]["annotations"].items()
        assert (asked >= native_sidecar_annotations({}).items()) == (value == "true")


def test_the_pod_of_helm_test_is_placed_and_pulled_like_the_operators(changed):
    (pod,) = of(changed, "Pod")
    for field in ("imagePullSecrets", "nodeSelector", "tolerations"):
        assert pod["spec"][field] == POD[field]


def test_optional_objects_come_only_when_asked_for(default, changed):
    added = {each["kind"] for each in changed} - {each["kind"] for each in default}
    assert added == {"PodDisruptionBudget", "NetworkPolicy", "ServiceMonitor", "ConfigMap"}


def test_replicas_prefer_different_nodes(helm):
    (deployment,) = of(render(helm, {"replicas": 2}), "Deployment")
    assert "podAntiAffinity" in deployment["spec"]["template"]["spec"]["affinity"]


def test_the_monitor_finds_the_metrics_service_and_the_dashboard_arrives_whole(changed):
    (monitor,), (board,) = of(changed, "ServiceMonitor"), of(changed, "ConfigMap")
    selector, (endpoint,) = monitor["spec"]["selector"]["matchLabels"], monitor["spec"]["endpoints"]
    (service,) = (
        each for each in of(changed, "Service") if each["metadata"]["labels"].items() >= selector.items()
    )
    assert [port["name"] for port in service["spec"]["ports"]] == [endpoint["port"]]
    assert (endpoint["interval"], monitor["metadata"]["labels"]["release"]) == ("7s", "mine")
    assert board["metadata"]["labels"]["board"] == "yes"
    assert json.loads(board["data"]["paceline.json"]) == json.loads((CHART / "dashboard.json").read_text())


def test_the_network_policy_admits_the_watched_namespaces_and_the_named_scrapers(changed):
    (policy,) = of(changed, "NetworkPolicy")
    coordinator, metrics = policy["spec"]["ingress"]
    assert coordinator["from"][0]["namespaceSelector"]["matchExpressions"][0]["values"] == ["one", "2"]
    assert metrics == {"ports": [{"port": 8081}], "from": PEERS}


def test_a_confined_operator_has_cluster_rights_only_to_what_no_namespace_holds(changed):
    (role,) = (each for each in of(changed, "ClusterRole") if each["metadata"]["name"] == "paceline")
    resources = {resource for rule in role["rules"] for resource in rule["resources"]}
    assert resources == {"tokenreviews", "storageclasses", "volumesnapshotclasses"}
    assert {each["metadata"]["namespace"] for each in of(changed, "RoleBinding")} == {"one", "2", NAMESPACE}
    assert "aggregate-to" not in json.dumps(changed)


def test_the_longest_release_name_gives_valid_and_distinct_names(helm):
    objects = render(helm, EVERYTHING, "r" * 53)
    names = [(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in objects]
    assert len(set(names)) == len(names)
    assert max(len(name) for *_, name in names) <= 63


def test_the_clusters_own_roles_can_view_and_edit_every_kind(kube, default):
    for role in ("view", "edit"):
        kube.run("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")

    def may(user, verb, kind):
        return kube.run("auth", "can-i", f"--as={user}", verb, kind, check=False).returncode == 0

    for crd in of(default, "CustomResourceDefinition"):
        asked = (("view", "list"), ("view", "create"), ("edit", "create"))
        assert [may(*question, crd["metadata"]["name"]) for question in asked] == [True, False, True]


def test_the_plain_manifests_match_the_chart(cluster_environment):
    subprocess.run(
        [sys.executable, ROOT / "hack" / "manifests.py", "--check"], env=cluster_environment, check=True
    )
