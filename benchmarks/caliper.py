"""Runs Caliper on a workspace whose connector does nothing."""

import shutil
from pathlib import Path

from benchmarks import installs, product
from benchmarks.processes import Finished, execute


def workspace(scratch: Path) -> Path:
    folder = shutil.copytree(product.SCRIPTS / "caliper", scratch / "caliper")
    (folder / "node_modules").symlink_to(installs.caliper())
    return folder


def flags(folder: Path, benchmark: str) -> tuple[str, ...]:
    files = ("--caliper-benchconfig", benchmark, "--caliper-networkconfig", "network.yaml")
    return ("--caliper-workspace", str(folder), *files)


def launch(folder: Path, benchmark: str) -> Finished:
    program = folder / "node_modules/.bin/caliper"
    return execute(program, "launch", "manager", *flags(folder, benchmark), cwd=folder)
