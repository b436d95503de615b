"""Translates the statuses of Jobs, pods and snapshots into the engine's values."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from paceline.api.base import Json
from paceline.api.units import parse_size
from paceline.engine.core.state import Address, Child, ObservedTask, ObservedWorker
from paceline.kube.resources.metadata import PORTS, SCOPE, SYSTEM
from paceline.kube.resources.pod_template import GATE, HELPER, INDEX, MAIN

POD_END_PHASES = ("Succeeded", "Failed")
_REMEMBERED = "workerState"
_LOST_NODE_TIMEOUT = 5.0
_TERMINATION_TIMEOUT = 120.0  # by then a worker that is cut off has stopped sending load


def child(body: Json) -> Child:
    meta, status, size = body["metadata"], body["status"], 0
    with contextlib.suppress(ValueError):
        size = parse_size(status.get("restoreSize"))
    return Child(
        uid=meta["uid"],
        scope=meta["labels"].get(SCOPE, ""),
        deleting="deletionTimestamp" in meta,
        ready=status.get("readyToUse") is True,
        problem=(status.get("error") or {}).get("message"),
        size=size,
    )


def task_state(job: Json, pods: list[Json], service: Json | None) -> ObservedTask:
    meta, status = job["metadata"], job["status"]
    workers = [worker_state(pod) for pod in pods]
    seen = {worker.index for worker in workers}
    conditions = (
        each for each in status.get("conditions", ()) if each["type"] in ("FailureTarget", "Failed")
    )
    expired = any(each.get("reason") == "DeadlineExceeded" for each in conditions)
    cause = "its Job's deadline passed" if expired else "its pod was deleted"
    ended = (*_indexes(status.get("failedIndexes")), *_indexes(status.get("completedIndexes")))
    workers += [ObservedWorker(index, "", "lost", cause=cause) for index in ended if index not in seen]
    address = None
    if service:
        ports = json.loads(service["metadata"]["annotations"][PORTS])
        address = address_of(service["metadata"]["name"], meta["namespace"], ports)
    return ObservedTask(
        uid=meta["uid"],
        workers=tuple(sorted(workers, key=lambda worker: worker.index)),
        address=address,
        fully_created=address is not None or SYSTEM not in meta["labels"],
        deleting="deletionTimestamp" in meta,
    )


def address_of(service: str, namespace: str, ports: dict[str, int]) -> Address:
    return Address.with_ports(f"{service}.{namespace}.svc", ports)


def index_of(pod: Json) -> int:
    text = (pod["metadata"].get("annotations") or {}).get(INDEX, "")
    return int(text) if text.isdecimal() else -1


def container_status(pod: Json, name: str) -> Json:
    return next((each for each in _containers(pod) if each["name"] == name), {"state": {}})


def with_worker_state(pod: Json) -> Json:
    """A copy that remembers its `worker_state`, which every reconcile asks of every pod."""
    return pod | {_REMEMBERED: worker_state(pod)}


def worker_state(pod: Json) -> ObservedWorker:
    """Only our own containers count, so a sidecar that never exits does not keep a worker running."""
    if isinstance(remembered := pod.get(_REMEMBERED), ObservedWorker):
        return remembered
    state, helper = _main_state(pod), container_status(pod, HELPER)["state"].get("terminated")
    return replace(state, helper_exit=helper["exitCode"]) if helper else state


def _main_state(pod: Json) -> ObservedWorker:
    meta, status, main = pod["metadata"], pod["status"], container_status(pod, MAIN)
    index, uid = index_of(pod), meta["uid"]
    digest = main.get("imageID", "").rpartition("@")[2] or None
    gate = container_status(pod, GATE)["state"].get("terminated")
    end = gate if gate and gate["exitCode"] else main["state"].get("terminated")
    # A busy kubelet reports the exceeded deadline before it reports how the container ended.
    stopped_by_us = status.get("reason") == "DeadlineExceeded" and (end or "running" in main["state"])
    if "deletionTimestamp" in meta:
        return ObservedWorker(index, uid, "lost", cause=_why_deleted(pod))
    if status.get("phase") == "Failed" and (status.get("reason") or not end) and not stopped_by_us:
        return ObservedWorker(index, uid, "lost", cause=f"{status.get('reason')}: {status.get('message')}")
    if end and end["exitCode"] and _is_settling(pod):
        return ObservedWorker(index, uid, "running", digest=digest)
    if end:
        reason = "" if end.get("reason") in ("Error", "Completed") else end.get("reason", "")
        cause = ": ".join(filter(None, (reason, reason and end.get("message"))))
        return ObservedWorker(
            index,
            uid,
            "ended",
            end["exitCode"],
            cause,
            digest=digest,
            longest_run=_since(gate, end),
            at_gate=end is gate,
        )
    if "running" in main["state"]:
        return ObservedWorker(index, uid, "running", ready=bool(main.get("started")), digest=digest)
    return ObservedWorker(index, uid, "pending")


def is_on_lost_node(pod: Json) -> bool:
    """Whether a node's taint evicted the pod, which is how a lost node shows in a pod's status."""
    return _disruption(pod).get("reason") == "DeletionByTaintManager"


def is_stuck_terminating(pod: Json, now: float) -> bool:
    """Whether to stop waiting for a deleted pod.

    Only its node can confirm a pod's end, so one on a lost node would stay Terminating for ever.
    """
    due = pod["metadata"].get("deletionTimestamp")
    timeout = _LOST_NODE_TIMEOUT if is_on_lost_node(pod) else _TERMINATION_TIMEOUT
    return due is not None and now > datetime.fromisoformat(due).timestamp() + timeout


def all_containers_terminated(pod: Json) -> bool:
    """The pod's phase shows this only a second or two later, once the node has torn down its network."""
    status = pod["status"]
    ended = all("terminated" in each["state"] for each in _containers(pod))
    return (ended and bool(status.get("containerStatuses"))) or status.get("phase") in POD_END_PHASES


def may_run(pod: Json, now: float) -> bool:
    return pod["status"].get("phase") not in POD_END_PHASES and not is_stuck_terminating(pod, now)


def _containers(pod: Json) -> tuple[Json, ...]:
    return (*pod["status"].get("containerStatuses", ()), *pod["status"].get("initContainerStatuses", ()))


def _disruption(pod: Json) -> Json:
    conditions = pod["status"].get("conditions", ())
    return next(
        (each for each in conditions if each["type"] == "DisruptionTarget" and each["status"] == "True"), {}
    )


def _why_deleted(pod: Json) -> str:
    if is_on_lost_node(pod):
        return f"its node, {pod['spec'].get('nodeName')}, is unreachable or has a NoExecute taint"
    return str(_disruption(pod).get("message") or "its pod was deleted")


def _since(gate: Json | None, end: Json) -> float | None:
    """An upper bound on the seconds from the gate's end to the program's.

    Both times come from the node's clock and are truncated to whole seconds, so one second is added.
    """
    if not (gate and gate.get("finishedAt") and end.get("finishedAt")):
        return None
    opened, ended = (datetime.fromisoformat(each["finishedAt"]) for each in (gate, end))
    return (ended - opened).total_seconds() + 1 if ended >= opened else None


def _is_settling(pod: Json) -> bool:
    """Whether an eviction may yet be reported. The kubelet reports the last container's end just before."""
    status = pod["status"]
    ended = all("terminated" in each["state"] for each in status.get("containerStatuses", ()))
    return status.get("phase") == "Running" and ended


def _indexes(intervals: str | None) -> Iterator[int]:
    for interval in intervals.split(",") if intervals else ():
        first, _, last = interval.partition("-")
        yield from range(int(first), int(last or first) + 1)
