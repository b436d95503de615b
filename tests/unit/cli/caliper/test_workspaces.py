"""What the CLI makes of a Caliper workspace: its flags, its settings, and the files for a cluster."""

import base64
import json
import os
import shlex
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from paceline.cli.caliper.requires import requests_in
from paceline_sdk.shared import bundles
from tests.support.caliper_files import control, current, older
from tests.support.caliper_workspace import FLAGS, NETWORK, module, write_workspace
from tests.support.manifests import benchmark, round_, suite
from tests.support.node_packages import node_modules

KEY = "0x4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318"
PEM = "-----BEGIN PRIVATE KEY-----\nMIGHAgEAMBMGByqGSM49StandInKeyStandInKey\n-----END PRIVATE KEY-----\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {name: os.environ[name] for name in ("PATH", "HOME")})


@pytest.fixture
def render(cli, folder):
    def run(*options, config=None, flags=FLAGS, code=0, **files):
        write_workspace(folder, config_yaml=yaml.safe_dump(config or current(), sort_keys=False), **files)
        result = cli("render", *flags, *options)
        assert result.exit_code == code, result.stderr
        *parts, manifest = list(yaml.safe_load_all(result.stdout)) or [{}]
        archive = b"".join(
            base64.b64decode(each["binaryData"]["part"]) for each in parts if "binaryData" in each
        )
        packed = (
            {name: file.content.decode() for name, file in bundles.read(archive).items()} if parts else {}
        )
        return SimpleNamespace(spec=manifest.get("spec"), files=packed, out=result.stdout, err=result.stderr)

    return run


def package(folder, name, version, **fields):
    (path := folder / "node_modules" / name).mkdir(parents=True)
    (path / "package.json").write_text(json.dumps({"name": name, "version": version, **fields}))
    (path / "index.js").write_text("")
    return path


def test_calipers_file_may_have_required_workers_and_thresholds(render):
    own = {"requiredWorkers": 1, "thresholds": ["p99 < 2s"], "operationTimeout": "2m"}
    config = current(own, {"label": "b", "workload": {"module": "a-package", "arguments": [1]}}, workers=4)
    config["test"]["workerParameters"] = {"seed": 7}
    spec = render(config=config | {"anchors": {}}).spec
    assert spec["rounds"][0].items() >= (own | {"workload": {"module": "work.js"}}).items()
    assert spec["rounds"][1]["workload"] == {"module": "a-package/", "arguments": {"(arguments)": [1]}}
    assert (spec["workers"], spec["workerParameters"]) == ({"number": 4}, {"seed": 7})


def test_a_flag_wins_over_a_variable_and_that_over_calipers_files(render):
    os.environ |= {"CALIPER_FABRIC_A": "1", "caliper_fabric_b": "2", "CALIPER_USERCONFIG": "user.yaml"}
    rendered = render(
        *("--caliper-fabric-a=0", "--caliper-fabric-gateway-enabled", "--no-caliper-fabric-e"),
        *("--Caliper_Fabric_F", "-1", "--caliper-flow-only-test"),
        flags=(),
        caliper_yaml="caliper: {benchconfig: config.yaml, networkconfig: network.yaml, "
        "fabric: {a: 3, b: 3, c: 3}}",
        user_yaml="caliper: {fabric: {c: 4, d: 4}, logging: {targets: {my-file: {enabled: true}}}}",
    )
    fabric = {"a": 0, "b": 2, "c": 3, "d": 4, "e": False, "f": -1, "gateway-enabled": True}
    logging = {"logging-targets": {"my-file": {"enabled": True}}}
    assert rendered.spec["caliper"]["settings"] == {f"fabric-{k}": v for k, v in fabric.items()} | logging
    assert rendered.spec["caliper"]["skip"] == ["start", "init", "install", "end"]


@pytest.mark.parametrize("core", ["core-0.6", "core-0.7"])
def test_every_setting_in_calipers_own_defaults_works_or_is_named_as_ignored(render, core):
    path = node_modules(core) / "@hyperledger/caliper-core/lib/common/config"
    rendered = render(caliper_yaml=(path / "default.yaml").read_text())
    notes = [line for line in rendered.err.splitlines() if "caliper.yaml" in line]
    ignored = {line.split(" caliper.")[-1].split(".")[0] for line in notes if " is ignored: " in line}
    assert ignored == {"report", "progress", "monitor", "observer", "worker"}
    assert [line for line in notes if " is ignored: " not in line] == []
    assert {name.split("-")[0] for name in rendered.spec["caliper"]["settings"]} == {"logging", "fabric"}


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ("--caliper-bind-sut besu:latest", 0, "--caliper-bind-sut is ignored: nothing is bound: run `npx"),
        ("--caliper-reportpath x", 0, "only the connector gets it; did you mean --caliper-report-path?"),
        ("--caliper-worker-remote", 2, "--caliper-worker-remote is refused"),
        ("--caliper-flow-only-install", 2, "--caliper-flow-only-install is refused"),
        ("--caliper-flow-only-test --caliper-flow-skip-end", 2, "contradict each other"),
        ("--caliper-flow-only-tests", 2, "did you mean --caliper-flow-only-test?"),
        ("--caliper-workspace", 2, "--caliper-workspace needs a path"),
        ("--caliper-workspace gone", 2, "there is no folder gone"),
        ("--caliper-projectconfig gone.yaml", 2, "gone.yaml: No such file"),
        ("--caliper-networkconfig netwrok.yaml", 2, "has no file netwrok.yaml; did you mean network.yaml?"),
        ("--caliper-networkconfig config.yaml", 2, "This looks like the benchmark file"),
        ("--caliper-benchconfig=config.yaml -- config.yaml", 2, "does not go with config.yaml"),
    ],
)
def test_a_setting_that_has_no_effect_is_named(render, options, code, words):
    assert words in render(*shlex.split(options), code=code).err


def test_a_secret_setting_stays_out_of_the_manifest(render):
    query = {"name": "up", "query": "up"}
    options = {"url": "http://localhost:9090", "metrics": {"queries": [query]}}
    config = current(monitors={"resource": [{"module": "prometheus", "options": options}]})
    flags = ("--caliper-auth-prometheus-username=me", "--caliper-auth-prometheus-password=hunter22")
    rendered = render(*flags, f"--caliper-own-signing-key={KEY}", config=config)
    auth = {"username": "me", "passwordEnv": "CALIPER_AUTH_PROMETHEUS_PASSWORD"}
    assert rendered.spec["monitors"]["auth"] == auth
    assert "as CALIPER_OWN_SIGNING_KEY" in rendered.err
    assert [each for each in ("hunter22", KEY) if each in rendered.out + rendered.err] == []


@pytest.mark.parametrize(
    ("config", "files", "words"),
    [
        (
            current({"workload": {"module": "wrok.js"}}),
            {},
            "config.yaml:13: spec.rounds[0].workload.module: the workspace has no file wrok.js; did you mean",
        ),
        (older(), {}, "a module for Caliper 0.3 or earlier cannot run as it is"),
        (current({"requiredWorkers": 0}), {}, "requiredWorkers: must be a whole number"),
        (
            current(
                {"rateControl": control("record-rate", pathTemplate="a", rateController=control("./work.js"))}
            ),
            {},
            "must pace the whole round",
        ),
        (
            None,
            {"network_yaml": NETWORK + "url: $(system.a.port)"},
            "network.yaml:3: url: $(system.a.port) is not known",
        ),
        (
            None,
            {"network_yaml": "caliper: {blockchain: a, command: {start: [1]}}"},
            "must have the texts start and end",
        ),
        (None, {"network_yaml": "a: [1"}, "network.yaml:2: this is not YAML"),
        (
            None,
            {"work_js": 'require("../shared");', "..__shared_js": ""},
            "../shared.js is outside the workspace",
        ),
        (
            None,
            {"work_js": 'require("./a");', "a_json": json.dumps([{"privateKey": KEY}])},
            "a.json holds a private key",
        ),
    ],
    ids=["module", "old", "workers", "nested", "reference", "command", "yaml", "outside", "key"],
)
def test_a_workspace_that_cannot_run_is_refused_with_the_place(render, config, files, words):
    assert words in render(config=config, code=2, **files).err


def test_javascript_needs_the_field_caliper_and_a_js_ending_alone_is_still_python(cli, folder):
    (folder / "a").mkdir()
    (folder / "a/js.py").write_text("")
    for name, code in (("a.js", 0), ("lib/a.js", 2)):
        (folder / "b.yaml").write_text(json.dumps(benchmark(round_(module=name))))
        result = cli("validate", "b.yaml")
        assert (result.exit_code, "JavaScript needs spec.caliper" in result.stderr) == (code, bool(code))


def test_what_the_modules_require_is_packed_and_the_packages_are_pinned_as_installed(render, folder):
    for name, version in (("@hyperledger/caliper-core", "0.6.0"), ("left", "1.2.3"), ("buffer", "5.0.0")):
        package(folder, name, version)
    package(folder, "mine", "0.0.1", main="lib/main")
    declared = {"left": "^1", "mine": "file:../mine", "not-installed": "^2.1", "unused": "1"}
    top = 'require("./lib/a"); require(`left/pad`); require("buffer"); require("not-installed");'
    rendered = render(
        package_json=json.dumps({"dependencies": declared}),
        network_yaml="caliper: {blockchain: mine}",
        node_modules__mine__lib__main_js='require("../other.js");',
        node_modules__mine__other_js="",
        work_js=module(top=top),
        lib__a__index_js='// require("../../unused");\nrequire("../data");\n'
        'require("../../work"); require(name);',
        lib__data_json="{}",
        unused_js="",
    )
    mine = {f"node_modules/mine/{name}" for name in ("package.json", "lib/main.js", "other.js")}
    assert rendered.files.keys() == {"network.yaml", "work.js", "lib/a/index.js", "lib/data.json", *mine}
    packages = ["@hyperledger/caliper-core@0.6.0", "left@1.2.3", "not-installed@^2.1"]
    assert rendered.spec["caliper"] == {"networkConfig": "network.yaml", "packages": packages}
    assert "lib/a/index.js:3: what it requires here cannot be found without running it" in rendered.err
    assert "packages" not in render("--set", "workers.image=own").spec["caliper"]


def test_keys_go_only_to_the_users_secret_even_if_include_selects_them(render, folder):
    network = {
        "caliper": {"blockchain": "./connector.js"},
        "ethereum": {"fromAddressSeed": KEY, "password": "$(env.PASSWORD)", "contract": "./abi/a.json"},
        "identity": {
            "clientPrivateKey": {"path": "../crypto/priv_sk"},
            "cert": {"path": "../crypto/cert.pem"},
        },
        "other": ["keys/innocent.txt", {"pem": PEM}, "wss://me:hunter22@node"],
        "wallet": {"path": "wallet"},
        "connectionProfile": {"path": "profile.yaml"},
    }
    rendered = render(
        *("--set", 'include=["*.yaml", keys/, wallet/]'),
        network_yaml=f"# {KEY}\n{yaml.safe_dump(network)}",
        abi__a_json='{"abi": [{"name": "privateKey"}]}',
        keys__innocent_txt=KEY,
        wallet__user_id=json.dumps({"credentials": {"privateKey": PEM}}),
        profile_yaml="tlsCACerts: {path: ../crypto/cert.pem}",
        **{"..__crypto__priv_sk_": PEM, "..__crypto__cert_pem": CERTIFICATE},
    )
    everything = rendered.out + rendered.err + "".join(rendered.files.values())
    assert [each for each in (KEY[2:], "StandInKey", "hunter22") if each in everything] == []
    packed, secret = json.loads(rendered.files["network.yaml"]), rendered.spec["caliper"]["secret"]
    assert packed["ethereum"] == network["ethereum"] | {"fromAddressSeed": "$(secret.value)"}
    certificate = packed["identity"]["cert"]["path"]
    assert rendered.files[certificate] == CERTIFICATE
    assert json.loads(rendered.files["profile.yaml"]) == {"tlsCACerts": {"path": certificate}}
    command = shlex.split(next(line for line in rendered.err.splitlines() if "kubectl create" in line))
    assert command[:5] == ["kubectl", "create", "secret", "generic", secret["name"]]
    sources = dict(option.removeprefix("--from-file=").split("=") for option in command[5:])
    mounted = {f"/paceline/secret/{path}": sources[key] for key, path in secret["files"].items()}
    assert mounted == {
        "/paceline/secret/network/network.yaml": str(folder / "network.yaml"),
        packed["identity"]["clientPrivateKey"]["path"]: str(folder.parent / "crypto/priv_sk"),
        packed["other"][0]: str(folder / "keys/innocent.txt"),
        packed["wallet"]["path"] + "/user.id": str(folder / "wallet/user.id"),
    }


def test_a_profile_with_a_password_goes_to_the_secret_and_what_it_names_is_still_packed(render):
    files = {"network_yaml": NETWORK + "profile: a.yaml", "ca_pem": CERTIFICATE, "..__far_pem": CERTIFICATE}
    rendered = render(a_yaml="enrollSecret: adminpw\nca: ca.pem", **files)
    assert ("ca.pem" in rendered.files, "a.yaml" in rendered.files, "will not find" in rendered.err) == (
        True,
        False,
        False,
    )
    assert "will not find" in render(a_yaml="enrollSecret: adminpw\nca: ../far.pem", **files).err


def test_a_password_without_quotes_is_a_secret_and_a_path_to_a_missing_key_is_not(render):
    lines = "password: 123456\nseed: 42\ngas: {setPassword: 9}\nprivateKey: {path: made/later.pem}"
    rendered = render(network_yaml=NETWORK + lines)
    public = {"seed": 42, "gas": {"setPassword": 9}, "privateKey": {"path": "made/later.pem"}}
    assert (
        json.loads(rendered.files["network.yaml"]).items()
        >= (public | {"password": "$(secret.value)"}).items()
    )
    assert "it names made/later.pem, which does not exist" in rendered.err


def test_a_key_is_found_by_its_shape_whatever_its_name_and_wherever_it_is(render):
    network = (
        f"{NETWORK}accounts: ['{KEY}']\nprivateKeyHex: abc\nlist: accounts.txt\nblockHash: '0x{'a' * 64}'"
    )
    files = {"accounts_txt": f"one,{KEY}\ntwo,{KEY}\n", "crypto__a_pem": PEM, "crypto__ca_pem": CERTIFICATE}
    rendered = render("--set", "include=[crypto/]", network_yaml=network, **files)
    assert rendered.files.keys() == {"network.yaml", "connector.js", "work.js", "crypto/ca.pem"}
    assert [each in rendered.files["network.yaml"] for each in (KEY, "abc", "a" * 64)] == [False, False, True]
    assert "crypto/a.pem holds a private key, so it is not packed" in rendered.err


def test_a_key_in_a_rounds_arguments_or_a_modules_code_is_sent_only_with_a_warning(render):
    config = current({"workload": {"module": "work.js", "arguments": {"from": KEY}}})
    warnings = render(config=config, work_js=module(top=f"const key = '{KEY}';")).err
    assert "workload.arguments.from: this looks like a key" in warnings
    assert "work.js is packed, and has 64 hexadecimal digits" in warnings


def test_a_key_in_an_inline_network_file_is_refused_for_a_cluster(render, folder):
    files = {"inline.yaml": f"{NETWORK}privateKey: '{KEY}'"}
    manifest = benchmark(round_(module="work.js"), caliper={"networkConfig": "inline.yaml"}, files=files)
    rendered = render("b.yaml", flags=(), code=2, b_yaml=json.dumps(manifest))
    assert "inline.yaml:3: privateKey would be stored in the cluster: write $(env.NAME)" in rendered.err


def test_a_suite_packs_the_network_of_each_variant(render):
    template = {"caliper": {"networkConfig": "$(matrix.network)"}}
    manifest = suite(
        round_(module="work.js"), template=template, matrix={"network": ["network.yaml", "b.yaml"]}
    )
    rendered = render("suite.yaml", flags=(), suite_yaml=json.dumps(manifest), b_yaml=NETWORK)
    assert rendered.files.keys() == {"network.yaml", "b.yaml", "connector.js", "work.js"}


@pytest.mark.parametrize(
    ("submit", "workers", "warned"),
    [
        ("this.workerIndex;", 3, True),
        ("n / totalWorkers;", 3, True),
        ("this.workerIndex;", 1, False),
        ("", 3, False),
    ],
)
def test_a_worker_count_that_changes_is_a_trap_for_a_module_that_goes_by_it(render, submit, workers, warned):
    config = current({"requiredWorkers": 1}, {"label": "query"}, workers=workers)
    warning = f'spec.rounds[1]: its worker count is {workers}, where that of "only" is 1'
    assert (warning in render(config=config, work_js=module(submit)).err) == warned


@pytest.mark.parametrize(
    ("field", "workers", "warned"),
    [("fromAddressPrivateKey", 2, True), ("fromAddressPrivateKey", 1, False), ("fromAddressSeed", 2, False)],
)
def test_one_key_for_several_workers_is_a_trap(render, field, workers, warned):
    rendered = render(
        config=current(workers=workers), network_yaml=f"{NETWORK}ethereum: {{{field}: '{KEY}'}}"
    )
    assert ("is one account for up to 2 workers" in rendered.err) == warned


@pytest.mark.parametrize(("options", "path"), [((), "bench.yaml"), (("--out", "a/b"), "a/b/bench.yaml")])
def test_an_import_with_a_network_writes_the_benchmark_that_the_flags_give(
    cli, render, folder, options, path
):
    direct = render(caliper_yaml="caliper: {fabric: {a: 1}}")
    before = set(folder.rglob("*.*"))
    assert cli("import", "caliper", "config.yaml", "--network", "network.yaml", *options).exit_code == 0
    assert set(folder.rglob("*.*")) - before == {folder / path}
    assert render(path, flags=()).spec == direct.spec


NAMES = st.text("abc./-@_ é", min_size=1, max_size=12)
FORMS = st.sampled_from(
    ["require({})", "require ( {} )", "require.resolve({})", "import a from {}", "import({})"]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(FORMS, st.sampled_from("'\"`"), NAMES, st.sampled_from(["", "// ", " * ", "a."]))))
def test_every_name_that_code_requires_is_found_and_none_in_a_comment(lines):
    source = "\n".join(before + form.format(quote + name + quote) for form, quote, name, before in lines)
    found = [name for form, _, name, before in lines if not before or (before == "a." and "from" in form)]
    assert requests_in(source) == (found, None)
    assert requests_in(source + "\nrequire('./' + name)")[1] == source.count("\n") + 2
