"""Explains why a pod is Pending, from its own status and Events.

The reason always comes from a structured field. Free-text messages only select the advice, and are matched
against the exact format that the scheduler or the kubelet writes.
"""

import re

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.engine.core.causes import Cause
from paceline.kube.resources.pod_template import GATE, HELPER, MAIN

_WAITING = {
    "ErrImagePull": Reason.IMAGE_PULL_FAILED,
    "ImagePullBackOff": Reason.IMAGE_PULL_FAILED,
    "ErrImageNeverPull": Reason.IMAGE_PULL_FAILED,
    "ImageInspectError": Reason.IMAGE_PULL_FAILED,
    "RegistryUnavailable": Reason.IMAGE_PULL_FAILED,
    "SignatureValidationFailed": Reason.IMAGE_PULL_FAILED,
    Reason.INVALID_IMAGE_NAME: Reason.INVALID_IMAGE_NAME,
    "CreateContainerConfigError": Reason.CONTAINER_REFUSED,
    "CreateContainerError": Reason.CONTAINER_REFUSED,
}
_INJECTED = "see the admission webhook that injects it, which {pod.annotations} or {pod.labels} may turn off"
_VOLUME = "let the pod run where its volumes are, by {pod.nodeSelector} and {pod.tolerations}"
_CLASS = "choose a class with room in the DataCache's spec.storage.storageClassName"
# The scheduler's message says how many nodes each of these ruled out. The values are our advice.
_UNFIT_NODES = {
    r"Insufficient \S+|Too many pods": "lower {pod.resources} or the number of workers, or add nodes",
    r"node\(s\) didn't match Pod's node affinity/selector": "change {pod.nodeSelector} or {pod.affinity}",
    r"node\(s\) had untolerated taint.*": "tolerate the taint in {pod.tolerations}",
    r"node\(s\) didn't (match pod|satisfy existing pods) (anti-)?affinity rules": "change {pod.affinity}",
    r"node\(s\) didn't match pod topology spread constraints.*": "change {pod.topologySpreadConstraints}",
    r"node\(s\) had (volume node affinity conflict|no available volume zone)": _VOLUME,
    r"node\(s\) didn't match PersistentVolume's node affinity": _VOLUME,
    r"node\(s\) didn't find available persistent volumes to bind": _CLASS,
    r"node\(s\) did not have enough free storage": _CLASS,
    r"node\(s\) exceed max volume count": "lower the number of workers, or add nodes",
    r"node\(s\) were unschedulable": "uncordon a node",
}


def scheduling(pod: Json) -> Json:
    return next((each for each in pod["status"].get("conditions", ()) if each["type"] == "PodScheduled"), {})


def is_scheduled(pod: Json) -> bool:
    return bool(pod["spec"].get("nodeName")) or scheduling(pod).get("status") == "True"


def container_obstacle(pod: Json) -> Cause | None:
    """Finds a container that the kubelet cannot create, whether it is ours or was injected by a webhook."""
    status = pod["status"]
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        name, waiting = container["name"], container["state"].get("waiting", {})
        # An injected container blocks ours only if it is an init container.
        blocks = name in (MAIN, HELPER) or container in status.get("initContainerStatuses", ())
        if blocks and (reason := _WAITING.get(waiting.get("reason", ""))):
            detail = waiting.get("message", waiting["reason"])
            message = f"the container {name} of the pod {pod['metadata']['name']}: {detail}"
            advice = _container_advice(name, reason, detail)
            return Cause(reason, message, final=reason == Reason.INVALID_IMAGE_NAME, advice=advice)
    return None


def unschedulable(pod: Json) -> Cause | None:
    condition = scheduling(pod)
    if condition.get("reason") == "SchedulingGated" or not condition.get("message"):
        return None
    counts = re.match(r"\d+/\d+ nodes are available: (.*?)\.(?: |$)", condition["message"])
    advice = dict.fromkeys(
        advice
        for item in (counts[1].split(", ") if counts else ())
        for form, advice in _UNFIT_NODES.items()
        if re.fullmatch(rf"\d+ (?:{form})", item)
    )
    message = f"the pod {pod['metadata']['name']} has no node: {condition['message']}"
    return Cause(Reason.UNSCHEDULABLE, message, advice="; or ".join(advice))


def setup_failure(pod: Json, events: list[Json]) -> Cause | None:
    """Finds a failure of the pod's sandbox, network or volumes, unless later Events show progress."""
    failures: dict[str, str] = {}
    for event in events:
        if event["reason"] in ("Pulling", "Pulled", "Created", "Started"):
            failures.clear()
        elif event["reason"] == "SuccessfulAttachVolume":
            failures.pop(Reason.FAILED_ATTACH_VOLUME, None)
        else:
            failures[event["reason"]] = event["message"]
    for reason in (
        Reason.FAILED_CREATE_POD_SAND_BOX,
        Reason.NETWORK_NOT_READY,
        Reason.FAILED_ATTACH_VOLUME,
        Reason.FAILED_MOUNT,
    ):
        if detail := failures.get(reason):
            message = f"the pod {pod['metadata']['name']}: {detail}"
            return Cause(reason, message, advice=_setup_advice(pod, reason, detail))
    return None


def still_pending(pod: Json, last_event: Json | None = None) -> Cause:
    """Says what a pod waits for when nothing is known to be wrong with it."""
    waits_for, advice = _waits_for(pod)
    phase = pod["status"].get("phase", "Pending")
    message = f"the pod {pod['metadata']['name']} is {phase}, and waits for {waits_for}"
    if last_event:
        message += f". Its last Event is {last_event['reason']}: {last_event['message']}"
    return Cause(Reason.WAITING_FOR_POD, message, advice=advice)


def _waits_for(pod: Json) -> tuple[str, str]:
    spec, if_slow = pod["spec"], "if it is only slow, raise spec.startTimeout"
    if scheduling(pod).get("reason") == "SchedulingGated":
        gates = ", ".join(gate["name"] for gate in spec.get("schedulingGates", ()))
        advice = "see the controller that added them, which may go by {pod.labels}"
        return f"its scheduling gates to be removed{f' ({gates})' if gates else ''}", advice
    if not is_scheduled(pod):
        scheduler = f"the scheduler {spec.get('schedulerName', '')}".strip()
        return f"a node from {scheduler}", "check that this scheduler is running"
    for container in pod["status"].get("initContainerStatuses", ()):
        name, state = container["name"], container["state"]
        if "terminated" in state and not state["terminated"]["exitCode"]:
            continue
        if state.get("waiting", {}).get("reason") in ("PodInitializing", "ContainerCreating"):
            break
        if name == GATE:
            return f"its init container {GATE}, which calls the operator and readies its volumes", if_slow
        # A sidecar is an init container too, which holds up the next only until it has started.
        if not (container.get("started") and _is_sidecar(pod, name)):
            return f"its init container {name}", f"read that container's log, or {_INJECTED}"
    return f"the node {spec.get('nodeName')} to start its containers", if_slow


def _is_sidecar(pod: Json, name: str) -> bool:
    containers = pod["spec"].get("initContainers", ())
    return any(each["name"] == name and each.get("restartPolicy") == "Always" for each in containers)


def _container_advice(container: str, reason: str, detail: str) -> str:
    if container not in (GATE, HELPER, MAIN):
        return _INJECTED
    if reason != Reason.CONTAINER_REFUSED:
        image = "{image}" if container == MAIN else "the chart's image.repository and image.tag"
        return f"check {image}, and {{pod.imagePullSecrets}}"
    if re.match(
        r'(secret|configmap) "[^"]+" not found$|couldn\'t find key \S+ in (Secret|ConfigMap) ', detail
    ):
        return "create it, or change {pod.env} or {pod.envFrom}"
    return "check {pod.securityContext}, {pod.env} and {pod.volumeMounts}"


def _setup_advice(pod: Json, reason: str, detail: str) -> str:
    node = f"the node {pod['spec'].get('nodeName')}"
    if reason in (Reason.FAILED_CREATE_POD_SAND_BOX, Reason.NETWORK_NOT_READY):
        return (
            f"check the network plugin and the runtime of {node}, and any sysctls in {{pod.securityContext}}"
        )
    volume = re.match(r'[\w. -]+ for volume "([^"]+)"', detail)
    own = {
        each["name"] for each in pod["spec"].get("volumes", ()) if not each["name"].startswith("paceline-")
    }
    if volume and volume[1] in own:
        return f"create what the volume {volume[1]} names, or change {{pod.volumes}}"
    return f"check the storage driver on {node}, and that no other node holds the volume"
