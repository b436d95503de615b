"""One member of etcd, through its JSON gateway, which has keys and values in base64."""

from base64 import b64decode, b64encode

from paceline_sdk.http import Client, HttpError


def encode(text: str) -> str:
    return b64encode(text.encode()).decode()


class Gateway(Client):
    def __init__(self, member, timeout: float) -> None:
        host = f"[{member.host}]" if ":" in member.host else member.host
        super().__init__(f"http://{host}:{member.port}/v3/kv", timeout=timeout)

    async def call(self, method: str, **request) -> dict:
        response = await self.post(f"/{method}", json=request)
        if not response.ok:
            raise HttpError(f"etcd answered {method} with HTTP {response.status}")
        return response.json()

    async def write(self, *keys: str) -> None:
        puts = [{"request_put": {"key": encode(key), "value": encode("x" * 100)}} for key in keys]
        await self.call("txn", success=puts)

    async def keys(self) -> set[str]:
        """The member answers from its own data, once it has caught up with the leader."""
        found = await self.call("range", key=encode("\0"), range_end=encode("\0"), keys_only=True)
        return {b64decode(each["key"]).decode() for each in found.get("kvs", [])}
