"""Node and packages from npm, which are installed once outside the checkout, and the images with them."""

import fcntl
import functools
import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import conda_forge
from tests.support.release import ROOT

# What `caliper bind --caliper-bind-sut fabric:fabric-gateway` installs.
_GATEWAY_0_6 = ("@hyperledger/fabric-gateway@1.5.0", "@grpc/grpc-js@1.10.3")
_GATEWAY_0_7 = ("@hyperledger/fabric-gateway@1.7.1", "@grpc/grpc-js@1.13.1")
SETS = {
    "core-0.6": ("@hyperledger/caliper-core@0.6.0",),
    "core-0.7": ("@hyperledger/caliper-core@0.7.1",),
    "ethereum": ("@hyperledger/caliper-cli@0.6.0", "web3@1.3.0", "@foundry-rs/anvil@1.7.1"),
    "fabric-0.6": ("@hyperledger/caliper-core@0.6.0", "@hyperledger/caliper-fabric@0.6.0", *_GATEWAY_0_6),
    "fabric-0.7": ("@hyperledger/caliper-core@0.7.1", "@hyperledger/caliper-fabric@0.7.1", *_GATEWAY_0_7),
}


def node_modules(name: str) -> Path:
    """The node_modules folder of one of SETS. All tests share it, so link to it and change nothing in it."""
    for program in ("node", "npm"):
        if not shutil.which(program):
            pytest.skip(f"this test needs the program {program}")
    digest = hashlib.sha256(" ".join(SETS[name]).encode()).hexdigest()[:8]
    folder = conda_forge.CACHE / f"npm-{name}-{digest}"
    conda_forge.CACHE.mkdir(exist_ok=True)
    with Path(f"{folder}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            _install(SETS[name], folder)
            (folder / "installed").touch()
    return folder / "node_modules"


def anvil() -> Path:
    """The native program. npm's `anvil` is a Node script around it: one more process to end."""
    found = list(node_modules("ethereum").glob("@foundry-rs/anvil-*/bin/anvil"))
    if not found:
        pytest.skip("npm has no anvil for this platform")
    return found[0]


@functools.cache
def node_22() -> Path:
    """A folder to put first on PATH, with the Node that Caliper 0.7 asks for."""
    return conda_forge.newest("nodejs=22") / "bin"


def node_images(backend) -> None:
    """On the cluster, load `paceline-node` as the source is now, and `backend.image("foundry")`."""
    if backend.kube:
        subprocess.run([ROOT / "hack" / "cluster", "node-images"], check=True)


def _install(packages, folder):
    # The scripts only build optional native parts, which would need a compiler.
    options = ("--ignore-scripts", "--save-exact", "--no-audit", "--no-fund")
    command = ["npm", "install", "--prefix", folder, *options, *packages]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
