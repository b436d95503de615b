"""Whether a blob is ready for workers: complete, within the namespace's cap, and true to its digest."""

import hashlib
from collections import OrderedDict

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.engine.core.blobs import BlobRef
from paceline.engine.core.causes import Cause
from paceline.kube.apiclient.client import Api
from paceline.kube.informer.store import Store, version_of
from paceline.kube.resources.blob_config_maps import (
    BLOB,
    BYTES,
    StoredBlob,
    blob_label,
    number_in,
    over_cap_message,
)
from paceline.kube.resources.blob_reads import find_copies, read_parts

_REMEMBERED = 1000
_UPLOAD = "run `paceline run --cluster`, or apply the whole output of `paceline render`"


class BlobChecks:
    """Checks blobs before workers use them.

    It reads a blob one part at a time, and only once. Later checks cost one list of metadata.
    """

    def __init__(self, api: Api, store: Store, cap: int | None) -> None:
        self._api = api
        self._store = store
        self._cap = cap
        self._digests: OrderedDict[tuple[str, ...], str] = OrderedDict()
        """The digests already computed, by the UIDs and versions of the parts that were read."""

    async def check(self, namespace: str, blob: BlobRef) -> Cause | None:
        copies = await find_copies(self._api, namespace, blob.sha256)
        complete = [copy for copy in copies if copy.complete]
        if not complete:
            return Cause(Reason.BLOB_MISSING, f"{blob} {_what_is_missing(copies, namespace)}: {_UPLOAD}")
        for copy in sorted(complete, key=lambda each: _age_order(each.index or {})):
            if await self._digest(namespace, copy) == blob.sha256:
                return self._over_cap(namespace, blob, copy.index or {})
        delete = f"kubectl delete configmaps -n {namespace} -l {BLOB}={blob_label(blob.sha256)}"
        return Cause(
            Reason.BLOB_DAMAGED,
            f"{blob} is damaged, since its parts do not match its SHA-256: run `paceline run --cluster`, "
            f"or run `{delete}` and apply the output of `paceline render` again",
        )

    async def _digest(self, namespace: str, copy: StoredBlob) -> str:
        key = tuple(f"{part['metadata']['uid']}/{version_of(part)}" for part in copy.in_order())
        if key not in self._digests:
            running = hashlib.sha256()
            async for part in read_parts(self._api, namespace, copy):
                running.update(part)
            self._digests[key] = running.hexdigest()
            if len(self._digests) > _REMEMBERED:
                self._digests.popitem(last=False)
        return self._digests[key]

    def _over_cap(self, namespace: str, blob: BlobRef, index: Json) -> Cause | None:
        """Only older blobs count, so a new upload never stops a resource that worked before."""
        older = sum(
            number_in(each, BYTES)
            for each in self._store.blob_indexes(namespace)
            if each["metadata"]["name"] != index["metadata"]["name"] and _age_order(each) < _age_order(index)
        )
        if self._cap and older + blob.size > self._cap:
            message = over_cap_message(str(blob), blob.size, older, self._cap, namespace)
            return Cause(Reason.BLOB_CAP_EXCEEDED, message)
        return None


def _age_order(index: Json) -> tuple[str, int]:
    return index["metadata"].get("creationTimestamp", ""), version_of(index)


def _what_is_missing(copies: list[StoredBlob], namespace: str) -> str:
    if not copies:
        return f"is not in the namespace {namespace}"
    best = max(copies, key=lambda copy: len(copy.parts))
    if best.index is None:
        return "is incomplete, since the ConfigMap that lists its parts is missing"
    return f"is incomplete, with {len(best.parts)} of its {best.expected_parts} parts"
