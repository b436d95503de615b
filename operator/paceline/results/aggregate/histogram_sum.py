"""Decodes workers' histograms and adds them up exactly.

A small round uses the SDK's own decoder and merge, which take a Python step for each bucket. A large round
has tens of millions of buckets, so it switches to numpy (`histogram_arrays.py`). The switch changes only the
speed: whatever numpy's decoder declines goes to the SDK's, which also words every error.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from paceline_sdk.shared.histogram import Histogram, bucket_count, inflate

if TYPE_CHECKING:
    from paceline.results.aggregate.histogram_arrays import Buckets, BucketSum

# Importing numpy takes about as much CPU time as decoding and adding this many inflated bytes without it.
IMPORT_PAYS_AFTER = 512 * 1024
# For a batch of fewer bytes, the fixed cost of numpy's calls is more than they save.
SMALLEST_BATCH = 256
_BATCH_BYTES = 48 * 1024
# Counts from this size on are added as Python integers. Smaller ones could overflow numpy's 64 bits only
# after 2**36 additions.
LARGE_COUNT = 2**27
_LARGE_COUNT_COST = 40


class Counts(NamedTuple):
    """One decoded histogram."""

    buckets: "Histogram | Buckets"
    total: int
    first: int
    last: int
    """The lowest and the highest filled bucket. If there is none, `last` is below `first`."""
    cost: int
    """What it counts against a limit on work: its inflated bytes, and more if numpy cannot decode it.

    It is the same with either decoder, and never less than the number of filled buckets.
    """

    @property
    def width(self) -> int:
        return self.last + 1 - self.first


class Inflated(NamedTuple):
    """A histogram whose envelope has been read, but not its counts."""

    payload: bytes
    found_digits: int
    digits: int
    """The significant digits that it is to have, which may be fewer than it was sent with."""


class HistogramDecoder:
    """Decodes the histograms of one round, and switches to numpy once they prove large enough."""

    def __init__(self, *, large: bool = False) -> None:
        """`large` says that the round is known to be large enough."""
        self._inflated_bytes = IMPORT_PAYS_AFTER if large else 0

    def decode(self, encoded: Iterable[tuple[str, int]]) -> Iterator[Counts | ValueError]:
        """For each text and its digits, yields the counts or the error that `Histogram.decode` would raise.

        It works one batch ahead of the caller, so a caller that stops at a limit has bounded the work.
        """
        batch: list[Inflated] = []
        size = 0
        for text, digits in encoded:
            try:
                batch.append(Inflated(*inflate(text, digits), digits))
            except ValueError as error:
                yield from self._decode_batch(batch)
                yield error
                batch, size = [], 0
                continue
            size += len(batch[-1].payload)
            if size >= _BATCH_BYTES:
                yield from self._decode_batch(batch)
                batch, size = [], 0
        yield from self._decode_batch(batch)

    def _decode_batch(self, batch: list[Inflated]) -> Iterator[Counts | ValueError]:
        for needs_coarsening, group in groupby(batch, lambda each: each.found_digits != each.digits):
            alike = list(group)
            size = 0 if needs_coarsening else sum(len(each.payload) for each in alike)
            self._inflated_bytes += size
            pays = self._inflated_bytes > IMPORT_PAYS_AFTER or "numpy" in sys.modules
            if not pays or size < SMALLEST_BATCH:
                yield from map(decode_with_sdk, alike)
            elif decoded := decode_with_numpy(alike):
                yield from decoded
            else:  # one unusual histogram must not make the whole batch slow and large
                for each in alike:
                    alone = decode_with_numpy([each])
                    yield alone[0] if alone else decode_with_sdk(each)


def decode_with_numpy(batch: list[Inflated]) -> list[Counts] | None:
    """Returns None if any of the histograms is malformed or empty, or has a large count."""
    from paceline.results.aggregate.histogram_arrays import decode_payloads

    decoded = decode_payloads([each.payload for each in batch], LARGE_COUNT)
    if decoded is None:
        return None
    counts = [
        Counts(buckets, total, first, last, len(payload))
        for (buckets, total, first, last), (payload, _, digits) in zip(decoded, batch, strict=True)
        if last < bucket_count(digits)
    ]
    return counts if len(counts) == len(batch) else None


def decode_with_sdk(inflated: Inflated) -> Counts | ValueError:
    try:
        histogram = Histogram.from_payload(*inflated)
    except ValueError as error:
        return error
    counts, total, cost = histogram.counts, histogram.count, len(inflated.payload)
    first, last = min(counts, default=0), max(counts, default=-1)
    large = sum(count >= LARGE_COUNT for count in counts.values()) if total >= LARGE_COUNT else 0
    if large or inflated.found_digits != inflated.digits:
        cost += last + 1 + _LARGE_COUNT_COST * large
    return Counts(histogram, total, first, last, cost)


class HistogramSum:
    """The running sum of histograms that have the same number of significant digits."""

    def __init__(self) -> None:
        self._plain = Histogram()
        self._arrays: BucketSum | None = None
        self._first, self._last, self._cost = sys.maxsize, -1, 0
        self.filled = 0
        """An upper bound on the number of filled buckets, which needs no counting."""

    def add(self, counts: Counts) -> None:
        if counts.total:
            self._add_buckets(counts.buckets)
            self._cover(counts.first, counts.last, counts.cost)

    def absorb(self, other: "HistogramSum") -> None:
        self._add_buckets(other._plain)
        if other._arrays:
            self._add_buckets(other._arrays.buckets())
        self._cover(other._first, other._last, other._cost)

    def histogram(self, digits: int) -> Histogram:
        """The result has only counts. The caller sets its minimum, maximum and sum."""
        histogram = Histogram(digits)
        if self._arrays:
            indexes, counts = self._arrays.buckets()
            histogram.counts = dict(zip(indexes.tolist(), counts.tolist(), strict=True))
        histogram.add(self._plain)
        return histogram

    def _add_buckets(self, buckets: "Histogram | Buckets") -> None:
        if isinstance(buckets, Histogram):
            self._plain.add(buckets)
            return
        if self._arrays is None:
            from paceline.results.aggregate.histogram_arrays import BucketSum

            self._arrays = BucketSum()
        self._arrays.add(buckets)

    def _cover(self, first: int, last: int, cost: int) -> None:
        self._cost += cost
        if first < self._first or last > self._last or self.filled <= self._last - self._first:
            self._first, self._last = min(self._first, first), max(self._last, last)
            self.filled = max(min(self._cost, self._last + 1 - self._first), 0)
