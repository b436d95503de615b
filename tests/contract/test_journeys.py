"""Journeys and `$(env.NAME)` in whole runs."""

import base64
import copy
import gzip
import json
import re
import secrets
import subprocess

import pytest
import yaml

from tests.support.manifests import EXAMPLES, NOTHING, benchmark, round_
from tests.support.programs import require


def give_token(backend, token):
    if backend.kube:
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "shop"}}
        backend.kube.apply(secret | {"stringData": {"token": token}})
    else:
        backend.environment["SHOP_TOKEN"] = token


def stored(backend):
    """All that the run has left, apart from the Secret and the files of the shop itself."""
    if backend.kube:
        objects = backend.kube.run("get", "paceline,configmaps,jobs,pods,events", "-o", "json").stdout
        return objects + "".join(each for item in json.loads(objects)["items"] for each in unpacked(item))
    return "".join(path.read_text("latin-1") for path in backend.home.rglob("*") if path.is_file())


def unpacked(config_map):
    for content in map(base64.b64decode, config_map.get("binaryData", {}).values()):
        yield (gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content).decode("latin-1")


def test_the_shop_example_logs_in_with_a_token_that_nothing_shows(backend):
    require(backend, "nginx", "openssl")
    give_token(backend, token := secrets.token_hex(16))
    ended = backend.run(
        EXAMPLES / "shop" / "benchmark.yaml",
        f"--set=systems[shop].image={backend.image('tools')}",
        *(
            f"--set=rounds[shoppers].{each}"
            for each in ("txDuration=null", "txNumber=20", "users=10", "rampUp=0")
        ),
        '--set=rounds[shoppers].thresholds=["login.p95 < 10m", "failed == 0"]',
    )
    (shoppers,) = ended.passed()["rounds"]
    assert (shoppers["succeeded"], shoppers["failed"]) == (20, 0)
    steps = shoppers["operations"][0]["steps"]
    assert {step["name"]: step["count"] for step in steps} == dict.fromkeys(
        ["login", "search", "add", "order"], 20
    )
    shown = [ended, backend.cli("logs", "shop"), backend.cli("report", "shop/1", "-o", "html")]
    assert [each.code for each in shown] == [0, 0, 0]
    assert "$(env.SHOP_TOKEN)" in shown[-1].out
    assert "$(env.SHOP_TOKEN)" in (left := stored(backend))
    assert token not in left + "".join(each.out + each.err for each in shown)


FAILS = """
from paceline_sdk import Workload

class Login(Workload):
    def submit(self, operation):
        self.context.publish("lengths", {key: len(value) for key, value in self.arguments.items()})
        if operation.index:
            raise ValueError(f"refused {self.arguments['plain']}")
"""


@pytest.mark.slow_on_cluster
def test_a_scenario_gets_variables_whose_values_its_errors_do_not_show(backend):
    give_token(backend, "open sesame")
    backend.environment["token"] = "open sesame"
    arguments = {"plain": "$(env.token)", "escaped": "$$(env.token)", "later": "w$(env.OWN)"}
    scenario = {"name": "a", "txNumber": 2, "workload": {"module": "work:Login", "arguments": arguments}}
    pod = {"envFrom": [{"secretRef": {"name": "shop"}}], "env": [{"name": "OWN", "value": "$(worker.total)"}]}
    ended = backend.run(
        benchmark({"label": "a", "scenarios": [scenario], "pod": pod}, files={"work.py": FAILS})
    )
    (only,) = ended.passed()["rounds"]
    assert only["outputs"] == [{"lengths": {"plain": 11, "escaped": 12, "later": 2}}]
    assert only["errors"][0]["message"] == "ValueError: refused ***"
    logs = backend.cli("logs", "bench")
    assert "refused ***" in logs.out
    assert "sesame" not in ended.out + ended.err + logs.out + stored(backend)


@pytest.mark.slow_on_cluster
def test_a_missing_variable_of_a_later_round_fails_the_run_before_the_first(backend):
    ended = backend.run(
        benchmark(round_("a"), round_("b", arguments={"key": ["$(env.NOT_SET)"]}), files={"work.py": NOTHING})
    )
    assert (ended.json["reason"], ended.json["rounds"]) == ("InvalidArguments", [])
    assert "round b: workload.arguments.key[0] uses $(env.NOT_SET), but NOT_SET is not set" in ended.err


@pytest.mark.slow
@pytest.mark.cluster
def test_a_column_that_kubectl_let_through_fails_the_run_before_any_round(kube):
    arguments = {"data": "users.csv", "steps": [{"url": "http://127.0.0.1:1/$(data.nme)"}]}
    manifest = benchmark(round_("a"), round_("b", "paceline_sdk.http:Journey", arguments))
    manifest["spec"]["files"] = {"work.py": NOTHING, "users.csv": "name\nann\n"}
    kube.apply(manifest)
    status = kube.finished("bench")
    assert (status["reason"], status.get("rounds", [])) == ("InvalidArguments", [])
    assert (
        "(round b) refused workload.arguments.steps[0].url: users.csv has no column nme; did you mean"
        in status["message"]
    )


@pytest.mark.slow
def test_a_server_that_needs_its_fields_in_order_gets_them_from_a_list_alone(backend):
    require(backend, "nginx", "openssl")
    give_token(backend, "made-up-token")
    shop = EXAMPLES / "shop"
    strict = re.sub(r'(\$login \{ )"[^"]*"', r'\1"~^user=(\\w+)&password="', (shop / "shop.sh").read_text())
    backend.write("shop.sh", strict)
    backend.write("users.csv", (shop / "users.csv").read_text())
    manifest = yaml.safe_load((shop / "benchmark.yaml").read_text())
    manifest["spec"]["systems"][0]["image"] = backend.image("tools")
    mapped = manifest["spec"]["rounds"][0]["workload"]
    listed = copy.deepcopy(mapped)
    login = listed["arguments"]["steps"][0]
    login["form"] = [{name: value} for name, value in login["form"].items()]
    scenarios = [
        {"name": name, "txNumber": 2, "workload": workload}
        for name, workload in {"mapped": mapped, "listed": listed}.items()
    ]
    manifest["spec"]["rounds"] = [{"label": "a", "scenarios": scenarios}]
    (only,) = backend.run(manifest).json["rounds"]
    assert [(each["succeeded"], each["failed"]) for each in only["scenarios"]] == [(0, 2), (2, 0)]
    assert only["errors"][0]["kind"] == "HTTP 403"


def test_the_shop_says_which_program_it_lacks(tmp_path):
    command = ["/bin/sh", EXAMPLES / "shop" / "shop.sh", tmp_path]
    ended = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (127, "the shop needs openssl, which is not on the PATH\n")
