"""Writes the traces of `record-rate` beside the manifest, where `replay-rate` looks for them."""

import base64
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from paceline.api.results.records import RunResult
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.trace_files import files_recorded


def write_traces(spec: BenchmarkSpec, result: RunResult, folder: Path) -> Iterator[str]:
    """Yields a note for each trace. File names come from the manifest, never from a worker's report."""
    for index, (round_, figures) in enumerate(zip(spec.rounds, result.rounds, strict=False)):
        recorded = (
            files_recorded(load.rate_control, index, len(load.workers)) for load in spec.loads_of(round_)
        )
        for name in dict.fromkeys(chain.from_iterable(recorded)):
            if name in figures.traces:
                try:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(base64.b64decode(figures.traces[name]))
                    yield f"wrote the trace {name}"
                except (OSError, ValueError) as error:
                    yield f"the trace {name} is only in the result, since it cannot be written: {error}"
