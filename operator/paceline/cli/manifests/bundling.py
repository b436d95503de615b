"""Filling a manifest's `files` from its folder, so that a first run needs no image."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from paceline.api.benchmark import BenchmarkSpec
from paceline.api.datacache import Generator
from paceline.api.fields import Place
from paceline.api.problems import Problem
from paceline.api.rates import files_named, modules_named
from paceline.cli.manifests import packing

_HTTP = "paceline_sdk.http"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    files: dict[str, str]
    images_apply: bool
    """A module may be in an image that the manifest names."""
    runs_here: bool
    """A module may be installed on this machine."""

    def add_benchmark(self, spec: BenchmarkSpec) -> Iterator[Problem]:
        for position, round_ in enumerate(spec.rounds):
            place, image = ("spec", "rounds", position), spec.image_of(round_)
            if round_.workload is None:
                yield from self._add_scripts((*place, "command"), round_.command)
                continue
            named: list[tuple[Place, str]] = [((*place, "workload", "module"), round_.workload.module)]
            named += [((*place, "rateControl"), module) for module in modules_named(round_.rate_control)]
            for where, module in named:
                yield from self._add_module(where, module, image, spec.requirements_of(round_))
            # A trace that is not here may be in the image, or in filesFrom: its round says so if not.
            data = files_named(round_.rate_control, position, spec.workers_of(round_))
            authority = (
                round_.workload.arguments.get("ca") if round_.workload.module.startswith(_HTTP) else None
            )
            for path in (*data, *([authority] if isinstance(authority, str) else [])):
                yield from self._add_data(place, path)

    def add_generator(self, generator: Generator) -> Iterator[Problem]:
        if generator.module:
            place = ("spec", "generator", "module")
            yield from self._add_module(place, generator.module, generator.image, generator.requirements)
        yield from self._add_scripts(("spec", "generator", "command"), generator.command)

    def _add_scripts(self, place: Place, command: list[str] | None) -> Iterator[Problem]:
        """Files of the folder that a command names. They identify a generator's data, as a module does."""
        for argument in command or ():
            path = (argument.partition("=")[2] if argument.startswith("-") else argument).removeprefix("./")
            try:
                if self._is_neighbour(path) and path not in self.files:
                    packing.pack_file(path, self.folder, self.files)
            except packing.PackingError as error:
                yield Problem(place, str(error))

    def _is_neighbour(self, path: str) -> bool:
        inside = len(path.encode()) <= 200 and not {"", ".", ".."} & set(path.split("/"))
        return inside and (self.folder / path).is_file()

    def _add_module(
        self, place: Place, reference: str, image: str | None, requirements: list[str]
    ) -> Iterator[Problem]:
        module, before = reference.partition(":")[0], set(self.files)
        in_image = bool(image) and self.images_apply
        try:
            found = packing.pack(module, self.folder, self.files)
        except packing.PackingError as error:
            yield Problem(place, str(error))
            return
        installed = module.partition(".")[0] == "paceline_sdk" or (
            self.runs_here and packing.is_installed(module)
        )
        if not (found or requirements or in_image or installed):
            yield Problem(place, packing.not_found(module, self.folder, self.files))
        # An image's Python may know newer syntax than this one.
        for path in () if in_image else sorted(self.files.keys() - before):
            if error_text := packing.syntax_error(path, self.files[path]):
                yield Problem(place, error_text)

    def _add_data(self, place: Place, path: str) -> Iterator[Problem]:
        given = path in self.files or f"{path}.base64" in self.files
        try:
            if given or not self._is_neighbour(path):
                return
            content = packing.read_bounded(self.folder / path)
        except packing.PackingError as error:
            yield Problem(place, str(error))
            return
        if content.isascii() and content.decode().translate({9: "", 10: "", 13: ""}).isprintable():
            self.files[path] = content.decode()
        else:
            self.files[f"{path}.base64"] = base64.b64encode(content).decode()
