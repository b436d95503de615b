"""The real operator, from the engine to the API client's retries, on stand-ins and a virtual clock."""

import asyncio
import contextlib
import itertools
import json
import random
import sys
import traceback
from collections import Counter
from dataclasses import dataclass
from functools import partial
from unittest import mock

from paceline.controller import controller
from paceline.controller.workqueue import WorkQueue
from paceline.coordinator.caller import Refused
from paceline.kube.apiclient import client, kinds
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.backend.backend import KubeBackend
from paceline.kube.backend.run_exports import export_from_cluster
from paceline.kube.informer.store import CHILDREN, Store
from paceline.kube.settings import Settings
from tests.unit.engine.promises import Promises
from tests.unit.engine.stand_in_api_server import StandInApiServer, StandInConnection
from tests.unit.engine.stand_in_nodes import StandInNodes
from tests.unit.engine.virtual_time import Clock, VirtualLoop

KINDS = (*CHILDREN, *kinds.RESOURCES.values())
_RESYNC = 120


@dataclass(frozen=True)
class Weather:
    latency: float = 0.005
    lag: float = 0.01
    """How late a watch event is, on average. Each kind lags by itself."""
    drops: float = 0.0
    faults: float = 0.0


CALM = Weather()
STORM = Weather(latency=0.05, lag=1.5, drops=0.05, faults=0.08)


class Operator:
    """One process: all that it knows goes with it."""

    def __init__(self, simulation, dice):
        self.serving = False
        self._simulation, self._dice, self._tasks = simulation, dice, {}
        api, queue = Api(StandInConnection(simulation, dice)), WorkQueue()
        settings = Settings(
            "paceline",
            "Never",
            "http://coordinator",
            blob_cap=simulation.blob_cap,
            worker_budget=simulation.budget,
            starting_per_node=simulation.starting_per_node,
            namespaces=simulation.namespaces,
            cluster_assigns_user=simulation.cluster_assigns_user,
        )
        self._store = Store(api, queue.wake)
        self.export_run = partial(export_from_cluster, api, self._store)
        self.backend = backend = KubeBackend(api, self._store, settings, queue.wake, Clock)
        self.loop = controller.Controller(
            backend, queue, Clock, lambda: dice.getrandbits(64), simulation.passed
        )
        self._events = {kind.plural: asyncio.Queue() for kind in KINDS}
        simulation.server.watchers.append(self._note)
        self.spawn(self._operate())

    def spawn(self, work):
        task = self._simulation.spawn(work)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    def kill(self):
        self.serving = False
        self._simulation.server.watchers.remove(self._note)
        for task in self._tasks:
            task.cancel()

    async def _operate(self):
        for kind in KINDS:
            self.spawn(self._watch(kind))
        await self._resync()
        self.serving = True
        self.spawn(self.loop.run(4, retry=True))
        self.spawn(self.backend.watch())
        while True:
            await asyncio.sleep(_RESYNC)
            await self._resync()

    async def _resync(self):
        for kind in KINDS:
            while True:
                with contextlib.suppress(ApiError):
                    await self._store.resync(kind, None)
                    break

    def _note(self, plural, old, new):
        weather = self._simulation.weather
        if self._dice.random() < weather.drops:
            self._simulation.faults["dropped"] += 1
        elif plural in self._events:
            self._events[plural].put_nowait(
                (Clock.time() + self._dice.expovariate(1 / weather.lag), old, new)
            )

    async def _watch(self, kind):
        while True:
            due, old, new = await self._events[kind.plural].get()
            await asyncio.sleep(due - Clock.time())
            (self._store.put if new else self._store.drop)(kind, new or old)


class Simulation:
    def __init__(self, seed=0, weather=CALM, budget=None, namespaces=(), starting_per_node=3):
        self.seed, self.weather, self.budget, self.namespaces = seed, weather, budget, namespaces
        self.starting_per_node = starting_per_node
        self.blob_cap = None
        self.cluster_assigns_user = False
        """The chart's value, as the next operator to start reads it."""
        self.random = self.dice("user")
        self.broken = []
        self.faults = Counter()
        self.writes = []
        self.requests = []
        """The path of each, writes included."""
        self.passes = 0
        self.crash_after = None
        """The operator dies right after this many writes, before it hears the answer."""
        self.delay = lambda body: 0
        """How much longer a request with this body takes to arrive."""
        self.server = StandInApiServer()
        self.promises = Promises(self)
        self.nodes = StandInNodes(self)
        self.operator = None
        self._starts = 0
        self._tasks = set()

    def run(self, story):
        """Start the operator, await `story()`, let everything come to rest, and check the end."""

        async def whole():
            self.restart()
            await story()
            await self.settle()

        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.object(client, "random", self.dice("retries")))
            stack.enter_context(mock.patch.object(controller.log, "exception", self._pass_failed))
            stack.enter_context(asyncio.Runner(loop_factory=VirtualLoop)).run(whole())
        self.promises.check_end()

    def apply(self, manifest, namespace="one"):
        plural, manifest = kinds.RESOURCES[manifest["kind"]].plural, json.loads(json.dumps(manifest))
        if old := self.server.get(plural, namespace, manifest["metadata"]["name"]):
            self.server.edit(plural, old, manifest["spec"])
        else:
            self.server.create(plural, namespace, manifest)

    def edit(self, name, namespace="one", **fields):
        """None removes a field."""
        if old := self.server.get("benchmarks", namespace, name):
            spec = {field: value for field, value in (old["spec"] | fields).items() if value is not None}
            self.server.edit("benchmarks", old, spec)

    def delete(self, name, namespace="one", plural="benchmarks"):
        if old := self.server.get(plural, namespace, name):
            self.server.delete(plural, old)

    def status(self, name, namespace="one", plural="benchmarks"):
        return self.server.get(plural, namespace, name)["status"]

    def started(self):
        """The Benchmarks' names, in the order in which their runs began to measure."""
        return [name for name, *_ in dict.fromkeys(each[:3] for each in self.promises.measurements)]

    def restart(self):
        if self.operator:
            self.operator.kill()
        self.operator = self.another_operator()

    def another_operator(self):
        """One that makes passes, but that no worker talks to."""
        self._starts += 1
        return Operator(self, self.dice("operator", self._starts))

    async def until(self, holds, within=3600):
        deadline = Clock.time() + within
        while not holds() and not self.broken:
            assert Clock.time() < deadline, [each["status"] for each in self.server.all("benchmarks")]
            await asyncio.sleep(0.25)
        assert not self.broken, self.broken[0]

    async def settle(self):
        """Until the operator has written nothing for longer than it takes to list everything anew."""
        for _ in range(100):
            before = len(self.writes)
            await asyncio.sleep(_RESYNC + 30)
            assert not self.broken, self.broken[0]
            if len(self.writes) == before and not self.server.all("pods"):
                return
        raise AssertionError("the operator never came to rest")

    async def call(self, request):
        """A worker's request, tried until it is answered."""
        while True:
            if self.operator.serving:
                answer = self.operator.spawn(_answer(request, self.operator.loop.broker))
                await asyncio.wait([answer])
                result = None if answer.cancelled() else answer.result()
                if isinstance(result, dict):
                    return result
                if result and result.status != 503:
                    raise result
            await asyncio.sleep(0.5)

    def dice(self, *purpose):
        """Each purpose has its own, so that the order in which tasks wake changes nothing."""
        return random.Random(repr((self.seed, purpose)))

    def spawn(self, work):
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def wrote(self, path):
        self.writes.append(path)
        if len(self.writes) == self.crash_after:
            self.restart()

    def passed(self, *_):
        self.passes += 1

    def _pass_failed(self, *_):
        if not isinstance(sys.exception(), ApiError):
            self.broken.append(traceback.format_exc())

    def _task_ended(self, task):
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self.broken.append("".join(traceback.format_exception(task.exception())))


async def _answer(request, broker):
    try:
        return await request(broker)
    except Refused as refused:
        return refused


def through_each_crash(manifest, kind=Simulation):
    for number in itertools.count(1):
        simulation = kind()
        simulation.crash_after = number

        async def story(simulation=simulation):
            simulation.apply(manifest)

        simulation.run(story)
        yield simulation
        if len(simulation.writes) < number:
            return
