"""Caliper's own connectors: Ethereum's on a real chain, and Fabric's as far as a stand-in for a peer goes."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import node_packages
from tests.support.caliper_files import control, current
from tests.support.caliper_workspace import FLAGS, module, write_workspace
from tests.support.manifests import benchmark, round_
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

SIMPLE = Path(__file__).parents[3] / "shared" / "caliper-simple"
PEER = Path(__file__).parents[1] / "support" / "stand_in_fabric_peer.js"
# anvil's first account, whose key it prints at each start.
ADDRESS = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
KEY = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"


@pytest.fixture
def simple(local):
    """Caliper's `simple` scenario, with a network file for a chain that is running."""
    if not SIMPLE.is_dir():
        pytest.skip("../shared/caliper-simple is not here")
    shutil.copytree(SIMPLE, local.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    contract = {
        "path": "./src/ethereum/simple/simple.json",
        "estimateGas": True,
        "gas": {"query": 100_000, "transfer": 70_000},
    }
    ethereum = {
        "url": f"ws://127.0.0.1:{port}",
        "transactionConfirmationBlocks": 1,
        "contracts": {"simple": contract},
    }
    for account in ("contractDeployerAddress", "fromAddress"):
        ethereum |= {account: ADDRESS, f"{account}PrivateKey": KEY}
    local.write("network.json", json.dumps({"caliper": {"blockchain": "ethereum"}, "ethereum": ethereum}))
    (local.folder / "node_modules").symlink_to(node_packages.node_modules("ethereum"))
    with subprocess.Popen(
        [node_packages.anvil(), "--port", str(port), "--block-time", "1", "--silent"]
    ) as chain:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            files = ("--caliper-benchconfig", "benchmarks/scenario/simple/config.yaml")
            yield ("--caliper-workspace", ".", *files, "--caliper-networkconfig", "network.json")
        finally:
            chain.kill()


def test_calipers_simple_scenario_runs_unchanged_with_the_counts_that_caliper_gives(local, simple):
    launch = ["node_modules/.bin/caliper", "launch", "manager", *simple]
    # Caliper's worker lives for as long as its socket to the chain, and would keep a pipe open.
    with (log := local.folder / "caliper.out").open("w") as output:
        subprocess.run(launch, cwd=local.folder, stdout=output, stderr=output, check=True)
    theirs = log.read_text()
    rows = re.findall(r"^\| (\w+) +\| (\d+) +\| (\d+) ", theirs, re.MULTILINE)
    expected = {label: (int(succeeded), int(failed)) for label, succeeded, failed in rows}
    result = local.run(*simple).passed()
    assert {each["label"]: (each["succeeded"], each["failed"]) for each in result["rounds"]} == expected
    assert expected == {"open": (1000, 0), "query": (1000, 0), "transfer": (50, 0)}
    assert "Paceline" in (local.folder / "report.html").read_text()


def test_both_traps_are_named_and_a_failed_transaction_shows_the_chains_reason(local, simple):
    changes = (
        "workers.number=2",
        "rounds[open].txNumber=40",
        "rounds[query].txNumber=10",
        "rounds[transfer].txNumber=2",
    )
    changes += (
        "rounds[transfer].requiredWorkers=1",
        "rounds[open].thresholds=[failed == 0]",
        "rounds[open].operationTimeout=10s",
    )
    ended = local.run(*simple, *(f"--set={each}" for each in changes))
    ended.failed(1, "is one account for up to 2 workers", "it will use keys that were never written")
    kinds = [error["kind"] for error in ended.json["rounds"][0]["errors"]]
    assert any(re.search("nonce too low|underpriced", kind) for kind in kinds), kinds
    assert KEY[2:] not in ended.out + ended.err + local.cli("logs", "simple").out


@pytest.mark.parametrize("version", ["0.6", "0.7"])
def test_fabrics_connector_signs_with_a_key_outside_the_workspace_and_shows_the_peers_reason(local, version):
    (crypto := local.folder.parent / "crypto").mkdir()
    curve = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=user")
    files = ("-keyout", crypto / "priv_sk", "-out", crypto / "cert.pem")
    subprocess.run(["openssl", "req", "-x509", *curve, *files], check=True, capture_output=True)
    identity = {
        "name": "user",
        "clientPrivateKey": {"path": "../crypto/priv_sk"},
        "clientSignedCert": {"path": "../crypto/cert.pem"},
    }
    organization = {"mspid": "Org1MSP", "identities": {"certificates": [identity]}}
    network = {
        "version": "2.0.0",
        "caliper": {"blockchain": "fabric"},
        "channels": [{"channelName": "channel", "contracts": [{"id": "basic"}]}],
        "organizations": [
            organization | {"peers": [{"endpoint": "$(systems.peer.host):$(systems.peer.port)"}]}
        ],
    }
    submit = """await this.send({contractId: "basic", contractFunction: "read",
        contractArguments: ["x".repeat(5000)], readOnly: paceline.operation.index % 4 > 0});"""
    packages = node_packages.node_modules(f"fabric-{version}")
    write_workspace(local.folder, packages, network_yaml=yaml.safe_dump(network), work_js=module(submit))
    local.environment["NODE_PATH"] = str(packages)
    if version == "0.7":
        local.environment["PATH"] = f"{node_packages.node_22()}{os.pathsep}{local.environment['PATH']}"
    peer = {
        "name": "peer",
        "port": 7051,
        "command": ["node", str(PEER), str(crypto / "cert.pem"), "$(system.port)"],
    }
    rounds = round_(module="work.js", txNumber=20, requiredWorkers=2)
    (figures,) = local.run(
        benchmark(rounds, caliper={"networkConfig": "network.yaml"}, systems=[peer])
    ).passed()["rounds"]
    assert (figures["succeeded"], figures["failed"]) == (15, 5)
    assert [error["kind"] for error in figures["errors"]] == [
        "EndorseError: # ABORTED: failed to endorse transaction"
    ]


def test_fabrics_connector_without_an_sdk_says_what_to_install(local):
    packages = node_packages.node_modules("fabric-0.6")
    shutil.copytree(
        packages,
        local.folder / "node_modules",
        symlinks=True,
        ignore=shutil.ignore_patterns("fabric-gateway"),
    )
    config = yaml.safe_dump(current({"rateControl": control("fixed-rate", tps=1)}))
    write_workspace(
        local.folder, config_yaml=config, network_yaml="{version: 2.0.0, caliper: {blockchain: fabric}}"
    )
    local.run(*FLAGS).failed(3, "run `npm install @hyperledger/fabric-gateway @grpc/grpc-js`")
