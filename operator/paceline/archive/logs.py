"""Reads a run's log records, and masks its secrets in them."""

import re
from collections.abc import Sequence

from paceline.api.base import Json
from paceline.api.masked_json import Masker
from paceline.engine.core.state import Files

_FILE = re.compile(r"worker-(\d+)\.log")
_HOLDING_FILES = ("generator", "template", "spec")


def worker_logs(record: Files) -> dict[int, str]:
    return {int(match[1]): text for file, text in record.items() if (match := _FILE.fullmatch(file))}


def log_masker(specs: Sequence[Json], parameters: Json | None) -> Masker:
    """A masker that has seen the run's secrets, so that it also masks them where a log repeats them."""
    masker = Masker()
    masker.data([_without_files(spec) for spec in specs])
    if parameters is not None:
        masker.data(parameters, path="workerParameters")
    return masker


def _without_files(spec: Json) -> Json:
    """Source code has words such as `password` but not their values, so the masker must not learn from it."""
    return {
        name: _without_files(value) if name in _HOLDING_FILES and isinstance(value, dict) else value
        for name, value in spec.items()
        if name != "files"
    }
