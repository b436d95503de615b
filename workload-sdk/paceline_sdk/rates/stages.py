"""A round's `rateControl`, flattened into stages that follow one another."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from paceline_sdk.rates.options import options_of

if TYPE_CHECKING:
    from paceline_sdk.rates.recording import Recording


class Stage(NamedTuple):
    """One controller that has none inside it, and its part of the round."""

    kind: Any
    opts: Mapping[str, Any]
    span: range
    """Nanoseconds from the start with `txDuration`, and indexes with `txNumber`."""
    recordings: tuple["Recording", ...] = ()
    announced: bool = False


def stages_of(
    control: Mapping[str, Any], span: range, record: Callable[[Mapping[str, Any]], "Recording"]
) -> Iterator[Stage]:
    """No stage is empty, and together they fill the span."""
    kind, opts = control["type"], options_of(control)
    if kind == "record-rate":
        recording = record(opts)
        for stage in stages_of(opts["rateController"], span, record):
            yield stage._replace(recordings=(*stage.recordings, recording))
    elif kind == "composite-rate":
        sums = list(accumulate(map(float, opts["weights"]), initial=0.0))
        edges = [
            span.stop if part == sums[-1] else span.start + round(len(span) * part / sums[-1])
            for part in sums
        ]
        for (start, stop), inner in zip(pairwise(edges), opts["rateControllers"], strict=True):
            if start < stop:
                for stage in stages_of(inner, range(start, stop), record):
                    yield stage._replace(announced=stage.announced or opts["logChange"])
    else:
        yield Stage(kind, opts, span)
