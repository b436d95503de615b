"""Why a Job's pods do not start. None of these causes fails a Job, and some show only as Events."""

import time
from datetime import datetime

from paceline.api.base import Json
from paceline.engine.world import Cause
from paceline.kube.client import CLAIM, POD, Api
from paceline.kube.events import OF_CLAIMS, Events
from paceline.kube.pod_logs import read_log
from paceline.kube.pod_template import GATE, MAIN
from paceline.kube.states import container_status, index_of, worker_state
from paceline_sdk.errors import UNANSWERED

_WAITING = {
    "ErrImagePull": "ImagePullFailed",
    "ImagePullBackOff": "ImagePullFailed",
    "ErrImageNeverPull": "ImagePullFailed",
    "InvalidImageName": "InvalidImageName",
    "CreateContainerConfigError": "ContainerRefused",
    "CreateContainerError": "ContainerRefused",
}
# What the scheduler says of every pod whose clone is still being made.
_ORDINARY = ("waiting for ephemeral volume controller", "unbound immediate PersistentVolumeClaims")
_LINE_BYTES = 4096
_SLOW_TO_CALL = 10.0


def refusal_reason(message: str) -> str:
    return "QuotaExceeded" if "quota" in message else "AdmissionRefused"


def evident_obstacle(pods: list[Json]) -> Cause | None:
    """What the pods' own statuses say, which costs no request."""
    for pod in (pod for pod in pods if worker_state(pod).phase == "pending"):
        for name in (GATE, MAIN):
            waiting = container_status(pod, name)["state"].get("waiting", {})
            if reason := _WAITING.get(waiting.get("reason", "")):
                return Cause(reason, waiting.get("message", reason), final=reason == "InvalidImageName")
    return None


async def find_obstacle(
    api: Api, events: Events, job: Json, pods: list[Json], heard: frozenset[int]
) -> Cause | None:
    """What takes requests to find out. `heard` are the workers that have called in."""
    pending = [pod for pod in pods if worker_state(pod).phase == "pending"]
    if unplaced := next((pod for pod in pending if _scheduling(pod).get("status") != "True"), None):
        return await _why_unplaced(api, events, unplaced)
    if pending and not container_status(pending[0], GATE)["state"].keys() & {"running", "terminated"}:
        for reason in ("FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"):
            if message := await events.last(pending[0], reason):
                return Cause(reason, message)
    if len(pods) < job["spec"]["completions"] and (message := await events.last(job, "FailedCreate")):
        return Cause(refusal_reason(message), message)
    return await _why_unheard(api, [pod for pod in pods if index_of(pod) not in heard])


async def _why_unheard(api: Api, pods: list[Json]) -> Cause | None:
    """Asks the log of the one that has been trying longest."""
    trying, now = [], time.time()
    for pod in pods:
        caller = GATE if container_status(pod, GATE)["state"] else MAIN
        if running := container_status(pod, caller)["state"].get("running"):
            since = (
                datetime.fromisoformat(running["startedAt"]).timestamp() if running.get("startedAt") else now
            )
            trying += [(since, caller, pod)] if now - since > _SLOW_TO_CALL else []
    if not trying:
        return None
    _, caller, pod = min(trying, key=lambda each: each[0])
    line = (await read_log(api, pod, caller, 1, _LINE_BYTES) or "").strip()
    if not line.startswith(f"Waiting: {UNANSWERED}"):
        return None
    return Cause("CoordinatorUnreachable", line.removeprefix("Waiting: "))


async def _why_unplaced(api: Api, events: Events, pod: Json) -> Cause | None:
    namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
    live = await api.get(POD, namespace, name)
    for volume in live["spec"].get("volumes", ()) if live else ():
        if "ephemeral" in volume or "persistentVolumeClaim" in volume:
            claim_name = volume.get("persistentVolumeClaim", {}).get("claimName", f"{name}-{volume['name']}")
            claim = await api.get(CLAIM, namespace, claim_name)
            if claim is None and (message := await events.last(pod, "FailedBinding")):
                return Cause(refusal_reason(message), message)
            if claim and claim["status"].get("phase") != "Bound":
                for reason in ("ProvisioningFailed", "FailedBinding"):
                    if message := await events.last(claim, reason, OF_CLAIMS):
                        return Cause("ProvisioningFailed", message)
    message = _scheduling(pod).get("message", "")
    return (
        Cause("Unschedulable", message)
        if message and not any(each in message for each in _ORDINARY)
        else None
    )


def _scheduling(pod: Json) -> Json:
    return next((each for each in pod["status"].get("conditions", ()) if each["type"] == "PodScheduled"), {})
