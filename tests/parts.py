"""The parts of `make test-all`. Each test is in exactly one, and hack/test runs them stage by stage.

`python -m tests.parts [PART...]` prints the stages of those parts, or of all. It needs only the standard
library, because hack/test asks before .venv exists.
"""

import sys
from typing import NamedTuple


class Stage(NamedTuple):
    """One run of pytest."""

    processes: int
    needs_cluster: bool
    by_folder: dict[str, str]
    """The parts that take the stage's tests of one folder under tests/."""
    rest: str
    """The part that takes all its other tests, so that a new folder is never left out."""

    @property
    def parts(self):
        return [*self.by_folder.values(), self.rest]


# More processes than a small machine has cores, because tests also wait, on a cluster most of all.
NO_CLUSTER = Stage(3, False, {"unit": "unit", "packages": "packages"}, "local")
CLUSTER = Stage(4, True, {"contract": "contract"}, "cluster")
ALONE = Stage(0, True, {}, "alone")
STAGES = NO_CLUSTER, CLUSTER, ALONE
PARTS = [part for stage in STAGES for part in stage.parts]


def part_of(folder, markers):
    stage = NO_CLUSTER if "cluster" not in markers else ALONE if "alone" in markers else CLUSTER
    return stage.by_folder.get(folder, stage.rest)


def main(wanted):
    if unknown := [name for name in wanted if name not in PARTS]:
        sys.exit(f"there is no part {unknown[0]}: choose from {' '.join(PARTS)}")
    for stage in STAGES:
        if parts := [part for part in stage.parts if part in wanted]:
            options = " ".join(f"--part={part}" for part in parts)
            print("cluster" if stage.needs_cluster else "anywhere", f"-n={stage.processes}", options)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
