"""Runs one replica of the operator. It always watches, but reconciles and serves workers only as leader."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from functools import partial
from typing import Any

from kubernetes.aio.client import ApiClient

from paceline.controller.clock import SYSTEM_CLOCK
from paceline.controller.controller import Controller
from paceline.controller.workqueue import WorkQueue
from paceline.coordinator.server import serve
from paceline.engine.core.state import ObjectRef
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.connection import Connection
from paceline.kube.backend.backend import KubeBackend
from paceline.kube.backend.run_exports import export_from_cluster
from paceline.kube.informer.relist import Relister
from paceline.kube.informer.store import Store, ref_of
from paceline.kube.informer.watches import watch
from paceline.kube.manager import health
from paceline.kube.manager.leader_election import LeaderElector
from paceline.kube.manager.leader_label import PodIdentity, label_leader_pod
from paceline.kube.manager.metrics import Metrics
from paceline.kube.manager.status_metrics import StatusCollector
from paceline.kube.manager.worker_auth import TokenAuthenticator
from paceline.kube.settings import PORT, Settings

_CONCURRENT_RECONCILES = 16
log = logging.getLogger(__name__)


class Operator:
    """Connects the informer, leader election, the controller, the coordinator and the health server."""

    def __init__(
        self,
        client: ApiClient,
        lease_client: ApiClient,
        settings: Settings,
        identity: PodIdentity,
        host: str | None = None,
    ) -> None:
        """The Lease has a client of its own, so that a renewal never queues behind other requests."""
        self._settings = settings
        self._identity = identity
        self._host = host
        self._queue: WorkQueue | None = None
        self._metrics = metrics = Metrics()
        self._leader_api = Api(client, before=self._require_lease, after=metrics.requested)
        self._lease = LeaderElector(
            Api(lease_client, after=metrics.requested), identity.namespace, identity.lease, identity.pod
        )
        self._store = Store(Api(client, after=metrics.requested), self._wake)
        self._relister = Relister(self._store, settings.namespaces)
        metrics.follow(
            held=lambda: self._lease.held,
            depth=lambda: self._queue.depth if self._queue else 0,
            dead=lambda: len(self._relister.dead),
        )
        # Only the leader exports the resources' metrics, so that a sum over replicas counts nothing twice.
        metrics.registry.register(
            StatusCollector(lambda: self._store.resources() if self._lease.held else ())
        )

    async def run(self, connection: Connection, port: int = PORT, health_port: int = health.PORT) -> None:
        """Returns when the process is told to stop."""
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with health.serve_health(
            self._relister, self._lease, self._metrics.registry, self._host, health_port
        ):
            try:
                # Listing first waits until every kind is served, because kopf may never notice one that
                # appears later.
                await _until_one_ends(stop.wait(), self._relister.list_all())
                await _until_one_ends(
                    stop.wait(),
                    watch(self._store, self._relister, self._settings.namespaces, connection),
                    self._relister.repeat(self._settings.resync_seconds),
                    self._run_leader_election(port),
                )
            finally:
                await self._lease.release()

    async def _run_leader_election(self, port: int) -> None:
        while True:
            log.info("waiting for the Lease %s", self._identity.lease)
            await self._lease.acquire()
            log.info("holding the Lease")
            await _until_one_ends(self._lease.keep(), self._lead(port))
            log.warning("the Lease was not renewed, so this operator has stopped acting")

    async def _lead(self, port: int) -> None:
        """Works as the leader.

        It keeps nothing from an earlier term, as another replica may have led since.
        """
        await self._relister.list_all()
        api, queue = self._leader_api, WorkQueue()
        backend = KubeBackend(api, self._store, self._settings, queue.wake, SYSTEM_CLOCK)
        controller = Controller(backend, queue, on_reconcile=self._metrics.reconciled)
        self._queue = queue
        try:
            for resource in self._store.resources():
                queue.wake(ref_of(resource))
            async with serve(
                controller.broker,
                TokenAuthenticator(api, self._store).authenticate,
                self._host,
                port,
                backend.read_blob,
                partial(export_from_cluster, api, self._store),
            ):
                await _until_one_ends(
                    controller.run(_CONCURRENT_RECONCILES, retry=True),
                    backend.watch(),
                    label_leader_pod(api, self._identity),
                )
        finally:
            self._queue = None

    def _wake(self, ref: ObjectRef) -> None:
        if self._queue:
            self._queue.wake(ref)

    def _require_lease(self) -> None:
        """Guards each request, because a paused process may resume a reconcile after its Lease expired."""
        if not self._lease.held:
            raise ApiError(0, "this operator no longer holds the Lease")


async def _until_one_ends(*work: Coroutine[Any, Any, object]) -> None:
    """Runs the coroutines until one ends, then cancels the others and waits for them."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(each) for each in work]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
