"""The store for Redis, through redis-py: a hash for each record, and a sorted set of the keys for scans."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from paceline_sdk.shared.templates import ArgumentError
from paceline_sdk.ycsb.store import Record, Store, import_client

_BATCH = 200
_REQUIREMENT = "redis[hiredis]"


def connect(url: str | None, **options: Any) -> Any:
    """A client that tries no command again, since that would hide a failure inside a latency."""
    redis = import_client("redis", _REQUIREMENT)
    never = import_client("redis.retry", _REQUIREMENT).Retry(redis.backoff.NoBackoff(), 0)
    # With a connection of its own, a command skips the pool's lock and its check of the socket.
    options |= {"retry": never, "decode_responses": True, "single_connection_client": True}
    options.setdefault("socket_timeout", None)
    return redis.Redis.from_url(url, **options) if url else redis.Redis(**options)


class RedisStore(Store):
    def open(self) -> None:
        given = self.properties
        options = {"password": given["redis.password"]}
        if given["redis.timeout"]:
            options["socket_timeout"] = given["redis.timeout"] / 1000
        if given["url"]:
            pass
        elif given["redis.host"]:
            options |= {"host": given["redis.host"].strip(), "port": given["redis.port"]}
        elif self.system:
            options |= {"host": self.system.host, "port": self.system.port}
        else:
            raise ArgumentError("is needed, since the run has no system to connect to", "url")
        self._client = connect(given["url"], **options)
        self._index = f"{given['table']}:keys"
        # A pipeline takes a second connection from the pool, which is opened here so that it is not measured.
        self._client.pipeline(transaction=False).ping().execute()

    def close(self) -> None:
        self._client.close()

    def read(self, key: str, fields: Sequence[str] | None) -> Record | None:
        if fields is None:
            return self._client.hgetall(key) or None
        return _record(fields, self._client.hmget(key, fields))

    def scan(self, key: str, count: int, fields: Sequence[str] | None) -> Sequence[Record]:
        pipeline = self._client.pipeline(transaction=False)
        for each in self._client.zrangebylex(self._index, f"[{key}", "+", 0, count):
            if fields is None:
                pipeline.hgetall(each)
            else:
                pipeline.hmget(each, fields)
        records = (each if fields is None else _record(fields, each) for each in pipeline.execute())
        return [each for each in records if each]

    def update(self, key: str, values: Record) -> bool:
        # HSET counts the fields that are new. If all are, it has just created a part of a record.
        if self._client.hset(key, mapping=values) < len(values):
            return True
        self._client.hdel(key, *values)
        return False

    def insert(self, key: str, values: Record) -> None:
        self._add([(key, values)])

    def delete(self, key: str) -> bool:
        return bool(self._client.pipeline(transaction=False).zrem(self._index, key).delete(key).execute()[1])

    def load(self, records: Iterable[tuple[str, Record]]) -> None:
        remaining = iter(records)
        while batch := list(islice(remaining, _BATCH)):
            self._add(batch)

    def _add(self, records: Sequence[tuple[str, Record]]) -> None:
        pipeline = self._client.pipeline(transaction=False)
        for key, values in records:
            pipeline.hset(key, mapping=values)
        # Members with equal scores are sorted by their bytes.
        pipeline.zadd(self._index, {key: 0 for key, _ in records}).execute()


def _record(fields: Sequence[str], values: Sequence[str | None]) -> Record | None:
    return {name: value for name, value in zip(fields, values, strict=True) if value is not None} or None
