"""The runs that wait in PACELINE_HOME for the archive that the user has named.

An outbox is itself an archive, in a folder, so it is as safe against a crash and against other CLIs.
"""

import contextlib
import hashlib
import sys
import time
from pathlib import Path

from paceline.archive import layout, pruning
from paceline.archive.layout import Entry
from paceline.archive.packing import PackedRun
from paceline.archive.store import Archive, DamagedRun
from paceline.cli.archive.location import archive_at
from paceline.local.home import Home
from paceline.reports.text import one_line
from paceline_sdk.shared.object_store import StoreError, check_url

PATIENCE = 60.0
"""For how many seconds a command that has other work goes on sending."""
_URL = "url"


class Outbox:
    """The runs that wait for one archive."""

    def __init__(self, destination: Archive) -> None:
        self.destination = destination
        self.folder = _root() / hashlib.sha256(destination.url.encode()).hexdigest()[:16]
        self._waiting = archive_at(self.folder.resolve().as_uri())

    def add(self, run: PackedRun) -> None:
        """Raises OSError or StoreError."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if _url_in(self.folder) != self.destination.url:
            (self.folder / _URL).write_text(self.destination.url)
        self._waiting.write(run)

    def waiting(self) -> list[Entry]:
        """A suite's run comes after its steps."""
        return sorted(self._waiting.entries(None, layout.GROUPS), key=lambda entry: entry.group == "suites")

    def send(self, patience: float | None = None) -> list[Entry]:
        """Returns the runs that were sent. At the first StoreError, the rest go on waiting."""
        deadline = None if patience is None else time.monotonic() + patience
        waiting, damage = self.waiting(), None
        suites: dict[Entry, str | None] = {}
        try:
            for entry in waiting:
                try:
                    run = self._waiting.packed(entry)
                except StoreError as error:
                    if isinstance(error, DamagedRun) and self._waiting.has(entry):
                        damage = damage or error
                    continue  # otherwise another CLI has just sent it
                self.destination.write(run, deadline=deadline)
                suites[entry] = run.summary.step_of.id if run.summary.step_of else None
        finally:
            # A step stays until its suite's run is sent, since until then a prune may take it for abandoned.
            unsent = {entry.id for entry in waiting if entry not in suites}
            self._forget([entry for entry, suite in suites.items() if suite not in unsent])
        if damage:
            raise damage
        return [entry for entry in suites if entry.group != "steps"]

    def _forget(self, sent: list[Entry]) -> None:
        with contextlib.suppress(StoreError):  # sending a run again is harmless
            for removal in pruning.removals(self._waiting, sent, abandoned=True) if sent else ():
                pruning.remove(self._waiting, removal)


def send_waiting(destination: Archive) -> None:
    """For a command that is about to read the archive, and will report it if the store fails."""
    with contextlib.suppress(StoreError):
        if sent := Outbox(destination).send(PATIENCE):
            print(one_line(sent_in_words(sent, destination)), file=sys.stderr)


def sent_in_words(sent: list[Entry], destination: Archive) -> str:
    runs = "1 run that was" if len(sent) == 1 else f"{len(sent):,} runs that were"
    return f"Archived {runs} waiting for {destination.url}"


def destinations() -> list[str]:
    """The URLs of all archives that runs have waited for."""
    return sorted(filter(None, map(_url_in, _root().glob("*/"))))


def _root() -> Path:
    return Home().path / "outbox"


def _url_in(folder: Path) -> str | None:
    try:
        return check_url((folder / _URL).read_text())
    except (OSError, ValueError):
        return None
