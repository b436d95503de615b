"""An nginx on loopback that by default answers every GET with a few bytes."""

import contextlib
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import installs
from benchmarks.processes import Failure

_CONFIG = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
  access_log off; keepalive_requests 1000000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server { listen 127.0.0.1:PORT; LOCATIONS }
}
"""
_HELLO = 'location / { return 200 "hello world"; }'


@contextlib.contextmanager
def serving(scratch: Path, locations: str = _HELLO) -> Iterator[str]:
    """Its URL. Meanwhile it has one core, and whatever we start has another."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (scratch / "nginx.conf").write_text(_CONFIG.replace("PORT", str(port)).replace("LOCATIONS", locations))
    program = installs.debian("nginx", "nginx")
    with subprocess.Popen([program, "-p", scratch, "-c", "nginx.conf", "-e", "stderr"]) as server:
        try:
            deadline = time.monotonic() + 10
            # It writes this file once it listens.
            while not (scratch / "nginx.pid").exists():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise Failure("nginx did not start: see its message above")
                time.sleep(0.02)
            with apart_from(server.pid):
                yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


@contextlib.contextmanager
def apart_from(server: int) -> Iterator[None]:
    """A request's cost depends on whether the two share a core, which the scheduler would leave to chance."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(server, {max(cores)})
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
