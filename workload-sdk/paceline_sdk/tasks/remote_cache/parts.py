"""Moving a stream of any length as compressed parts, several at once and in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from paceline_sdk.shared.object_store import Store
from paceline_sdk.shared.remote_entries import (
    PART_BYTES,
    STORED_PART_BYTES,
    Damaged,
    Part,
    read_checked,
    sha256,
)

_AT_ONCE = 4
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def send(store: Store, key_of: Callable[[int], str], stream: Iterable[bytes]) -> Iterator[Part]:
    import zstandard

    def send_one(number: int, content: bytearray) -> Part:
        stored = zstandard.ZstdCompressor().compress(content)
        store.put(key_of(number), stored)
        return Part(sha256(stored), len(stored))

    return _in_order(send_one, _cut(stream))


def receive(store: Store, key_of: Callable[[int], str], parts: list[Part]) -> Generator[bytes, None, None]:
    """Yield each part's content. Nothing is decompressed before it has matched its digest."""
    import zstandard

    def receive_one(number: int, part: Part) -> bytes:
        stored = read_checked(store, key_of(number), part.sha256, STORED_PART_BYTES)
        try:
            if not 0 < zstandard.frame_content_size(stored) <= PART_BYTES:
                raise Damaged(f"part {number} does not have a part's size")
            return zstandard.ZstdDecompressor().decompress(stored)
        except zstandard.ZstdError:
            raise Damaged(f"part {number} cannot be decompressed") from None

    return _in_order(receive_one, parts)


def _cut(stream: Iterable[bytes]) -> Iterator[bytearray]:
    part = bytearray()
    for piece in stream:
        part += piece
        while len(part) >= PART_BYTES:
            rest = part[PART_BYTES:]
            del part[PART_BYTES:]
            yield part
            part = rest
    if part:
        yield part


def _in_order(
    work: Callable[[int, _Item], _Result], items: Iterable[_Item]
) -> Generator[_Result, None, None]:
    """Like `Executor.map`, which would take in all items at once."""
    pending: deque[Future[_Result]] = deque()
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        for number, item in enumerate(items):
            pending.append(pool.submit(work, number, item))
            if len(pending) > _AT_ONCE:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
