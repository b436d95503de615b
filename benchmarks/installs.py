"""Installs the peers, each once, in the user's cache folder."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs

from benchmarks.processes import Failure, execute
from benchmarks.table import note

K6, LOCUST, CALIPER = "1.2.3", "2.48.0", "0.6.0"
OTAVA = "0.8.0"
RCLONE, ZSTD = "1.73.3", "1.5.7"


def debian(program: str, package: str, folders: str = "/usr/sbin") -> Path:
    """The distribution's release pins these. `folders` is a pattern for places that are not on PATH."""

    def find() -> str | None:
        more = sorted(map(str, Path("/").glob(folders.lstrip("/"))), reverse=True)
        return shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), *more]))

    if not find() and os.geteuid() == 0 and shutil.which("apt-get"):
        note(f"installing {package}")
        execute("apt-get", "update")
        quiet = {"DEBIAN_FRONTEND": "noninteractive"}
        execute("apt-get", "install", "-y", "--no-install-recommends", package, env=quiet, timeout=900)
    if not (found := find()):
        raise Failure(f"{program} is missing: install the package {package}")
    return Path(found)


def k6() -> Path:
    return _from_conda_forge(f"k6={K6}") / "k6"


def weed(package: str) -> Path:
    return _from_conda_forge(package) / "weed"


def rclone_and_zstd() -> Path:
    """The folder of both."""
    return _from_conda_forge(f"rclone={RCLONE}", f"zstd={ZSTD}")


def locust() -> Path:
    def install(folder: Path) -> None:
        execute(sys.executable, "-m", "venv", folder)
        execute(folder / "bin/pip", "install", f"locust=={LOCUST}", timeout=900)

    return _once(f"locust-{LOCUST}", install) / "bin/locust"


def otava() -> Path:
    """The Python of its environment."""

    def install(folder: Path) -> None:
        execute(sys.executable, "-m", "venv", folder)
        execute(folder / "bin/pip", "install", f"apache-otava=={OTAVA}", timeout=900)

    return _once(f"otava-{OTAVA}", install) / "bin/python"


def caliper() -> Path:
    """Its node_modules folder."""

    def install(folder: Path) -> None:
        # The scripts only build the native parts of blockchain clients, which no-ops do not need.
        options = ("--ignore-scripts", "--no-audit", "--no-fund")
        package = f"@hyperledger/caliper-cli@{CALIPER}"
        execute(_installer("npm"), "install", "--prefix", folder, *options, package, timeout=900)

    return _once(f"caliper-{CALIPER}", install) / "node_modules"


def _from_conda_forge(*packages: str) -> Path:
    def install(folder: Path) -> None:
        execute(_installer("micromamba"), "create", "-y", "-p", folder, "-c", "conda-forge", *packages)

    return _once("-".join(packages).replace("=", "-"), install) / "bin"


def _installer(name: str) -> str:
    if not (found := shutil.which(name)):
        raise Failure(f"{name} is needed to install a peer: put it on PATH")
    return found


def _once(name: str, install: Callable[[Path], None]) -> Path:
    folder = platformdirs.user_cache_path("paceline-benchmarks", ensure_exists=True) / name
    if not (stamp := folder / ".installed").exists():
        note(f"installing {name} in {folder.parent}")
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        stamp.touch()
    return folder
