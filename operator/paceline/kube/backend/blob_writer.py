"""Stores a record of blobs, such as a round's artifacts, within the namespace's cap."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.coordinator.keyed_semaphore import KeyedSemaphore
from paceline.engine.core.actions import WriteBlobs
from paceline.engine.core.causes import Cause
from paceline.engine.core.state import Resource
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kinds import CONFIG_MAP, ApiResource
from paceline.kube.backend.creation_refused import CreationRefused
from paceline.kube.informer.store import Store
from paceline.kube.resources.blob_config_maps import BLOB, BYTES, number_in
from paceline.kube.resources.blob_records import index_config_map, part_config_maps, size_of

Create = Callable[[Resource, ApiResource, Json], Awaitable[Json]]
# Kubernetes credits a deleted object to its quota a moment later, and the operator may not read quotas.
_QUOTA_LAG = 3.0


class BlobWriter:
    """Every step can be repeated. The cap is checked against the informer's store, so it costs no request."""

    def __init__(self, api: Api, store: Store, cap: int | None, create: Create) -> None:
        self._api = api
        self._store = store
        self._cap = cap
        self._create = create
        self._taking_room = KeyedSemaphore(1)

    async def write(self, owner: Resource, action: WriteBlobs) -> None:
        """Raises CreationRefused if the cap, a quota or a policy does not allow it."""
        # The index takes the room, so two runs must not both check for it before either has made theirs.
        async with self._taking_room.held(owner.namespace):
            if cause := self._lack_of_room(owner.namespace, action):
                raise CreationRefused(cause)
            index = await self._create(owner, CONFIG_MAP, index_config_map(owner, action))
        created = [index["metadata"]["name"]]
        try:
            for part in part_config_maps(index, action):
                await self._create(owner, CONFIG_MAP, part)
                created.append(part["metadata"]["name"])
        except CreationRefused as refused:
            if not refused.cause.outage:
                await self._take_back(owner, created)
            raise

    async def _take_back(self, owner: Resource, names: list[str]) -> None:
        """The parts may have filled a quota, in which the run's figures still need room."""
        for name in reversed(names):
            with contextlib.suppress(ApiError):  # what is left goes with the run
                await self._api.request("DELETE", CONFIG_MAP.path(owner.namespace, name))
        await self._store.refresh(CONFIG_MAP, owner.namespace, names[0], owner.uid)
        await asyncio.sleep(_QUOTA_LAG)

    def _lack_of_room(self, namespace: str, action: WriteBlobs) -> Cause | None:
        """Artifacts pile up with every run, so they get only half of the cap, to leave room for bundles."""
        indexes = self._store.blob_indexes(namespace)
        if not self._cap or any(each["metadata"]["name"] == action.name for each in indexes):
            return None
        taken = sum(number_in(each, BYTES) for each in indexes)
        artifacts = sum(number_in(each, BYTES) for each in indexes if BLOB not in each["metadata"]["labels"])
        size, room = size_of(action), max(min(self._cap - taken, self._cap // 2 - artifacts), 0)
        if size <= room:
            return None
        message = f"they have {size:,} bytes, and the namespace {namespace} has room for {room:,} more"
        advice = "delete resources, lower their historyLimit, or raise the chart's blobs.namespaceCap"
        return Cause(Reason.BLOB_CAP_EXCEEDED, message, advice=advice)
