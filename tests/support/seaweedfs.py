"""A real S3 server on loopback: SeaweedFS, with a folder, ports and credentials of its own."""

import contextlib
import json
import os
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.loopback import ask, free_ports
from tests.support.waiting import eventually

PACKAGE = "seaweedfs=4.18"
BUCKET = "paceline"
_PORTS = [f"{part}.port{kind}" for part in ("s3", "filer", "master", "volume") for kind in ("", ".grpc")]
_OPTIONS = (
    "-ip=127.0.0.1",
    "-ip.bind=127.0.0.1",
    "-master.telemetry=false",
    "-master.peers=none",  # A single master that knows it need not wait for an election.
    "-master.volumeSizeLimitMB=1024",
    "-volume.max=64",
    "-volume.minFreeSpace=100MiB",
    "-filer",
    "-s3",
    "-s3.config=identities.json",
    "-s3.port.iceberg=0",
    "-dir=.",
    # Relative, because the path of a Unix socket may have only about 100 bytes.
    "-filer.localSocket=filer.sock",
    "-s3.localSocket=s3.sock",
)
# By default a bucket gets seven volumes at once, and a new master waits 10 s before the second.
_VARIABLES = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}


@dataclass(frozen=True)
class Server:
    port: int
    key: str
    secret: str

    def variables(self, endpoint=None):
        """All that a client needs. With explicit keys, none looks for credentials anywhere else."""
        endpoint = endpoint or f"http://127.0.0.1:{self.port}"
        return {
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def client(self, prefix=None):
        """An obstore client, for tests that look at the objects or damage them."""
        from obstore.store import S3Store

        return S3Store(
            BUCKET,
            prefix=prefix,
            access_key_id=self.key,
            secret_access_key=self.secret,
            endpoint=f"http://127.0.0.1:{self.port}",
            region="us-east-1",
            client_options={"allow_http": True},
        )


@contextlib.contextmanager
def seaweedfs(program, folder):
    """Runs the `weed` program in an empty folder, until the block or this process ends."""
    ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
    server = Server(ports["s3.port"], secrets.token_hex(8), secrets.token_hex(16))
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": server.key, "secretKey": server.secret}],
        "actions": ["Admin", "Read", "List", "Write"],
    }
    Path(folder, "identities.json").write_text(json.dumps({"identities": [identity]}))
    log = Path(folder, "log")
    options = [*_OPTIONS, *(f"-{name}={port}" for name, port in ports.items())]
    with log.open("w") as output:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", program, f"-logdir={folder}", "server", *options],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)} | _VARIABLES,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def answers():
        assert process.poll() is None, log.read_text()[-3000:]
        return ask(server.port, "/healthz")

    try:
        eventually(answers)
        # An administrator's first write creates the bucket and its volumes.
        server.client().put("ready", bytes(100_000))
        # Once it has a volume, this release holds back writes until it is 15 s old. It is idle meanwhile.
        server.client().put("ready", bytes(100_000))
        yield server
    finally:
        process.kill()
        process.wait()
        # No option moves these sockets.
        for name, port in ports.items():
            Path(f"/tmp/seaweedfs-{name.split('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)
