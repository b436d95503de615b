"""Starting the work for an assignment. Each kind imports only what it needs, since every pod pays for
start-up."""

import json
import os
from pathlib import Path

from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks import workspace
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code.calls import calling


def perform(assignment: Json, workdir: Path, control: Control) -> Json | None:
    """Do the work and return its result, or None if it was stopped before it had one."""
    kind = assignment["kind"]
    if assignment.get("volumes"):
        from paceline_sdk.shared import volumes

        for item in assignment["volumes"]:
            with calling(f"preparing the volume {item['name']}"):
                volumes.prepare(item)
    if assignment.get("bundle") and not workspace.write_bundle(workdir, assignment["bundle"], control):
        return None
    workspace.write_files(workdir, assignment.get("files") or {})
    if assignment.get("requirements"):
        from paceline_sdk.tasks import packages

        with calling("installing the requirements"):
            packages.install(workdir, assignment["requirements"], control)
    if control.stopping.is_set():
        return None
    match kind:
        case "prepare":
            from paceline_sdk.tasks.prepare import run_prepare

            return run_prepare(assignment, control)
        case "setup":
            from paceline_sdk.caliper.setup import run_setup

            parameters, _ = _read_parameters(Path(os.environ["PACELINE_PARAMETERS_DIR"]))
            return run_setup(assignment, parameters, control)
        case "round":
            from paceline_sdk.tasks.round import run_round

            parameters, seed = _read_parameters(Path(os.environ["PACELINE_PARAMETERS_DIR"]))
            (folder := workdir / "artifacts").mkdir(exist_ok=True)
            return run_round({**assignment, "artifactsPath": folder}, parameters, seed, control)
        case "generate":
            from paceline_sdk.tasks.generate import run_generate

            return run_generate(assignment, control)
        case "monitors":
            from paceline_sdk.tasks.monitors import run_monitors

            return run_monitors(assignment["monitors"], control)
        case "gate":
            from paceline_sdk.tasks.gate import run_gate

            return run_gate(assignment, workdir, control)
        case "seal":
            from paceline_sdk.shared.volumes import seal

            fields = assignment["seal"]
            return {"manifest": seal(Path(fields["root"]), fields["manifest"], fields.get("mountPath"))}
        case "pull":
            from paceline_sdk.tasks.remote_cache.pull import run_pull

            return run_pull(assignment, control)
        case "push":
            from paceline_sdk.tasks.remote_cache.push import run_push

            return run_push(assignment, control)
        case "archive":
            from paceline_sdk.tasks.archive import run_archive

            return run_archive(assignment, control)
        case "check":
            return {}
    raise TaskError(
        WorkerReason.WORKER_FAILED, f"this worker's SDK has no task of the kind {kind}: use a newer one"
    )


def _read_parameters(directory: Path) -> tuple[Json, int]:
    """The run's shared parameters, and its seed."""
    try:
        parameters = json.loads((directory / "parameters.json").read_bytes())
        return parameters, int((directory / "seed").read_bytes())
    except (OSError, ValueError) as error:
        raise TaskError(
            WorkerReason.INVALID_PARAMETERS, f"the run's parameters record cannot be read: {error}"
        ) from None
