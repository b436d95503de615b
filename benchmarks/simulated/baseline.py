"""Release 0.1.0, taken from the git history, as the operator that simulated workers are compared with."""

import compileall
from pathlib import Path

from benchmarks.processes import Failure, execute
from benchmarks.product import REPOSITORY

RELEASE = "0.1.0"
_COMMIT = "e0b94ca8c0aac436990864dd798edb3ca71498c5"


def check_out(scratch: Path) -> Path:
    """The release's sources, with its own stand-in API server, which fits its modules' names."""
    tree, archive = scratch / RELEASE, scratch / f"{RELEASE}.tar"
    folders = ("operator", "workload-sdk", "benchmarks")
    try:
        execute("git", "archive", "-o", archive, _COMMIT, *folders, cwd=REPOSITORY)
    except Failure as error:
        raise Failure(f"release {RELEASE} is not in the git history: run git fetch --unshallow") from error
    tree.mkdir()
    execute("tar", "-xf", archive, "-C", tree)
    compileall.compile_dir(tree, quiet=2)
    return tree
