"""Builds the pod template of a task's Job.

A Python workload's pod has one container, which runs the SDK. A command's or a system's pod runs the SDK in
an init container, the gate, and then the user's program in the main container. If a command needs a helper,
that is the SDK again, in a container beside it. If a system has events, the gate leaves a supervisor in the
work directory, and that runs the system's command.
"""

import math
from dataclasses import replace

from paceline.api.base import Json
from paceline.api.references import Slot, Text
from paceline.api.spec.events import NEEDS_COMMAND
from paceline.api.spec.pod import RESERVED_PATH, Pod
from paceline.engine.tasks.specs import Program, SystemSpec, TaskSpec
from paceline.kube.resources import pod_volumes, sdk_archive
from paceline.kube.resources.helper_resources import helper_resources
from paceline.kube.resources.mesh import native_sidecar_annotations
from paceline.kube.resources.pod_affinity import affinity
from paceline.kube.resources.system_addresses import with_addresses
from paceline.kube.settings import AUDIENCE, Settings

MAIN, GATE, HELPER = "worker", "gate", "helper"
INDEX = "batch.kubernetes.io/job-completion-index"
_USER = 65532
_WORK, _PARAMETERS, _GIVEN = (f"{RESERVED_PATH}/{name}" for name in ("work", "parameters", "given"))
_SUPERVISOR = f"{_WORK}/.supervisor"
_START_SUPERVISOR = (
    f"{_SUPERVISOR}/ld.so", "--library-path", _SUPERVISOR, f"{_SUPERVISOR}/python", "-X", "utf8", "-m",
    "paceline_sdk.supervisor",
)  # fmt: skip
_COPIED = (
    "imagePullSecrets", "nodeSelector", "topologySpreadConstraints", "priorityClassName",
    "serviceAccountName",
)  # fmt: skip
_RESTRICTED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
# These ask autoscalers not to evict the pod, since that would fail its run.
_DO_NOT_EVICT = {
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
    "karpenter.sh/do-not-disrupt": "true",
}
_UNREACHABLE = "node.kubernetes.io/unreachable"
# Kubernetes takes 50 s to notice a lost node. After this many more, the node's workers have given up on the
# coordinator and stopped, so their pods can be evicted safely.
_UNREACHABLE_SECONDS = 70


def needs_sdk(spec: TaskSpec, settings: Settings) -> bool:
    return spec.program is None and spec.image not in (None, settings.image)


def what_it_lacks(program: Program, image: str | None) -> str | None:
    if not program.command and program.server and program.server.supervised:
        return NEEDS_COMMAND
    return None if program.command or image else "on a cluster it needs an image or a command"


def pod_template(spec: TaskSpec, settings: Settings, labels: dict[str, str], sdk: str | None) -> Json:
    """`sdk` is the ConfigMap with the SDK, for an image that does not have it."""
    spec = with_addresses(spec, ipv6=settings.ipv6)
    pod, given = spec.pod, spec.pod.dump()
    server = spec.server
    colocation = pod_volumes.colocation_labels(spec.mounts)
    body: Json = {
        **{name: given[name] for name in _COPIED if name in given},
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": math.ceil(server.stop_timeout) if server else 5,
        "securityContext": _security_context(pod, settings),
        "tolerations": _tolerations(pod),
        "affinity": affinity(pod, colocation, labels),
        "volumes": [*_own_volumes(spec, sdk), *pod_volumes.volumes(spec.mounts), *(pod.volumes or ())],
    }
    if spec.program:
        body["initContainers"] = [_gate(spec, settings)]
        body["containers"] = [_with_users_settings(_program(spec, spec.program, settings), spec, settings)]
        if spec.program.helper:
            # The kubelet starts containers in order, so the helper is there to see the command start.
            body["containers"].insert(0, _helper(spec, settings))
            body["shareProcessNamespace"] = True
    else:
        body["containers"] = [
            _with_users_settings(_sdk(spec, settings, MAIN, archived=bool(sdk)), spec, settings)
        ]
    meta = {
        "labels": (pod.labels or {}) | labels | colocation,
        "annotations": _DO_NOT_EVICT
        | {"kubectl.kubernetes.io/default-container": MAIN}
        | (pod.annotations or {}),
    }
    if spec.program and settings.native_sidecars:
        meta["annotations"] |= native_sidecar_annotations(pod.annotations or {})
    return {"metadata": meta, "spec": body}


def _security_context(pod: Pod, settings: Settings) -> Json:
    chosen = (pod.security_context or {}) | (pod.container_security_context or {})
    user = chosen.get("runAsUser", _USER)
    group = chosen.get("runAsGroup", user)
    assigned = settings.cluster_assigns_user and "runAsUser" not in chosen
    defaults = {
        "runAsNonRoot": user != 0,
        **({} if assigned else {"runAsUser": user, "runAsGroup": group, "fsGroup": group}),
        # By default the kubelet rewrites every file's mode on a clone, which is slow and which PostgreSQL
        # refuses.
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    return defaults | (pod.security_context or {})


def _tolerations(pod: Pod) -> list[Json]:
    own = pod.tolerations or []
    if any(
        each.get("key") in (None, "", _UNREACHABLE) and each.get("effect") in (None, "", "NoExecute")
        for each in own
    ):
        return own
    limited = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": _UNREACHABLE_SECONDS}
    return [*own, {"key": _UNREACHABLE, **limited}]


def _own_volumes(spec: TaskSpec, sdk: str | None) -> list[Json]:
    sources: list[Json] = [{"serviceAccountToken": {"audience": AUDIENCE, "path": "token"}}]
    sources += [{"configMap": {"name": sdk}}] if sdk else []
    volumes = [
        {"name": "paceline-work", "emptyDir": {}},
        {"name": "paceline-given", "projected": {"sources": sources}},
    ]
    parameters = (
        [{"name": "paceline-parameters", "configMap": {"name": spec.parameters}}] if spec.parameters else []
    )
    return [*volumes, *parameters]


def _container(spec: TaskSpec, name: str) -> Json:
    env: list[Json] = [
        {"name": "HOME", "value": _WORK},
        {"name": "PACELINE_WORKDIR", "value": _WORK},
        {
            "name": "PACELINE_WORKER_INDEX",
            "valueFrom": {"fieldRef": {"fieldPath": f"metadata.annotations['{INDEX}']"}},
        },
    ]
    mounts = [{"name": "paceline-work", "mountPath": _WORK}]
    if spec.parameters:
        env.append({"name": "PACELINE_PARAMETERS_DIR", "value": _PARAMETERS})
        mounts.append({"name": "paceline-parameters", "mountPath": _PARAMETERS})
    security = _RESTRICTED | (spec.pod.container_security_context or {})
    return {"name": name, "env": env, "volumeMounts": mounts, "securityContext": security}


def _sdk(spec: TaskSpec, settings: Settings, name: str, *, archived: bool) -> Json:
    container = _container(spec, name)
    start = [f"{_GIVEN}/{sdk_archive.FILE}"] if archived else ["-m", "paceline_sdk.worker"]
    container |= {"command": ["python3", "-u", *start], "workingDir": _WORK}
    _let_report(container, settings)
    container["volumeMounts"] += pod_volumes.sdk_mounts(spec.mounts)
    return container


def _let_report(container: Json, settings: Settings) -> None:
    container["env"] += [
        {"name": "PACELINE_COORDINATOR", "value": settings.coordinator},
        {"name": "PACELINE_TOKEN_FILE", "value": f"{_GIVEN}/token"},
    ]
    container["volumeMounts"].append({"name": "paceline-given", "mountPath": _GIVEN})


def _gate(spec: TaskSpec, settings: Settings) -> Json:
    """The gate gets the program's resources, because a quota may require some.

    That costs nothing, since a pod's request is the larger of its init container's and its main container's.
    """
    container = _sdk(spec, settings, GATE, archived=False)
    if spec.server and spec.server.supervised:
        container["env"].append({"name": "PACELINE_SUPERVISOR_DIR", "value": _SUPERVISOR})
    return container | {
        "image": settings.image,
        "imagePullPolicy": settings.pull_policy,
        "resources": spec.pod.resources or {},
    }


def _helper(spec: TaskSpec, settings: Settings) -> Json:
    """It needs none of the caches. The gate has just pulled its image, and a second pull would delay it."""
    container = _sdk(replace(spec, mounts=()), settings, HELPER, archived=False)
    return container | {
        "args": ["--helper"],
        "image": settings.image,
        "imagePullPolicy": "IfNotPresent" if settings.pull_policy == "Always" else settings.pull_policy,
        "resources": helper_resources(spec.pod.resources or {}),
    }


def _program(spec: TaskSpec, program: Program, settings: Settings) -> Json:
    container = _container(spec, MAIN)
    container["volumeMounts"] += pod_volumes.program_mounts(spec.mounts)
    for field, texts in (("command", program.command), ("args", program.args)):
        if texts:
            container[field] = [_rendered(text, spec) for text in texts]
    if program.server and program.server.supervised:
        options = (_rendered(text, spec) for text in program.server.supervisor_options())
        container["command"] = [*_START_SUPERVISOR, *options, *container["command"]]
        _let_report(container, settings)
    if program.in_files or (spec.bundle and not program.server):
        container["workingDir"] = f"{_WORK}/files"
    if program.server:
        container["startupProbe"] = _probe(spec, program.server)
    return container


def _probe(spec: TaskSpec, server: SystemSpec) -> Json:
    """A startup probe stops at its first success, so no probe disturbs the system while it is measured."""
    check: Json = {"tcpSocket": {"port": server.port}}
    if server.ready_command:
        check = {"exec": {"command": [_rendered(text, spec) for text in server.ready_command]}}
    elif server.ready_path:
        check = {"httpGet": {"port": server.port, "path": server.ready_path}}
    return check | {"periodSeconds": 1, "timeoutSeconds": 10, "failureThreshold": 2**30}


def _with_users_settings(container: Json, spec: TaskSpec, settings: Settings) -> Json:
    pod = spec.pod
    env = {variable["name"]: variable for variable in container["env"]}
    # The order matters: the kubelet expands a variable in a value only if that variable comes earlier.
    env |= {variable.name: variable.dump() for variable in pod.env or () if variable.value_from}
    env |= {name: {"name": name, "value": _rendered(text, spec)} for name, text in spec.env.items()}
    pull_policy = pod.image_pull_policy or (None if spec.image else settings.pull_policy)
    return container | {
        "image": spec.image or (settings.node_image if spec.needs_node else settings.image),
        **({"imagePullPolicy": pull_policy} if pull_policy else {}),
        "env": list(env.values()),
        "envFrom": pod.env_from or [],
        "resources": pod.resources or {},
        "volumeMounts": [*container["volumeMounts"], *(pod.volume_mounts or ())],
    }


def _rendered(text: Text, spec: TaskSpec) -> str:
    """The kubelet expands `$(NAME)` and turns `$$` into `$`, so every `$` in plain text is doubled."""
    server = spec.server

    def value(slot: Slot) -> object:
        if slot.kind == "port":
            assert server
            return server.ports[slot.name] if slot.name else server.port
        return {"home": RESERVED_PATH, "index": "$(PACELINE_WORKER_INDEX)", "env": f"$({slot.name})"}[
            slot.kind
        ]

    return Text(
        tuple(part.replace("$", "$$") if isinstance(part, str) else part for part in text.parts)
    ).fill(value)
