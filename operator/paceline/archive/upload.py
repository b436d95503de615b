"""The work of an archive task. It runs in a worker, which alone has the store's credentials."""

import contextlib
from collections.abc import Callable

from paceline.api.base import Json
from paceline.api.protocol.archive import UploadProblem, UploadResult
from paceline.archive.packing import Packer
from paceline.archive.store import Archive
from paceline.archive.transfer import decode
from paceline.engine.core.damaged_records import DamagedRecord
from paceline_sdk.shared.object_store import StoreError

Fetch = Callable[[str], bytes | None]
"""Gives the records at /v1/runs/PATH, or None if they have no readable result."""


def upload(assignment: Json, fetch: Fetch) -> Json:
    """Write each run in turn. A fault of the store ends the task, and a fault of one run does not."""
    archive, result = Archive(assignment["url"]), UploadResult()
    for run in assignment["runs"]:
        number = run["number"]
        try:
            if _write(archive, number, run["steps"], fetch):
                result.archived.append(number)
                continue
            cause, message = "unreadable", "its result was never stored, or has been deleted or damaged"
        except DamagedRecord as damage:
            cause, message = "unreadable", damage.message
        except StoreError as error:
            result.problems.append(UploadProblem(run=number, cause=error.cause, message=str(error)))
            break
        except Exception as error:  # It is tried again, since an upgrade may help, but holds up no later run.
            cause, message = "crashed", f"packing run {number} raised {type(error).__name__}: {error!s:.500}"
        result.problems.append(UploadProblem(run=number, cause=cause, message=message))
    return result.dump()


def _write(archive: Archive, number: int, steps: list[str], fetch: Fetch) -> bool:
    """Only one step is in memory at a time. The suite's run comes last, so its steps are never missing."""
    if (content := fetch(str(number))) is None:
        return False
    packer = Packer(decode(content))
    for name in steps:
        with contextlib.suppress(DamagedRecord):
            if (content := fetch(f"{number}/{name}")) is not None:
                archive.write(packer.step(decode(content)))
    archive.write(packer.finish())
    return True
