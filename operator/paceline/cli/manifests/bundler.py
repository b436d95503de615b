"""Replaces a spec's `include` with `bundle`, and keeps the archive for the backend to store."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import RootModel

from paceline.api.base import Json
from paceline.api.fields import FieldPath
from paceline.api.spec.bundle import Bundle, IncludePatterns
from paceline.api.validation import Invalid, Problem, validate
from paceline.cli.manifests.include_patterns import (
    TOO_MUCH_ADVICE,
    FileId,
    IncludeError,
    SelectedFile,
    file_id,
    select,
)
from paceline.cli.manifests.project import Project, Purpose
from paceline_sdk.shared import bundles, limits
from paceline_sdk.shared.bundles import BundledFile
from paceline_sdk.shared.encoded_files import contents

# What `render` prints is also kept in Git and in Helm's release records, a third larger as base64.
RENDERED_BYTES = 2 * 1024 * 1024
_LARGEST_SHOWN = 3

Included = Mapping[str, BundledFile]
Patterns = Mapping[str, FieldPath]
"""Each pattern of `include`, with its place in the manifest."""


class Gathered(NamedTuple):
    """Files that the CLI has found by itself, to pack with the included ones."""

    files: Mapping[str, bytes]
    """These take the place of included files with their names."""
    is_withheld: Callable[[SelectedFile], bool]
    """Whether a file has a key, and so is not packed though a pattern selects it."""
    place: FieldPath


class _PatternList(RootModel[IncludePatterns | None]):
    """Validates the value of `include` alone, since the specs' own models refuse that field."""


def patterns_in(value: object, *place: str | int) -> Patterns:
    """The patterns of an `include` field's value. Raises Invalid."""
    patterns = validate(_PatternList, value, *place).root or ()
    return {pattern: (*place, position) for position, pattern in enumerate(patterns)}


def pack_bundle(
    project: Project,
    purpose: Purpose,
    folder: Path,
    holder: Json,
    patterns: Patterns,
    gathered: Gathered | None = None,
) -> Included:
    """Set `bundle` in the part of a manifest that had `include`, and return its files. Raises Invalid."""
    selected = _select(patterns, folder, set(_own_files(project)))
    contents, is_withheld, place = gathered or Gathered({}, lambda _: False, ())
    if gathered:
        selected = {
            file: at for file, at in selected.items() if file.name not in contents and not is_withheld(file)
        }
        selected |= {
            SelectedFile(name, folder / name, len(each), False): place for name, each in contents.items()
        }
    max_bytes = RENDERED_BYTES if purpose == "render" else limits.BUNDLE_BYTES
    size = sum(file.size for file in selected)
    if len(selected) > limits.BUNDLE_FILES:
        raise _too_much(selected, f"are {len(selected):,}, and the limit is {limits.BUNDLE_FILES:,}")
    if size > limits.BUNDLE_UNPACKED_BYTES:
        limit = f"{_shown(limits.BUNDLE_UNPACKED_BYTES)} unpacked and {_shown(max_bytes)} compressed"
        raise _too_much(selected, f"hold {_shown(size)}, and the limits are {limit}")
    files = {file.name: _read(file, at) for file, at in selected.items() if file.name not in contents}
    files |= {name: BundledFile(content, False) for name, content in contents.items()}
    try:
        archive = bundles.pack(files, max_bytes)
    except bundles.BundleTooLarge:
        limit = _shown(max_bytes)
        if max_bytes < limits.BUNDLE_BYTES:
            limit += f" for render ({_shown(limits.BUNDLE_BYTES)} for `paceline run --cluster`)"
        raise _too_much(selected, f"compress to more than the limit of {limit}") from None
    except bundles.BundleError as error:
        raise Invalid(Problem(next(iter(patterns.values()), place), str(error))) from None
    sha256 = hashlib.sha256(archive).hexdigest()
    fields = {"sha256": sha256, "size": len(archive), "contentSha256": bundles.content_sha256(files)}
    holder["bundle"] = Bundle.model_validate(fields).dump()
    project.blobs[sha256] = archive
    return files


def _select(patterns: Patterns, folder: Path, left_out: set[FileId]) -> dict[SelectedFile, FieldPath]:
    """Each file, with the place of the first pattern that selects it."""
    selected: dict[SelectedFile, FieldPath] = {}
    by_name: dict[str, SelectedFile] = {}
    problems = []
    for pattern, place in patterns.items():
        try:
            for file in select(pattern, folder, left_out):
                if by_name.setdefault(file.name, file).path != file.path:
                    raise IncludeError(f"two files are named {file.name}, in two Unicode forms: rename one")
                selected.setdefault(file, place)
        except IncludeError as error:
            problems.append(Problem(place, str(error)))
    if problems:
        raise Invalid(*problems)
    return selected


def _own_files(project: Project) -> Iterator[FileId]:
    """The manifests, and files that this command's output is redirected to.

    If a folder or a glob took these in, every edit of a round would change a generator's cache key.
    """
    sources: list[str | int] = [*{document.file for document in project.documents}, 0, 1, 2]
    for source in sources:
        with contextlib.suppress(OSError):
            yield file_id(os.stat(source))  # noqa: PTH116 (also takes a descriptor)


def clashes(included: Included, files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each name in `files` that would take an included file's place, with a message."""
    folders = {folder: name for name in included for folder in _folders_of(name)} if files else {}
    for key in files if included else ():
        for name, content in contents(key, files):
            if name in included and included[name].content != content:
                yield key, f"{name} is also included, with other content: keep one of the two"
            elif other := folders.get(name) or next(filter(included.__contains__, _folders_of(name)), None):
                yield (
                    key,
                    f"{name} and the included {other} need one name for a file and a folder: rename one",
                )


def crlf_scripts(included: Included, files: Mapping[str, str]) -> Iterator[str]:
    """A warning for each included script that a shell cannot run, unless `files` has a normalized copy."""
    for name, file in included.items():
        script = name.endswith(".sh") or (file.executable and file.content.startswith(b"#!"))
        if script and name not in files and file.content.partition(b"\n")[0].endswith(b"\r"):
            yield f"the included {name} has CRLF line ends, so a shell cannot run it: save it with LF"


def _folders_of(name: str) -> Iterable[str]:
    parts = name.split("/")
    return ("/".join(parts[:end]) for end in range(1, len(parts)))


def _read(file: SelectedFile, place: FieldPath) -> BundledFile:
    try:
        with file.path.open("rb") as stream:
            content = stream.read(file.size + 1)
    except OSError as error:
        raise Invalid(Problem(place, f"{file.name} cannot be read: {error.strerror}")) from None
    if len(content) != file.size:
        raise Invalid(Problem(place, f"{file.name} changed while it was read: try again once it is written"))
    return BundledFile(content, file.executable)


def _too_much(selected: Mapping[SelectedFile, FieldPath], cause: str) -> Invalid:
    """The problem is placed at the pattern that selected the largest file."""
    largest = sorted(selected, key=lambda file: -file.size)[:_LARGEST_SHOWN]
    names = ", ".join(f"{file.name} ({_shown(file.size)})" for file in largest)
    message = f"the included files {cause}: {TOO_MUCH_ADVICE}. The largest: {names}"
    return Invalid(Problem(selected[largest[0]], message))


def _shown(size: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= scale:
            return f"{round(size / scale, 1):g} {unit}"
    return f"{size} bytes"
