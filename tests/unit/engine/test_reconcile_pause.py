"""The pause between the reconciles of a resource with many workers."""

import asyncio
from types import SimpleNamespace

import pytest

from paceline.controller.controller import Controller
from paceline.controller.workqueue import WorkQueue
from paceline.engine.core.actions import Decision, WriteRecord
from paceline.engine.core.state import ObjectRef


class StandInBackend:
    async def apply(self, resource, action):
        pass


@pytest.mark.parametrize(("actions", "pauses"), [((), True), ((WriteRecord("figures", "run", {}),), False)])
def test_a_pause_follows_a_reconcile_of_many_workers_unless_it_stored_a_record(actions, pauses):
    ref, queue, reconciled = ObjectRef("Benchmark", "space", "name"), WorkQueue(), asyncio.Event()
    # So many that a pause outlasts the test.
    tasks = {"round": SimpleNamespace(workers=range(10**9))}

    async def decide(_):
        observed = SimpleNamespace(resource=SimpleNamespace(status={}), tasks=tasks)
        return observed, Decision(status={}, actions=actions, orders={}, wake_at=None)

    async def is_pausing():
        controller = Controller(StandInBackend(), queue, on_reconcile=lambda *_: reconciled.set())
        controller._decide = decide
        queue.wake(ref)
        running = asyncio.create_task(controller.run(1, retry=False))
        await reconciled.wait()
        running.cancel()
        return not queue.idle

    assert asyncio.run(is_pausing()) == pauses
