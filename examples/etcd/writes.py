"""Writes that go on while a member is down, and a check that none which etcd acknowledged is lost."""

from gateway import Gateway

from paceline_sdk import Operation, Workload
from paceline_sdk.http import HttpError


class Write(Workload):
    async def initialize(self) -> None:
        self.members = [Gateway(member, timeout=1) for member in self.context.systems["kv"].members]
        self.sent, self.unacknowledged = 0, set()

    async def submit(self, operation: Operation) -> None:
        n, self.sent = self.sent, self.sent + 1
        self.unacknowledged.add(n)
        # Like etcd's own clients, this spreads the writes over the members, and tries another if one fails.
        for member in operation.random.sample(self.members, len(self.members)):
            try:
                await member.write(f"written/{self.context.worker_index}/{n}")
            except HttpError:
                continue
            self.unacknowledged.remove(n)
            return
        operation.fail("no member took the write")

    async def cleanup(self) -> None:
        self.context.publish("sent", self.sent)
        self.context.publish("unacknowledged", sorted(self.unacknowledged))
        for member in self.members:
            await member.close()


class Check(Workload):
    """Each operation reads one member, so the one that was killed is checked too."""

    async def submit(self, operation: Operation) -> None:
        expected = {f"loaded/{n}" for n in range(self.context.caches["kv"].parameters["keys"])}
        for worker, writes in enumerate(self.context.outputs["failover"]):
            acknowledged = set(range(writes["sent"])) - set(writes["unacknowledged"])
            expected |= {f"written/{worker}/{n}" for n in acknowledged}
        async with Gateway(self.context.systems["kv"].members[operation.index], timeout=30) as member:
            keys = await member.keys()
        self.context.metrics.counter("found", unit="keys").add(len(expected & keys))
        self.context.metrics.counter("missing", unit="keys", better="lower").add(len(expected - keys))
