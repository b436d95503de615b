"""Builds a pod's volumes and volume mounts from a task's mounts."""

import re

from paceline.api.base import GROUP, Json
from paceline.api.spec.datacache import AccessMode
from paceline.api.spec.pod import RESERVED_PATH
from paceline.api.status.clones import Source
from paceline.engine.cache.clones import entry_access
from paceline.engine.core.naming import digest
from paceline.engine.tasks.specs import Mount
from paceline.kube.apiclient.kinds import SNAPSHOT


def claim_spec(size: int, storage_class: str | None, source: Source | None, access_mode: AccessMode) -> Json:
    """A claim gets one access mode, because the CSI attacher refuses ReadWriteOnce with ReadOnlyMany."""
    spec: Json = {
        "accessModes": [access_mode],
        "resources": {"requests": {"storage": _quantity(size)}},
    }
    if storage_class:
        spec["storageClassName"] = storage_class
    if source and source.strategy == "Snapshot":
        group = SNAPSHOT.api_version.partition("/")[0]
        spec["dataSource"] = {"apiGroup": group, "kind": SNAPSHOT.name, "name": source.snapshot}
    elif source and source.strategy == "Clone":
        spec["dataSource"] = {"kind": "PersistentVolumeClaim", "name": source.volume}
    return spec


def volumes(mounts: tuple[Mount, ...]) -> list[Json]:
    found: list[Json] = []
    for position, mount in enumerate(mounts):
        volume: Json = {}
        if mount.volume:
            volume["persistentVolumeClaim"] = {"claimName": mount.volume, "readOnly": mount.read_only}
        elif source := mount.source:
            template = {"spec": claim_spec(source.size, source.storage_class, source, "ReadWriteOnce")}
            volume["ephemeral"] = {"volumeClaimTemplate": template}
        else:
            volume["emptyDir"] = {}
        found += [{"name": name, **volume} for name in _folders(position, mount)]
    for claim, name in _sources(mounts).items():
        # The claim itself is read-only, so that fsGroup does not rewrite the modes of the entry's files.
        found.append({"name": name, "persistentVolumeClaim": {"claimName": claim, "readOnly": True}})
    return found


def sdk_mounts(mounts: tuple[Mount, ...]) -> list[Json]:
    """The SDK mounts whole volumes, since it checks each against the manifest that is stored in it."""
    found, sources = [], _sources(mounts)
    for position, mount in enumerate(mounts):
        found += [
            {"name": name, "mountPath": path, "readOnly": mount.read_only and not mount.copied}
            for name, path in _folders(position, mount).items()
        ]
        if mount.source and mount.copied:
            path = f"{RESERVED_PATH}/sources/{mount.name}"
            found.append({"name": sources[mount.source.volume], "mountPath": path, "readOnly": True})
    return found


def program_mounts(mounts: tuple[Mount, ...]) -> list[Json]:
    """A program mounts only a volume's `data/`.

    The gate creates that directory first, because one that the kubelet creates would belong to root.
    """
    return [
        {"name": _name(position), "mountPath": path, "subPath": "data", "readOnly": mount.read_only}
        for position, mount in enumerate(mounts)
        for path in (f"{RESERVED_PATH}/volumes/{mount.name}/data", mount.mount_path)
        if path
    ]


def colocation_labels(mounts: tuple[Mount, ...]) -> dict[str, str]:
    """A label for each claim that only one node can mount. Pod affinity keeps its pods on one node."""
    claims = [
        mount.volume
        for mount in mounts
        if mount.volume and mount.access_mode == "ReadWriteOnce" and not mount.filling
    ]
    claims += [
        mount.source.volume
        for mount in mounts
        if mount.source and mount.copied and entry_access(mount.source) == "ReadWriteOnce"
    ]
    return {f"{GROUP}/mounts-{digest(claim)[:16]}": "true" for claim in claims}


def mount_position(volume: str) -> int | None:
    """The position among its task's mounts of the pod's volume with this name, if it is one of ours."""
    match = re.fullmatch(r"paceline-(0|[1-9][0-9]*)(-[0-9]+)?", volume)
    return int(match[1]) if match else None


def _folders(position: int, mount: Mount) -> dict[str, str]:
    """The path of each volume that a pod has for this mount, by the volume's name."""
    return {
        _name(position) + (f"-{clone}" if clone else ""): f"{RESERVED_PATH}/{folder}"
        for clone, folder in enumerate(mount.folders)
    }


def _name(position: int) -> str:
    return f"paceline-{position}"


def _sources(mounts: tuple[Mount, ...]) -> dict[str, str]:
    """Names one volume for each distinct claim, because the kubelet hangs on a pod that lists one twice."""
    claims = dict.fromkeys(mount.source.volume for mount in mounts if mount.source and mount.copied)
    return {claim: f"paceline-source-{position}" for position, claim in enumerate(claims)}


def _quantity(size: int) -> str:
    unit, name = next(
        (1024**power, name) for power, name in ((3, "Gi"), (2, "Mi"), (0, "")) if size % 1024**power == 0
    )
    return f"{size // unit}{name}"
