"""The operator's process."""

import asyncio
import logging
import resource
from urllib.request import getproxies

from kubernetes.aio import client, config

from paceline.kube.nesting import guard_this_process
from paceline.kube.process import Operator
from paceline.kube.seat import Seat
from paceline.kube.settings import Settings


async def operate() -> None:
    settings = client.Configuration()
    config.load_incluster_config(client_configuration=settings)
    # aiohttp would look for a proxy and a .netrc on a thread at every request: a tenth of our CPU time.
    settings.client_session_kwargs = {"trust_env": bool(getproxies())}
    async with client.ApiClient(settings) as api_client, client.ApiClient(settings) as lease_client:
        await Operator(api_client, lease_client, Settings.from_environment(), Seat.from_environment()).run()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("paceline").setLevel(logging.INFO)
    # Each worker keeps a connection open, and some container runtimes start a process with 1,024 files.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    guard_this_process()
    asyncio.run(operate())
