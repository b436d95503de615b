"""A cluster as the CLI sees it."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

from paceline.api.base import Json
from paceline.engine.benchmark.lifecycle import hash_of
from paceline.engine.damage import Record
from paceline.engine.suite.triggers import suite_hash
from paceline.engine.world import Files, Kind, Resource
from paceline.kube import client, states
from paceline.kube.client import Api, ApiError
from paceline.kube.kubeconfig import connect
from paceline.kube.ownership import OWNER, SCOPE, TASK, as_resource
from paceline.kube.pod_logs import tails
from paceline.kube.records import read_record
from paceline.runtime.site import LIVE_LOG_BYTES, Logs, Rejected, SiteError, is_wanted

_OPERATOR_PATIENCE = 60.0
_OUTAGE_PATIENCE = 120.0
_HASHES = {"Benchmark": hash_of, "BenchmarkSuite": suite_hash}


class ClusterSite:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api = api
        self._namespace = namespace
        self._creations: set[asyncio.Task[Json]] = set()

    async def put(self, manifest: Json) -> None:
        await self._replace(manifest)

    async def start(self, manifest: Json, parameters: Files | None = None) -> int:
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
        kind, hashed, patience = stored.kind, _HASHES[stored.kind], time.monotonic() + _OPERATOR_PATIENCE
        while (now := await self.get(kind, stored.name)) and hashed(now.spec) == hashed(stored.spec):
            observed = now.status.get("observedGeneration", -1) >= stored.generation
            if observed and holds(now.status):
                return now.status
            if not observed and time.monotonic() > patience:
                raise SiteError(
                    f"no operator has picked up the {kind} {stored.name}: check that it is running"
                )
            await self.changed()
        raise SiteError(f"the {kind} {stored.name} was changed or deleted before its run started")

    async def get(self, kind: Kind, name: str) -> Resource | None:
        """A run goes on while the API server restarts, and so does the wait for it."""
        patience = time.monotonic() + _OUTAGE_PATIENCE
        while True:
            try:
                found = await self._api.get(client.RESOURCES[kind], self._namespace, name)
                return as_resource(found) if found else None
            except ApiError as error:
                if 0 < error.status < 500 or time.monotonic() > patience:
                    raise
                await asyncio.sleep(1)

    async def data_caches(self) -> list[Resource]:
        return [as_resource(body) for body in await self._api.list(client.DATA_CACHE, self._namespace)]

    async def benchmarks(self, name: str | None = None) -> list[Resource]:
        if name:
            return list(filter(None, [await self.get("Benchmark", name)]))
        return [as_resource(body) for body in await self._api.list(client.BENCHMARK, self._namespace)]

    async def suites(self) -> list[Resource]:
        return [as_resource(body) for body in await self._api.list(client.SUITE, self._namespace)]

    async def annotate(self, cache: str, annotations: Mapping[str, str | None]) -> None:
        patch = {"metadata": {"annotations": dict(annotations)}}
        await self._api.patch(client.DATA_CACHE, self._namespace, cache, patch)

    async def cancel(self, kind: Kind, name: str, run: int) -> None:
        await self._api.patch(client.RESOURCES[kind], self._namespace, name, {"spec": {"cancel": run}})

    async def record(self, owner: Resource, name: str) -> Record | None:
        return await read_record(self._api, self._namespace, name, owner.uid)

    async def records(self, owner: Resource, scope: str, suffix: str) -> dict[str, Files]:
        selector = f"{OWNER}={owner.uid},{SCOPE}={scope}"
        listed = await self._api.list(client.CONFIG_MAP, self._namespace, labelSelector=selector)
        names = [name for each in listed if (name := each["metadata"]["name"]).endswith(suffix)]
        return {name: files for name in names if (files := await self.record(owner, name)) is not None}

    async def live_logs(self, owner: Resource, tasks: Sequence[str], worker: int | None) -> Logs:
        logs = {}
        for task in tasks:
            selector = f"{OWNER}={owner.uid},{TASK}={task}"
            pods = await self._api.list(client.POD, owner.namespace, labelSelector=selector)
            wanted = (pod for pod in pods if is_wanted(states.index_of(pod), worker))
            logs[task] = await tails(self._api, wanted, LIVE_LOG_BYTES, insist=True)
        return logs

    async def config_map(self, name: str) -> Files | None:
        found = await self._api.get(client.CONFIG_MAP, self._namespace, name)
        return found and dict(found.get("data") or {})

    async def remove(self, kind: Kind, name: str) -> None:
        """A creation that was interrupted may still be on its way, and must not land after this."""
        await asyncio.gather(*self._creations, return_exceptions=True)
        try:
            await self._api.request("DELETE", client.RESOURCES[kind].path(self._namespace, name))
        except ApiError as error:
            if error.status != 404:
                raise

    async def remove_damaged_cache(self, name: str) -> None:
        """A DataCache is the user's own object here, which an edit can mend, so it stays."""

    async def settle(self) -> None:
        await self.changed()

    async def changed(self) -> None:
        await asyncio.sleep(0.25)

    async def _replace_with(self, benchmark: Json, parameters: Files) -> Json:
        """The record is there before the run looks for it, and goes when the Benchmark does."""
        name = benchmark["spec"]["parametersFrom"]
        await self._replace(client.CONFIG_MAP.stub() | {"metadata": {"name": name}, "data": dict(parameters)})
        try:
            stored = await self._replace(benchmark)
        except Rejected:
            await self._api.request("DELETE", client.CONFIG_MAP.path(self._namespace, name))
            raise
        owner = client.BENCHMARK.stub() | {field: stored["metadata"][field] for field in ("name", "uid")}
        await self._api.patch(
            client.CONFIG_MAP, self._namespace, name, {"metadata": {"ownerReferences": [owner]}}
        )
        return stored

    async def _replace(self, manifest: Json) -> Json:
        """The whole spec is replaced, so that what runs is what the files say."""
        kind = client.RESOURCES.get(manifest["kind"], client.CONFIG_MAP)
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
async def cluster_site(context: str | None, namespace: str | None) -> AsyncIterator[ClusterSite]:
    async with connect(context, namespace) as (api, namespace, host):
        await _check_installed(api, host)
        yield ClusterSite(api, namespace)


async def _check_installed(api: Api, host: str) -> None:
    try:
        await api.json("GET", f"/apis/{client.BENCHMARK.api_version}")
    except (ValueError, TypeError):
        raise SiteError(
            f"what answers at {host} is not a Kubernetes API server: check the kubeconfig"
        ) from None
    except ApiError as error:
        if error.status == 404:
            raise SiteError(
                f"Paceline is not installed on the cluster at {host}: install its Helm chart"
            ) from None
        raise
