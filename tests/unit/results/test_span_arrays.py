"""numpy's decoder and union of spans, against the SDK's plain ones."""

import base64
import struct
import zlib
from random import Random

import pytest

from paceline.api.protocol.measurement import MalformedMeasurement, Measurement
from paceline.results.aggregate.outages import activity_of
from paceline.results.aggregate.span_arrays import decode_spans, unite_spans
from paceline_sdk.shared import limits
from paceline_sdk.shared.spans import Spans, union


def encoded(packed):
    return base64.b64encode(zlib.compress(packed)).decode()


def random_text(random):
    """A distance of 0 makes two spans touch, which the SDK never sends but the protocol allows."""
    count, most = random.choice([0, 1, 2, 40]), random.choice([1, 5, 2**32 - 1])
    steps = [random.randint(least, most) for least in (0, 1) for _ in range(count)]
    return encoded(struct.pack(f"<{2 * count}I", *steps))


def content(spans):
    return list(spans), spans.filled


def test_numpy_decodes_and_unites_spans_as_the_sdk_does():
    for seed in range(300):
        random = Random(seed)
        sent = [(random_text(random), random.randrange(9)) for _ in range(random.randint(1, 5))]
        plain, fast = [Spans.decode(*each) for each in sent], [decode_spans(*each) for each in sent]
        assert list(map(content, fast)) == list(map(content, plain)), seed
        assert content(unite_spans(fast)) == content(union(plain)), seed


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (encoded(struct.pack("<4I", 1, 1, 1, 0)), "a span is empty"),
        (encoded(b"\1" * 12), "it is cut short"),
        (encoded(b"\1" * 8 * (limits.SPANS + 1)), "it has more than 65,536 spans"),
        ("AAAA", "it is not compressed with zlib"),
    ],
)
def test_malformed_spans_are_refused_with_numpy_too(text, problem):
    sent = {"version": 1, "operations": [], "activity": {"failed": {"spans": text}}}
    with pytest.raises(MalformedMeasurement, match=f"activity.failed: {problem}"):
        activity_of(0, Measurement.model_validate(sent))
