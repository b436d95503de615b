"""The volumes in which a system keeps its data across a restart. The run owns them, and not the pod."""

from collections.abc import Iterable
from dataclasses import replace

from paceline.api.reasons import Reason
from paceline.api.spec.system import SystemStorage
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.system_plan import Incarnation
from paceline.engine.core.actions import CreateVolume, Delete
from paceline.engine.core.errors import Failure
from paceline.engine.core.naming import sibling_name
from paceline.engine.core.reads import Refresh
from paceline.engine.tasks.specs import Mount

OWN_DIRECTORY = "_system"  # no cache can have this name


def volume_name(run: Run, system: str, member: int, incarnation: Incarnation, mount: str) -> str:
    """It follows the first generation's task, so a successor of that task gets a new volume too."""
    return sibling_name(run.name(incarnation._replace(generation=0).role(system, member)), mount)


def volumes_of(run: Run, task: str) -> list[str]:
    """The names of the volumes that may have been made for a first generation's task."""
    return [sibling_name(task, mount) for mount in (OWN_DIRECTORY, *(each.name for each in run.spec.caches))]


def kept(
    run: Run, mount: Mount, volume: str, incarnation: Incarnation, storage: SystemStorage, *, started: bool
) -> Mount:
    """Turn a volume of the pod's own into one of the run's. `storage` is for one that is no clone.

    Once the member has `started`, a lost volume is not made again, since a restart would find it empty.
    """
    if mount.volume:
        return mount
    found, source = run.observed.volumes.get(volume), mount.source
    if incarnation.generation:
        if not started and (found is None or found.deleting):
            run.observed.read(Refresh("volume", volume))
            raise Failure(Reason.VOLUME_LOST, f"the volume {volume}, with a system's data, was deleted")
        # The data has changed since it was cloned, so it is not checked again.
        return Mount(mount.name, volume=volume, filling=True, mount_path=mount.mount_path)
    if not (found or started):
        size, class_ = (
            (source.size, source.storage_class) if source else (storage.size, storage.storage_class_name)
        )
        run.builder.actions.append(
            CreateVolume(volume, run.work_scope, size, class_, "ReadWriteOnce", source)
        )
    return replace(mount, volume=volume, filling=True)


def delete_volumes(run: Run, names: Iterable[str]) -> None:
    for name in names:
        if (volume := run.observed.volumes.get(name)) and not volume.deleting:
            run.builder.actions.append(Delete("volume", name, volume.uid))
