"""Sets of instants, kept as spans of ticks, so that a steady load takes the same room however long it is."""

import base64
import struct
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress, repeat
from operator import gt, sub

from paceline_sdk.shared import limits
from paceline_sdk.shared.values import Json

TICK = 10_000_000
"""In nanoseconds."""
TICKS_PER_SECOND = 100
FINEST = 2
"""Holes of up to this many ticks may always be filled. Outages are still true to 50 ms then."""


class Spans:
    """Sorted spans that do not touch. Each holds the ticks from its start up to, but not including, its end.

    To stay small, the set fills the holes between its spans that are at most `filled` ticks long.
    """

    __slots__ = ("edges", "filled")

    def __init__(self, edges: Iterable[int] = (), filled: int = 0) -> None:
        self.edges = array("q", edges)
        """The first start, the first end, the second start and so on. Another thread can copy this."""
        self.filled = filled

    def __len__(self) -> int:
        return len(self.edges) // 2

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.edges[::2], self.edges[1::2], strict=True)

    def add(self, start: int, end: int) -> None:
        """Spans may come in any order, but it is cheapest near the end."""
        edges = self.edges
        if edges and edges[-2] <= start <= edges[-1] + self.filled:
            if end > edges[-1]:
                edges[-1] = end
            return
        first, last = bisect_left(edges, start - self.filled), bisect_right(edges, end + self.filled)
        first, last = first - first % 2, last + last % 2
        if first < last:
            start, end = min(start, edges[first]), max(end, edges[last - 1])
        edges[first:last] = array("q", (start, end))

    def coarsen(self) -> None:
        """Fill holes that are half as long again."""
        self.filled = max(self.filled * 3 // 2, FINEST + 1)
        self.edges = union([self], self.filled).edges

    def since(self, tick: int) -> "Spans":
        """A copy without the spans that ended before this tick."""
        first = bisect_right(self.edges, tick)
        return Spans(self.edges[first - first % 2 :], self.filled)

    def complement(self) -> "Spans":
        """All other ticks, from before the start of any round until after its end."""
        return Spans(chain([-1], self.edges, [2**62]))

    def without(self, other: "Spans", filled: int = 0) -> "Spans":
        return Spans(union([self.complement(), other]).edges[1:-1], filled)

    def as_json(self) -> Json:
        steps = list(map(sub, self.edges, chain([0], self.edges)))
        packed = struct.pack(f"<{len(steps)}I", *steps[::2], *steps[1::2])
        return {"spans": base64.b64encode(zlib.compress(packed)).decode(), "filled": self.filled}

    @classmethod
    def decode(cls, text: str, filled: int = 0) -> "Spans":
        """Raises a ValueError for a text that is malformed or holds too many spans."""
        packed = inflate_spans(text)
        steps, count = struct.unpack(f"<{len(packed) // 4}I", packed), len(packed) // 8
        if 0 in steps[count:]:
            raise ValueError("a span is empty")
        return cls(accumulate(_interleaved(steps[:count], steps[count:])), filled)


def inflate_spans(text: str) -> bytes:
    """The spans' distances and then their lengths, as little-endian integers of 32 bits."""
    inflater = zlib.decompressobj()
    try:
        packed = inflater.decompress(base64.b64decode(text, validate=True), 8 * limits.SPANS + 1)
    except zlib.error:
        raise ValueError("it is not compressed with zlib") from None
    if len(packed) > 8 * limits.SPANS:
        raise ValueError(f"it has more than {limits.SPANS:,} spans")
    if not inflater.eof or len(packed) % 8:
        raise ValueError("it is cut short")
    return packed


def union(sets: Sequence[Spans], fill: int = 0) -> Spans:
    """With starts and ends sorted apart, there is a hole wherever a start lies past the end before it.

    That takes no Python step for each span, of which a large round has millions.
    """
    starts = sorted(chain.from_iterable(each.edges[::2] for each in sets))
    ends = sorted(chain.from_iterable(each.edges[1::2] for each in sets))
    holes = list(map(gt, map(sub, starts[1:], ends), repeat(fill)))
    edges = _interleaved(list(compress(starts, [True, *holes])), list(compress(ends, [*holes, True])))
    return Spans(edges, max([fill, *(each.filled for each in sets)]))


def encode_within(sets: Mapping[str, Spans], room: int) -> dict[str, Json]:
    """The sets that are not empty, coarsened until they fit into `room` bytes and can be decoded."""
    for spans in sets.values():
        while len(spans) > limits.SPANS:
            spans.coarsen()
    encoded = {kind: spans.as_json() for kind, spans in sets.items() if spans}
    while sum(len(each["spans"]) for each in encoded.values()) > room:
        largest = max(encoded, key=lambda kind: (len(sets[kind]) > 1, len(encoded[kind]["spans"])))
        if len(sets[largest]) == 1:
            break
        sets[largest].coarsen()
        encoded[largest] = sets[largest].as_json()
    return encoded


def _interleaved(even: Sequence[int], odd: Sequence[int]) -> list[int]:
    both = [0] * (2 * len(even))
    both[::2], both[1::2] = even, odd
    return both
