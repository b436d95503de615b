"""The histogram of a distribution: counts by bucket, for numbers of any sign and size.

A latency's histogram holds only whole nanoseconds, so this one is built on floating point instead. A bucket
is a number with 11 significant bits, and counts the values that round up to it. So a percentile is at most
0.1% too high, and whole numbers up to 2,048 are exact. docs/measurements.md describes the encoding.
"""

import binascii
import itertools
import operator
import struct
import zlib
from collections.abc import Mapping, Sequence

from paceline_sdk.shared import limits

_DROPPED_BITS = 42
_ROUND_UP = (1 << _DROPPED_BITS) - 1
_MAGNITUDE = (1 << 63) - 1
_BUCKET_BYTES = 16


def buckets_of(values: Sequence[float]) -> list[int]:
    """Each value's bucket. Buckets are numbered in the order of their values, and 0 holds only zero."""
    patterns = struct.unpack(f"{len(values)}q", struct.pack(f"{len(values)}d", *values))
    return [
        (bits + _ROUND_UP) >> _DROPPED_BITS if bits >= 0 else -((bits & _MAGNITUDE) >> _DROPPED_BITS)
        for bits in patterns
    ]


def top_of(bucket: int) -> float:
    """The highest value that a bucket counts."""
    magnitude: float = struct.unpack("d", struct.pack("q", abs(bucket) << _DROPPED_BITS))[0]
    return -magnitude if bucket < 0 else magnitude


def percentile_of(counts: Mapping[int, int], percent: float, least: float, most: float) -> float:
    """The top of the bucket that holds the sample of this rank, but never above the maximum."""
    # The rank is computed with integers, as it is for latencies.
    rank = -(-sum(counts.values()) * round(percent * 10**9) // 10**11)
    if rank == 0:
        return least
    for bucket in sorted(counts):
        rank -= counts[bucket]
        if rank <= 0:
            return min(top_of(bucket), most)
    return most


def encode_buckets(counts: Mapping[int, int]) -> str:
    buckets = sorted(counts)
    steps = map(operator.sub, buckets, [0, *buckets])
    raw = struct.pack(f"<{2 * len(buckets)}q", *steps, *map(counts.__getitem__, buckets))
    return binascii.b2a_base64(zlib.compress(raw), newline=False).decode()


def decode_buckets(text: str, most: int = limits.METRIC_BUCKETS) -> dict[int, int]:
    """Read a histogram of at most `most` buckets, or raise ValueError."""
    inflater = zlib.decompressobj()
    try:
        raw = inflater.decompress(binascii.a2b_base64(text, strict_mode=True), most * _BUCKET_BYTES + 1)
    except (ValueError, zlib.error):
        raise ValueError("the histogram is not base64 of zlib's data") from None
    if len(raw) > most * _BUCKET_BYTES:
        raise ValueError(f"the histograms have more than {limits.METRIC_BUCKETS:,} buckets")
    if not inflater.eof or not raw or len(raw) % _BUCKET_BYTES:
        raise ValueError("the histogram is empty or cut off")
    numbers, filled = struct.unpack(f"<{len(raw) // 8}q", raw), len(raw) // _BUCKET_BYTES
    steps, counts = numbers[:filled], numbers[filled:]
    if min(steps[1:], default=1) < 1 or min(counts) < 1:
        raise ValueError("the histogram's buckets must ascend, and its counts be above 0")
    lowest, highest = buckets_of([-limits.METRIC_MAGNITUDE, limits.METRIC_MAGNITUDE])
    if steps[0] < lowest or sum(steps) > highest:
        raise ValueError(f"the histogram holds a value beyond ±{limits.METRIC_MAGNITUDE:g}")
    return dict(zip(itertools.accumulate(steps), counts, strict=True))
