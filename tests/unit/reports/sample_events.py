"""Rounds with events, measured by real recorders on a virtual clock."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from paceline.api.results.events import EventResult
from paceline.engine.benchmark.fine_seconds import fine_seconds
from paceline.results.aggregate.events import with_events
from tests.unit.sdk.virtual_round import now, rate, run_virtual


def event(action, at, until=None, **fields):
    target = {} if action == "command" else {"system": "kv", "member": 1}
    return EventResult(
        **{"action": action, "planned": round(at or 0), "at": at, "until": until} | target | fields
    )


@cache
def failover(seconds=40, tps=20):
    """The system refuses from 10 s to 14 s, and hangs from 25 s to 28 s."""

    async def submit(_, operation):
        await asyncio.sleep(0.002 + operation.random.random() / 200)
        if 10 <= now() < 14:
            operation.fail("Refused")
        elif 25 <= now() < 28:
            await asyncio.sleep(28 - now())

    planned = fine_seconds([(10, 3), (25, 3), (33, None)])
    pacing = {"txDuration": seconds, "trim": 2, "rateControl": rate(tps), "fineSeconds": planned}
    # In a browser's test, this thread already runs an event loop.
    with ThreadPoolExecutor(1) as thread:
        measured = thread.submit(run_virtual, submit, 2, **pacing).result()
    events = [event("kill", 10.02, 13.03), event("pause", 25.01, 28.0), event("command", 33.1, 34.5)]
    return with_events(measured, events)
