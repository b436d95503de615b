"""Frees space when the disk that holds PACELINE_HOME is full, since even a failure has to be recorded."""

import errno
import os
import tempfile
from collections.abc import Iterable

from paceline.api.base import Json
from paceline.api.reasons import Reason
from paceline.api.status.clones import Source
from paceline.api.status.common import Outcome
from paceline.engine.cache.clones import member_sources
from paceline.engine.core.state import Resource
from paceline.engine.interruption import in_flight
from paceline.local.home import Home
from paceline.local.owned_resources import OwnedResource, OwnedResources
from paceline.local.resource_dir import ResourceDir
from paceline.local.trees import remove_tree

_PROBE_BYTES = 256 * 1024
ADVICE = "make room, as `paceline cache prune --all` does, or set PACELINE_HOME to a folder on a larger disk"


def is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def has_room(home: Home) -> bool:
    """Tests by writing, because the free space that the system reports ignores quotas and reserved blocks."""
    try:
        with tempfile.TemporaryFile(dir=home.path) as probe:
            probe.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return not is_full(error)
    return True


def starts_failing(resource: Resource, status: Json) -> bool:
    """Whether the new status fails a run or a fill in a way that a full disk could have caused."""
    if resource.kind == "DataCache":
        filling = {
            each["attempt"] for each in resource.status.get("entries", ()) if each["phase"] == "Filling"
        }
        return any(each["phase"] == "Failed" and each["attempt"] in filling for each in status["entries"])
    ending = {} if resource.status.get("ending") else status.get("ending", {})
    broken = ending.get("phase") == "Failed" and ending["reason"] != Reason.THRESHOLD_FAILED
    return broken and resource.kind == "Benchmark"


async def make_room(owned_resources: OwnedResources, home: Home, agent: str) -> bool:
    """Abandons this process's fills or, if it has none, its runs. Returns False if none is left."""
    message = f"the disk that holds {home.path} is full: {ADVICE}"
    resources = [
        (owned, resource)
        for ref, owned in owned_resources.items()
        if (resource := owned_resources.resource(ref))
    ]
    fills = [await _give_up_fills(*each, agent, message) for each in resources if each[1].kind == "DataCache"]
    if any(fills):
        return True
    runs = [each for each in resources if each[1].kind != "DataCache"]
    discarded = [await _discard_tasks(owned) for owned, _ in runs]
    for volume in (volume for owned, _ in runs for volume in (owned.folder.path / "volumes").glob("*")):
        remove_tree(volume)
    ending = Outcome(phase="Failed", reason=Reason.VOLUME_FAILED, message=message).dump()
    ended = [
        owned.folder.swap(resource.version, resource.status | {"ending": ending})
        for owned, resource in runs
        if in_flight(resource) and not resource.status.get("ending")
    ]
    return any(discarded + ended)


def remove_unwanted_volumes(cache: ResourceDir, status: Json) -> None:
    """Removes the volumes that `status` does not list.

    Normally the status is written first. On a full disk that write needs the space that the volumes take.
    """
    wanted = _volumes(status.get("entries", ()))
    for name in cache.children("volumes").keys() - wanted:
        if path := cache.disown("volumes", name):
            remove_tree(path)


def _volumes(entries: Iterable[Json]) -> set[str]:
    sources = (Source.model_validate(entry["source"]) for entry in entries if entry.get("source"))
    return {member.volume for source in sources for member in member_sources(source)}


async def _give_up_fills(owned: OwnedResource, cache: Resource, agent: str, message: str) -> bool:
    """Empties the volumes of this agent's fills. The engine fails each fill when it sees the problem."""
    entries = cache.status.get("entries", ())
    volumes = _volumes(each for each in entries if each["phase"] == "Filling" and each.get("agent") == agent)
    volumes -= owned.volume_problems.keys()
    if volumes:
        await _discard_tasks(owned)
    for name in volumes:
        owned.volume_problems[name] = message
        for path in list(volume.iterdir()) if (volume := owned.folder.find("volumes", name)) else ():
            remove_tree(path)
    return bool(volumes)


async def _discard_tasks(owned: OwnedResource) -> bool:
    return any([await task.discard() for task in list(owned.tasks.values())])
