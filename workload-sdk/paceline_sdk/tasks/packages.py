"""Installing the packages that a task requires, with whichever installer the interpreter can reach."""

import fcntl
import hashlib
import importlib
import importlib.util
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.tasks.control import Control

_POLL = 0.02
# uv ignores pip's variables, so they are translated. Otherwise it would use a public index where a private
# one was meant.
_FOR_UV = {
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "PIP_CERT": "SSL_CERT_FILE",
}


class Installer(NamedTuple):
    name: str
    command: list[str]
    """Its command, without the packages."""
    environment: dict[str, str]
    """Defaults for its environment."""


_ForFolder = Callable[[Path], Installer]


def install(workdir: Path, requirements: Sequence[str], control: Control) -> None:
    """Install the packages, and put them on the import path right after the run's files, unless stopped
    first."""
    for requirement in requirements:
        if requirement.lstrip().startswith("-") or not requirement.isprintable():
            raise _failed(
                f"the requirement {requirement!r:.200} is an option or has a control character, and is not a "
                "package: give pip its options through environment variables such as PIP_INDEX_URL"
            )
    target = install_once(workdir, [sys.executable, sys.version], requirements, _python_installer, control)
    if target.exists():
        sys.path.insert(1, str(target))
        site.addsitedir(str(target))
        importlib.invalidate_caches()


def install_once(
    workdir: Path,
    runtime: Sequence[str],
    requirements: Sequence[str],
    installer: _ForFolder,
    control: Control,
) -> Path:
    """The folder with these packages, which workers on one machine share. It is missing after a stop."""
    identity = "\n".join([*runtime, *sorted(set(requirements))])
    home = Path(os.environ.get("PACELINE_PACKAGES_DIR") or workdir / "packages")
    target = home / hashlib.sha256(identity.encode()).hexdigest()[:24]
    try:
        if not target.exists():
            _install_locked(target, requirements, installer, control)
    except OSError as error:
        raise _failed(f"packages cannot be installed in {home}: {error}") from None
    return target


def _install_locked(
    target: Path, requirements: Sequence[str], installer: _ForFolder, control: Control
) -> None:
    """The target is created by a rename, so if it exists it is complete, even if an installer was killed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_suffix(".lock").open("wb") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if control.stopping.wait(_POLL):
                    return
        if target.exists():
            return
        with tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch:
            staging = Path(scratch, "packages")
            staging.mkdir()
            if _run_installer(installer(staging), staging.with_name("log"), requirements, control):
                staging.rename(target)


def _run_installer(installer: Installer, log: Path, requirements: Sequence[str], control: Control) -> bool:
    name, command, environment = installer
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, "--", *requirements],
            env={**environment, **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    while process.poll() is None:
        if control.stopping.wait(_POLL):
            process.kill()
            process.wait()
            return False
    if process.returncode:
        tail = "\n".join(log.read_text(errors="replace").strip().splitlines()[-8:])[-1000:]
        raise _failed(f"{name} could not install {', '.join(requirements):.300}:\n{tail}")
    return True


def _python_installer(staging: Path) -> Installer:
    name, command, environment = _installer()
    return Installer(name, [*command, "--target", str(staging)], environment)


def _installer() -> tuple[str, list[str], dict[str, str]]:
    """The installer's name, its command, and defaults for its environment."""
    # -P keeps the run's files, which are in the working directory, from shadowing pip's own imports.
    options = ["install", "--no-input", "--disable-pip-version-check"]
    if importlib.util.find_spec("pip"):
        return "pip", [sys.executable, "-P", "-m", "pip", *options], {}
    if wheel := _bundled_pip():
        return "pip", [sys.executable, "-P", str(wheel / "pip"), *options], {}
    if uv := shutil.which("uv"):
        command = [uv, "pip", "install", "--python", sys.executable]
        for links in os.environ.get("PIP_FIND_LINKS", "").split():
            command.append(f"--find-links={links}")
        if os.environ.get("PIP_NO_INDEX", "").lower() in ("1", "true", "yes", "on"):
            command.append("--no-index")
        return "uv", command, {ours: os.environ[pips] for pips, ours in _FOR_UV.items() if pips in os.environ}
    raise _failed(
        f"`requirements` need an installer, but {sys.executable} has neither pip nor ensurepip, and uv is "
        "not on the PATH: add one of them, or install the packages beforehand and drop `requirements`"
    )


def _bundled_pip() -> Path | None:
    """The pip wheel that ensurepip would install. It can run uninstalled, so the interpreter is not
    changed."""
    spec = importlib.util.find_spec("ensurepip")
    folders = [Path(spec.origin).parent / "_bundled"] if spec and spec.origin else []
    if spec and (shared := sysconfig.get_config_var("WHEEL_PKG_DIR")):
        folders.append(Path(shared))
    return next((wheel for folder in folders for wheel in folder.glob("pip-*.whl")), None)


def _failed(message: str) -> TaskError:
    return TaskError(WorkerReason.REQUIREMENTS_FAILED, message)
