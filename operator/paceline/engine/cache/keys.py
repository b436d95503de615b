"""Computing the key of a cache entry.

Users' stored data is found by its key, so the same spec must always give the same one. Test vectors hold
that.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from paceline.api.base import Json
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.pod import Pod

_SHOWN = 64


def canonical(value: Any) -> str:
    """JSON with sorted keys, no spaces, only ASCII, and whole numbers as integers."""
    return json.dumps(_plain(value), sort_keys=True, separators=(",", ":"), allow_nan=False)


def key_of(identity: Json) -> str:
    """The SHA-256 of the canonical JSON."""
    return hashlib.sha256(canonical(identity).encode()).hexdigest()


def identity_of(spec: DataCacheSpec, identifying: Json, inputs: Mapping[str, str]) -> Json:
    """Everything that identifies an entry, by its dotted name. Unset fields are left out, so new ones change
    no key."""
    identity: Json = {"version": spec.version}
    if generator := spec.generator:
        identity |= {
            "generator.image": generator.image,
            "generator.command": generator.command,
            "generator.module": generator.module,
            "generator.requirements": sorted(generator.requirements),
            "generator.bundle": generator.bundle and f"sha256:{generator.bundle.content_sha256}",
            **_of_pod("generator", generator.pod),
        }
        for path, text in generator.files.items():
            identity[f"generator.files.{path}"] = "sha256:" + hashlib.sha256(text.encode()).hexdigest()
    if system := spec.system:
        identity |= {
            "system": True,
            "system.replicas": system.replicas if len(system.members) > 1 else None,
            "system.image": system.image,
            "system.command": system.command,
            "system.args": system.args,
            "system.mountPath": system.mount_path,
            "system.local.command": system.local.command,
            "system.local.initCommand": system.local.init_command,
            "system.local.user": system.local.user,
            **_of_pod("system", system.pod, system.mount_path),
        }
    identity = {name: value for name, value in identity.items() if value not in (None, [], {})}
    if spec.mode == "Shared":
        return identity | {"mode": "Shared"}
    identity |= {f"inputs.{name}": key for name, key in inputs.items()}
    return identity | {f"parameters.{name}": value for name, value in identifying.items()}


def shown(identity: Json) -> dict[str, str]:
    """An identity as the status shows it: long values, and environment variables, which may be secret, are
    hashed."""
    texts = {name: canonical(value) for name, value in sorted(identity.items())}
    return {
        name: text
        if len(text) <= _SHOWN and not name.startswith(("generator.env", "system.env"))
        else "#" + hashlib.sha256(text.encode()).hexdigest()[:12]
        for name, text in texts.items()
    }


def for_status(value: Any) -> Any:
    """Turn integers of more than 64 bits into text, since the API server would round them."""
    if isinstance(value, dict):
        return {key: for_status(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_status(item) for item in value]
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def differences(new: Mapping[str, str], old: Mapping[str, str]) -> list[str]:
    """Describe how two identities from `shown` differ, to explain a miss."""
    found = []
    for name in sorted(new.keys() | old.keys()):
        now, before = new.get(name, "unset"), old.get(name, "unset")
        if now != before:
            hashed = now.startswith("#") or before.startswith("#")
            found.append(f"{name} differs" if hashed else f"{name} is {now}, not {before}")
    return found


def _of_pod(prefix: str, pod: Pod, data_path: str | None = None) -> Json:
    user = ((pod.security_context or {}) | (pod.container_security_context or {})).get("runAsUser")
    return {
        f"{prefix}.env": {
            variable.name: variable.value_from or variable.value or "" for variable in pod.env or ()
        },
        f"{prefix}.envFrom": pod.env_from,
        f"{prefix}.runAsUser": user,
        **{f"{prefix}.volumes.{name}": volume for name, volume in _volumes(pod, data_path).items()},
    }


def _volumes(pod: Pod, data_path: str | None) -> Json:
    """The pod's volumes with their mounts. An emptyDir has no data, so it counts only if it hides the
    entry's."""
    found = {}
    for volume in pod.volumes or ():
        name = volume.get("name")
        mounts = sorted((each for each in pod.volume_mounts or () if each.get("name") == name), key=canonical)
        paths = (f"{each.get('mountPath')}/" for each in mounts)
        covers_data = data_path and any(path.startswith(f"{data_path.rstrip('/')}/") for path in paths)
        if covers_data or volume.keys() - {"name", "emptyDir"}:
            found[str(name)] = {"volume": volume, "mounts": mounts}
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
