"""A record of blobs as ConfigMaps: an index that lists the blobs, and parts with their bytes end to end.

The index is an ordinary child of its resource, and is deleted with its scope. The parts belong to the index,
so Kubernetes deletes them after it. They lack the label that the operator's informer selects by, so its
watches never carry their bytes.
"""

import base64
import json
from collections.abc import Iterator

from paceline.api.base import Json
from paceline.engine.core.actions import WriteBlobs
from paceline.engine.core.state import Resource
from paceline.kube.apiclient.client import Api
from paceline.kube.apiclient.kinds import CONFIG_MAP
from paceline.kube.resources.blob_config_maps import BYTES, PART_BYTES, PARTS, content_of, number_in
from paceline.kube.resources.metadata import belongs_to, metadata

_SIZES = "sizes.json"


def size_of(action: WriteBlobs) -> int:
    return sum(map(len, action.blobs.values()))


def index_config_map(owner: Resource, action: WriteBlobs) -> Json:
    meta, size = metadata(owner, action.name, action.scope), size_of(action)
    meta["labels"] |= {BYTES: str(size), PARTS: str(len(range(0, size, PART_BYTES)))}
    sizes = {sha256: len(action.blobs[sha256]) for sha256 in sorted(action.blobs)}
    return CONFIG_MAP.stub() | {"metadata": meta, "immutable": True, "data": {_SIZES: json.dumps(sizes)}}


def part_config_maps(index: Json, action: WriteBlobs) -> Iterator[Json]:
    """`index` is the one that was created, with its UID."""
    content, meta = b"".join(action.blobs[sha256] for sha256 in sorted(action.blobs)), index["metadata"]
    reference = CONFIG_MAP.stub() | {"name": meta["name"], "uid": meta["uid"], "controller": True}
    for number, start in enumerate(range(0, len(content), PART_BYTES)):
        yield CONFIG_MAP.stub() | {
            "metadata": {
                "name": f"{meta['name']}-{number}",
                "namespace": meta["namespace"],
                "labels": {"app.kubernetes.io/managed-by": "paceline"},
                "ownerReferences": [reference],
            },
            "immutable": True,
            "binaryData": {"part": base64.b64encode(content[start : start + PART_BYTES]).decode()},
        }


async def read_blobs(api: Api, namespace: str, name: str, owner: str) -> dict[str, bytes]:
    """The blobs by SHA-256, unchecked. A missing part reads as zeros, so it costs only its own blobs."""
    index = await api.get(CONFIG_MAP, namespace, name)
    if index is None or not belongs_to(index, owner):
        return {}
    content = bytearray()
    for number in range(number_in(index, PARTS)):
        part = await api.get(CONFIG_MAP, namespace, f"{name}-{number}")
        content += content_of(part or {}).ljust(PART_BYTES, b"\0")
    blobs, start = {}, 0
    try:
        for sha256, size in json.loads(index["data"][_SIZES]).items():
            blobs[sha256], start = bytes(content[start : start + size]), start + size
    except (KeyError, ValueError, TypeError, AttributeError):  # the index was replaced by something else
        return {}
    return blobs
