"""The read for the metrics in commands' output, all of which may be far more than the operator can hold."""

from collections.abc import Mapping
from dataclasses import dataclass

from paceline.engine.world import Read
from paceline.results.commands import Values


@dataclass(frozen=True)
class ReadValues(Read[Mapping[int, Values]]):
    """What each regex finds in each worker's output. A worker whose log cannot be read now is left out."""

    task: str
    workers: int
    regexes: tuple[str, ...]
