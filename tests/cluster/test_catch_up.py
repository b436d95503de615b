"""A real API server lets the store catch up on Benchmarks without listing them again."""

import asyncio

import pytest
from kubernetes.aio.config import kube_config

from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.kubeconfig import connect
from paceline.kube.informer.catch_up import FEW, CatchUp
from paceline.kube.informer.store import Store, ref_of
from paceline.kube.resources.metadata import as_resource
from tests.conftest import new_namespace
from tests.support.manifests import benchmark, round_

pytestmark = [pytest.mark.cluster, pytest.mark.slow]


def test_a_watch_proves_the_askers_namespace_current_and_a_bookmark_another(kube, monkeypatch):
    # The official client reads KUBECONFIG once, when it is imported.
    monkeypatch.setattr(kube_config, "KUBE_CONFIG_DEFAULT_LOCATION", kube.environment["KUBECONFIG"])

    async def story(other):
        async with connect(None, None) as (api, _, _):
            store, lists = Store(api, lambda ref: None), []
            catch_up, request = CatchUp(api, store), api.request

            async def counted(method, path, *arguments, **options):
                lists.extend([path] if method == "GET" and path.endswith("/benchmarks") else [])
                return await request(method, path, *arguments, **options)

            async def create(name, namespace, **metadata):
                body = benchmark(round_(), name=name, suspend=True)
                body["metadata"] |= metadata
                return as_resource(await api.create(kinds.BENCHMARK, namespace, body))

            monkeypatch.setattr(api, "request", counted)
            for number in range(FEW + 1):
                await create(f"idle-{number}", other)
            # Kubernetes does not promise a bookmark, and a busy API server skips some. Those turns list.
            for turn in range(20):
                large = {"annotations": {"note": "x" * 200_000}}
                due = [await create(f"new-{turn}", each, **large) for each in (kube.namespace, other)]
                asker = await create(f"asker-{turn}", kube.namespace)
                for namespace in (kube.namespace, other):
                    await catch_up.reach(namespace, asker, int(asker.version))
                assert all(store.version(ref_of(each)) >= int(each.version) for each in due)
                if (by_bookmark := turn + 1 - lists.count(kinds.BENCHMARK.path(other))) == 3:
                    break
            assert (lists.count(kinds.BENCHMARK.path(kube.namespace)), by_bookmark) == (1, 3)

    with new_namespace(kube.environment) as other:
        asyncio.run(story(other.namespace))
