"""The reconcile loop: observe a resource, decide, commit its status, and apply the actions."""

import asyncio
import logging
import secrets
from collections import ChainMap
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from paceline.controller.backend import Backend
from paceline.controller.clock import SYSTEM_CLOCK, Clock
from paceline.controller.command_output import read_values
from paceline.controller.memo import Memo
from paceline.controller.workqueue import WorkQueue
from paceline.coordinator.broker import Broker
from paceline.engine import decide
from paceline.engine.core.actions import Decision, Delete, WriteRecord
from paceline.engine.core.damaged_records import DamagedRecord
from paceline.engine.core.reads import ReadTables, ReadValues, Refresh
from paceline.engine.core.state import NeedsRead, ObjectRef, ObservedState, ObservedTask, Read

_LONGEST_BACKOFF = 30.0
# A reconcile looks at every worker, and every worker's pod triggers reconciles. For a resource with many
# workers, a pause between reconciles keeps the total cost from growing quadratically.
_PAUSE_PER_WORKER = 0.0002
_MANY_WORKERS = 50
# Pods take seconds to start and to go away, with several events each, so a longer pause delays little then.
_PAUSE_WHILE_PODS_CHANGE = 0.2
log = logging.getLogger(__name__)


class Controller:
    """Reconciles the resources that the queue hands out. It owns the broker that workers talk to."""

    def __init__(
        self,
        backend: Backend,
        queue: WorkQueue,
        clock: Clock = SYSTEM_CLOCK,
        entropy: Callable[[], int] = lambda: secrets.randbits(64),
        on_reconcile: Callable[[ObjectRef, float, bool], None] = lambda ref, seconds, failed: None,
    ) -> None:
        self.broker = Broker(queue.wake)
        self._backend = backend
        self._queue = queue
        self._clock = clock
        self._entropy = entropy
        self._on_reconcile = on_reconcile
        self._memories: dict[ObjectRef, Memo] = {}
        self._pauses: dict[ObjectRef, float] = {}
        self._failures: dict[ObjectRef, int] = {}

    async def run(self, concurrency: int, *, retry: bool) -> None:
        """With `retry`, a failed reconcile is logged and repeated. Without, its error ends the loop."""
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(self._work(retry))

    async def step(self, ref: ObjectRef) -> float | None:
        """Reconcile once. Returns the seconds until the next reconcile is due, if one is."""
        decided = await self._decide(ref)
        if decided is None:
            self.broker.post(ref, {})
            return None
        observed, decision = decided
        resource = observed.resource
        # A run writes only a few records, and its next step waits for each, so no pause follows one.
        if not any(isinstance(action, WriteRecord) for action in decision.actions):
            self._pauses[ref] = pause_after(observed.tasks.values())
        # A stale status does not list the newest children, so the engine would delete them. Writing the
        # status, even unchanged, fails if it is stale.
        deletes = any(isinstance(action, Delete) for action in decision.actions)
        swap = deletes or decision.status != resource.status
        if swap and not await self._backend.commit(resource, decision.status):
            return 0
        self.broker.post(ref, decision.orders)
        for action in decision.actions:
            await self._backend.apply(resource, action)
        return None if decision.wake_at is None else max(0, decision.wake_at - self._clock.time())

    async def _decide(self, ref: ObjectRef) -> tuple[ObservedState, Decision] | None:
        """Run the engine, and answer each read that it asks for, until it reaches a decision."""
        memory, answers = self._memories.pop(ref, None) or Memo(), dict[Read[Any], Any]()
        from_backend = await self._backend.observe(ref)
        while from_backend is not None:
            memory.keep_for(from_backend.resource)
            observed = replace(
                from_backend,
                reports=self.broker.reports(ref),
                answers=ChainMap(answers, memory.records),
                memo=memory.memo,
                now=self._clock.time(),
                entropy=self._entropy(),
            )
            try:
                decision = decide(observed)
            except NeedsRead as needed:
                answers[needed.read] = await self._read(observed, needed.read)
                if isinstance(needed.read, Refresh):
                    from_backend = await self._backend.observe(ref)
                    # The spec has changed, and the answers so far may be older than the new one.
                    if from_backend and _edition(from_backend) != _edition(observed):
                        answers = {}
                continue
            if decision.orders or decision.actions or observed.tasks:
                memory.note(answers, observed.records)
                self._memories[ref] = memory
            return observed, decision
        return None

    async def _read(self, observed: ObservedState, read: Read[Any]) -> Any:
        """A damaged record goes to the engine as the answer, since a retry would not repair it."""
        if isinstance(read, ReadValues):
            return await read_values(self._backend, observed.resource, read)
        if isinstance(read, ReadTables):
            from paceline.controller.suite_tables import read_tables  # a plain run starts sooner without it

            return await read_tables(self._backend, observed.resource, read)
        try:
            return await self._backend.read(observed.resource, read)
        except DamagedRecord as damage:
            return damage

    async def _work(self, retry: bool) -> None:
        while True:
            ref = await self._queue.take()
            began = self._clock.time()
            try:
                again_in = await self.step(ref)
                self._failures.pop(ref, None)
            except Exception:
                if not retry:
                    raise
                failures = self._failures[ref] = self._failures.get(ref, 0) + 1
                again_in = min(_LONGEST_BACKOFF, 0.1 * 2 ** min(failures, 10))
                log.exception(
                    "reconciling %s/%s failed; next try in %.1fs", ref.namespace, ref.name, again_in
                )
            self._on_reconcile(ref, max(0.0, self._clock.time() - began), ref in self._failures)
            if pause := self._pauses.pop(ref, 0):
                again_in = None if again_in is None else max(0, again_in - pause)
                asyncio.get_running_loop().call_later(pause, self._queue.done, ref, again_in)
            else:
                self._queue.done(ref, again_in)
            await asyncio.sleep(0)


def pause_after(tasks: Collection[ObservedTask]) -> float:
    """The seconds from a reconcile of a resource with these tasks until its next may begin."""
    workers = sum(len(task.workers) for task in tasks)
    if workers < _MANY_WORKERS:
        return 0
    changing = any(task.deleting or any(each.phase == "pending" for each in task.workers) for task in tasks)
    return max(workers * _PAUSE_PER_WORKER, _PAUSE_WHILE_PODS_CHANGE if changing else 0)


def _edition(observed: ObservedState) -> tuple[str, int]:
    """Changes when the spec does, or when the resource is replaced by another of its name."""
    return observed.resource.uid, observed.resource.generation
