"""The pause between the reconciles of a resource with many workers."""

import asyncio
from types import SimpleNamespace

import pytest

from paceline.controller.controller import Controller, pause_after
from paceline.controller.workqueue import WorkQueue
from paceline.engine.core.actions import Decision, WriteRecord
from paceline.engine.core.state import ObjectRef, ObservedTask, ObservedWorker


class StandInBackend:
    async def apply(self, resource, action):
        pass


@pytest.mark.parametrize(("actions", "pauses"), [((), True), ((WriteRecord("figures", "run", {}),), False)])
def test_a_pause_follows_a_reconcile_of_many_workers_unless_it_stored_a_record(actions, pauses):
    ref, queue, reconciled = ObjectRef("Benchmark", "space", "name"), WorkQueue(), asyncio.Event()
    # So many that a pause outlasts the test.
    tasks = {"round": SimpleNamespace(workers=range(10**9), deleting=True)}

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


@pytest.mark.parametrize(
    ("workers", "last", "deleting", "seconds"),
    [
        (49, "pending", True, 0),
        (100, "running", False, 0.02),
        (100, "pending", False, 0.2),
        (100, "running", True, 0.2),
        (5000, "pending", False, 1),
    ],
)
def test_the_pause_is_longer_while_many_pods_start_or_go_away(workers, last, deleting, seconds):
    phases = [*["running"] * (workers - 1), last]
    pods = tuple(ObservedWorker(index, "", phase) for index, phase in enumerate(phases))
    assert pause_after([ObservedTask(uid="", workers=pods, deleting=deleting)]) == pytest.approx(seconds)
