"""Files that a spec takes from a ConfigMap."""

from pydantic import RootModel

from paceline.api.fields import Files
from paceline.api.problems import validate
from paceline.engine.world import ReadFiles, World


class Missing(Exception):
    """Something that the spec names does not exist yet.

    Waiting for it counts against no deadline. The backend wakes the resource when it appears.
    """

    def __init__(self, thing: str, reason: str = "RecordLost") -> None:
        super().__init__(f"waiting for {thing}")
        self.thing = thing
        self.reason = reason
        """For a run that gives up on it."""


class _AllFiles(RootModel[Files]):
    pass


def all_files(world: World, files: dict[str, str], config_map: str | None, *place: str) -> dict[str, str]:
    if config_map is None:
        return files
    found = world.read(ReadFiles(config_map))
    if found is None:
        raise Missing(f"the ConfigMap {config_map}")
    return validate(_AllFiles, {**found, **files}, *place, "filesFrom").root
