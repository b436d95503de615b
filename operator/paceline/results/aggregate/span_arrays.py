"""Decodes and unites workers' activity with numpy. The results equal those of the SDK's `spans.py`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paceline_sdk.shared.spans import Spans, inflate_spans


def decode_spans(text: str, filled: int) -> Spans | None:
    """Like `Spans.decode`, but for an empty span it returns None, and leaves the error to that."""
    steps = np.frombuffer(inflate_spans(text), "<u4").reshape(2, -1)
    if np.count_nonzero(steps[1]) < steps.shape[1]:
        return None
    edges = np.empty(steps.size, np.int64)
    edges[::2], edges[1::2] = steps
    return _spans(edges.cumsum(out=edges), filled)


def unite_spans(sets: Sequence[Spans]) -> Spans:
    """With starts and ends sorted apart, there is a hole wherever a start lies past the end before it."""
    edges = np.frombuffer(b"".join([each.edges for each in sets]), np.int64)
    starts, ends = np.sort(edges[::2]), np.sort(edges[1::2])
    holes = (starts[1:] > ends[:-1]).nonzero()[0]
    inner = np.column_stack([ends[holes], starts[holes + 1]]).ravel()
    return _spans(np.concatenate([starts[:1], inner, ends[-1:]]), max(each.filled for each in sets))


def _spans(edges: NDArray[np.int64], filled: int) -> Spans:
    spans = Spans(filled=filled)
    spans.edges.frombytes(edges.tobytes())
    return spans
