"""The operator's entry point, which the chart's Deployment runs as `python3 -m paceline.kube`."""

import asyncio
import contextlib
import logging
import os
import resource

from paceline.kube.apiclient import kubeconfig
from paceline.kube.manager.garbage_collection import tune_garbage_collection
from paceline.kube.manager.leader_label import PodIdentity
from paceline.kube.manager.manager import Operator
from paceline.kube.settings import Settings


async def operate() -> None:
    connection, _ = kubeconfig.load()
    async with contextlib.aclosing(connection), connection.client() as client, connection.client() as lease:
        await Operator(client, lease, Settings.from_environment(), PodIdentity.from_environment()).run(
            connection
        )


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("paceline").setLevel(logging.INFO)
    # Each worker keeps a connection open, and some container runtimes set a soft limit of 1,024 open files.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    # numpy's BLAS would start a thread for each of the node's cores, and adding histograms never uses it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_garbage_collection()
    asyncio.run(operate())
