"""Storing a resource's blobs on a cluster, within the namespace's cap. Every step can be repeated."""

import asyncio
import contextlib
from collections.abc import Iterator, Mapping

from paceline.api.base import Json
from paceline.client.protocol import Rejected
from paceline.engine.core.blobs import BlobRef, named_blobs
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kinds import CONFIG_MAP
from paceline.kube.resources.blob_config_maps import (
    BLOB,
    BYTES,
    CAP,
    HOLDER,
    config_maps,
    number_in,
    over_cap_message,
)
from paceline.kube.resources.blob_reads import list_metadata
from paceline.kube.resources.metadata import OWNER

_CAP_POLL, _CAP_POLLS = 0.1, 100


class BlobUpload:
    """Uploads those of `blobs` that the resource's manifest names."""

    def __init__(self, api: Api, namespace: str, resource: Json, blobs: Mapping[str, bytes]) -> None:
        self._api = api
        self._namespace = namespace
        self._resource = resource | {"metadata": {"name": resource["metadata"]["name"]}}
        named = named_blobs(resource["kind"], resource["spec"])
        self._blobs = {ref: blobs[ref.sha256] for ref in named if ref.sha256 in blobs}

    async def store(self) -> None:
        """Only what is missing or differs is written. No content is written before the cap is checked."""
        for ref, content in self._blobs.items():
            index, *parts = config_maps(self._resource, content)
            await self._ensure(index)
            if len(await self._existing(index)) <= len(parts):
                await self._check_cap(ref, index, parts)
            for part in parts:
                await self._ensure(part)

    async def confirm(self) -> None:
        """For after the resource is written: until then, the operator may have collected an old copy."""
        for content in self._blobs.values():
            wanted = config_maps(self._resource, content)
            existing = await self._existing(wanted[0])
            for each in wanted:
                if each["metadata"]["name"] not in existing:
                    await self._ensure(each)

    async def _existing(self, index: Json) -> set[str]:
        selector = ",".join(f"{label}={index['metadata']['labels'][label]}" for label in (BLOB, HOLDER))
        return {each["metadata"]["name"] for each in await self._list(selector)}

    async def _ensure(self, wanted: Json) -> None:
        name = wanted["metadata"]["name"]
        if found := await self._api.get(CONFIG_MAP, self._namespace, name):
            labels, ours = found["metadata"].get("labels") or {}, wanted["metadata"]["labels"]
            # Helm puts its own name into the managed-by label.
            same_labels = all(labels.get(each) == ours[each] for each in ours if "managed-by" not in each)
            if same_labels and found.get("binaryData") == wanted.get("binaryData"):
                return
            await self._delete(name)
        with _ignoring(409):
            await self._api.create(CONFIG_MAP, self._namespace, wanted)

    async def _check_cap(self, ref: BlobRef, index: Json, parts: list[Json]) -> None:
        """The resource's earlier blobs do not count, since this one replaces them."""
        cap, holder = await self._cap(), index["metadata"]["labels"][HOLDER]
        indexes = [each for each in await self._list(BYTES) if each["metadata"]["name"] != CAP]
        others = sum(
            number_in(each, BYTES) for each in indexes if each["metadata"]["labels"].get(HOLDER) != holder
        )
        if cap and others + ref.size > cap:
            for each in (*parts, index):
                await self._delete(each["metadata"]["name"])
            what = f"the bundle of the {self._resource['kind']} {self._resource['metadata']['name']}"
            raise Rejected(over_cap_message(what, ref.size, others, cap, self._namespace))

    async def _cap(self) -> int:
        """The operator publishes it when it sees an index. If it is away, it checks the cap later itself."""
        for _ in range(_CAP_POLLS):
            if published := await self._list(f"{OWNER}={CAP}"):
                return number_in(published[0], BYTES)
            await asyncio.sleep(_CAP_POLL)
        return 0

    async def _list(self, selector: str) -> list[Json]:
        return await list_metadata(self._api, self._namespace, selector)

    async def _delete(self, name: str) -> None:
        with _ignoring(404):
            await self._api.request("DELETE", CONFIG_MAP.path(self._namespace, name))


@contextlib.contextmanager
def _ignoring(status: int) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != status:
            raise
