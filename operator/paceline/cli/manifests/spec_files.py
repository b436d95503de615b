"""Gives a Benchmark or a generator all its files: its bundle, its ConfigMap's files and its inline files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from paceline.api.base import Json
from paceline.api.fields import FieldPath
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.validation import Problem
from paceline.cli.manifests import unsent_files, ycsb_files
from paceline.cli.manifests.bundler import Included, Patterns, clashes, crlf_scripts, pack_bundle
from paceline.cli.manifests.documents import Document
from paceline.cli.manifests.envelopes import ConfigMap
from paceline.cli.manifests.inline_files import InlineFiles
from paceline.cli.manifests.likely_mistakes import likely_mistakes
from paceline.cli.manifests.literal_placeholders import literal_placeholders
from paceline.cli.manifests.project import Project, Purpose
from paceline_sdk.shared.encoded_files import ENCODED


@dataclass
class SpecFiles:
    """Works on one document. A `holder` is the part of it that has `files`, `filesFrom` and `bundle`."""

    project: Project
    purpose: Purpose
    config_maps: dict[str, ConfigMap]
    """The ConfigMaps among the project's documents, by name."""
    document: Document
    _included: Included | None = None
    """None if the spec names a bundle that only the backend has."""
    _from_include: bool = False

    def add_bundle(
        self, holder: Json, patterns: Patterns, specs: Callable[[], list[BenchmarkSpec]] = list
    ) -> None:
        """Pack what the patterns select and what the specs' JavaScript needs, or find the archive of a
        rendered spec. Raises Invalid."""
        gathered = None
        if holder.get("caliper"):
            from paceline.cli.caliper.packing import WorkspacePacker  # most runs start sooner without it

            gathered = WorkspacePacker(self.project, self.purpose, self.document, holder, patterns).gather(
                specs()
            )
        self._from_include = bool(patterns)
        if patterns or (gathered and gathered.files):
            folder = self.document.folder
            self._included = pack_bundle(self.project, self.purpose, folder, holder, patterns, gathered)
        elif holder.get("bundle"):
            from paceline.cli.manifests import blob_documents  # most runs start sooner without it

            self._included = blob_documents.read(self.project, self.purpose, self.document, self.config_maps)
        else:
            self._included = {}

    def add_to_benchmark(self, holder: Json, spec: BenchmarkSpec) -> Iterator[Problem]:
        """For a Benchmark, or for one variant of a suite."""
        within = ("spec", "template", "spec") if self.document.kind == "BenchmarkSuite" else ("spec",)
        self.project.warnings += map(self.document.locate, likely_mistakes(spec, within))
        yield from self._add(
            holder,
            ("spec",),
            lambda files: chain(
                files.add_benchmark(spec), ycsb_files.add_to_benchmark(spec, files, self.project)
            ),
            lambda files: chain(
                unsent_files.benchmark_warnings(spec, files, within),
                literal_placeholders(spec, files.content_of, within),
                ycsb_files.warnings(spec, files, within),
            ),
        )

    def add_to_generator(self, holder: Json, recipe: DataCacheSpec) -> Iterator[Problem]:
        if (source := holder.get("filesFrom")) in self.config_maps:
            self.project.warnings += [
                f"a generator does not get binaryData: put {name} in the data of {source}, as {name}{ENCODED}"
                for name in self.config_maps[source].binary_data
            ]
        if generator := recipe.generator:
            yield from self._add(
                holder,
                ("spec", "generator"),
                lambda files: chain(
                    files.add_generator(generator), ycsb_files.add_to_generator(recipe, files)
                ),
                lambda files: unsent_files.generator_warnings(recipe, files),
            )

    def _add(
        self,
        holder: Json,
        place: FieldPath,
        fill: Callable[[InlineFiles], Iterator[Problem]],
        find_unsent: Callable[[InlineFiles], Iterator[Problem]],
    ) -> Iterator[Problem]:
        own, source = holder.get("files") or {}, holder.get("filesFrom")
        if self._included and self._from_include:
            yield from (Problem((*place, "files", key), text) for key, text in clashes(self._included, own))
        # A cluster reads the ConfigMap itself, and files from the folder would hide those that it holds.
        left_to_cluster = bool(source) and self.purpose != "local"
        unknown_source = bool(source) and source not in self.config_maps
        if unknown_source and left_to_cluster:
            return
        if unknown_source:
            self.project.warnings.append(
                f"no file holds the ConfigMap {source}: modules come from the folder"
            )
        inline = InlineFiles(
            self.document.folder,
            self._files_of(source) | own,
            self._included or {},
            images_apply=self.purpose != "local",
            runs_here=self.purpose in ("local", "any"),
        )
        if self._included is not None:
            if problems := [] if left_to_cluster else list(fill(inline)):
                yield from problems  # a warning would only repeat that a refused file is not sent
            else:
                self.project.warnings += map(self.document.locate, find_unsent(inline))
                self.project.warnings += crlf_scripts(self._included, inline.files)
        if not left_to_cluster:
            holder.pop("filesFrom", None)
            holder.update({"files": inline.files} if inline.files else {})

    def _files_of(self, source: str | None) -> dict[str, str]:
        if (config_map := self.config_maps.get(source or "")) is None:
            return {}
        binary = {} if self.document.kind == "DataCache" else config_map.binary_data
        return {name + ENCODED: text for name, text in binary.items()} | config_map.data
