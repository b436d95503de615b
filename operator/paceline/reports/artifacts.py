"""What every format says about a run's artifacts."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from itertools import groupby

from paceline.api.results.artifacts import Artifact
from paceline.api.results.records import RunResult
from paceline.reports.quantities import format_bytes
from paceline.reports.summary import Tone, target_flags
from paceline_sdk.shared.artifacts import NAME_BYTES

_NAMED = 5
_UNFIT = re.compile(r"[/\\%\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\.")


def artifact_notes(result: RunResult) -> Iterator[tuple[Tone, str]]:
    """A line for each round that has artifacts, and how to fetch them."""
    for label, group in groupby(result.artifacts, key=lambda each: each.round):
        files = list(group)
        named = [f"{each.name} (worker {each.worker}, {format_bytes(each.size)})" for each in files[:_NAMED]]
        rest = [f"and {len(files) - _NAMED:,} more"] if len(files) > _NAMED else []
        yield "plain", f"{label}: kept {', '.join(named + rest)}"
    # A round with figures has this among its own warnings.
    measured = {round_.label for round_ in result.rounds}
    for dropped in result.dropped_artifacts:
        if dropped.round not in measured:
            yield "warn", f"{dropped.round}: warning: {dropped.message}"
    if result.artifacts:
        yield "plain", f"to fetch the artifacts: {fetch_command(result)}"


def fetch_command(result: RunResult) -> str:
    words = ["paceline", "artifacts", f"{result.name}/{result.run}", "--out", "DIR"]
    return shlex.join([*words, *target_flags(result.origin)])


def path_of(artifact: Artifact) -> str:
    """Where `paceline artifacts` puts the file. The name itself is not checked here."""
    return f"{_folder_of(artifact.round)}/worker-{artifact.worker}/{artifact.name}"


def _folder_of(label: str) -> str:
    """A label may be any text. What is unfit for one folder's name is escaped as in a URL."""
    name = _UNFIT.sub(lambda match: f"%{ord(match[0]):02X}", label) or "%"
    if len(name.encode()) <= NAME_BYTES:
        return name
    return f"{name[:50]}%-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
