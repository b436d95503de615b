"""A sparse HDR histogram of nanoseconds, which reads and writes HdrHistogram's compressed V2 encoding."""

import binascii
import io
import struct
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

# This is about 13 days. Longer times are counted as this.
HIGHEST = (1 << 50) - 1

_COOKIE, _COMPRESSED_COOKIE = 0x1C849313, 0x1C849314
# Writers of the encoding differ in these bits of the cookie, so they are ignored.
_WORD_SIZE_BITS = 0xF0
_ENVELOPE = struct.Struct(">II")
_HEADER = struct.Struct(">IIiiqqd")
_OTHER_COOKIES = {  # by their first three bytes
    _COOKIE >> 8: "is in an earlier version of HdrHistogram's encoding",
    0x0C7212: "is a DoubleHistogram",
}
_PRECISION_BITS = {2: 8, 3: 11, 4: 15}  # by significant digits
# With five digits, one histogram could have 4 million buckets.
_MOST_DIGITS = max(_PRECISION_BITS)
LONGEST_VARINT = 8  # enough for counts below 2**55


class Histogram:
    """Counts by bucket, with the exact minimum, maximum and sum beside them."""

    __slots__ = ("_bits", "_half", "counts", "digits", "max", "min", "sum")

    def __init__(self, digits: int = 3) -> None:
        self.digits = digits
        self._bits = _PRECISION_BITS[digits]
        self._half = self._bits - 1
        self.counts: dict[int, int] = {}
        self.min = HIGHEST
        self.max = 0
        self.sum = 0

    @property
    def count(self) -> int:
        return sum(self.counts.values())

    def record(self, value: int) -> None:
        if value > self.max:
            self.max = value = min(value, HIGHEST)
        if value < self.min:
            self.min = value = max(value, 0)
        self.sum += value
        shift = value.bit_length() - self._bits
        bucket = (shift << self._half) + (value >> shift) if shift > 0 else value
        counts = self.counts
        counts[bucket] = counts.get(bucket, 0) + 1

    def record_times(self, value: int, times: int) -> None:
        single = Histogram(self.digits)
        single.record(value)
        single.counts, single.sum = dict.fromkeys(single.counts, times), single.sum * times
        self.add(single)

    def record_all(self, values: list[int], coarse: "Histogram") -> None:
        """Record a batch here and in `coarse`, which has fewer digits. This costs a third of calling
        `record`."""
        values.sort()
        if values[0] < 0 or values[-1] > HIGHEST:
            values = [min(max(value, 0), HIGHEST) for value in values]
        total = sum(values)
        for histogram in (self, coarse):
            histogram.min, histogram.max = min(histogram.min, values[0]), max(histogram.max, values[-1])
            histogram.sum += total
            histogram.count_sorted(values)

    def count_sorted(self, values: list[int]) -> None:
        """Add sorted values to the counts, but not to the minimum, maximum or sum.

        They are taken one power of two at a time, since within that range all buckets have the same width.
        """
        counts, done = self.counts, 0
        while done < len(values):
            shift = max(values[done].bit_length() - self._bits, 0)
            end = bisect_left(values, 1 << self._bits + shift, done)
            first = shift << self._half
            # `Counter.update` counts in C, and works on any dict.
            Counter.update(counts, [first + (value >> shift) for value in values[done:end]])  # type: ignore[call-overload]
            done = end

    def add(self, other: "Histogram") -> None:
        """Add the samples of another histogram with the same number of digits."""
        counts = self.counts
        if counts:
            for bucket, count in other.counts.items():
                counts[bucket] = counts.get(bucket, 0) + count
        else:
            counts.update(other.counts)
        self.min = min(self.min, other.min)
        self.max = max(self.max, other.max)
        self.sum += other.sum

    def bounds(self, bucket: int) -> tuple[int, int]:
        """The lowest and the highest value that a bucket counts."""
        shift = max((bucket >> self._half) - 1, 0)
        lowest = (bucket - (shift << self._half)) << shift
        return lowest, lowest + (1 << shift) - 1

    def percentile(self, percent: float) -> int:
        """The top of the bucket that holds the sample of this rank, but never above the maximum."""
        # The rank is computed with integers, because 99.9 / 100 * 1000 is a little more than 999 in floating
        # point.
        rank = -(-self.count * round(percent * 10**9) // 10**11)
        if rank == 0:
            return self.min
        buckets = sorted(self.counts)
        position = bisect_left(list(accumulate(map(self.counts.__getitem__, buckets))), rank)
        return min(self.bounds(buckets[position])[1], self.max) if position < len(buckets) else self.max

    def encode(self) -> str:
        """The counts as base64 text. The encoding cannot hold the minimum, maximum and sum."""
        payload = _pack(self._runs())
        header = _HEADER.pack(_COOKIE, len(payload), 0, self.digits, 1, HIGHEST, 1.0)
        packed = zlib.compress(header + payload)
        envelope = _ENVELOPE.pack(_COMPRESSED_COOKIE, len(packed))
        return binascii.b2a_base64(envelope + packed, newline=False).decode()

    @classmethod
    def decode(cls, text: str, digits: int = 3) -> "Histogram":
        """Read encoded counts, or raise ValueError. The minimum, maximum and sum are estimated from them."""
        return cls.from_payload(*inflate(text, digits), digits).estimated()

    @classmethod
    def from_payload(cls, payload: bytes, found_digits: int, digits: int) -> "Histogram":
        """Read only the counts, from what `inflate` returns."""
        histogram = cls(found_digits)
        buckets = bucket_count(found_digits)
        for bucket, count in filled_buckets(payload):
            if bucket >= buckets:
                raise ValueError("the histogram holds a time of more than 13 days")
            histogram.counts[bucket] = count
        return histogram.coarsened(digits)

    def estimated(self) -> "Histogram":
        """Set the minimum, maximum and sum from the counts."""
        if counts := self.counts:
            self.min, self.max = self.bounds(min(counts))[0], self.bounds(max(counts))[1]
            self.sum = sum(sum(self.bounds(bucket)) // 2 * count for bucket, count in counts.items())
        return self

    def coarsened(self, digits: int) -> "Histogram":
        """The same counts with equal or fewer digits. Each bucket lies entirely within one of the wider
        buckets."""
        if digits == self.digits:
            return self
        coarse = Histogram(digits)
        for bucket, count in self.counts.items():
            value = self.bounds(bucket)[0]
            shift = max(value.bit_length() - coarse._bits, 0)
            wider = (shift << coarse._half) + (value >> shift)
            coarse.counts[wider] = coarse.counts.get(wider, 0) + count
        return coarse

    def _runs(self) -> Iterator[int]:
        """The counts in order, with a negative number for each run of empty buckets."""
        position = 0
        for bucket in sorted(self.counts):
            if gap := bucket - position:
                yield -gap if gap > 1 else 0
            yield self.counts[bucket]
            position = bucket + 1


def bucket_count(digits: int) -> int:
    bits = _PRECISION_BITS[digits]
    return (HIGHEST.bit_length() - bits + 2) << (bits - 1)


def inflate(text: str, digits: int) -> tuple[bytes, int]:
    """Unwrap a histogram. Return its encoded counts and its own number of digits, which is at least
    `digits`."""
    payload, found_digits, lowest = unwrap(text, bucket_count(digits) * LONGEST_VARINT)
    _check_precision(found_digits, lowest, digits)
    return payload, found_digits


def unwrap(text: str, limit: int) -> tuple[bytes, int, int]:
    """The encoded counts of a histogram of any precision, its digits and its lowest discernible value."""
    try:
        raw = _from_base64(text)
    except ValueError:
        raise ValueError("the histogram is not in HdrHistogram's encoding: it is not base64") from None
    try:
        read = _reader(raw)
        # The header's offset and highest value are ignored: the counts are in order whatever the offset, and
        # no bucket depends on the highest value.
        cookie, length, _, found_digits, lowest, _, _ = _HEADER.unpack(read(_HEADER.size))
        _check_cookie(cookie, _COOKIE)
        if length > limit:
            raise ValueError(f"the histogram is too large: its counts take more than {limit:,} bytes")
        # Asking for one more byte makes zlib verify its checksum. That byte is dropped, since some writers
        # pad the counts, and a missing checksum is accepted, since some write none.
        payload = read(length + 1)[:length]
    except struct.error:
        raise ValueError("the histogram is cut off") from None
    except zlib.error:
        raise ValueError("the histogram's compressed data is damaged, or is not zlib's") from None
    if len(payload) < length:
        raise ValueError("the histogram is cut off")
    return payload, found_digits, lowest


def filled_buckets(payload: bytes) -> Iterator[tuple[int, int]]:
    """The number and the count of each bucket that is not empty."""
    bucket = 0
    for number in _unpack(payload):
        if number > 0:
            yield bucket, number
        bucket += -number if number < 0 else 1


def _from_base64(text: str) -> bytes:
    """White space is allowed, but so rare that it is not looked for first."""
    try:
        return binascii.a2b_base64(text, strict_mode=True)
    except ValueError:
        return binascii.a2b_base64("".join(text.split()), strict_mode=True)


def _reader(raw: bytes) -> Callable[[int], bytes]:
    """A function that reads the header and the counts, and decompresses no more than it is asked for."""
    cookie = int.from_bytes(raw[:4])
    if not (cookie ^ _COOKIE) & ~_WORD_SIZE_BITS:
        return io.BytesIO(raw).read
    _check_cookie(cookie, _COMPRESSED_COOKIE)
    inflater, unread = zlib.decompressobj(), [raw[_ENVELOPE.size :]]
    return lambda size: inflater.decompress(unread.pop() if unread else inflater.unconsumed_tail, size)


def _check_cookie(found: int, expected: int) -> None:
    if (found ^ expected) & ~_WORD_SIZE_BITS:
        what = _OTHER_COOKIES.get(found >> 8, "is not in HdrHistogram's encoding")
        raise ValueError(f"the histogram {what}: send one of whole nanoseconds, in version 2 of the encoding")


def _check_precision(found_digits: int, lowest: int, digits: int) -> None:
    """Refuse wider buckets, whose percentiles would be less exact than Paceline says they are."""
    if not digits <= found_digits <= _MOST_DIGITS:
        raise ValueError(
            f"the histogram has {found_digits} significant digits: give it from {digits} to {_MOST_DIGITS}"
        )
    if lowest != 1:
        raise ValueError(f"the histogram has a lowest discernible value of {lowest}: set that to 1")


def _pack(numbers: Iterable[int]) -> bytes:
    """Encode numbers as ZigZag LEB128, as HdrHistogram does."""
    packed = bytearray()
    for number in numbers:
        rest = (number << 1) ^ (number >> 63)
        while rest > 0x7F:
            packed.append(rest & 0x7F | 0x80)
            rest >>= 7
        packed.append(rest)
    return bytes(packed)


def _unpack(packed: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in packed:
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            yield (number >> 1) ^ -(number & 1)
            number = shift = 0
        else:
            shift += 7
            if shift == 7 * LONGEST_VARINT:
                raise ValueError("the histogram holds a count that is too large")
    if shift:
        raise ValueError("the histogram is cut off")
