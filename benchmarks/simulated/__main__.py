"""The operator's side. It takes commands on standard input and tells what happens, as lines of JSON."""

import asyncio
import importlib
import json
import sys
import time
from pathlib import Path

from benchmarks.simulated.stand_in_api import NAMESPACE, StandInApi
from paceline.api.base import Json
from paceline.api.results.records import RESULT
from paceline.controller.clock import SYSTEM_CLOCK
from paceline.controller.controller import Controller
from paceline.controller.workqueue import WorkQueue
from paceline.coordinator.server import serve
from paceline.kube.apiclient import kinds
from paceline.kube.backend.backend import KubeBackend
from paceline.kube.informer.store import Store
from paceline.kube.manager.garbage_collection import tune_garbage_collection
from paceline.kube.manager.worker_auth import TokenAuthenticator
from paceline.kube.resources.configmap_records import read_record
from paceline.kube.settings import Settings


def tell(event: Json) -> None:
    print(json.dumps(event), flush=True)


def usage() -> Json:
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return {"usage": "", "peak": int(peak.split()[1]) * 1024, "cpu": time.process_time()}


async def obey(api: StandInApi, command: Json) -> None:
    match command:
        case {"apply": manifest}:
            api.add(kinds.BENCHMARK, manifest)
        case {"ended": task}:
            if task in api.store.children(kinds.JOB, NAMESPACE, f"uid-{command['of']}"):
                api.set_pods(api.read(kinds.JOB, task), ended=True)
        case {"save": name, "path": path}:
            record = api.read(kinds.BENCHMARK, name)["status"]["resultRecord"]
            files = await read_record(api, NAMESPACE, record, f"uid-{name}")
            Path(path).write_text(files[RESULT] if files else "")
            tell({"saved": ""})
        case _:
            tell(usage())


async def operate() -> None:
    importlib.import_module("paceline.kube.__main__")  # kopf and the client count towards its memory
    tune_garbage_collection()
    api, queue, commands = StandInApi(tell), WorkQueue(), asyncio.StreamReader(limit=2**24)
    api.store = store = Store(api, queue.wake)
    settings = Settings(image="paceline", pull_policy="Never", coordinator="http://127.0.0.1")
    loop = Controller(KubeBackend(api, store, settings, queue.wake, SYSTEM_CLOCK), queue)
    protocol = asyncio.StreamReaderProtocol(commands)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    async with (
        serve(loop.broker, TokenAuthenticator(api, store).authenticate, "127.0.0.1", 0) as port,
        asyncio.TaskGroup() as group,
    ):
        work = group.create_task(loop.run(16, retry=False))
        tell({"port": port})
        async for line in commands:
            await obey(api, json.loads(line))
        work.cancel()


if __name__ == "__main__":
    asyncio.run(operate())
