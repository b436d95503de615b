"""What a task with Caliper's JavaScript needs: Node, the user's Secret, and a part of its assignment."""

from collections.abc import Iterable
from dataclasses import replace

from paceline.api.protocol.caliper import CaliperHost
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.pod import RESERVED_PATH
from paceline.api.spec.round import Round
from paceline.engine.tasks.specs import TaskSpec
from paceline_sdk.shared.caliper import SECRET_FOLDER

_VOLUME = "paceline-secret"


def caliper_host(spec: BenchmarkSpec, rounds: Iterable[Round]) -> CaliperHost | None:
    """None if these rounds have no JavaScript."""
    if not (spec.caliper and any(map(spec.has_javascript, rounds))):
        return None
    return CaliperHost(
        network_config=spec.caliper.network_config,
        workspace=spec.caliper.workspace,
        packages=spec.caliper.packages or [],
        settings=spec.caliper.settings or {},
        timeout=spec.start_timeout,
    )


def with_connector(task: TaskSpec, spec: BenchmarkSpec, round_: Round) -> TaskSpec:
    """The kubelet mounts the Secret, so the operator never reads it."""
    if not (spec.caliper and spec.has_javascript(round_)):
        return task
    pod = task.pod
    if secret := spec.caliper.secret:
        items = [{"key": key, "path": path} for key, path in secret.files.items()]
        volume = {"name": _VOLUME, "secret": {"secretName": secret.name, "items": items}}
        mount = {"name": _VOLUME, "mountPath": f"{RESERVED_PATH}/{SECRET_FOLDER}", "readOnly": True}
        volumes, mounts = [*(pod.volumes or ()), volume], [*(pod.volume_mounts or ()), mount]
        pod = pod.model_copy(update={"volumes": volumes, "volume_mounts": mounts})
    return replace(task, pod=pod, needs_node=True)
