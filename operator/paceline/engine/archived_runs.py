"""What the engine and the archive must agree on: a run's id, and which of its records are archived."""

from collections.abc import Iterable

from paceline.api.annotations import ORIGINAL_UID
from paceline.api.results.archive import ID_LENGTH
from paceline.api.status.common import PastRun
from paceline.engine.core.naming import child_name, digest
from paceline.engine.core.state import Resource

LOG_SUFFIX = "-log"


def original_uid(resource: Resource) -> str:
    """The UID that the resource had before it was restored from a backup."""
    return resource.annotations.get(ORIGINAL_UID, resource.uid)


def id_of(uid: str, number: int, started_at: float | None) -> str:
    """The start is a part of it, since two copies of one home or one backup go on with the same numbers."""
    return digest([uid, number, round((started_at or 0) * 1000)])[:ID_LENGTH]


def run_id(resource: Resource, run: PastRun) -> str:
    return id_of(original_uid(resource), run.run, run.started_at)


def record_names(resource: Resource, run: PastRun, kept: Iterable[str]) -> list[str]:
    """Which of the records in the run's kept scope the archive needs. Those of its artifacts come on top."""
    fixed = fixed_records(resource, run.run)
    return sorted(name for name in kept if name in fixed or name.endswith(LOG_SUFFIX))


def fixed_records(resource: Resource, number: int) -> list[str]:
    """The archived records whose names are known without a listing. The result has the run's parameters."""
    return [child_name(resource, number, role) for role in ("result", "plan")]
