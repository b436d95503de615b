"""A blob as immutable ConfigMaps: an index that has no content, and the parts that have.

Only the index has the label that the operator's informer selects by. So the operator learns of every blob
without a request of its own, and its watches never carry a blob's bytes. Everything is found by labels,
since kustomize may change names. No ConfigMap has an owner reference, because `paceline render` cannot know
a UID. `kube/backend/blob_collector.py` deletes them instead.

This module needs no Kubernetes client, so `paceline render` works without the `cluster` extra.
"""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from paceline.api.base import GROUP, Json
from paceline.engine.core.blobs import named_blobs
from paceline.engine.core.naming import digest, slug
from paceline.kube.apiclient.kinds import CONFIG_MAP
from paceline.kube.resources.metadata import OWNER

BLOB = f"{GROUP}/blob"
HOLDER = f"{GROUP}/blob-of"
PART = f"{GROUP}/blob-part"
PARTS = f"{GROUP}/blob-parts"
BYTES = f"{GROUP}/blob-bytes"
INDEXES = "blobs"
"""Every index has this in its owner label, in place of a UID."""
CAP = "paceline-blob-cap"
"""The name and the owner label of the ConfigMap in which the operator tells the CLI a namespace's cap."""
PART_BYTES = 900 * 1024

# A tool that pruned a superseded blob at once would take it from a run in flight.
_NOT_PRUNED = {
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
    "argocd.argoproj.io/sync-options": "Prune=false,ServerSideApply=true",
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
}


def blob_label(sha256: str) -> str:
    """A label's value has at most 63 characters, one fewer than a digest."""
    return sha256[:40]


def holder_label(kind: str, name: str) -> str:
    """Stands for the top-level resource that a blob is stored for."""
    return f"{slug(name, 30)}-{digest([kind, name])[:8]}".lstrip("-")


def blob_manifests(resource: Json, blobs: Mapping[str, bytes]) -> list[Json]:
    """The ConfigMaps of those of `blobs`, by SHA-256, that this resource's manifest names.

    They may be applied in any order. Applied before the resource, they spare its run a wait.
    """
    named = named_blobs(resource["kind"], resource.get("spec") or {})
    return [each for ref in named if ref.sha256 in blobs for each in config_maps(resource, blobs[ref.sha256])]


def config_maps(resource: Json, content: bytes) -> list[Json]:
    """The index comes first, so that the operator knows of an upload that stops halfway."""
    meta, sha256 = resource["metadata"], hashlib.sha256(content).hexdigest()
    holder, starts = holder_label(resource["kind"], meta["name"]), range(0, len(content), PART_BYTES)

    def config_map(suffix: str, labels: dict[str, str]) -> Json:
        common = {"app.kubernetes.io/managed-by": "paceline", BLOB: blob_label(sha256), HOLDER: holder}
        metadata = {
            "name": f"{holder}-blob-{sha256[:12]}{suffix}",
            **({"namespace": meta["namespace"]} if meta.get("namespace") else {}),
            "labels": common | labels,
            "annotations": dict(_NOT_PRUNED),
        }
        return CONFIG_MAP.stub() | {"metadata": metadata, "immutable": True}

    parts = [
        config_map(f"-{number}", {PART: str(number)})
        | {"binaryData": {"part": base64.b64encode(content[start : start + PART_BYTES]).decode()}}
        for number, start in enumerate(starts)
    ]
    return [config_map("", {OWNER: INDEXES, PARTS: str(len(parts)), BYTES: str(len(content))}), *parts]


def content_of(part: Json) -> bytes:
    return base64.b64decode((part.get("binaryData") or {}).get("part", ""))


def number_in(config_map: Json, label: str) -> int:
    """0 if the label is missing or was edited into something else."""
    text = config_map["metadata"]["labels"].get(label, "")
    return int(text) if text.isdecimal() else 0


@dataclass
class StoredBlob:
    """The ConfigMaps that exist of one resource's copy of a blob."""

    index: Json | None = None
    parts: dict[int, Json] = field(default_factory=dict)

    @property
    def expected_parts(self) -> int:
        return number_in(self.index, PARTS) if self.index else 0

    @property
    def complete(self) -> bool:
        numbers = sorted(self.parts)
        return bool(self.index) and len(numbers) == self.expected_parts and numbers == [*range(len(numbers))]

    def in_order(self) -> list[Json]:
        return [part for _, part in sorted(self.parts.items())]


def stored_blobs(listed: Iterable[Json]) -> dict[tuple[str, str], StoredBlob]:
    """By the blob's label and the holder's. Other objects in the list are ignored."""
    found: dict[tuple[str, str], StoredBlob] = {}
    for each in listed:
        labels = each["metadata"].get("labels") or {}
        if BLOB in labels:
            blob = found.setdefault((labels[BLOB], labels.get(HOLDER, "")), StoredBlob())
            if PART in labels:
                blob.parts[number_in(each, PART)] = each
            else:
                blob.index = each
    return found


def cap_config_map(cap: int) -> Json:
    labels = {"app.kubernetes.io/managed-by": "paceline", OWNER: CAP, BYTES: str(cap)}
    return CONFIG_MAP.stub() | {"metadata": {"name": CAP, "labels": labels}, "immutable": True}


def over_cap_message(what: str, size: int, others: int, cap: int, namespace: str) -> str:
    def shown(amount: int) -> str:
        return f"{amount / 2**20:.1f} MiB" if amount >= 2**20 else f"{amount:,} bytes"

    return (
        f"{what} has {shown(size)}, and other blobs take {shown(others)} of the {shown(cap)} that the "
        f"namespace {namespace} may keep: include less, delete resources that have bundles or artifacts, "
        "or raise the chart's blobs.namespaceCap"
    )
