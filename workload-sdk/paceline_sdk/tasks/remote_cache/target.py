"""Finding the place in the store that an assignment means."""

import hashlib
import platform
import shutil
import sys
from pathlib import Path

from paceline_sdk.shared.object_store import Store
from paceline_sdk.shared.remote_entries import entry_folder
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control


class Target:
    """One volume, and the remote entry that it is a member of."""

    def __init__(self, fields: Json, control: Control) -> None:
        self.store = Store(fields["url"])
        self.root = Path(fields["root"])
        self.key: str = fields["key"]
        self.member: int = fields["member"]
        self.members: int = fields["members"]
        self.match = _match(fields)
        self.folder = entry_folder(self.key, self.match)
        self._status: Json = {}
        control.status = self._status.copy

    def show_progress(self, done: int, total: int) -> None:
        self._status["progress"] = {"done": min(done, total), "total": total}


def _match(fields: Json) -> dict[str, str]:
    match = {"scope": fields["scope"]} if fields["scope"] else {}
    if system := fields["system"]:
        match["platform"] = f"{sys.platform}/{platform.machine()}"
        match["system"] = system["image"] or _program_digest(system["program"])
    return match


def _program_digest(program: str | None) -> str:
    """A local run has no image, so the system's program stands for it."""
    if not (path := program and shutil.which(program)):
        return "program"
    with Path(path).open("rb") as reader:
        return f"program:sha256:{hashlib.file_digest(reader, 'sha256').hexdigest()}"
