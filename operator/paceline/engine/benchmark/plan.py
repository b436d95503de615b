"""Freezes a run's plan: the spec with its defaults, its files and its caches' recipes.

The run reads only that record from then on. `items.compiler` turns it into the list of things to do.
"""

import hashlib
import json
from collections.abc import Iterator
from functools import partial

from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.reasons import Reason
from paceline.api.results import records
from paceline.api.spec.benchmark import QUIET_FIELDS, BenchmarkSpec
from paceline.api.spec.events import unknown_targets
from paceline.api.validation import Invalid, Problem, validate
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.system_plan import systems_of
from paceline.engine.cache.recipes import Recipes, check_request, dump_recipes, gather, read_live_recipe
from paceline.engine.core.errors import Failure
from paceline.engine.core.files_from import all_files, binary_hash, text_files
from paceline.engine.core.naming import digest
from paceline.engine.core.reads import ReadFiles
from paceline.engine.core.state import ObservedState
from paceline.engine.tasks.command_variables import command_places, generator_places, shared_variables

BUNDLE_FILE = "(bundle)"
"""What stands for all included files among the files of a plan's outline."""


def files_hash(observed: ObservedState) -> str | None:
    """The hash of what `filesFrom` names. None if the spec has no such field, or the ConfigMap is missing."""
    name = observed.resource.spec.get("filesFrom")
    files = observed.read(ReadFiles(name)) if name else None
    return None if files is None else digest(text_files(files))[:16] + binary_hash(files)


def freeze(run: Run) -> bool:
    """Whether the plan's record exists. If not, the spec is validated and the record is asked for."""
    observed = run.observed
    if run.name("plan") in observed.records:
        return True
    try:
        spec = validate(BenchmarkSpec, observed.resource.spec, "spec")
        run.status.files_hash = files_hash(observed)
        spec.files = all_files(observed, spec.files, spec.files_from, "spec")
        recipes = gather((cache.recipe for cache in spec.caches), partial(read_live_recipe, observed))
        check_fit(spec, recipes)
    except Invalid as error:
        raise Failure(Reason.INVALID_SPEC, str(error)) from None
    for places in (command_places(spec, recipes), *map(generator_places, recipes.values())):
        for warning in shared_variables(places):
            run.builder.record_event(Reason.AMBIGUOUS_VARIABLE, warning, warning=True)
    files = {records.PLAN: json.dumps(records.Plan(spec=spec).dump()), records.RECIPES: dump_recipes(recipes)}
    run.builder.store(run.name("plan"), run.kept_scope, files)
    return False


def outline(spec: BenchmarkSpec) -> Json:
    """The plan as the result shows it, by which two runs can be compared.

    People share results, so files, variables' values and headers are replaced by their hashes.
    """
    left_out = {*QUIET_FIELDS, "runId", "tags"}
    plan = {name: value for name, value in spec.dump().items() if name not in left_out}
    plan["files"] = {name: _hashed(text) for name, text in spec.files.items()}
    if spec.bundle:
        del plan["bundle"]  # its other fields change with the compression
        plan["files"][BUNDLE_FILE] = f"sha256:{spec.bundle.content_sha256}"
    if spec.caliper:
        # These say only where the files were, which differs between two checkouts and the two backends.
        plan["caliper"] = {k: v for k, v in plan["caliper"].items() if k not in ("workspace", "secret")}
    monitors = [plan["monitors"]] if spec.monitors else []
    for each in monitors:
        each["headers"] = {name: _hashed(value) for name, value in each["headers"].items()}
    events = [event for round_ in plan["rounds"] for event in round_.get("events", ())]
    for holder in (plan["workers"], *plan["rounds"], *plan["systems"], *monitors, *events):
        for variable in holder.get("pod", {}).get("env", ()):
            if "value" in variable:
                variable["value"] = _hashed(variable["value"])
    return plan


def _hashed(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def check_fit(spec: BenchmarkSpec, recipes: Recipes) -> None:
    """Raise `Invalid` if a Benchmark asks for something that its DataCaches do not offer."""
    problems = []
    shared_caches: set[str] = set()
    references = spec.references()
    for position, request in enumerate(spec.caches):
        recipe, place = recipes[request.recipe], ("spec", "caches", position)
        try:
            check_request(request.recipe, recipe, request.parameters, request.non_identifying)
        except Failure as failure:
            problems.append(Problem(place, failure.message))
        if request.recipe in shared_caches:
            problems.append(Problem(place, f"the Shared cache {request.recipe} is requested twice"))
        if recipe.mode == "Shared":
            shared_caches.add(request.recipe)
        if request.sharing == "PerRun" and (recipe.system or recipe.mode == "Shared"):
            problems.append(Problem((*place, "sharing"), "applies only to a Keyed cache of plain files"))
        offered = {f"caches.{request.name}.path"}
        if recipe.system:
            prefix = f"systems.{request.name}"
            offered = {*recipe.system.address_references(prefix), *recipe.system.member_references(prefix)}
        problems += [
            Problem(
                ("spec", *where), f"$({name}) is not known: this cache offers {', '.join(sorted(offered))}"
            )
            for where, name in references
            if name.startswith((f"caches.{request.name}.", f"systems.{request.name}."))
            and name not in offered
        ]
    if problems := [*problems, *_event_problems(spec, recipes)]:
        raise Invalid(*problems)


def _event_problems(spec: BenchmarkSpec, recipes: Recipes) -> Iterator[Problem]:
    replicas = {name: len(system.members) for name, system in systems_of(spec, recipes).items()}
    requests = {request.name: request for request in spec.caches}
    for index, round_ in enumerate(spec.rounds):
        for place, problem in unknown_targets(round_.events or (), round_.restart or (), replicas):
            yield Problem(("spec", "rounds", index, *place), problem)
        for position, restart in enumerate(round_.restart or ()):
            if request := requests.get(restart.system):
                own = request.non_identifying
                free = recipes[request.recipe].non_identifying if own is None else own
                for name in (each for each in restart.parameters or () if each not in free):
                    hint = suggestion(name, free) or ": the data would be another entry's"
                    place = ("spec", "rounds", index, "restart", position, "parameters", name)
                    yield Problem(place, f"is not among the cache's nonIdentifying parameters{hint}")
