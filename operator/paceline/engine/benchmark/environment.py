"""What a round's workers can use."""

from dataclasses import dataclass, field, replace

from paceline.api.base import Json
from paceline.api.protocol.assignment_parts import SystemAddress
from paceline.engine.benchmark.caches import GrantedCache
from paceline.engine.tasks.specs import LastingAddress, Mount
from paceline.engine.tasks.task import Task


@dataclass
class RoundEnvironment:
    """The caches and the systems of one round."""

    granted: list[GrantedCache]
    values: Json
    """The value of each reference, such as `systems.db.host`."""
    addresses: dict[str, list[LastingAddress]] = field(default_factory=dict)
    """Each system's members' addresses, if the run needs lasting ones."""
    systems: dict[str, SystemAddress] = field(default_factory=dict)
    members: dict[str, list[Task]] = field(default_factory=dict)
    """The tasks of each system that is ready, by the system's name."""
    mounts: dict[str, Mount] = field(default_factory=dict)
    """By the cache's name, for the caches that workers see as files."""

    @property
    def system_tasks(self) -> dict[str, str]:
        """The name of each member's task, by the name under which its usage is shown."""
        return {
            f"{name}/{index}" if len(tasks) > 1 else name: task.spec.name
            for name, tasks in self.members.items()
            for index, task in enumerate(tasks)
        }

    def for_pods_of(self, workers: int) -> "RoundEnvironment":
        """The same for pods with so many workers, each of which gets its own clones."""
        private = {
            name: replace(each, clones=workers) for name, each in self.mounts.items() if not each.volume
        }
        paths = {f"caches.{name}.path": mount.data for name, mount in private.items()}
        return replace(self, mounts=self.mounts | private, values=self.values | paths)

    @property
    def values_without_caches(self) -> Json:
        """For a task that mounts none."""
        return {name: value for name, value in self.values.items() if not name.startswith("caches.")}
