"""Builds the Kubernetes object that each of the engine's actions creates."""

import base64
import hashlib
import json
import math
from datetime import UTC, datetime

from paceline.api.base import API_VERSION, Json
from paceline.engine.archiving import ARCHIVE_SCOPE
from paceline.engine.core.actions import (
    CreateBenchmark,
    CreateSnapshot,
    CreateTask,
    CreateVolume,
    RecordEvent,
)
from paceline.engine.core.naming import child_name
from paceline.engine.core.state import Resource
from paceline.engine.tasks.specs import SystemSpec
from paceline.kube.apiclient import kinds
from paceline.kube.resources import sdk_archive
from paceline.kube.resources.metadata import (
    ADDRESS,
    MEMBER_OF,
    PORTS,
    SYSTEM,
    TASK,
    labels,
    metadata,
    upload_labels,
)
from paceline.kube.resources.pod_template import pod_template
from paceline.kube.resources.pod_volumes import claim_spec
from paceline.kube.settings import Settings

SDK_SCOPE = "sdk"


def job(owner: Resource, action: CreateTask, settings: Settings, sdk: str | None) -> Json:
    spec = action.spec
    meta = metadata(owner, spec.name, action.scope)
    of_pods = (upload_labels if action.scope == ARCHIVE_SCOPE else labels)(owner) | {TASK: spec.name}
    if server := spec.server:
        meta["labels"][SYSTEM] = "true"
        if server.lasting:
            meta["labels"][ADDRESS] = server.lasting.name
            of_pods |= {ADDRESS: server.lasting.name, MEMBER_OF: server.lasting.system}
    return kinds.JOB.stub() | {
        "metadata": meta,
        "spec": {
            "completionMode": "Indexed",
            "completions": spec.packing.pods,
            "parallelism": spec.packing.pods,
            # Unlike `backoffLimit: 0`, this keeps the other pods and their logs when one fails.
            "backoffLimitPerIndex": 0,
            "podReplacementPolicy": "Failed",
            "activeDeadlineSeconds": min(math.ceil(spec.deadline), 2**31 - 1),
            "template": pod_template(spec, settings, of_pods, sdk),
        },
    }


def service(owner: Resource, action: CreateTask, server: SystemSpec, job_uid: str = "") -> Json:
    """A system's Service.

    It is headless, so that no proxy is in the measured path, and it is in DNS before the system is ready.
    It ends with its Job or, if the address is a lasting one, with the record of that.
    """
    if lasting := server.lasting:
        name, label = lasting.name, ADDRESS
        parent = kinds.CONFIG_MAP.stub() | {"name": lasting.record, "uid": lasting.record_uid}
    else:
        name, label = action.spec.name, TASK
        parent = kinds.JOB.stub() | {"name": name, "uid": job_uid}
    meta = metadata(owner, name, action.scope)
    meta["ownerReferences"] = [parent | {"controller": True}]
    # Kubernetes allows far fewer port names than Paceline does, so the user's names go in an annotation.
    meta["annotations"] = {PORTS: json.dumps({"": server.port, **server.ports})}
    return kinds.SERVICE.stub() | {
        "metadata": meta,
        "spec": {
            "clusterIP": "None",
            "publishNotReadyAddresses": True,
            "selector": {label: name},
            "ports": [
                {"name": f"tcp-{port}", "port": port}
                for port in sorted({server.port, *server.ports.values()})
            ],
        },
    }


def claim(owner: Resource, action: CreateVolume) -> Json:
    return kinds.CLAIM.stub() | {
        "metadata": metadata(owner, action.name, action.scope),
        "spec": claim_spec(action.size, action.storage_class, action.source, action.access_mode),
    }


def snapshot(owner: Resource, action: CreateSnapshot) -> Json:
    return kinds.SNAPSHOT.stub() | {
        "metadata": metadata(owner, action.name, action.scope),
        "spec": {
            "volumeSnapshotClassName": action.snapshot_class,
            "source": {"persistentVolumeClaimName": action.volume},
        },
    }


def benchmark(owner: Resource, action: CreateBenchmark) -> Json:
    return kinds.BENCHMARK.stub() | {
        "metadata": metadata(owner, action.name, action.scope),
        "spec": action.spec,
    }


def sdk_config_map(owner: Resource) -> Json:
    archive = sdk_archive.sdk_archive()
    name = child_name(owner, 0, f"sdk-{hashlib.sha256(archive).hexdigest()[:8]}")
    return kinds.CONFIG_MAP.stub() | {
        "metadata": metadata(owner, name, SDK_SCOPE),
        "immutable": True,
        "binaryData": {sdk_archive.FILE: base64.b64encode(archive).decode()},
    }


def event(owner: Resource, action: RecordEvent, now: float) -> Json:
    moment = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    subject = {"kind": owner.kind, "namespace": owner.namespace, "name": owner.name, "uid": owner.uid}
    return kinds.EVENT.stub() | {
        "metadata": {"name": f"{owner.name[:200].rstrip('.-')}.{int(now * 1e9):x}"},
        "involvedObject": {"apiVersion": API_VERSION, **subject},
        "type": "Warning" if action.warning else "Normal",
        "reason": action.reason,
        "message": action.message[:1000],
        "source": {"component": "paceline"},
        "firstTimestamp": moment,
        "lastTimestamp": moment,
        "count": 1,
    }
