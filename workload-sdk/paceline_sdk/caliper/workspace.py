"""Starting Node for an assignment: in Caliper's workspace, with its packages, its settings and `paceline`."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from paceline_sdk.caches import Cache
from paceline_sdk.caliper.node_process import NodeProcess
from paceline_sdk.caliper.packages import search_path
from paceline_sdk.shared.caliper import CONNECTORS, NODE_ADVICE, OLDEST_NODE, WHOLE_ARGUMENTS, is_path
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.calls import calling

# Colours would be noise in a stored log.
_DEFAULT_SETTINGS = {"logging-formats-colorize": False}


@dataclass(frozen=True)
class Workspace:
    """A running Node process, and the folders in which it finds the user's files."""

    node: NodeProcess
    assignment: Json
    roots: list[str]
    """The folders to leave out of the paths in messages."""
    scratch: Path
    """A folder that only this worker's user can read, and that is deleted with the process."""

    def source(self, name: str) -> Json:
        """What the host needs to load a module, a connector or a rate controller."""
        request = str(folder_with(self.assignment, name) / name) if is_path(name) else name.rstrip("/")
        return {"name": name, "request": CONNECTORS.get(name, request)}


def folder_with(assignment: Json, name: str) -> Path:
    """The workspace is used in place if it has the file. Otherwise the run's files are, as on a cluster."""
    files, workspace = Path.cwd(), assignment["caliper"]["workspace"]
    if not workspace or name.removeprefix("./") in assignment.get("files", ()):
        return files
    is_packed_only = (files / name).exists() and not Path(workspace, name).exists()
    return files if is_packed_only else Path(workspace).resolve()


def round_arguments(arguments: Json) -> object:
    return arguments[WHOLE_ARGUMENTS] if list(arguments) == [WHOLE_ARGUMENTS] else arguments


@contextlib.contextmanager
def open_workspace(assignment: Json, parameters: Json, control: Control) -> Iterator[Workspace]:
    """The working directory must be the folder of the run's files."""
    caliper, workdir = assignment["caliper"], Path.cwd().parent
    if not (program := shutil.which("node")):
        raise _no_node("JavaScript needs Node, which is not on the PATH")
    root = folder_with(assignment, caliper["networkConfig"])
    if not root.is_dir():
        raise TaskError(WorkerReason.INVALID_MODULE, f"caliper.workspace: there is no folder {root}")
    with calling("installing caliper.packages"):
        folders = search_path(
            workdir / "files" / (caliper["workspace"] or ""), caliper["packages"], workdir, control
        )
    with tempfile.TemporaryDirectory(dir=workdir, prefix="node-") as scratch:
        environment = _environment(caliper, root, Path(scratch)) | {
            "NODE_PATH": os.pathsep.join(map(str, folders))
        }
        command = [program, "--trace-sigint", str(_write_host(Path(scratch)))]
        with contextlib.closing(NodeProcess(command, root, environment)) as node:
            roots = [str(Path.cwd()), str(Path(caliper["workspace"] or root).resolve())]
            version = node.ask("start", {"roots": roots, "context": _context(assignment, parameters)})
            if int(version.partition(".")[0]) < OLDEST_NODE:
                raise _no_node(f"{program} is Node {version}")
            yield Workspace(node, assignment, roots, Path(scratch))


def _no_node(problem: str) -> TaskError:
    advice = f"{NODE_ADVICE}, or on a cluster use an image that has it"
    return TaskError(WorkerReason.INVALID_MODULE, f"{problem}: {advice}")


def _write_host(folder: Path) -> Path:
    """The SDK may be running from a ZIP archive, which Node cannot read."""
    for file in (resources.files(__package__) / "host").iterdir():
        (folder / file.name).write_bytes(file.read_bytes())
    return folder / "main.cjs"


def _environment(caliper: Json, root: Path, scratch: Path) -> dict[str, str]:
    """The settings take the place of caliper.yaml, since only a file can hold Caliper's nested ones."""
    tree: Json = {}
    for name, value in (_DEFAULT_SETTINGS | caliper["settings"]).items():
        *path, last = f"caliper-{name}".split("-")
        holder = tree
        for key in path:
            holder[key] = dict(holder[key]) if isinstance(holder.get(key), dict) else {}
            holder = holder[key]
        holder[last] = value
    (file := scratch / "caliper.yaml").write_text(json.dumps(tree), encoding="ascii")
    own = {"workspace": root, "projectconfig": file, "networkconfig": root / caliper["networkConfig"]}
    # Caliper prefers a variable to its file, whatever the variable's case.
    decided = {f"caliper-{name}" for name in (*caliper["settings"], *own, "userconfig", "machineconfig")}
    kept = {name: text for name, text in os.environ.items() if name.lower().replace("_", "-") not in decided}
    return kept | {f"CALIPER_{name.upper()}": str(path) for name, path in own.items()}


def _context(assignment: Json, parameters: Json) -> Json:
    caches = (Cache(name, assigned) for name, assigned in assignment.get("caches", {}).items())
    context = {
        "workerParameters": parameters,
        "systems": {name: {"members": [each]} | each for name, each in assignment.get("systems", {}).items()},
        "outputs": assignment.get("outputs", {}),
        "caches": {
            each.name: {
                "path": each.path and str(each.path),
                "parameters": each.parameters,
                "outputs": each.outputs,
            }
            for each in caches
        },
    }
    return context | (
        {"artifacts": str(assignment["artifactsPath"])} if "artifactsPath" in assignment else {}
    )
