"""Systems' use through the real API server, and monitors across a restart of the operator."""

import json
import re
from datetime import UTC, datetime

import pytest

from tests.support.manifests import benchmark
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.alone]

STAND_IN = "pods.metrics.k8s.io"
NGINX = r"""
cat > "$0/nginx.conf" <<'END'
daemon off; pid nginx.pid; events {}
http {
  access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  server {
    listen 8080;
    # A pattern, so that this command does not put the token into the run's plan.
    if ($http_authorization !~ "^Bearer s[3]cret$") { return 401; }
    return 200 '{"status":"success","data":{"result":[{"metric":{},"values":[[1,"2"]]}]}}';
  }
}
END
exec /usr/sbin/nginx -p "$0" -c nginx.conf -e stderr
"""


@pytest.fixture
def stand_in_metrics_server(kube):
    """A CRD at metrics-server's path, so that routing and rights are real and the figures are the test's."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": STAND_IN, "annotations": {"api-approved.kubernetes.io": "unapproved, a test's"}},
        "spec": {
            "group": "metrics.k8s.io",
            "scope": "Namespaced",
            "names": {"plural": "pods", "kind": "PodMetrics"},
            "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
        },
    }
    kube.apply(definition)
    try:
        kube.run("wait", "--for=condition=Established", f"crd/{STAND_IN}")
        yield
    finally:
        kube.run("delete", "crd", STAND_IN)


def reads_of_pod_metrics(kube):
    pattern = r'^apiserver_request_total\{code="200".*group="metrics.k8s.io".*verb="GET".* (\d+)$'
    return sum(map(int, re.findall(pattern, kube.run("get", "--raw", "/metrics").stdout, re.MULTILINE)))


@pytest.mark.usefixtures("stand_in_metrics_server")
@pytest.mark.slow
def test_a_measured_round_keeps_its_systems_use_and_outlives_the_operator_until_its_monitors_answer(cluster):
    kube, tools = cluster.kube, cluster.image("tools")
    # nginx stands in for a Prometheus behind a proxy that wants a token.
    system = {"name": "web", "image": tools, "port": 8080, "command": ["sh", "-c", NGINX, "$(system.path)"]}
    only = {
        "label": "only",
        "image": tools,
        "command": ["sh", "-c", 'until test -e "$HOME/end"; do sleep 0.2; done'],
        "thresholds": ["two == 2"],
    }
    secret = {"secretKeyRef": {"name": "prometheus", "key": "token"}}
    monitors = {
        "url": "http://$(systems.web.host):$(systems.web.port)",
        "scrapeInterval": 1,
        "auth": {"tokenEnv": "TOKEN"},
        "pod": {"env": [{"name": "TOKEN", "valueFrom": secret}]},
        "queries": [{"name": "two", "query": "2"}],
    }
    running = cluster.start_run(benchmark(only, systems=[system], monitors=monitors))
    running.await_progress("running for")

    def pod(part):
        return next((name[4:] for name in kube.names("pods") if f"-{part}-" in name), None)

    reads = reads_of_pod_metrics(kube)
    metrics = {
        "apiVersion": "metrics.k8s.io/v1beta1",
        "kind": "PodMetrics",
        "metadata": {"name": pod("web")},
        "timestamp": datetime.now(UTC).isoformat(),
        "window": "1s",
        "containers": [{"name": "worker", "usage": {"cpu": "1500000000n", "memory": "2048Ki"}}],
    }
    kube.run("create", "--validate=false", "-f", "-", input=json.dumps(metrics))
    eventually(lambda: reads_of_pod_metrics(kube) > reads)
    kube.run("exec", pod("only"), "--", "touch", "/paceline/work/end", check=False)

    # The monitors' worker waits for its Secret, so the restart falls between the round and the queries.
    eventually(lambda: pod("monitors") and not pod("only"))
    kube.tool("kubectl", "-n", "paceline-system", "delete", "pods", "--all", "--now")
    kube.run("create", "secret", "generic", "prometheus", "--from-literal=token=s3cret")
    (result,) = running.wait().passed()["rounds"]
    assert result["thresholds"][0]["actual"] == 2
    assert [(each["meanCores"], each["peakMemory"]) for each in result["systemFigures"]] == [(1.5, 2**21)]
    assert len(kube.await_event("RoundStarting")) == 1
    assert "s3cret" not in running.out.read_text()
