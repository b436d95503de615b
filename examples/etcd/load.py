"""The keys that every run starts with."""

from gateway import Gateway

from paceline_sdk import Generator


class Load(Generator):
    async def generate(self) -> None:
        keys = [f"loaded/{n}" for n in range(self.context.parameters["keys"])]
        async with Gateway(self.context.system, timeout=30) as etcd:
            for start in range(0, len(keys), 100):
                await etcd.write(*keys[start : start + 100])
        # In a clone each member is restored from its own data, so all must have everything before they stop.
        for member in self.context.system.members:
            async with Gateway(member, timeout=30) as etcd:
                assert await etcd.keys() == set(keys)
