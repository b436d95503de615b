"""Decodes and checks one worker's histograms, with a limit on the work that they can cause."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from paceline.api.protocol.measurement import MalformedMeasurement, Measurement, Timings
from paceline.results.aggregate.histogram_sum import Counts, HistogramDecoder
from paceline_sdk.shared import limits
from paceline_sdk.shared.histogram import Histogram
from paceline_sdk.shared.packing import merged_room

# A few compressed bytes can stand for thousands of buckets, so the limit on a request's size does not bound
# the work of decoding it.
INFLATED_BYTES = 2 * 1024 * 1024
# Empty buckets between filled ones take memory too, so this many of them count as one byte.
_BUCKETS_PER_BYTE = 8

RoundKind = Literal["lateness", "unsent"]
"""The histograms that belong to no operation name."""
SampleKind = Literal["latency", "service", "failure", "step", "step failure", "slot", "second"] | RoundKind


class Exact(NamedTuple):
    """The minimum, maximum and sum in nanoseconds, which a histogram's buckets give only roughly."""

    min: int
    max: int
    sum: int


class Sample(NamedTuple):
    """One decoded histogram of a worker, and what it measures."""

    operation: str
    kind: SampleKind
    key: str | int
    """A step's name, a timeline slot's number or a single second's, and empty for the other kinds."""
    counts: Counts
    exact: Exact | None


class _Encoded(NamedTuple):
    """A sample before it is decoded. A timeline's histogram is only text, without exact figures."""

    operation: str
    kind: SampleKind
    key: str | int
    sent: Timings | str


def samples_of(worker: int, measurement: Measurement, decoder: HistogramDecoder) -> Iterator[Sample]:
    """Raises MalformedMeasurement at the first histogram that is invalid or exceeds the worker's budget."""
    encoded = list(_histograms(measurement))
    left = room = merged_room(INFLATED_BYTES, len(measurement.workers) if measurement.workers else 1)
    texts = (
        (each.sent, limits.TIMELINE_DIGITS) if isinstance(each.sent, str) else (each.sent.histogram, 3)
        for each in encoded
    )
    for each, counts in zip(encoded, decoder.decode(texts), strict=True):
        try:
            sample = _checked(each, counts)
        except ValueError as error:
            field = f"{each.kind}: " if each.kind in get_args(RoundKind) else ""
            raise MalformedMeasurement(worker, f"{field}{error}") from None
        left -= max(sample.counts.cost, sample.counts.width // _BUCKETS_PER_BYTE)
        if left < 0:
            limit = f"{room >> 20} MiB"
            raise MalformedMeasurement(worker, f"its histograms inflate to more than {limit}")
        yield sample


def _histograms(measurement: Measurement) -> Iterator[_Encoded]:
    for operation in measurement.operations:
        name = operation.name
        if operation.latency:
            yield _Encoded(name, "latency", "", operation.latency)
        if operation.service_time:
            yield _Encoded(name, "service", "", operation.service_time)
        if operation.failure_time:
            yield _Encoded(name, "failure", "", operation.failure_time)
        for step, timings in operation.steps.items():
            yield _Encoded(name, "step", step, timings)
        for step, failures in operation.step_failures.items():
            if failures.failure_time:
                yield _Encoded(name, "step failure", step, failures.failure_time)
        for item in operation.timeline:
            if item.histogram:
                yield _Encoded(name, "slot", item.slot, item.histogram)
    for item in measurement.fine_timeline:
        if item.histogram:
            yield _Encoded("", "second", str(item.slot), item.histogram)
    if measurement.lateness:
        yield _Encoded("", "lateness", "", measurement.lateness)
    if measurement.unsent:
        yield _Encoded("", "unsent", "", measurement.unsent)


def _checked(encoded: _Encoded, counts: Counts | ValueError) -> Sample:
    if isinstance(counts, ValueError):
        raise counts
    if not counts.total:
        raise ValueError("a histogram is empty: leave it out")
    if counts.total >= 2**44:
        raise ValueError("a histogram holds more samples than a worker can take")
    exact = None if isinstance(encoded.sent, str) else _exact(encoded.sent, counts)
    return Sample(encoded.operation, encoded.kind, encoded.key, counts, exact)


def _exact(timings: Timings, counts: Counts) -> Exact:
    least, most, total = round(timings.min * 1e9), round(timings.max * 1e9), counts.total
    first, last = map(Histogram().bounds, (counts.first, counts.last))
    if not (first[0] <= least <= first[1] and last[0] <= most <= last[1] and least <= most):
        raise ValueError("a minimum or maximum does not match its histogram")
    return Exact(least, most, min(max(round(timings.sum * 1e9), least * total), most * total))
