"""A worker replaces the network file's references, and keeps its keys to itself."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline_sdk.caliper.worker_arguments import pack, unpack
from paceline_sdk.shared.errors import TaskError
from tests.support.caliper_workspace import NETWORK, module

KEY = "4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318"
PEM_LINE = "MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgStandInKeyStandIn"
SHOWING = module(cleanup="require('fs').writeFileSync('seen.json', JSON.stringify(this.sutAdapter.network));")


def seen(tasks, network):
    tasks.measure(SHOWING, txNumber=1, files={"network_yaml": network})
    return json.loads((tasks.workspace / "seen.json").read_text())


def test_references_are_replaced_once_and_a_value_stays_text(tasks, monkeypatch):
    tasks.systems = {"chain": {"host": "node", "port": 8545, "ports": {"admin": 9}}}
    monkeypatch.setenv("AWKWARD", 'a": $(systems.chain.host)\n- b')
    network = """
    caliper: {blockchain: ./connector.js, command: {start: "echo $(not.known)"}}
    url: ws://$(systems.chain.host):$(systems.chain.port)
    list: [$(systems.chain.ports.admin), $(env.AWKWARD), $$(env.AWKWARD), $(HOME)]
    """
    document = seen(tasks, network)
    assert document["url"] == "ws://node:8545"
    assert document["list"] == [9, 'a": $(systems.chain.host)\n- b', "$(env.AWKWARD)", "$(HOME)"]
    assert list(tasks.workdir.glob("node-*")) == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a: [$(env.NOT_SET)]", "network.yaml: a.0 uses $(env.NOT_SET), but NOT_SET is not set"),
        ("a: $(systems.db.host)", "uses $(systems.db.host), which has no value"),
        ("a: $(secret.value)", "was left out for a cluster's Secret"),
        (f"privateKey: {KEY}\n  b: [", "network.yaml cannot be read"),
    ],
    ids=["variable", "system", "secret", "syntax"],
)
def test_a_network_file_that_cannot_be_used_names_the_place_and_no_key(tasks, line, words):
    with pytest.raises(TaskError) as raised:
        tasks.set_up(network_yaml=NETWORK + line)
    assert words in raised.value.message
    assert KEY[:16] not in raised.value.message + raised.value.traceback


def test_a_key_that_was_left_out_comes_from_the_secrets_copy(tasks, tmp_path):
    (copy := tmp_path / "secret/network/network.yaml").parent.mkdir(parents=True)
    copy.write_text(f"url: old\naccounts: [{{privateKey: '0x{KEY}'}}]")
    document = seen(tasks, NETWORK + "url: new\naccounts: [{privateKey: $(secret.value)}]")
    assert (document["url"], document["accounts"]) == ("new", [{"privateKey": f"0x{KEY}"}])


def test_no_key_reaches_a_measurement_a_log_or_the_stored_worker_arguments(tasks, capfd):
    files = {
        "network_yaml": NETWORK + f"privateKey: '0x{KEY}'\nclientPrivateKey: {{path: keys/a.pem}}",
        "keys__a_pem": f"-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\n-----END PRIVATE KEY-----\n",
    }
    submit = """const key = this.sutContext.prepared.key;
        const pem = require("fs").readFileSync("keys/a.pem", "utf8");
        console.log(this.sutAdapter.network, key.slice(2).toUpperCase(), JSON.stringify(pem));
        paceline.publish("length", key.length); paceline.operation.name = key;
        await this.send([{logs: `bad key ${key}`}, {says: pem}]);"""
    prepared = tasks.set_up(**files)
    measured = tasks.measure(module(submit), txNumber=2, prepared=prepared, files=files)
    log = capfd.readouterr().err
    assert (measured["outputs"], "privateKey: '***'" in log) == ({"length": 66}, True)
    for text in (prepared, json.dumps(measured), log):
        assert KEY[8:24] not in text.lower()
        assert PEM_LINE[-16:] not in text


def test_the_path_of_a_missing_key_is_not_masked_in_the_error_about_it(tasks):
    source = module("require('fs').readFileSync(this.sutAdapter.network.privateKey.path);")
    with pytest.raises(TaskError, match=r"no such file or directory, open 'keys/gone\.pem'"):
        tasks.measure(
            source, txNumber=1, files={"network_yaml": NETWORK + "privateKey: {path: keys/gone.pem}"}
        )


def test_a_key_cannot_be_published(tasks):
    source = module('paceline.publish("all", this.sutAdapter.network);')
    with pytest.raises(TaskError, match=r"paceline.publish at work.js:5: the value holds a secret"):
        tasks.measure(source, txNumber=1, files={"network_yaml": NETWORK + f"privateKey: '0x{KEY}'"})


def test_calipers_code_gets_the_settings_and_no_variable_overrides_one(tasks, monkeypatch):
    monkeypatch.setenv("Caliper_Fabric_Timeout_InvokeOrQuery", "1")
    monkeypatch.setenv("CALIPER_OWN_PASSWORD", "from the environment")
    tasks.caliper["settings"] = {"fabric-timeout-invokeorquery": 120, "own": {"a-b": [1]}}
    names = ["fabric-timeout-invokeorquery", "fabric-gateway-localhost", "own-password"]
    cleanup = f"""paceline.publish("got", {names}.map((name) => ConfigUtil.get(`caliper-${{name}}`)));
        paceline.publish("nested", ConfigUtil.get("caliper-own"));"""
    outputs = tasks.measure(module(cleanup=cleanup), txNumber=1)["outputs"]
    assert outputs == {"got": [120, True, "from the environment"], "nested": {"a-b": [1]}}


def test_the_setup_leaves_out_the_steps_that_are_skipped(tasks):
    assert json.loads(unpack(tasks.set_up(init=False), 0, {}))["setUp"] == ["install"]


def test_equal_worker_arguments_are_stored_once_and_too_many_different_ones_are_refused():
    assert len(pack([json.dumps("x" * 50_000)] * 1000, {})) < 60_000
    with pytest.raises(TaskError, match="the limit is 512"):
        pack([json.dumps(f"{'x' * 1000}{number}") for number in range(1000)], {})


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.text('ab"\\é\n')), min_size=1), st.dictionaries(st.text(), st.text('ab"\\é\n')))
def test_worker_arguments_come_back_whole_whatever_the_secrets(entries, secrets):
    texts = [json.dumps(each, ensure_ascii=False) for each in entries]
    packed = pack(texts, secrets)
    assert [unpack(packed, worker, secrets) for worker in range(len(texts))] == texts
