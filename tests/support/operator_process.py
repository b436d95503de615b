"""The real operator outside the cluster, confined to one namespace, and quick to judge its watches."""

import asyncio
import logging
import sys

import kopf
from kubernetes.aio.client import ApiClient, Configuration

from paceline.kube import listings
from paceline.kube.process import Operator
from paceline.kube.seat import Seat
from paceline.kube.settings import Settings


async def operate(url, namespace, pod, port, health_port):
    listings.TICK, listings.PATIENCE = 0.5, 3.0
    settings = Settings("unused", "Never", "http://unused", namespaces=(namespace,), resync_seconds=1)
    configuration = Configuration(host=url)
    async with ApiClient(configuration) as client, ApiClient(configuration) as lease_client:
        operator = Operator(client, lease_client, settings, Seat(namespace, "lease", pod), "127.0.0.1")
        await operator.run(lambda **_: kopf.ConnectionInfo(server=url), int(port), int(health_port))


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format=f"%(asctime)s {sys.argv[3]} %(name)s: %(message)s")
    asyncio.run(operate(*sys.argv[1:]))
