"""Brings the store's Benchmarks up to a given resourceVersion, by reading only what has changed.

The watches that feed the store cannot prove that it is complete: kopf hands on each object's events
separately, and starts again from a list after a gap. A single watch request is in order and has no gaps. So
this remembers a version up to which the store is complete, and watches from there until it has reached the
wanted version. Whenever that fails it lists instead, which costs more and proves the same.
"""

import asyncio
import contextlib
import json
from collections import defaultdict
from collections.abc import AsyncGenerator

from paceline.api.base import Json
from paceline.engine.core.state import ObjectRef, Resource
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kinds import BENCHMARK, ONLY_METADATA
from paceline.kube.informer.store import Store, version_of

_EVENTS_OF_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
# The API server sends a bookmark about 2 s before a watch's timeout.
_WATCH_SECONDS = 3
# Listing this many is quicker than waiting for that bookmark.
FEW = 50


class CatchUp:
    """Knows, for each namespace or for all (None), up to which version the store has missed nothing."""

    def __init__(self, api: Api, store: Store) -> None:
        self._api = api
        self._store = store
        self._complete: dict[str | None, int] = {}
        self._locks: defaultdict[str | None, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def reach(self, namespace: str | None, asker: Resource, version: int) -> None:
        """Afterwards the store has every write to these Benchmarks up to `version`, which is the asker's."""
        async with self._locks[namespace]:
            since, found = self._complete.get(namespace), None
            if since is not None and since >= version:
                return
            # Only a watch that includes the asker is sure to have an event of that version.
            if since and (namespace in (None, asker.namespace) or self._store.size(namespace or "") > FEW):
                with contextlib.suppress(ApiError, ValueError):
                    found = await self._watch(namespace, since, version)
            reached, changed = found or await self._list(namespace)
            for body in changed:
                ref = ObjectRef("Benchmark", body["metadata"]["namespace"], body["metadata"]["name"])
                if self._store.version(ref) < version_of(body):
                    await self._store.refresh(BENCHMARK, ref.namespace, ref.name)
            self._complete[namespace] = reached

    async def _watch(self, namespace: str | None, since: int, version: int) -> tuple[int, list[Json]] | None:
        """The version that it reached, and the metadata of what changed. None if it ended before that."""
        changed: dict[str, Json] = {}
        async with contextlib.aclosing(self._events(namespace, since)) as events:
            async for event in events:
                kind, body = event["type"], event["object"]
                if kind == "ERROR":  # usually, the API server no longer has the changes since that version
                    break
                if kind == "DELETED":
                    changed.pop(body["metadata"]["uid"], None)
                    self._store.drop(BENCHMARK, body)
                elif kind != "BOOKMARK":
                    changed[body["metadata"]["uid"]] = body
                if version_of(body) >= version:
                    return version_of(body), list(changed.values())
        return None

    async def _events(self, namespace: str | None, since: int) -> AsyncGenerator[Json, None]:
        query = {
            "watch": "true",
            "resourceVersion": str(since),
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(_WATCH_SECONDS),
        }
        path = BENCHMARK.path(namespace)
        async with self._api.stream(path, query, _EVENTS_OF_METADATA, 2 * _WATCH_SECONDS) as lines:
            async for line in lines:
                yield json.loads(line)

    async def _list(self, namespace: str | None) -> tuple[int, list[Json]]:
        listed = json.loads(await self._api.request("GET", BENCHMARK.path(namespace), accept=ONLY_METADATA))
        return version_of(listed), listed["items"] or []
