"""JavaScript that fails ends its task with its file and line, or with the command to run."""

import os

import pytest

from paceline.api.protocol.measurement import Measurement
from paceline_sdk.shared.errors import TaskError
from tests.support.caliper_workspace import module


def failure(call, *arguments, **options):
    with pytest.raises(TaskError) as raised:
        call(*arguments, **options)
    assert "paceline_sdk" not in raised.value.traceback
    assert ".cjs" not in raised.value.traceback
    return raised.value


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (module(top="const = 1;"), "loading work.js failed at work.js:2 with SyntaxError: Unexpected token"),
        (module(top="missing();"), "loading work.js failed at work.js:2 with ReferenceError"),
        (
            module(top='require("./lib/gone");'),
            "the file ./lib/gone, which work.js:2 requires, does not exist",
        ),
        (module(top='require("@a/b/c");'), "work.js:2 requires, is not installed: run `npm install @a/b` in"),
        (module(top='require("web3");'), "run `npm install web3@1.3.0` in the workspace"),
        ("module.exports.run = () => {};", "work.js has no function createWorkloadModule"),
        ("module.exports.createWorkloadModule = () => ({});", "work.js has no function submitTransaction"),
    ],
    ids=["syntax", "throws", "file", "package", "binding", "factory", "method"],
)
def test_a_module_that_cannot_be_loaded_is_found_before_any_round(tasks, source, words):
    error = failure(tasks.prepare, "work.js", work_js=source)
    assert (error.reason, error.message.startswith("round r0: ")) == ("InvalidModule", True)
    assert words in error.message


def test_a_workspace_without_caliper_says_what_to_install(tasks):
    tasks.packages = None
    assert "run `npm install @hyperledger/caliper-core@0.6.0`" in failure(tasks.set_up).message


def test_a_missing_or_old_node_is_named(tasks, tmp_path, monkeypatch):
    (preload := tmp_path / "old.js").write_text(
        'Object.defineProperty(process.versions, "node", {value: "18.1"});'
    )
    monkeypatch.setenv("NODE_OPTIONS", f"--require {preload}")
    assert "is Node 18.1: install Node 20 or later" in failure(tasks.set_up).message
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    assert "not on the PATH: install Node 20 or later" in failure(tasks.set_up).message


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            {"submit": "await null; null.a;"},
            "submitTransaction of work.js failed at work.js:5 with TypeError",
        ),
        ({"submit": 'throw "text";'}, "submitTransaction of work.js failed at work.js:5 with text"),
        ({"submit": 'await this.send({throws: "no"});'}, "failed at connector.js:46 with RangeError: no"),
        (
            {"submit": 'Promise.reject(new Error("lost"));'},
            "nothing awaits failed at work.js:5 with Error: lost",
        ),
        ({"submit": "setTimeout(() => null.a);"}, "a callback failed at work.js:5 with TypeError"),
        ({"submit": "process.exit(0);"}, "work.js:5 called process.exit(0)"),
        (
            {"submit": 'console.log("last words"); process.kill(process.pid, 9);'},
            "SIGKILL. Its output ends with:\nlast",
        ),
        (
            {"submit": 'paceline.metrics.counter("a").add(-1);'},
            "at work.js:5 with TypeError: the counter a takes",
        ),
        (
            {"submit": 'paceline.metrics.gauge("a b");'},
            "paceline.metrics.gauge at work.js:5: 'a b' cannot name",
        ),
        ({"submit": 'paceline.publish("a", [NaN]);'}, "at work.js:5 with TypeError: outputs.a[0] is NaN"),
        ({"initialize": "null.a;"}, "initializeWorkloadModule of work.js failed at work.js:6"),
        ({"cleanup": "null.a;"}, "cleanupWorkloadModule of work.js failed at work.js:7"),
    ],
    ids=lambda each: next(iter(each.values()))[:24] if isinstance(each, dict) else "",
)
def test_a_failure_in_a_round_names_its_line(tasks, parts, words):
    error = failure(tasks.measure, module(**parts), txNumber=1)
    assert error.reason == "WorkloadFailed"
    assert words in error.message


def test_what_was_measured_before_a_rejection_is_kept(tasks):
    submit = 'await this.send(paceline.operation.index < 3 ? {} : {throws: "no"});'
    failure(tasks.measure, module(submit), txNumber=10)
    (operations,) = tasks.control.salvage()["operations"]
    assert operations["errors"] == [{"kind": "no", "count": 1, "message": "no"}]
    assert operations["latency"]


def test_what_was_measured_before_node_died_is_a_valid_measurement(tasks):
    submit = "await this.send({ms: 5}); if (paceline.operation.index === 2) process.kill(process.pid, 9);"
    failure(tasks.measure, module(submit), txDuration=600)
    assert Measurement.model_validate(tasks.control.salvage()).usage.cpu >= 0


def test_a_cleanup_that_hangs_ends_with_its_line(tasks):
    tasks.caliper["timeout"] = 1
    error = failure(tasks.measure, module(cleanup="await new Promise(() => {});"), txNumber=1)
    assert "cleanupWorkloadModule of work.js (work.js:7) has not returned within" in error.message


@pytest.mark.slow
def test_a_blocked_event_loop_ends_with_its_line(tasks):
    error = failure(tasks.measure, module("for (;;);"), txNumber=1, operationTimeout=1)
    assert "has blocked its event loop at work.js:5" in error.message


def test_output_disturbs_nothing_and_reaches_the_log(tasks, capfd):
    submit = """console.log('[["reply", "1"]]'); process.stdout.write(Buffer.from([255, 0]));
        process.stdout.write("x".repeat(3000000)); console.error("and stderr"); await this.send({});"""
    assert tasks.round(module(submit), txNumber=3).succeeded == 3
    log = capfd.readouterr().err
    assert (log.count('[["reply", "1"]]'), log.count("and stderr")) == (3, 3)


def test_a_pinned_package_is_not_replaced_by_the_workspaces_without_a_word(tasks):
    tasks.caliper["packages"] = ["@hyperledger/caliper-core@0.5.0"]
    assert "@0.5.0, but the workspace has 0.6.0" in failure(tasks.set_up).message
