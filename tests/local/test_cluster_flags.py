"""--context and --namespace, against a stand-in for API servers that notes what it is asked."""

import asyncio
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import click
import pytest

from paceline.cli import main
from paceline.client.protocol import ClientError
from paceline.engine.suite.triggers import suite_hash
from paceline.kube.apiclient import kubeconfig
from paceline.kube.cli import cluster_client
from tests.support.caches import recipe
from tests.support.manifests import benchmark, suite

COMMAND = {"label": "only", "command": ["true"]}
ARGUMENTS = {
    "artifacts": ["bench"],
    "cache evict": ["data", "--all"],
    "cache show": ["data"],
    "cache warm": [recipe()],
    "cancel": ["bench"],
    "compare": ["bench/1", "bench/2"],
    "logs": ["bench"],
    "report": ["bench"],
    "run": [benchmark(COMMAND)],
}
SERVED = b'{"gitVersion": "v1", "resources": []}'
ANSWERS = {"version": SERVED, "v1alpha1": SERVED, "datacaches": b'{"items": []}'}


def taking_cluster(group):
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in taking_cluster(command))
        elif any("--cluster" in parameter.opts for parameter in command.params):
            yield name


@pytest.fixture
def asked(local):
    """Each request's path and body. Each context's cluster is under a path of its own."""
    requests = []

    class StandInApi(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0].rstrip("/")
            requests.append(path + self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
            answer = ANSWERS.get(path.rpartition("/")[2])
            self.send_response(200 if answer else 403)
            self.end_headers()
            self.wfile.write(answer or b"forbidden")

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), StandInApi) as server:
        url, names = f"http://127.0.0.1:{server.server_port}", ("usual", "other")
        config = {
            "current-context": "usual",
            "clusters": [{"name": name, "cluster": {"server": f"{url}/{name}"}} for name in names],
            "users": [{"name": "user", "user": {"token": "none"}}],
            "contexts": [
                {"name": name, "context": {"cluster": name, "user": "user", "namespace": f"of-{name}"}}
                for name in names
            ],
        }
        local.write("config", json.dumps(config))
        local.environment["KUBECONFIG"] = "config"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield requests
        server.shutdown()


@pytest.mark.parametrize(
    ("flags", "cluster", "namespace"),
    [
        ((), "usual", "of-usual"),
        (("--context", "other"), "other", "of-other"),
        (("--context", "other", "--namespace", "given"), "other", "given"),
    ],
)
def test_a_context_has_its_cluster_and_its_namespace(local, asked, flags, cluster, namespace):
    assert local.cli("cache", "list", "--output", "json", "--cluster", *flags).passed() == []
    assert asked[-1] == f"/{cluster}/apis/paceline.dev/v1alpha1/namespaces/{namespace}/datacaches"


def places(requests):
    """The clusters and the namespaces that they went to."""
    namespaces = re.findall(r'(?:/namespaces/|"namespace": ")([-\w]+)', " ".join(requests))
    return {request.split("/")[1] for request in requests}, set(namespaces)


def test_the_commands_that_use_only_the_archive_ask_no_cluster(local, asked):
    local.cli("history", "bench", "--cluster", "-n", "given").failed(2, "there is no run of bench")
    for flags in (["--cluster"], ["--cluster", "--context", "other", "-n", "given"]):
        local.cli("archive", "prune", "--keep", "0", *flags).failed(2, "give only -n")
    assert asked == []


@pytest.mark.parametrize("command", sorted({*taking_cluster(main)} - {"history", "archive prune"}))
def test_every_command_acts_only_in_the_context_and_the_namespace_that_it_is_given(local, asked, command):
    local.cli(*command.split(), *ARGUMENTS.get(command, ()), "--cluster", "--context", "other", "-n", "given")
    assert places(asked) == ({"other"}, {"given"})


@pytest.mark.parametrize("command", ["run", "cache warm"])
def test_the_files_namespace_comes_before_the_contexts_and_must_agree_with_the_flag(local, asked, command):
    cache = recipe()
    cache["metadata"]["namespace"] = "written"
    words = (*command.split(), cache, benchmark(COMMAND), "--cluster")
    local.cli(*words, "-n", "given").failed(2, "given and written are named")
    local.cli(*words).failed(3, "forbidden")
    assert places(asked) == ({"usual"}, {"written"})


def test_a_server_that_is_not_kubernetes_is_named(local, asked, monkeypatch):
    monkeypatch.setitem(ANSWERS, "v1alpha1", b"<html>Please log in</html>")
    local.cli("list", "--cluster").failed(3, "/usual is not a Kubernetes API server")


@pytest.mark.parametrize(("schedule", "writes"), [(None, 1), ("@daily", 2)])
def test_only_a_suite_with_a_schedule_is_stored_before_its_run_is_asked_for(schedule, writes):
    """Without one, the first write would start a run of its own."""
    stored = []

    class StandInApi:
        async def get(self, *_):
            return stored[-1] if stored else None

        async def create(self, _kind, _namespace, body):
            meta = body["metadata"] | {
                "uid": "uid",
                "namespace": "team",
                "generation": 1,
                "resourceVersion": "1",
            }
            status = {"observedGeneration": 1, "run": 1, "specHash": suite_hash(body["spec"])}
            stored.append(body | {"metadata": meta, "status": status})
            return stored[-1]

        json = create

    asyncio.run(cluster_client.ClusterClient(StandInApi(), "team").start(suite(COMMAND, schedule=schedule)))
    assert len(stored) == writes


def test_a_run_of_a_scheduled_suite_is_asked_for_only_once_the_operator_has_seen_the_suite():
    """It takes the first runId that it sees for the one that the suite came with."""
    manifest = suite(COMMAND, schedule="@daily")
    meta = manifest["metadata"] | {"uid": "uid", "namespace": "team", "generation": 1, "resourceVersion": "1"}

    class StandInApi:
        reads, reads_before_the_write, spec = 0, None, manifest["spec"]

        async def get(self, *_):
            self.reads += 1
            seen = {"observedGeneration": 1, "run": 1, "specHash": suite_hash(self.spec)}
            status = seen if self.reads > 3 else {"observedGeneration": -1}
            return manifest | {"metadata": meta, "spec": self.spec, "status": status}

        async def json(self, _method, _path, body):
            self.reads_before_the_write, self.spec = self.reads, body["spec"]
            return await self.get()

    api = StandInApi()
    asyncio.run(cluster_client.ClusterClient(api, "team").start(manifest))
    assert api.reads_before_the_write > 3


def test_in_a_pod_its_own_cluster_and_namespace_are_used_but_never_for_an_unknown_context(
    monkeypatch, tmp_path
):
    def in_a_pod(client_configuration):
        client_configuration.host = "http://127.0.0.1:1"

    async def host_of(context):
        async with kubeconfig.connect(context, None) as (_, namespace, host):
            return host, namespace

    (tmp_path / "config").write_text("contexts: []")
    monkeypatch.setattr(kubeconfig.kube_config, "KUBE_CONFIG_DEFAULT_LOCATION", str(tmp_path / "config"))
    monkeypatch.setattr(kubeconfig.config, "load_incluster_config", in_a_pod)
    (tmp_path / "namespace").write_text("team")
    monkeypatch.setattr(kubeconfig, "_SERVICE_ACCOUNT", tmp_path)
    assert asyncio.run(host_of(None)) == ("http://127.0.0.1:1", "team")
    with pytest.raises(ClientError, match="context stagign cannot be used"):
        asyncio.run(host_of("stagign"))


def test_a_context_without_cluster_is_refused(local):
    local.cli("list", "--context", "other").failed(2, "need --cluster")
