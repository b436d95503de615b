"""A test's own place in the real S3 server, behind a proxy whose faults the test switches on and off."""

import functools
import secrets
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.seaweedfs import BUCKET
from tests.support.stand_in_s3_proxy import FaultyProxy

SECRET = "s3"
_NODE_PROCESS = Path("/var/tmp/paceline-cluster/init.pid")
_LISTEN = """\
import socket, sys
listener = socket.create_server((sys.argv[1], 0))
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno()])
"""


class S3:
    """`url` is an empty prefix. `variables` lead there through `proxy`, and `direct_variables` past it."""

    def __init__(self, server):
        self.server = server
        self.prefix = f"test-{secrets.token_hex(4)}"
        self.url = f"s3://{BUCKET}/{self.prefix}"
        self.proxy = FaultyProxy(server.port)
        self.variables = server.variables(self.proxy.serve(socket.create_server(("127.0.0.1", 0))))
        self.direct_variables = server.variables()
        self._pods_endpoint = None

    @functools.cached_property
    def client(self):
        """An obstore client below `url`, which no fault affects."""
        return self.server.client(self.prefix)

    def keys(self):
        return sorted(each["path"] for each in self.client.list().collect())

    def read(self, key):
        return bytes(self.client.get(key).bytes())

    def connect(self, backend):
        """Gives the CLI the credentials, and on the cluster a Secret too. Returns the spec's `pod`."""
        others = {name: value for name, value in backend.environment.items() if not name.startswith("AWS_")}
        backend.environment = others | self.variables
        if backend.kube:
            backend.kube.apply(self.secret(backend.kube))
            return {"envFrom": [{"secretRef": {"name": SECRET}}]}
        return {}

    def secret(self, kube, name=SECRET, **changes):
        """The manifest of a Secret whose variables lead pods to the proxy."""
        if self._pods_endpoint is None:
            self._pods_endpoint = self.proxy.serve(_listen_on_node(kube))
        variables = self.server.variables(self._pods_endpoint) | changes
        return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": variables}


def _listen_on_node(kube):
    """Pods have no route to this machine. A socket that was made in the node's network stays in it."""
    if not _NODE_PROCESS.exists():
        pytest.skip("only the development cluster without Docker can reach the tests' S3 server")
    (node,) = (each for each in kube.list("nodes") if each["metadata"]["name"] != "second")
    (address,) = (each["address"] for each in node["status"]["addresses"] if each["type"] == "InternalIP")
    enter = ["nsenter", f"--target={_NODE_PROCESS.read_text().strip()}", "--net"]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run([*enter, sys.executable, "-c", _LISTEN, address], stdin=theirs, check=True)
        _, (descriptor,), _, _ = socket.recv_fds(ours, 1, 1)
    return socket.socket(fileno=descriptor)
