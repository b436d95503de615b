"""Tells a local helper about its command. In a pod, the helper finds that out from /proc."""

import json
import time
from pathlib import Path

from paceline.api.base import Json


class CommandFile:
    """The file that the SDK's `FileWatch` reads. It is replaced whole, so it is never seen half written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._fields: Json = {}

    def started(self, pid: int) -> None:
        self._write(pid=pid, started=time.monotonic())

    def ended(self) -> None:
        if self._fields:
            self._write(ended=time.monotonic())

    def _write(self, **fields: object) -> None:
        self._fields |= fields
        draft = self.path.with_suffix(".new")
        draft.write_text(json.dumps(self._fields))
        draft.replace(self.path)
