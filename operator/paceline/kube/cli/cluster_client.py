"""The CLI's client for a cluster: it writes resources, and reads their statuses, records and logs."""

import asyncio
import contextlib
import functools
import secrets
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

from paceline.api.base import Json
from paceline.client.protocol import LIVE_LOG_BYTES, Blobs, ClientError, Logs, Rejected, is_wanted
from paceline.engine.benchmark.reconcile import hash_of
from paceline.engine.core.damaged_records import Record
from paceline.engine.core.state import Files, Kind, Resource
from paceline.engine.suite.triggers import suite_hash
from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kubeconfig import connect
from paceline.kube.apiclient.outages import Outages
from paceline.kube.resources import pod_status
from paceline.kube.resources.configmap_records import read_record
from paceline.kube.resources.metadata import OWNER, SCOPE, TASK, as_resource
from paceline.kube.resources.pod_logs import tails

_OPERATOR_TIMEOUT = 60.0
_HASHES = {"Benchmark": hash_of, "BenchmarkSuite": suite_hash}

P = ParamSpec("P")
T = TypeVar("T")
_Method = Callable[Concatenate["ClusterClient", P], Coroutine[Any, Any, T]]


def _retried_in_outages(method: _Method[P, T]) -> _Method[P, T]:
    """Retries the method until an outage is over. Every request of a ClusterClient is retried this way."""

    @functools.wraps(method)
    async def repeated(client: "ClusterClient", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await client._outages.wait_out(lambda: method(client, *arguments, **options))

    return repeated


class ClusterClient:
    """Implements the CLI's Client for one namespace. The operator does the work, and this polls it."""

    def __init__(self, api: Api, namespace: str, tell: Callable[[str], None] = lambda _: None) -> None:
        """`tell` shows a message to the user while the API server is unreachable."""
        self._outages = Outages(tell)
        self._api = api
        self._namespace = namespace
        self._creations: set[asyncio.Task[Json]] = set()

    @property
    def namespace(self) -> str:
        return self._namespace

    async def put(self, manifest: Json, blobs: Blobs | None = None) -> None:
        async with self._with_blobs(manifest, blobs):
            await self._replace(manifest)

    async def start(self, manifest: Json, parameters: Files | None = None, blobs: Blobs | None = None) -> int:
        async with self._with_blobs(manifest, blobs):
            return await self._start(manifest, parameters)

    @_retried_in_outages
    async def blob(self, sha256: str) -> bytes | None:
        from paceline.kube.resources.blob_reads import read_blob

        return await read_blob(self._api, self._namespace, sha256)

    @contextlib.asynccontextmanager
    async def _with_blobs(self, manifest: Json, blobs: Blobs | None) -> AsyncIterator[None]:
        """The blobs are stored first, so a refused upload leaves the resource and its run as they were."""
        if not blobs or manifest["kind"] not in kinds.RESOURCES:
            yield
            return
        from paceline.kube.cli.blob_upload import BlobUpload

        upload = BlobUpload(self._api, self._namespace, manifest, blobs)
        await self._outages.wait_out(upload.store)
        yield
        await self._outages.wait_out(upload.confirm)

    async def _start(self, manifest: Json, parameters: Files | None) -> int:
        spec = manifest["spec"] | {"runId": f"cli-{secrets.token_hex(6)}"}
        body = manifest | {"spec": spec}
        if spec.get("schedule"):
            # The first runId that the operator sees on a scheduled suite starts nothing.
            found = await self.get("BenchmarkSuite", manifest["metadata"]["name"])
            if not found or found.status.get("observedGeneration", -1) < 0:
                await self._await_status(found or as_resource(await self._replace(manifest)), lambda _: True)
        stored = await (self._replace_with(body, parameters) if parameters else self._replace(body))
        ours = _HASHES[stored["kind"]](stored["spec"])
        started = await self._await_status(as_resource(stored), lambda status: status.get("specHash") == ours)
        return int(started["run"])

    async def _await_status(self, stored: Resource, holds: Callable[[Json], bool]) -> Json:
        kind, hashed, since = stored.kind, _HASHES[stored.kind], asyncio.get_running_loop().time()
        while (now := await self.get(kind, stored.name)) and hashed(now.spec) == hashed(stored.spec):
            observed = now.status.get("observedGeneration", -1) >= stored.generation
            if observed and holds(now.status):
                return now.status
            if not observed and self._outages.seconds_without_one(since) > _OPERATOR_TIMEOUT:
                raise ClientError(
                    f"no operator has picked up the {kind} {stored.name}: check that it is running"
                )
            await self.changed()
        raise ClientError(f"the {kind} {stored.name} was changed or deleted before its run started")

    @_retried_in_outages
    async def get(self, kind: Kind, name: str) -> Resource | None:
        found = await self._api.get(kinds.RESOURCES[kind], self._namespace, name)
        return as_resource(found) if found else None

    async def data_caches(self) -> list[Resource]:
        return [as_resource(body) for body in await self._list(kinds.DATA_CACHE)]

    async def benchmarks(self, name: str | None = None) -> list[Resource]:
        if name:
            return list(filter(None, [await self.get("Benchmark", name)]))
        return [as_resource(body) for body in await self._list(kinds.BENCHMARK)]

    async def suites(self) -> list[Resource]:
        return [as_resource(body) for body in await self._list(kinds.SUITE)]

    async def annotate(self, cache: str, annotations: Mapping[str, str | None]) -> None:
        patch = {"metadata": {"annotations": dict(annotations)}}
        await self._patch(kinds.DATA_CACHE, cache, patch)

    async def cancel(self, kind: Kind, name: str, run: int) -> None:
        await self._patch(kinds.RESOURCES[kind], name, {"spec": {"cancel": run}})

    @_retried_in_outages
    async def record(self, owner: Resource, name: str) -> Record | None:
        return await read_record(self._api, self._namespace, name, owner.uid)

    @_retried_in_outages
    async def blobs(self, owner: Resource, record: str) -> Blobs:
        from paceline.kube.resources.blob_records import read_blobs

        return await read_blobs(self._api, self._namespace, record, owner.uid)

    async def records(self, owner: Resource, scope: str, suffix: str) -> dict[str, Files]:
        selector = f"{OWNER}={owner.uid},{SCOPE}={scope}"
        listed = await self._list(kinds.CONFIG_MAP, labelSelector=selector)
        names = [name for each in listed if (name := each["metadata"]["name"]).endswith(suffix)]
        return {name: files for name in names if (files := await self.record(owner, name)) is not None}

    @_retried_in_outages
    async def live_logs(self, owner: Resource, tasks: Sequence[str], worker: int | None) -> Logs:
        logs = {}
        for task in tasks:
            selector = f"{OWNER}={owner.uid},{TASK}={task}"
            pods = await self._api.list(kinds.POD, owner.namespace, labelSelector=selector)
            wanted = (pod for pod in pods if is_wanted(pod_status.index_of(pod), worker))
            logs[task] = await tails(self._api, wanted, LIVE_LOG_BYTES, insist=True)
        return logs

    @_retried_in_outages
    async def config_map(self, name: str) -> Files | None:
        found = await self._api.get(kinds.CONFIG_MAP, self._namespace, name)
        return found and dict(found.get("data") or {})

    async def remove(self, kind: Kind, name: str) -> None:
        """Waits for any interrupted creation first, which could otherwise take effect after the deletion."""
        await asyncio.gather(*self._creations, return_exceptions=True)
        await self._delete(kinds.RESOURCES[kind], name)

    async def remove_damaged_cache(self, name: str) -> None:
        """Does nothing: on a cluster a DataCache is the user's own object, and an edit can repair it."""

    async def settle(self) -> None:
        await self.changed()

    async def changed(self) -> None:
        await asyncio.sleep(0.25)

    async def _replace_with(self, benchmark: Json, parameters: Files) -> Json:
        """Writes a Benchmark together with the ConfigMap of parameters that it replays.

        The ConfigMap is created first so that the run finds it, and is then given the Benchmark as its owner.
        """
        name = benchmark["spec"]["parametersFrom"]
        await self._replace(kinds.CONFIG_MAP.stub() | {"metadata": {"name": name}, "data": dict(parameters)})
        try:
            stored = await self._replace(benchmark)
        except Rejected:
            await self._delete(kinds.CONFIG_MAP, name)
            raise
        owner = kinds.BENCHMARK.stub() | {field: stored["metadata"][field] for field in ("name", "uid")}
        await self._patch(kinds.CONFIG_MAP, name, {"metadata": {"ownerReferences": [owner]}})
        return stored

    @_retried_in_outages
    async def _list(self, /, kind: kinds.ApiResource, **query: str) -> list[Json]:
        return await self._api.list(kind, self._namespace, **query)

    @_retried_in_outages
    async def _patch(self, kind: kinds.ApiResource, name: str, patch: Json) -> None:
        await self._api.patch(kind, self._namespace, name, patch)

    @_retried_in_outages
    async def _delete(self, kind: kinds.ApiResource, name: str) -> None:
        try:
            await self._api.request("DELETE", kind.path(self._namespace, name))
        except ApiError as error:
            if error.status != 404:
                raise

    @_retried_in_outages
    async def _replace(self, manifest: Json) -> Json:
        """Replaces the whole spec, so that what runs is exactly what the files say.

        A retry writes the same runId, and so starts no second run.
        """
        kind = kinds.RESOURCES.get(manifest["kind"], kinds.CONFIG_MAP)
        given = manifest["metadata"]
        while True:
            old = await self._api.get(kind, self._namespace, given["name"])
            meta = (old["metadata"] if old else {"name": given["name"]}) | {"managedFields": None}
            for field in ("labels", "annotations"):
                meta[field] = (meta.get(field) or {}) | (given.get(field) or {})
            body = manifest | {"metadata": meta}
            try:
                if old:
                    return await self._api.json("PUT", kind.path(self._namespace, given["name"]), body)
                creation = asyncio.create_task(self._api.create(kind, self._namespace, body))
                self._creations.add(creation)
                creation.add_done_callback(self._creations.discard)
                return await asyncio.shield(creation)
            except ApiError as error:
                if error.status in (400, 413, 422):
                    raise Rejected(f"the cluster refused the {kind.name} {given['name']}: {error}") from None
                if error.status != 409:
                    raise


@contextlib.asynccontextmanager
async def cluster_client(
    context: str | None, namespace: str | None, tell: Callable[[str], None]
) -> AsyncIterator[ClusterClient]:
    """The first request is not retried, because a cluster that has never responded may not exist."""
    async with connect(context, namespace) as (api, namespace, host):
        await _check_installed(api, host)
        yield ClusterClient(api, namespace, tell)


async def _check_installed(api: Api, host: str) -> None:
    try:
        await api.json("GET", f"/apis/{kinds.BENCHMARK.api_version}")
    except (ValueError, TypeError):
        raise ClientError(
            f"what answers at {host} is not a Kubernetes API server: check the kubeconfig"
        ) from None
    except ApiError as error:
        if error.status == 404:
            raise ClientError(
                f"Paceline is not installed on the cluster at {host}: install its Helm chart"
            ) from None
        raise
