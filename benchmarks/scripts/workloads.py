"""The workloads that Paceline runs in its own benchmarks."""

import asyncio
from pathlib import Path

from paceline_sdk import Operation, Workload


class Noop(Workload):
    async def submit(self, operation: Operation) -> None:
        pass


class Pause(Workload):
    """Long enough that no worker's report competes with another's start."""

    async def submit(self, operation: Operation) -> None:
        await asyncio.sleep(0.5)


class Think(Workload):
    async def submit(self, operation: Operation) -> None:
        assert operation.user
        operation.user.state["visits"] = operation.user.state.get("visits", 0) + 1
        await operation.think(self.arguments["seconds"])


class Load(Workload):
    async def submit(self, operation: Operation) -> None:
        self.context.publish("rows", operation.index + 1)


class Count(Workload):
    """Publishes enough to tell that each operation ran exactly once, after the loader."""

    count = indexes = 0

    async def submit(self, operation: Operation) -> None:
        self.count += 1
        self.indexes += operation.index

    async def cleanup(self) -> None:
        rows = self.context.outputs["round-0"][0]["rows"]
        self.context.publish("seen", {"count": self.count, "indexes": self.indexes, "rows": rows})


class Idle(Workload):
    """Publishes the proportional memory of each process in its pod, while all workers are there."""

    async def submit(self, operation: Operation) -> None:
        await asyncio.sleep(1)
        sizes = [path.read_text().split("Pss:")[1] for path in Path("/proc").glob("[0-9]*/smaps_rollup")]
        self.context.publish("pss", [int(size.split()[0]) * 1024 for size in sizes])
        await asyncio.sleep(1)
