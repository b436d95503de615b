"""Where an archive keeps what. docs/archive.md describes the same for its users.

    v1/summaries/GROUP/NAME/NAMESPACE/FINISHED_RUN_ID.json
    v1/runs/ID/ATTEMPT/...

A summary's key says enough to find, sort and prune runs from a listing alone. Each attempt to write a run has
a folder of its own, so no writer ever touches another's files.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import cast

from paceline.api.results.archive import ID_LENGTH, Group, RunSummary

SUMMARIES = "v1/summaries"
RUNS = "v1/runs"
FILES = "files.json"
LOCAL = "_local"
"""Stands for the namespace of a local run. No namespace can have this name."""
GROUPS: tuple[Group, ...] = ("benchmarks", "suites", "steps")

_NAME = "[a-z0-9][-.a-z0-9]{0,252}"
_ID = f"[0-9a-f]{{{ID_LENGTH}}}"
NAME = re.compile(_NAME)
FOLDER = re.compile(f"{RUNS}/(?P<id>{_ID})/[0-9a-f]{{8}}")
PATH = re.compile(r"[a-z0-9][-.a-z0-9]*(/[a-z0-9][-.a-z0-9]*)*")
"""Of a file in a run's folder."""
_SUMMARY = re.compile(
    rf"{SUMMARIES}/(?P<group>{'|'.join(GROUPS)})/(?P<name>{_NAME})/(?P<namespace>{LOCAL}|{_NAME})/"
    rf"(?P<time>[0-9]{{8}}T[0-9]{{6}}\.[0-9]{{3}}Z)_(?P<run>[0-9]{{1,18}})_(?P<id>{_ID})\.json"
)


@dataclass(frozen=True, order=True)
class Entry:
    """What a summary's key says of its run. Entries sort by when their runs ended."""

    finished_at: float
    run: int
    id: str
    group: Group
    name: str
    namespace: str | None

    @classmethod
    def of(cls, summary: RunSummary) -> "Entry":
        finished_at = round(summary.finished_at, 3)
        return cls(finished_at, summary.run, summary.id, summary.group, summary.name, summary.namespace)

    @classmethod
    def parse(cls, key: str) -> "Entry | None":
        """None for any other file that someone has put there."""
        if not (match := _SUMMARY.fullmatch(key)):
            return None
        try:
            finished_at = round(datetime.fromisoformat(match["time"]).timestamp(), 3)
        except ValueError:
            return None
        namespace = None if match["namespace"] == LOCAL else match["namespace"]
        group = cast(Group, match["group"])
        entry = cls(finished_at, int(match["run"]), match["id"], group, match["name"], namespace)
        return entry if entry.key == key else None

    @property
    def key(self) -> str:
        moment = datetime.fromtimestamp(self.finished_at, UTC).isoformat(timespec="milliseconds")
        time = moment.removesuffix("+00:00").replace("-", "").replace(":", "")
        place = f"{SUMMARIES}/{self.group}/{self.name}/{self.namespace or LOCAL}"
        return f"{place}/{time}Z_{self.run}_{self.id}.json"


def artifact_path(sha256: str) -> str:
    return f"artifacts/{sha256}"


def log_path(task: str, worker: int) -> str:
    return f"logs/{task}/worker-{worker}.log"
