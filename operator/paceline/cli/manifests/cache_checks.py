"""Checks that each DataCache that a manifest requests exists, and accepts the request."""

from collections.abc import Iterator

from paceline.api.fields import suggestion
from paceline.api.reasons import Reason
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.events import NEEDS_COMMAND
from paceline.api.validation import Problem
from paceline.cli.manifests.documents import Document
from paceline.cli.manifests.project import Project, Purpose
from paceline.cli.manifests.ycsb_files import request_problems
from paceline.engine.benchmark.plan import check_fit
from paceline.engine.benchmark.system_plan import systems_of
from paceline.engine.cache.recipes import Recipes, gather, resolve
from paceline.engine.core.errors import Failure
from paceline.engine.tasks.command_variables import command_places, generator_places, shared_variables


def cache_problems(
    project: Project, purpose: Purpose, document: Document, spec: BenchmarkSpec | DataCacheSpec
) -> Iterator[Problem]:
    caches = project.caches
    if isinstance(spec, BenchmarkSpec):
        field_name, names = "caches", [each.recipe for each in spec.caches]
        yield from request_problems(spec, caches)
    else:
        field_name, names = "inputs", [each.recipe for each in spec.inputs]
    declared = [each.name for each in project.of_kind("DataCache")]
    for position, name in enumerate(names):
        if name not in declared:
            absent = Problem(
                ("spec", field_name, position),
                f"no file holds the DataCache {name}{suggestion(name, declared)}",
            )
            if purpose == "local":
                yield absent
            else:
                project.warnings.append(f"{document.locate(absent)} A run waits until the cluster has it.")
    places = command_places(spec, caches) if isinstance(spec, BenchmarkSpec) else generator_places(spec)
    project.warnings += [document.locate(Problem(("spec",), each)) for each in shared_variables(places)]
    try:
        if isinstance(spec, BenchmarkSpec):
            check_fit(spec, recipes := gather(names, caches.__getitem__))
            if purpose in ("cluster", "render"):
                yield from _without_a_command(spec, recipes)
        else:
            resolve(gather([document.name], caches.__getitem__), document.name, {})
    except KeyError:
        pass  # a missing or invalid DataCache has been reported already
    except Failure as failure:
        # A parameter that has no default is no error if a request supplies it.
        if failure.reason != Reason.UNKNOWN_REFERENCE or not _requested_with_more(project, document.name):
            yield Problem(("spec", field_name), failure.message)


def _without_a_command(spec: BenchmarkSpec, recipes: Recipes) -> Iterator[Problem]:
    systems = systems_of(spec, recipes)
    for index, round_ in enumerate(spec.rounds):
        for position, event in enumerate(round_.events or ()):
            if event.system and not systems[event.system].command:
                yield Problem(("spec", "rounds", index, "events", position, "system"), NEEDS_COMMAND)


def _requested_with_more(project: Project, cache: str) -> bool:
    """Whether any request passes this DataCache a parameter for which it has no default."""
    requests = [(each.recipe, each.parameters) for spec in project.runnable.values() for each in spec.caches]
    requests += [(each.recipe, each.parameters) for spec in project.caches.values() for each in spec.inputs]
    known = project.caches[cache].parameters.keys()
    return any(recipe == cache and parameters.keys() - known for recipe, parameters in requests)
