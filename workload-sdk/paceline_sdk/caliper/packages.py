"""Finding a task's npm packages, and installing them if the workspace or the image lacks one."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from paceline_sdk.shared.caliper import NODE_ADVICE, node_modules_of, split_package
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.packages import Installer, install_once


def search_path(workspace: Path, packages: Sequence[str], workdir: Path, control: Control) -> list[Path]:
    """The folders for NODE_PATH. It lets a module outside the workspace find the workspace's packages."""
    own = node_modules_of(workspace)
    inherited = [Path(each).absolute() for each in os.environ.get("NODE_PATH", "").split(os.pathsep) if each]
    wanted = dict(map(split_package, packages))
    for name, version in wanted.items():
        # Node looks beside a file first, so no package that is installed elsewhere could replace this one.
        if version and (found := _version_in(own, name)) not in (None, version):
            raise TaskError(
                WorkerReason.REQUIREMENTS_FAILED,
                f"caliper.packages has {name}@{version}, but the workspace has {found}: change the first, or "
                f"run `npm install {name}@{version}` in the workspace",
            )
    if all(_is_in([*own, *inherited], package) for package in packages):
        return [*own, *inherited]
    # All are installed, since a connector must share one caliper-core with the modules.
    target = install_once(workdir, ["npm"], packages, _npm, control)
    return [*own, target / "node_modules", *inherited]


def _is_in(folders: Sequence[Path], package: str) -> bool:
    name, version = split_package(package)
    found = _version_in(folders, name)
    return found is not None and (found == version or package == name)


def _version_in(folders: Sequence[Path], name: str) -> str | None:
    for folder in folders:
        if (manifest := folder / name / "package.json").is_file():
            return str(json.loads(manifest.read_bytes()).get("version"))
    return None


def _npm(staging: Path) -> Installer:
    if not (npm := shutil.which("npm")):
        advice = f"{NODE_ADVICE} with npm, or install the packages beforehand"
        raise TaskError(WorkerReason.REQUIREMENTS_FAILED, f"caliper.packages needs npm on the PATH: {advice}")
    # Install scripts mostly compile optional native code, for which an image seldom has a compiler.
    defaults = {"npm_config_ignore_scripts": "true", "npm_config_update_notifier": "false"}
    options = ["--no-audit", "--no-fund", "--loglevel=error", "--prefix", str(staging)]
    return Installer("npm", [npm, "install", *options], defaults)
