"""A local run of a Caliper workspace: the network file's commands, packages, and the end of Node."""

import json
import os
import subprocess

import pytest
import yaml

from tests.support.caliper_files import current
from tests.support.caliper_workspace import CONNECTOR, FLAGS, NETWORK, module, write_workspace
from tests.support.manifests import benchmark, round_, suite
from tests.support.node_packages import node_modules
from tests.support.waiting import eventually


def workspace(local, *rounds, **files):
    write_workspace(
        local.folder, node_modules("core-0.6"), config_yaml=yaml.safe_dump(current(*rounds)), **files
    )


def test_the_end_command_runs_even_if_the_start_command_fails_and_either_can_run_alone(local):
    workspace(local, network_yaml=NETWORK + '  command: {start: "echo started; exit 7", end: "echo ended"}')
    ended = local.run(*FLAGS).failed(3, "started\n", "ended\n", "caliper.command.start exited with code 7")
    alone = local.run(*FLAGS, "--caliper-flow-only-end").failed(0, "ended\n")
    assert (ended.out, alone.out, "started" in alone.err) == ("", "", False)


def test_some_workers_may_send_nothing_but_a_round_in_which_all_do_fails(local):
    timed = {"txDuration": 0.5, "requiredWorkers": 2}
    submit = "if (this.workerIndex + this.roundIndex === 0) await this.send({});"
    workspace(local, timed, timed | {"label": "silent"}, work_js=module(submit))
    ended = local.run(*FLAGS).failed(3, 'round "silent" has measured no request')
    assert ended.json["rounds"][0]["succeeded"] > 0


def test_a_missing_node_is_found_before_anything_starts(local, tmp_path):
    workspace(local)
    local.environment["PATH"] = str(tmp_path)
    local.run(*FLAGS).failed(2, "JavaScript needs node on PATH: install Node 20 or later")


@pytest.mark.parametrize("ending", ["interrupt", "kill"])
def test_no_node_outlives_a_run_that_is_ended_while_its_event_loop_is_blocked(local, ending):
    submit = """await this.send({}); if (paceline.operation.index === 2) {
        require("child_process").spawn("sleep", ["600"]); setTimeout(() => {
        require("fs").writeFileSync("blocked", ""); for (;;); }, 20); }"""
    workspace(
        local,
        {"txDuration": 600},
        work_js=module(submit),
        network_yaml=NETWORK + "  command: {end: touch ended}",
    )
    running = local.start_run(*FLAGS)
    eventually((local.folder / "blocked").exists)
    if ending == "kill":
        running.process.kill()
    else:
        ended = running.interrupt().failed(130)
        assert (ended.json["rounds"][0]["succeeded"], (local.folder / "ended").exists()) == (3, True)
    eventually(lambda: not local.workers())


@pytest.mark.slow
def test_a_suite_gives_each_network_the_same_shared_parameters(local):
    source = module(
        cleanup="paceline.publish('seen', [this.sutAdapter.network.name, paceline.workerParameters.seed]);",
        more="prepareWorkerParameters(shared) { shared.seed = Math.random(); }",
    )
    workspace(local, work_js=source, a_yaml=NETWORK + "name: a", b_yaml=NETWORK + "name: b")
    template = {"caliper": {"networkConfig": "$(matrix.network)"}}
    local.run(
        suite(round_(module="work.js"), template=template, matrix={"network": ["a.yaml", "b.yaml"]})
    ).passed()
    steps = [
        each["name"] for each in local.cli("list", "--steps", "-o", "json").passed() if each.get("stepOf")
    ]
    results = (local.cli("report", step, "-o", "json").passed() for step in steps)
    (a, first), (b, second) = sorted(each["rounds"][0]["outputs"][0]["seen"] for each in results)
    assert (a, b, first) == ("a", "b", second)


@pytest.mark.slow
def test_a_connector_in_a_package_is_installed_from_caliper_packages(local, tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "index.js").write_text(CONNECTOR.read_text())
    (package / "package.json").write_text(json.dumps({"name": "own-connector", "version": "1.0.0"}))
    subprocess.run(["npm", "pack", "--silent"], cwd=package, check=True, env=os.environ)
    write_workspace(local.folder, network_yaml="caliper: {blockchain: own-connector}")
    packages = ["@hyperledger/caliper-core@0.7.1", f"own-connector@file:{package}/own-connector-1.0.0.tgz"]
    manifest = benchmark(
        round_(module="work.js"), caliper={"networkConfig": "network.yaml", "packages": packages}
    )
    assert local.run(manifest).passed()["rounds"][0]["succeeded"] == 1
    manifest["spec"]["caliper"]["packages"] = [f"own-connector@file:{package}/gone.tgz"]
    local.run(manifest).failed(3, "RequirementsFailed", "npm could not install own-connector")
