"""Fills a spec's `files` from the manifest's folder, so that a small project needs no image or `include`.

It adds the modules that the spec names, the neighbours that those import, the files that are a command's
arguments, and the built-in workloads' file arguments. What the bundle has already is not added again.
"""

import base64
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from paceline.api import limits
from paceline.api.fields import FieldPath, suggestion
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import Generator
from paceline.api.spec.loads import Load
from paceline.api.spec.rates import modules_named
from paceline.api.spec.trace_files import files_named
from paceline.api.validation import Problem
from paceline.cli.manifests import python_modules
from paceline.cli.manifests.bundler import Included
from paceline.cli.manifests.file_arguments import file_arguments, public_content
from paceline.cli.manifests.journey_data import data_problems
from paceline.cli.manifests.source_text import source_text
from paceline_sdk.shared.caliper import is_javascript
from paceline_sdk.shared.encoded_files import ENCODED, contents

# These are scripts even without `#!`, and a shell cannot read a script that has CRLF.
_SCRIPTS = (".py", ".sh", ".bash")
_USE_INCLUDE = "add it to include"


class _CannotInline(ValueError):
    """A file of the folder does not fit into `files`."""


@dataclass(frozen=True)
class InlineFiles:
    """Adds to `files` in place. Each method yields the problems that it finds."""

    folder: Path
    files: dict[str, str]
    included: Included = field(default_factory=dict)
    images_apply: bool = False
    """Whether a module may be in an image that the manifest names."""
    runs_here: bool = False
    """Whether a module may be installed on this machine."""

    def add_benchmark(self, spec: BenchmarkSpec) -> Iterator[Problem]:
        for position, round_ in enumerate(spec.rounds):
            place, image = ("spec", "rounds", position), spec.image_of(round_)
            for own, command in round_.commands():
                yield from self._add_arguments((*place, *own), command, identifying=False)
            for load in spec.loads_of(round_):
                own = (*place, *load.place)
                named: list[tuple[FieldPath, str]] = [((*own, "workload", "module"), load.workload.module)]
                named += [((*own, "rateControl"), module) for module in modules_named(load.rate_control)]
                for where, module in named:
                    if spec.caliper and is_javascript(module):
                        continue
                    yield from self.add_module(where, module, image, spec.requirements_of(round_))
                yield from self._add_data(own, load, position)

    def _add_data(self, place: FieldPath, load: Load, round_index: int) -> Iterator[Problem]:
        # A trace that is not here may be in the image or in filesFrom, so it is no problem yet.
        data: list[tuple[FieldPath, str]] = [
            ((), path.removeprefix("./"))
            for path in files_named(load.rate_control, round_index, len(load.workers))
        ]
        problems = []
        for argument, path in (*data, *file_arguments(load.workload)):
            try:
                if not self.has(path) and self._is_neighbour(path):
                    content = self._read(path)
                    self.add_bytes(path, public_content(argument[0], path, content) if argument else content)
            except _CannotInline as error:
                problems.append(Problem(place, str(error)))
            except ValueError as error:
                problems.append(Problem((*place, "workload", "arguments", *argument), str(error)))
        yield from problems or data_problems(load.workload, (*place, "workload"), self.content_of)

    def add_generator(self, generator: Generator) -> Iterator[Problem]:
        if generator.module:
            place = ("spec", "generator", "module")
            yield from self.add_module(place, generator.module, generator.image, generator.requirements)
        yield from self._add_arguments(("spec", "generator", "command"), generator.command, identifying=True)

    def add_neighbour(self, path: str, argument: str, *, identifying: bool) -> None:
        """Add the text file that an argument names, if it is in the folder. Raises ValueError."""
        if not self.has(path) and self._is_neighbour(path):
            content = public_content(argument, path, self._read(path))
            self.add_bytes(path, content.replace(b"\r\n", b"\n") if identifying else content)

    def has(self, path: str) -> bool:
        """Whether workers get this file."""
        return path in self.files or path + ENCODED in self.files or path in self.included

    def content_of(self, path: str) -> bytes | None:
        """What workers will read in this file, or None if they do not get it."""
        for key in filter(self.files.__contains__, (path, path + ENCODED)):
            return dict(contents(key, self.files)).get(path)
        return self.included[path].content if path in self.included else None

    def has_folder(self, path: str) -> bool:
        return any(name.startswith(f"{path}/") for name in (*self.files, *self.included))

    def add_bytes(self, path: str, content: bytes | None = None) -> None:
        """Add a file byte for byte: as text if it is UTF-8, and otherwise as base64, which workers decode."""
        content = self._read(path) if content is None else content
        with contextlib.suppress(UnicodeDecodeError):
            if b"\0" not in content:  # JSON would take six bytes for each NUL
                self.files[path] = content.decode()
                return
        text = base64.b64encode(content).decode()
        if len(text) > limits.FILE_BYTES:
            limit = limits.FILE_BYTES * 3 // 4
            raise _CannotInline(f"{path} is not text, and is over the limit of {limit} bytes: {_USE_INCLUDE}")
        if "".join(self.files.setdefault(path + ENCODED, text).split()) != text:
            raise _CannotInline(f"{path} would travel as {path}{ENCODED}, which is another file: rename one")

    def _add_arguments(
        self, place: FieldPath, command: list[str] | None, *, identifying: bool
    ) -> Iterator[Problem]:
        """Add the files that are whole arguments of a command, or the values of its --name=value options.

        Scripts become normalized text, and data stays as it is. A generator's files are `identifying`, so
        all its text files are normalized, to give every checkout the same cache key.
        """
        paths = [
            (each.partition("=")[2] if each.startswith("-") else each).removeprefix("./")
            for each in command or ()
        ]
        # NAME.base64 goes first, so that a clash with the encoded form of NAME is noticed.
        for path in sorted(paths, key=lambda path: not path.endswith(ENCODED)):
            try:
                if path in self.included and path not in self.files:
                    self._add_included_script(path, is_program=path == paths[0])
                elif path in self.files or not self._is_neighbour(path):
                    continue
                elif path == paths[0] or self._is_source(path, any_text=identifying):
                    self._add_sources([path])
                elif path + ENCODED in paths or path + ENCODED not in self.files:
                    self.add_bytes(path)
            except _CannotInline as error:
                yield Problem(place, str(error))

    def _add_included_script(self, path: str, *, is_program: bool) -> None:
        """A script that would not run as it was saved gets a normalized copy in `files`, which wins.

        Otherwise adding `include` would break a command that ran without it.
        """
        content, executable = self.included[path]
        text = source_text(content) if len(content) <= limits.FILE_BYTES else None
        if text is not None and (text.startswith("#!") or path.endswith(_SCRIPTS)):
            unreadable = text.encode() != content and (is_program or not path.endswith(".py"))
            if unreadable or (text.startswith("#!") and not executable):
                self.files[path] = text
        if path.endswith(".py"):
            self._add_sources(self._imported_by(path, self._add_source(path)))

    def add_module(
        self, place: FieldPath, reference: str, image: str | None, requirements: list[str]
    ) -> Iterator[Problem]:
        module, in_image = reference.partition(":")[0], bool(image) and self.images_apply
        own_paths = python_modules.paths_of(module)
        if any(path in self.files for path in own_paths):
            return
        if any(map(self._exists, own_paths)):
            try:
                sources = self._add_sources(list(filter(self._exists, python_modules.paths_run_by(module))))
            except _CannotInline as error:
                yield Problem(place, str(error))
                return
            # An image's Python may know newer syntax than this one.
            for path in () if in_image else sorted(sources):
                if message := python_modules.syntax_error(path, sources[path]):
                    yield Problem(place, message)
        elif not (
            requirements
            or in_image
            or module.partition(".")[0] == "paceline_sdk"
            or python_modules.is_compiled_in(module, self.included)
            or (self.runs_here and python_modules.is_installed(module))
        ):
            modules = [name for name in self.included if name.endswith(".py")]
            near = [*self.files, *modules, *(each.name for each in self.folder.glob("*.py"))]
            message = (
                f"there is no module {module}: {own_paths[0]} is neither in files nor beside the manifest"
            )
            yield Problem(place, message + suggestion(own_paths[0], near))

    def _add_sources(self, paths: list[str]) -> dict[str, str | bytes]:
        """Add these files and the neighbours that they import. Returns each as a worker will get it."""
        sources: dict[str, str | bytes] = {}
        while paths:
            if (path := paths.pop()) not in self.files and path not in sources:
                sources[path] = self._add_source(path)
                paths += self._imported_by(path, sources[path])
        return sources

    def _add_source(self, path: str) -> str | bytes:
        included = self.included.get(path)
        if included and not python_modules.syntax_error(path, included.content):
            return included.content
        # An included module that Python cannot read may be UTF-16, which its normalized copy mends.
        text = source_text(included.content if included else self._read(path))
        if text is None:
            raise _CannotInline(
                f"{path} is not text that Python can read: save it as UTF-8"
                if path.endswith(".py")
                else f"{path} is not text that `files` can hold: {_USE_INCLUDE}, or save it as UTF-8"
            )
        if not (included and python_modules.syntax_error(path, text)):
            self.files[path] = text
        return text

    def _imported_by(self, path: str, source: str | bytes) -> list[str]:
        modules = python_modules.imports_of(path, source) if path.endswith(".py") else ()
        return [
            each for module in modules for each in python_modules.paths_run_by(module) if self._exists(each)
        ]

    def _is_source(self, path: str, *, any_text: bool) -> bool:
        if path.endswith(_SCRIPTS):
            return True
        text = source_text(self._read(path))
        return text is not None and (any_text or text.startswith("#!"))

    def _exists(self, path: str) -> bool:
        return path in self.included or (self.folder / path).is_file()

    def _is_neighbour(self, path: str) -> bool:
        inside = len(path.encode()) <= 200 and not {"", ".", ".."} & set(path.split("/"))
        return inside and (self.folder / path).is_file()

    def _read(self, path: str) -> bytes:
        try:
            with (self.folder / path).open("rb") as stream:
                content = stream.read(limits.FILE_BYTES + 1)
        except OSError as error:
            raise _CannotInline(f"{path} cannot be read: {error.strerror}") from None
        if len(content) > limits.FILE_BYTES:
            raise _CannotInline(
                f"{path} is larger than the limit of {limits.FILE_BYTES} bytes for files: {_USE_INCLUDE}"
            )
        return content
