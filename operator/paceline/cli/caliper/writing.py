"""Writes an import's files into one folder. No file is replaced without `--force`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from paceline.cli.caliper.skeletons import PACKAGE
from paceline.cli.exits import BAD_INPUT, Stop, code_of_failed_write

State = Literal["written", "replaced", "kept"]


@dataclass(frozen=True)
class File:
    """A file to write, by its path in the folder."""

    path: str
    content: str
    heading: str | None = None
    """An existing file with this first line is one that the user has filled in, so it is kept."""


def write_files(folder: Path, files: list[File], source: Path, *, force: bool) -> dict[Path, State]:
    """Every path is checked first, so a refusal leaves the folder unchanged."""
    try:
        states = {folder / file.path: _state(folder / file.path, file, force) for file in files}
        _refuse_clashes(folder, states, source, force)
        for file, (path, state) in zip(files, states.items(), strict=True):
            if state != "kept":
                path.parent.mkdir(parents=True, exist_ok=True)
                # Unlinking first replaces a symbolic link instead of overwriting its target.
                path.unlink(missing_ok=True)
                with path.open("x", encoding="utf-8", newline="\n") as stream:
                    stream.write(file.content)
    except OSError as error:
        problem = f"{error.filename or folder} cannot be written: {error.strerror}"
        raise Stop(code_of_failed_write(error), problem) from None
    return states


def _state(path: Path, file: File, force: bool) -> State:
    if not (path.exists() or path.is_symlink()):
        return "written"
    if file.heading and not force and path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            if stream.readline(1000).rstrip() == file.heading:
                return "kept"
    return "replaced"


def _refuse_clashes(folder: Path, states: dict[Path, State], source: Path, force: bool) -> None:
    package, clashes = folder / PACKAGE, []
    has_modules = any(package in path.parents for path in states)
    if has_modules and (package.is_symlink() or package.is_file()):
        clashes.append(f"{package} is a link or a file, where the modules need a folder")
    if has_modules and package.with_suffix(".py").exists():
        clashes.append(f"{package}.py would hide the modules in {package}/")
    replaced = [path for path, state in states.items() if state == "replaced"]
    clashes += [f"{path} is a folder" for path in replaced if path.is_dir() and not path.is_symlink()]
    clashes += [f"{path} is the file to import" for path in replaced if path.resolve() == source.resolve()]
    if clashes:
        raise Stop(BAD_INPUT, *clashes, "nothing was written: choose another folder with --out")
    if replaced and not force:
        raise Stop(
            BAD_INPUT,
            *(f"{path} exists" for path in replaced),
            "nothing was written: move that away, or choose another folder with --out. "
            "--force replaces the manifest and every module, even one that you have filled in",
        )
