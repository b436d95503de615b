"""Caliper's projects on both backends."""

import json
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.support import node_packages
from tests.support.caliper_files import control, current
from tests.support.caliper_workspace import FLAGS, NETWORK, module, write_workspace
from tests.support.manifests import EXAMPLES, benchmark, data_cache, round_
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow_on_cluster

KEY = "4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318"
PEM_LINE = "MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgStandInKeyStandIn"
SHARING = module(
    "await this.send({says: paceline.operation.index === 0 && this.sutContext.prepared.key});",
    initialize="""const { network } = this.sutAdapter, { key } = given[5].prepared;
        const pem = require("fs").readFileSync(network.clientPrivateKey.path, "utf8");
        console.log(network, pem);
        paceline.publish("seen", [given[1], given[6].seed, key.length, pem.length, require("./lib/a")]);""",
    more="prepareWorkerParameters(shared) { shared.seed ??= 2n ** 64n + 1n; }",
)


@pytest.fixture
def workspace(backend):
    node_packages.node_images(backend)
    return lambda **files: write_workspace(backend.folder, node_packages.node_modules("core-0.6"), **files)


def create_secret(backend, warnings):
    command = next(line for line in warnings.splitlines() if "kubectl create secret" in line)
    backend.kube.run(*shlex.split(command)[1:])


def test_a_workspace_runs_with_calipers_flags_and_its_keys_reach_nothing_of_ours(backend, workspace):
    fast = {"rateControl": control("fixed-rate", tps=100)}
    config = current(
        {"label": "open", "requiredWorkers": 1, "txNumber": 5, **fast},
        {"label": "query", "txNumber": 11, "thresholds": ["failed == 0"], **fast},
        workers=2,
    )
    pem = f"-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\n-----END PRIVATE KEY-----\n"
    commands = '  command: {start: "echo start > commands", end: "echo end >> commands"}\n'
    network = f"{NETWORK}{commands}privateKey: '0x{KEY}'\nclientPrivateKey: {{path: ../user.pem}}"
    folder = workspace(
        config_yaml=yaml.safe_dump(config),
        network_yaml=network,
        work_js=SHARING,
        lib__a_json="7",
        **{"..__user_pem": pem},
    )
    if backend.kube:
        create_secret(backend, backend.cli("render", *FLAGS).err)
    ended = backend.run(*FLAGS, "--caliper-report-path", "out/report.html").failed(1, "missed failed == 0")
    opened, queried = ended.json["rounds"]
    assert [(each["workers"], each["succeeded"], each["failed"]) for each in (opened, queried)] == [
        (1, 4, 1),
        (2, 10, 1),
    ]
    assert [each["seen"] for each in opened["outputs"] + queried["outputs"]] == [
        [workers, 2**64 + 1, 66, len(pem), 7] for workers in (1, 2, 2)
    ]
    assert (folder / "commands").read_text() == "start\nend\n"
    logs = backend.cli("logs", "bench").out
    assert "privateKey: '***'" in logs
    ours = [ended.out, ended.err, logs, (folder / "out/report.html").read_text()]
    if backend.kube:
        ours.append(backend.kube.run("get", "benchmarks,configmaps,events", "-o", "yaml").stdout)
    else:
        ours += [file.read_text(errors="replace") for file in backend.home.rglob("*") if file.is_file()]
    assert [text[:200] for text in ours if KEY in text or PEM_LINE in text] == []
    eventually(lambda: not backend.workers())


@pytest.mark.slow
def test_javascript_reaches_the_caches_and_keeps_artifacts_beside_a_python_scenario(backend, workspace):
    initialize = """const fs = require("fs"), cache = paceline.caches.data;
        fs.copyFileSync(`${cache.path}/words`, `${paceline.artifacts}/copy`);
        paceline.publish("seen", [cache.parameters.n, given[0], this.sutAdapter.getWorkerIndex()]);"""
    workspace(
        work_js=module(initialize=initialize),
        plain_py="import paceline_sdk\nclass A(paceline_sdk.Workload):\n def submit(self, o): pass",
    )
    scenarios = [
        {"name": name, "txNumber": 3, "workload": {"module": each}}
        for name, each in (("py", "plain"), ("js", "work.js"))
    ]
    cache = data_cache(
        generator={"command": ["sh", "-c", "echo words > $(cache.path)/words"]}, parameters={"n": 5}
    )
    manifest = benchmark(
        {"label": "mixed", "scenarios": scenarios},
        caliper={"networkConfig": "network.yaml"},
        caches=[{"name": "data"}],
    )
    result = backend.run(cache, manifest).passed()
    (mixed,) = result["rounds"]
    assert ([each["succeeded"] for each in mixed["scenarios"]], mixed["outputs"]) == (
        [3, 3],
        [{}, {"seen": [5, 0, 1]}],
    )
    assert len(result["artifacts"]) == 1


@pytest.mark.slow
def test_a_connector_that_hangs_is_named_with_its_line(backend, workspace):
    hanging = """const { StandIn } = require("./connector");
        StandIn.prototype.installSmartContract = () => new Promise(() => {});
        exports.ConnectorFactory = (index) => new StandIn(index);"""
    workspace(hangs_js=hanging, network_yaml="caliper: {blockchain: hangs.js}")
    manifest = benchmark(round_(module="work.js"), caliper={"networkConfig": "network.yaml"}, startTimeout=20)
    backend.run(manifest).failed(
        3, "StartTimeout", "installSmartContract of the connector (hangs.js:2) has run for"
    )
    eventually(lambda: not backend.workers())


@pytest.mark.slow
def test_the_example_opens_accounts_with_one_worker_and_finds_each_with_four(backend):
    node_packages.node_images(backend)
    shutil.copytree(EXAMPLES / "caliper", backend.folder, dirs_exist_ok=True)
    # The development cluster reaches no registry, so there an image holds what npx would fetch.
    command = ["anvil", "--host", "$(system.bind)", "--port", "$(system.port)", "--block-time", "1"]
    changes = (f"systems[0].image={backend.image('foundry')}", f"systems[0].command={json.dumps(command)}")
    result = backend.run(".", *(f"--set={each}" for each in changes if backend.kube)).passed()
    counts = [(each["workers"], each["succeeded"], each["failed"]) for each in result["rounds"]]
    assert counts == [(1, 100, 0), (4, 600, 0)]


@pytest.mark.slow
@pytest.mark.cluster
def test_a_rendered_workspace_runs_with_kubectl_as_one_job_a_round(cluster):
    node_packages.node_images(cluster)
    config = current({"requiredWorkers": 1}, {"label": "second"}, workers=2)
    write_workspace(
        cluster.folder, config_yaml=yaml.safe_dump(config), network_yaml=f"{NETWORK}privateKey: '{KEY}'"
    )
    rendered, kube = cluster.cli("render", *FLAGS), cluster.kube
    apply = ["kubectl", "-n", kube.namespace, "apply", "--server-side", "-f", "-"]
    subprocess.run(apply, input=rendered.out, text=True, env=kube.environment, check=True)
    eventually(
        lambda: 'secret "bench-keys" not found' in kube.status("bench").get("message", ""), timeout=120
    )
    create_secret(cluster, rendered.err)
    kube.run("wait", "benchmark/bench", "--for=condition=Finished", "--timeout=300s")
    status = kube.status("bench")
    assert (status["reason"], [(each["workers"], each["succeeded"]) for each in status["rounds"]]) == (
        "Passed",
        [(1, 12), (2, 12)],
    )
