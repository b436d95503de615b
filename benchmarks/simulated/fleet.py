"""The workers' side: it starts the operator's process, applies Benchmarks and runs their workers."""

import asyncio
import contextlib
import itertools
import json
import os
import resource
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.processes import Failure
from benchmarks.product import REPOSITORY
from benchmarks.simulated.workers import PackedPod, Pod, Script
from paceline.api.base import Json
from paceline.api.results.records import RunResult
from paceline.api.status.common import END_PHASES

_START_GAP = 0.002  # 500 pods a second, which is beyond any cluster


@dataclass
class Watched:
    script: Script
    events: list[Json] = field(default_factory=list)
    """Each with the time `at` which it was heard."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Fleet:
    def __init__(self, operator: asyncio.subprocess.Process, group: asyncio.TaskGroup) -> None:
        assert operator.stdin and operator.stdout
        self._commands, self._events, self._group = operator.stdin, operator.stdout, group
        self._runs: dict[str, Watched] = {}
        self._answers: defaultdict[str, asyncio.Queue[Json]] = defaultdict(asyncio.Queue)
        self._port = 0
        self._numbers = itertools.count()

    async def run(self, manifest: Json, script: Script) -> list[Json]:
        """What happened from applying it to its end. Its name must hold no dash."""
        watched = self._runs[manifest["metadata"]["name"]] = Watched(script, [{"at": time.monotonic()}])
        self._send({"apply": manifest})
        await watched.ended.wait()
        return watched.events

    async def usage(self) -> Json:
        """The operator's `peak` memory and `cpu` time so far."""
        self._send({})
        return await self._answers["usage"].get()

    async def result(self, name: str, scratch: Path) -> RunResult:
        path = scratch / f"{name}.json"
        self._send({"save": name, "path": str(path)})
        await self._answers["saved"].get()
        return RunResult.model_validate_json(path.read_bytes())

    async def listen(self) -> None:
        async for line in self._events:
            event = json.loads(line) | {"at": time.monotonic()}
            kind, subject = next(iter(event.items()))
            if kind == "port":
                self._port = subject
            elif not subject:
                self._answers[kind].put_nowait(event)
            elif not (watched := self._runs[name := subject.partition("-")[0]]).ended.is_set():
                watched.events.append(event)
                if kind == "task":
                    self._group.create_task(self._work(name, subject, event["workers"]))
                if event.get("phase") in END_PHASES:
                    watched.ended.set()
        raise Failure("the operator's process has ended")

    async def _work(self, name: str, task: str, pods: int) -> None:
        script, finished = self._runs[name].script, asyncio.Barrier(pods)
        # The shared parameters are prepared by a single worker, whatever the rounds' packing.
        kind = PackedPod if script.per_pod > 1 and pods > 1 else Pod
        async with asyncio.TaskGroup() as group:
            for index in range(pods):
                group.create_task(kind(self._port, task, index, script, finished).work(next(self._numbers)))
                await asyncio.sleep(_START_GAP)
        self._send({"ended": task, "of": name})

    def _send(self, command: Json) -> None:
        self._commands.write(json.dumps(command).encode() + b"\n")


@contextlib.asynccontextmanager
async def fleet(tree: Path = REPOSITORY) -> AsyncIterator[Fleet]:
    """The operator is the one whose sources are in `tree`."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 65536), hard))
    pipe = asyncio.subprocess.PIPE
    # The operator's entry point, which is not run here, limits numpy's threads in the same way.
    env = os.environ | {"PYTHONPATH": f"{tree}/operator:{tree}/workload-sdk", "OPENBLAS_NUM_THREADS": "1"}
    operator = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "benchmarks.simulated", stdin=pipe, stdout=pipe, cwd=tree, env=env
    )
    try:
        async with asyncio.timeout(400), asyncio.TaskGroup() as group:
            ours = Fleet(operator, group)
            listening = group.create_task(ours.listen())
            await ours.usage()
            yield ours
            listening.cancel()
    finally:
        with contextlib.suppress(ProcessLookupError):
            operator.kill()
        await operator.wait()
