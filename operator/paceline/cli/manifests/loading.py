"""Turns users' files into a complete and valid project, and reports all their problems at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from paceline.api.base import Json
from paceline.api.fields import FieldPath
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.system import System
from paceline.api.validation import Invalid, Problem, validate
from paceline.cli.exits import BAD_INPUT, Stop
from paceline.cli.manifests.bundler import patterns_in
from paceline.cli.manifests.cache_checks import cache_problems
from paceline.cli.manifests.documents import Document, Findings, read_documents
from paceline.cli.manifests.envelopes import KINDS, Envelopes
from paceline.cli.manifests.overrides import apply_setting
from paceline.cli.manifests.project import Project, Purpose
from paceline.cli.manifests.spec_files import SpecFiles
from paceline.cli.manifests.tagging import apply_tags
from paceline.engine.tasks.loopback import loopback_warnings
from paceline.local import preflight

_FOR_A_CLUSTER = ("cluster", "render")


def load(
    files: Sequence[str], settings: Iterable[str], purpose: Purpose, tags: Iterable[str] = ()
) -> Project:
    """`settings` and `tags` are the values of `--set` and `--tag`. Raises Stop if a document has an error."""
    findings = Findings([], [])
    project = load_documents(read_documents(files, findings), findings, settings, purpose, tags)
    if not project.of_kind(*KINDS):
        problem = f"there is no Benchmark, BenchmarkSuite or DataCache in {', '.join(files)}"
        raise Stop(BAD_INPUT, *findings.warnings, problem)
    return project


def load_documents(
    documents: list[Document],
    findings: Findings,
    settings: Iterable[str],
    purpose: Purpose,
    tags: Iterable[str] = (),
) -> Project:
    for setting in () if findings.errors else settings:
        apply_setting(documents, setting)
    apply_tags(documents, tags)
    loader = _Loader(Project(documents, findings.warnings), purpose)
    for check in (loader.envelopes.check, loader.check_spec, loader.check_together):
        for document in documents:
            problems: list[Problem] = []
            try:
                problems += () if id(document) in loader.broken else check(document)
            except Invalid as error:
                problems += error.problems
            loader.broken.update([id(document)] if problems else ())
            findings.errors += [document.locate(problem) for problem in problems]
    if findings.errors:
        raise Stop(BAD_INPUT, *findings.warnings, *findings.errors)
    loader.project.warnings = list(dict.fromkeys(findings.warnings))  # a suite's variants repeat them
    return loader.project


class _Loader:
    """The checks that `load` makes on each document. They also complete each spec with its files."""

    def __init__(self, project: Project, purpose: Purpose) -> None:
        self.project = project
        self.broken: set[int] = set()
        """The ids of the documents that have a problem, which later checks skip."""
        self._purpose = purpose
        self.envelopes = Envelopes(project, purpose)

    def check_spec(self, document: Document) -> Iterator[Problem]:
        """Each spec is validated again once its files are in, since they have limits too."""
        if document.kind not in KINDS:
            return
        body = document.body["spec"]
        files = SpecFiles(self.project, self._purpose, self.envelopes.config_maps, document)
        if document.kind == "Benchmark":
            include = body.pop("include", None)
            spec = validate(BenchmarkSpec, body, "spec")
            files.add_bundle(body, patterns_in(include, "spec", "include"), lambda: [spec])
            yield from self._complete(files, body, spec)
            self.project.benchmarks[document.name] = validate(BenchmarkSpec, body, "spec")
        elif document.kind == "BenchmarkSuite":
            from paceline.cli.manifests import suite_variants  # a plain run starts sooner without it

            patterns = suite_variants.take_patterns(body)
            files.add_bundle(body["template"]["spec"], patterns, partial(suite_variants.specs_of, body))
            variants, warnings = suite_variants.complete(body, partial(self._complete, files))
            self.project.variants[document.name] = variants
            self.project.warnings += map(document.locate, warnings)
        else:
            generator = body["generator"] if isinstance(body.get("generator"), dict) else {}
            include = generator.pop("include", None)
            recipe = validate(DataCacheSpec, body, "spec")
            files.add_bundle(generator, patterns_in(include, "spec", "generator", "include"))
            yield from files.add_to_generator(generator, recipe)
            if recipe.system:
                self._warn_of_loopback(document, recipe.system, "spec", "system")
            yield from preflight.cache_problems(recipe) if self._purpose == "local" else ()
            self.project.caches[document.name] = validate(DataCacheSpec, body, "spec")
        if self._purpose in _FOR_A_CLUSTER:
            yield from _unportable_numbers(body, ("spec",))

    def check_together(self, document: Document) -> Iterator[Problem]:
        check_caches = partial(cache_problems, self.project, self._purpose, document)
        if document.kind == "BenchmarkSuite":
            from paceline.cli.manifests import suite_variants

            suite_variants.check_each(document.body["spec"], check_caches)
            if self._purpose == "local":
                variants = self.project.variants[document.name]
                yield from suite_variants.differing_only_by_image(variants, self.project.caches)
        elif document.kind == "Benchmark":
            yield from check_caches(self.project.benchmarks[document.name])
        elif document.kind == "DataCache":
            yield from check_caches(self.project.caches[document.name])

    def _complete(self, files: SpecFiles, body: Json, spec: BenchmarkSpec) -> Iterator[Problem]:
        """For a Benchmark, or for one variant of a suite."""
        yield from files.add_to_benchmark(body, spec)
        yield from preflight.benchmark_problems(spec) if self._purpose == "local" else ()
        within = ("spec", "template", "spec") if files.document.kind == "BenchmarkSuite" else ("spec",)
        for position, system in enumerate(spec.systems):
            self._warn_of_loopback(files.document, system, *within, "systems", position)

    def _warn_of_loopback(self, document: Document, system: System, *place: str | int) -> None:
        for where, warning in loopback_warnings(system):
            self.project.warnings.append(document.locate(Problem((*place, *where), warning)))


def _unportable_numbers(value: Any, place: FieldPath) -> Iterator[Problem]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unportable_numbers(item, (*place, key))
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        yield Problem(
            place, "the API server would round this number: put it in quotes, or keep it below 2^63"
        )
