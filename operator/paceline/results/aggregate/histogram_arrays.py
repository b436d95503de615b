"""Decodes and adds histograms with numpy. `histogram_sum.py` imports this module only for a large round."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paceline_sdk.shared.histogram import LONGEST_VARINT

Integers = NDArray[np.int64]
# Longer gaps are shortened to this, so that their running total cannot overflow. It is more than any
# histogram has buckets, so a count that follows such a gap is still out of range.
_LONGEST_GAP = 2**24


class Buckets(NamedTuple):
    """Buckets in rising order, and the count of each. Only the first and the last are sure to be filled."""

    indexes: Integers
    counts: Integers


Decoded = tuple[Buckets, int, int, int]
"""A histogram's buckets, the total of their counts, and the lowest and the highest of them."""


class BucketSum:
    """The sum of histograms, as one array that spans their lowest to their highest filled bucket."""

    def __init__(self) -> None:
        self._first, self._last = 0, -1
        self._counts: Integers = np.zeros(0, np.int64)

    def add(self, buckets: Buckets) -> None:
        indexes, counts = buckets
        first, last = indexes.item(0), indexes.item(-1)
        if first < self._first or last > self._last:
            self._extend(first, last)
        np.add.at(self._counts, indexes - self._first, counts)

    def buckets(self) -> Buckets:
        """Only the filled ones."""
        filled = self._counts.nonzero()[0]
        return Buckets(filled + self._first, self._counts[filled])

    def _extend(self, first: int, last: int) -> None:
        if not self._counts.size:
            self._first, self._last = first, first - 1
        below, above = max(self._first - first, 0), max(last - self._last, 0)
        self._counts = np.concatenate([np.zeros(below, np.int64), self._counts, np.zeros(above, np.int64)])
        self._first, self._last = self._first - below, self._last + above


def decode_payloads(payloads: Sequence[bytes], count_limit: int) -> list[Decoded] | None:
    """Returns None if any payload is malformed or empty, or has a count of `count_limit` or more.

    The payloads are decoded as one, because most are so short that the fixed cost of numpy's calls would
    outweigh the work. In HdrHistogram's encoding, an even number is twice the next bucket's count, and an
    odd number n skips (n + 1) / 2 empty buckets. Such a gap is kept, as its last bucket with a count of 0,
    which is quicker than taking it out.
    """
    if not all(payload and payload[-1] < 0x80 for payload in payloads):
        return None
    data = np.frombuffer(b"".join(payloads), np.uint8)
    if (read := _varints(data)) is None:
        return None
    counts, gaps, continued = read
    skipped = np.minimum(counts[gaps] + 1, _LONGEST_GAP)
    counts[gaps] = 0
    # Where each payload begins: among the bytes and among the numbers.
    byte_edges = np.array([0, *accumulate(map(len, payloads))])
    edges = byte_edges - continued.searchsorted(byte_edges)
    if (ends := _filled_ends(counts, edges)) is None or counts.max() >= count_limit:
        return None
    starts, lasts = ends
    # A bucket's index is the running total of the steps to it, which begins anew with each payload.
    indexes = np.ones(counts.size, np.int64)
    indexes[gaps] = skipped
    indexes[edges[1:-1]] -= np.add.reduceat(indexes, edges[:-1])[:-1]
    indexes[0] -= 1
    indexes.cumsum(out=indexes)
    columns = starts, lasts + 1, np.add.reduceat(counts, starts), indexes[starts], indexes[lasts]
    return [
        (Buckets(indexes[start:end], counts[start:end]), total, first, last)
        for start, end, total, first, last in zip(*(each.tolist() for each in columns), strict=True)
    ]


def _filled_ends(counts: Integers, edges: Integers) -> tuple[Integers, Integers] | None:
    """The position of each payload's first and last count that is not 0, or None if one has no such count."""
    starts, lasts = edges[:-1], edges[1:] - 1
    # Writers usually begin with at most one gap and end with a count, which spares the search.
    if counts[lasts].all() and counts[starts := starts + (counts[starts] == 0)].all():
        return starts, lasts
    filled = counts.nonzero()[0]
    among = filled.searchsorted(edges)
    return None if (among[:-1] == among[1:]).any() else (filled[among[:-1]], filled[among[1:] - 1])


def _varints(data: NDArray[np.uint8]) -> tuple[Integers, Integers, Integers] | None:
    """Returns each number halved, which numbers are odd, and which bytes do not end a number.

    It returns None if a number is too long. They are in LEB128: seven bits in each byte, lowest first, with
    the top bit set on all but the last byte. Most have one byte, so only the others are worked on further.
    """
    continues = data >= 0x80
    continued = continues.nonzero()[0]
    is_first = np.concatenate([[True], ~continues[:-1]])
    lowest = data[is_first]
    halves = ((lowest & 0x7F) >> 1).astype(np.int64)
    firsts = is_first[continued].nonzero()[0]
    at = continued[firsts]
    longer = at - firsts  # every earlier byte that continues adds a byte, but no number
    for shift in range(6, 7 * LONGEST_VARINT - 1, 7):
        if not at.size:
            break
        byte = data[at := at + 1]
        halves[longer] |= (byte & 0x7F).astype(np.int64) << shift
        at, longer = at[more := byte >= 0x80], longer[more]
    return None if at.size else (halves, (lowest & 1).view(np.bool_).nonzero()[0], continued)
