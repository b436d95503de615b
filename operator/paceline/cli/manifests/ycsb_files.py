"""Packs what YCSB's properties name, and checks them by the worker's own rules before anything starts."""

import posixpath
from collections.abc import Iterator, Mapping

from paceline.api.base import Json
from paceline.api.fields import FieldPath, suggestion
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.validation import Problem
from paceline.cli.manifests.inline_files import InlineFiles
from paceline.cli.manifests.project import Project
from paceline_sdk.shared import ycsb_settings
from paceline_sdk.shared.templates import ArgumentError, is_open, map_texts, parse_template
from paceline_sdk.shared.workload_arguments import ycsb_class
from paceline_sdk.shared.ycsb_properties import STORES, WORKLOADS
from paceline_sdk.shared.ycsb_settings import FILE, Written


def add_to_benchmark(spec: BenchmarkSpec, files: InlineFiles, project: Project) -> Iterator[Problem]:
    loaded = _built_in_store(spec, project)
    for position, round_ in enumerate(spec.rounds):
        for load in spec.loads_of(round_):
            if (name := ycsb_class(load.workload.module)) is None:
                continue
            place = ("spec", "rounds", position, *load.place, "workload")
            if name not in WORKLOADS:
                advice = suggestion(name, WORKLOADS) or f": name one of {', '.join(WORKLOADS)}"
                yield Problem((*place, "module"), f"paceline_sdk.ycsb has no workload {name!r}{advice}")
                continue
            runtime = spec.image_of(round_), spec.requirements_of(round_)
            arguments = map_texts(load.workload.arguments, parse_template)
            yield from _add(files, (*place, "arguments"), arguments, name, *runtime, built_in=loaded)


def _built_in_store(spec: BenchmarkSpec, project: Project) -> bool:
    """Whether a round's cache is sure to name a store of ours, which takes no properties of its own."""
    defaults = {}
    for document in project.of_kind("DataCache"):
        match document.body:  # one that comes later in the files has not been validated yet
            case {"spec": {"parameters": {"store": store}}}:
                defaults[document.name] = store
    stores = [each.parameters.get("store", defaults.get(each.recipe)) for each in spec.caches]
    return bool(stores) and all(store in STORES for store in stores)


def add_to_generator(recipe: DataCacheSpec, files: InlineFiles) -> Iterator[Problem]:
    generator = recipe.generator
    if generator and ycsb_class(generator.module or "") is not None:
        yield from _add(
            files, ("spec", "parameters"), recipe.parameters, None, generator.image, generator.requirements
        )


def request_problems(spec: BenchmarkSpec, recipes: Mapping[str, DataCacheSpec]) -> Iterator[Problem]:
    """The properties that a Benchmark's requests pass to a load."""
    for position, request in enumerate(spec.caches):
        generator = recipes[request.recipe].generator if request.recipe in recipes else None
        if generator and ycsb_class(generator.module or "") is not None:
            try:
                written = ycsb_settings.written_in(
                    map_texts(request.parameters, parse_template), lambda _: None
                )
                ycsb_settings.values_of(written, loading=True, complete=False)
            except ArgumentError as error:
                yield Problem(("spec", "caches", position, "parameters", *error.place), error.problem)


def warnings(spec: BenchmarkSpec, files: InlineFiles, within: FieldPath) -> Iterator[Problem]:
    for position, round_ in enumerate(spec.rounds):
        for load in spec.loads_of(round_):
            if ycsb_class(load.workload.module) is not None:
                place = (*within, "rounds", position, *load.place, "workload", "arguments")
                try:
                    written = _written(files, map_texts(load.workload.arguments, parse_template))
                except ArgumentError:
                    continue  # the files are left to the cluster
                for each in ycsb_settings.without_effect(written):
                    yield Problem((*place, *each.place), each.problem)


def _add(
    files: InlineFiles,
    place: FieldPath,
    given: Json,
    workload: str | None,
    image: str | None,
    requirements: list[str],
    *,
    built_in: bool = False,
) -> Iterator[Problem]:
    """Without a `workload`, the properties are a load's."""
    try:
        paths = ycsb_settings.files_of(given)
        for path in filter(_is_packed, paths):
            files.add_neighbour(posixpath.normpath(path), FILE, identifying=workload is None)
            # A property may hold a password even if a later file or an argument overrides it.
            ycsb_settings.refuse_passwords(_written(files, {FILE: path}))
        complete = built_in and all(map(_is_packed, paths))
        values = ycsb_settings.values_of(_written(files, given), loading=workload is None, complete=complete)
        if all(map(_is_packed, paths)):
            ycsb_settings.with_defaults(values, workload or "CoreWorkload")
    except ArgumentError as error:
        yield Problem((*place, *error.place), error.problem)
    except ValueError as error:
        yield Problem((*place, FILE), str(error))
    else:
        if ":" in (store := values.get("store") or ""):
            yield from files.add_module((*place, "store"), store, image, requirements)


def _is_packed(path: str) -> bool:
    """Any other file is in the image, on a volume or in a cache, so only a worker can check it."""
    return not (is_open(path) or path.startswith("/"))


def _written(files: InlineFiles, given: Json) -> dict[str, Written]:
    def read(path: str) -> bytes | None:
        if not _is_packed(path):
            return None
        if (content := files.content_of(posixpath.normpath(path))) is None:
            advice = "put it in the manifest's folder, or give an absolute path in the workers' image"
            raise ArgumentError(f"workers will not get {path}: {advice}", FILE)
        return content

    return ycsb_settings.written_in(given, read)
