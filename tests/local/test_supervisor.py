"""The supervisor as a program: what its member inherits, and how it runs where there is no Python."""

import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.manifests import benchmark, data_cache

MODULE = ["-m", "paceline_sdk.supervisor", "--stop-timeout=1", "--host=127.0.0.1", "--port=1", "--"]


@pytest.fixture
def environment():
    """Its coordinator never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        yield {"PACELINE_COORDINATOR": address, "PACELINE_TOKEN_FILE": "/token"}


def supervise(environment, *command):
    return subprocess.run(
        [sys.executable, *MODULE, *command], env=environment, capture_output=True, text=True
    )


def test_a_member_gets_its_arguments_and_environment_unchanged(environment):
    assert supervise(environment, "/bin/echo", "--", "--port=2", "a b").stdout == "-- --port=2 a b\n"
    listed = supervise(environment, "/usr/bin/env").stdout.splitlines()
    assert dict(line.split("=", 1) for line in listed) == environment


@pytest.mark.parametrize(("script", "code"), [("exit 7", 7), ("kill -9 $$", 137)])
def test_the_supervisor_ends_as_its_member_does(environment, script, code):
    assert supervise(environment, "/bin/sh", "-c", script).returncode == code


def test_a_command_that_is_missing_is_named(environment):
    ended = supervise(environment, "no-such-server")
    assert ended.returncode == 127 and "no-such-server could not be started" in ended.stderr


def test_the_copy_needs_no_file_of_this_machine(environment, tmp_path):
    folder = tmp_path / "s"
    subprocess.run([sys.executable, "-I", "-m", "paceline_sdk.supervisor.portable", folder], check=True)
    (tmp_path / "proc").mkdir()
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev" / "null").touch()
    python = ["/s/ld.so", "--library-path", "/s", "/s/python", "-X", "utf8"]
    inside = [shutil.which("unshare"), "-rpfm", f"--root={tmp_path}", "--mount-proc"]
    ended = subprocess.run(
        [*inside, *python, *MODULE, *python, "-c", "print('it runs')"],
        env=environment | {"PYTHONHOME": "/elsewhere", "LD_LIBRARY_PATH": "/elsewhere"},
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "it runs\n", "")


def test_a_signal_reaches_a_daemon_that_has_left_its_parent(local):
    pid = local.folder / "pid"
    start = f"(setsid sleep 600 & echo $! >{pid}); exec sleep 600"
    state = f"until grep -q 'State:.T' /proc/`cat {pid}`/status; do sleep 0.05; done"
    system = {"name": "kv", "port": 1, "command": ["sh", "-c", start]}
    system["readiness"] = {"command": ["test", "-s", str(pid)]}
    events = [{"at": 0, "action": "pause", "system": "kv"}]
    written = {
        "label": "only",
        "command": ["sh", "-c", f"{state}; sleep 0.2"],
        "events": events,
        "timeout": 60,
    }
    local.run(benchmark(written, systems=[system])).passed()
    assert not local.workers()


def test_a_system_that_handles_sigterm_and_raises_it_again_has_stopped_cleanly(local):
    script = 'trap "echo saved >data; trap - TERM; kill $BASHPID" TERM; touch up; sleep 600 & wait'
    system = {"port": 1, "command": ["bash", "-c", script]}
    system["readiness"] = {"command": ["test", "-e", "up"]}
    cache = data_cache(system=system, generator={"command": ["true"]})
    assert local.cli("cache", "warm", cache).code == 0
