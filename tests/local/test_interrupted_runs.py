"""However a local run's CLI ends, the rounds and the steps that had finished can be reported."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support.manifests import NOTHING, benchmark, paced, round_, suite
from tests.support.waiting import eventually

FILES = {"work.py": NOTHING}
ENDLESS = round_("second", txDuration="1h", rateControl=paced(50))
TWO_ROUNDS = benchmark(round_("first", txNumber=7), ENDLESS, files=FILES)
TWO_STEPS = suite(
    round_(txNumber="$(matrix.count)", rateControl=paced(50)),
    template={"files": FILES},
    matrix={"count": [7, 1_000_000]},
)


def in_round_two(local, manifest=TWO_ROUNDS):
    running = local.start_run(manifest)
    running.await_progress(r"round 2/2 second: .*succeeded")
    return running


def assert_cancelled_in_round_two(local):
    result = local.cli("report", "bench", "-o", "json").passed()
    first, second = result["rounds"]
    assert (result["reason"], first["succeeded"], second["partial"]) == ("Cancelled", 7, True)
    assert local.workers() == []


@contextlib.contextmanager
def launch(local, **options):
    command = [sys.executable, "-m", "paceline", "run", local.manifest(TWO_ROUNDS)]
    with subprocess.Popen(command, env=local.environment, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_two_hangups_cancel_the_run_as_one_sigterm_does(local):
    # Its cleanup keeps the run from ending before the second one.
    wait = f"while self.context.round_index and not os.path.exists('{local.folder}/go'): time.sleep(0.02)"
    files = {"work.py": f"import os, time\n{NOTHING}    def cleanup(self):\n        {wait}\n"}
    running = in_round_two(local, benchmark(*TWO_ROUNDS["spec"]["rounds"], files=files))
    running.process.send_signal(signal.SIGHUP)
    running.await_progress("Cancelling")
    running.process.send_signal(signal.SIGHUP)
    local.write("go", "")
    assert running.wait().failed(130).json["reason"] == "Cancelled"
    assert_cancelled_in_round_two(local)


def test_a_closed_pipe_cancels_the_run(local):
    with launch(local, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        next(line for line in process.stdout if "round 2/2" in line and "succeeded" in line)
        process.stdout.close()
        assert process.wait() == 130
    assert_cancelled_in_round_two(local)


def test_a_closed_terminal_cancels_the_run(local):
    local.environment["TERM"] = "xterm"
    terminal, theirs = pty.openpty()
    with launch(local, preexec_fn=lambda: os.login_tty(theirs)) as process:
        os.close(theirs)
        shown = b""
        while b"succeeded" not in shown.partition(b"round 2/2")[2]:
            shown += os.read(terminal, 4096)
        os.close(terminal)
        assert process.wait() == 130
    assert_cancelled_in_round_two(local)


def test_under_nohup_a_hangup_changes_nothing(local):
    local.write("work.py", NOTHING)
    wait = {"label": "wait", "command": ["sh", "-c", f"until [ -e {local.folder}/go ]; do sleep 0.05; done"]}
    inherited = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        running = local.start_run(benchmark(wait, round_()))
    finally:
        signal.signal(signal.SIGHUP, inherited)
    running.await_progress("round 1/2")
    running.process.send_signal(signal.SIGHUP)
    local.write("go", "")
    assert len(running.wait().passed()["rounds"]) == 2


def test_after_sigkill_the_finished_rounds_are_reported_at_once_and_stay(local):
    stubborn = f"trap '' TERM; {sys.executable} -m http.server --bind 127.0.0.1 $(system.port)"
    systems = [{"name": "web", "port": 80, "command": ["sh", "-c", stubborn]}]
    running = in_round_two(local, TWO_ROUNDS | {"spec": TWO_ROUNDS["spec"] | {"systems": systems}})
    running.process.kill()
    running.wait()
    result = local.cli("report", "bench", "-o", "json").passed()
    assert (result["phase"], result["reason"]) == ("Failed", "Interrupted")
    assert [(each["label"], each["succeeded"]) for each in result["rounds"]] == [("first", 7)]
    assert result["seed"] is not None
    eventually(lambda: local.cli("list").code == 0 and not any((local.home / "agents").iterdir()))
    (stored,) = local.home.glob("runs/bench/1/records/*-result-*/result.json")
    assert json.loads(stored.read_text()) == result


@pytest.mark.slow
@pytest.mark.parametrize("content", ['{"label": "fi', "[]"])
def test_a_killed_run_with_a_damaged_round_is_named_and_stops_no_other(local, content):
    running = in_round_two(local)
    running.process.kill()
    running.wait()
    (path,) = local.home.glob("runs/bench/1/records/*/summary.json")
    path.write_text(content)
    ended = local.cli("report", "bench/1", "-o", "json")
    assert re.search(f"{local.home}/runs/bench/1\\S* is damaged", ended.out + ended.err)
    assert local.run(benchmark(round_(), files=FILES)).passed()["run"] == 2


@pytest.mark.slow
def test_a_copy_of_the_home_shows_a_live_run_as_interrupted_and_leaves_it_alone(local, tmp_path):
    running, original = in_round_two(local), local.environment
    with contextlib.suppress(shutil.Error):  # for a draft that was renamed meanwhile
        shutil.copytree(local.home, tmp_path / "copy", symlinks=True)
    local.environment = original | {"PACELINE_HOME": str(tmp_path / "copy")}
    assert local.cli("report", "bench", "-o", "json").passed()["reason"] == "Interrupted"
    local.environment = original
    running.interrupt().failed(130)
    assert_cancelled_in_round_two(local)


@pytest.mark.parametrize(
    ("number", "reason"), [(signal.SIGHUP, "Cancelled"), (signal.SIGKILL, "Interrupted")]
)
def test_a_suite_keeps_its_finished_steps_also_once_it_has_run_again(local, number, reason):
    running = local.start_run(TWO_STEPS)
    running.await_progress(r"1/2 done.*succeeded")
    running.process.send_signal(number)
    running.wait()
    result = local.cli("report", "suite", "-o", "json").passed()
    assert (result["reason"], [step["outcome"] for step in result["steps"]]) == (
        reason,
        ["Passed", "Cancelled"],
    )
    assert result["steps"][0]["rounds"][0]["succeeded"] == 7
    finished, cut_short = (each["figures"][0] for each in result["variants"])
    assert (finished["repetitions"], finished["succeeded"], cut_short["repetitions"]) == (1, 7, 0)
    assert local.run(TWO_STEPS, "--set", "benchmarksuite:matrix.count=[1]").passed()["run"] == 2
    assert local.cli("report", "suite/1", "-o", "json").passed() == result
