"""The layout of PACELINE_HOME, which several CLIs may share."""

import contextlib
import os
from collections.abc import Callable, Collection
from pathlib import Path

import platformdirs

from paceline.api.status.common import END_PHASES
from paceline.engine.core.state import Files
from paceline.local.resource_dir import Damaged, ResourceDir, StateError
from paceline.local.trees import remove_tree


class Home:
    """Finds the directories of DataCaches, suites and runs under PACELINE_HOME."""

    def __init__(self, path: Path | None = None) -> None:
        chosen = path or os.environ.get("PACELINE_HOME") or platformdirs.user_data_path("paceline")
        self.path = Path(chosen).expanduser().absolute()

    def check(self) -> None:
        """Raises if the directory exists but cannot be listed, since it would otherwise look empty."""
        with contextlib.suppress(FileNotFoundError):
            next(self.path.iterdir(), None)

    def cache(self, name: str) -> ResourceDir:
        return ResourceDir(self.path / "caches" / name)

    def caches(self) -> list[ResourceDir]:
        return [ResourceDir(path) for path in sorted((self.path / "caches").glob("*/"))]

    def suite(self, name: str) -> ResourceDir:
        return ResourceDir(self.path / "suites" / name)

    def suites(self) -> list[ResourceDir]:
        return [ResourceDir(path) for path in sorted((self.path / "suites").glob("*/"))]

    def run(self, name: str, number: int) -> ResourceDir:
        return ResourceDir(self.path / "runs" / name / str(number))

    def relocated(self, path: Path) -> ResourceDir:
        """Finds in this home the run or suite that had this path. The home may have been moved or copied."""
        of_a_run = path.name.isdecimal() and path.parent.parent.name == "runs"
        return self.run(path.parent.name, int(path.name)) if of_a_run else self.suite(path.name)

    def all_runs(self) -> list[ResourceDir]:
        return [run for path in sorted((self.path / "runs").glob("*/")) for run in self.runs(path.name)]

    def runs(self, name: str) -> list[ResourceDir]:
        """The runs of one Benchmark, oldest first."""
        paths = [path for path in (self.path / "runs" / name).glob("*/") if path.name.isdecimal()]
        return [ResourceDir(path) for path in sorted(paths, key=lambda path: int(path.name))]

    def new_run(self, name: str) -> ResourceDir:
        """Creates the next run's directory. `mkdir` is atomic, so two CLIs never get the same number."""
        number = max((int(run.path.name) for run in self.runs(name)), default=0)
        while True:
            number += 1
            try:
                (path := self.path / "runs" / name / str(number)).mkdir(parents=True)
            except FileExistsError:
                continue
            return ResourceDir(path)

    def trim_history(
        self,
        name: str,
        limit: int,
        replayed: str,
        in_use: Callable[[ResourceDir], bool],
        spared: Collection[int] = (),
    ) -> None:
        """Removes finished runs but the last `limit`, the `spared`, and the one that is `replayed`."""
        for folder in self.runs(name)[:-limit]:
            needed = int(folder.path.name) in spared or folder.find("records", replayed)
            if not needed and _is_over(folder, in_use):
                remove_tree(folder.path)

    def live_logs(self, task: str) -> dict[int, Path]:
        """The log files of a running task by worker index, whichever CLI runs it."""
        paths = (
            path for directory in self.path.glob(f"agents/*/tasks/{task}") for path in directory.glob("*/log")
        )
        return {int(path.parent.name): path for path in paths if path.parent.name.isdecimal()}

    def run_record(self, name: str) -> Files | None:
        patterns = (f"{owners}/records/{name}@*" for owners in ("suites/*", "runs/*/*"))
        found = next((path for pattern in patterns for path in self.path.glob(pattern)), None)
        return ResourceDir(found.parent.parent).record(name) if found else None


def _is_over(run: ResourceDir, in_use: Callable[[ResourceDir], bool]) -> bool:
    try:
        resource = run.read()
    except StateError as error:
        return isinstance(error, Damaged) and not in_use(run)
    if resource is None:
        return False
    status = resource.status
    released = status.get("phase") in END_PHASES and not status.get("demands") and not status.get("admission")
    return (released and not status.get("archive", {}).get("waiting")) or not in_use(run)
