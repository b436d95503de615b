"""Real servers of the tests' own, on loopback."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile

import pytest

from tests.support.programs import PATH
from tests.support.waiting import eventually


def _program(name):
    return shutil.which(name, path=PATH) or pytest.skip(f"{name} is not installed")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def _serving(command, check, **options):
    with subprocess.Popen(command, **options) as server:
        try:
            eventually(lambda: subprocess.run(check, capture_output=True).returncode == 0)
            yield
        finally:
            server.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    pytest.importorskip("redis")
    port = _free_port()
    command = [_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    check = [_program("redis-cli"), "-e", "-p", str(port), "ping"]
    with _serving(command, check, cwd=tmp_path_factory.mktemp("redis")):
        yield "127.0.0.1", port


@pytest.fixture(scope="module")
def postgres_server():
    port, user = _free_port(), "postgres" if os.geteuid() == 0 else None
    command = [_program("postgres"), "-D.", "-F", "-h127.0.0.1", f"-p{port}", "-k", ""]
    check = [_program("pg_isready"), "-h127.0.0.1", f"-p{port}", "-Upostgres"]
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        subprocess.run([_program("initdb"), "-D.", "-N", "-Upostgres"], cwd=folder, user=user, check=True)
        with _serving(command, check, cwd=folder, user=user):
            yield "127.0.0.1", port
