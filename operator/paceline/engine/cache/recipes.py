"""Reading recipes, which are DataCaches' specs with their files, and resolving a request to an entry's
key."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from paceline.api import limits
from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.reasons import Reason
from paceline.api.references import bind_value, references
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.remote import scope_advice
from paceline.api.validation import Invalid, validate
from paceline.engine.cache.keys import canonical, identity_of, key_of
from paceline.engine.core.errors import Failure, reading_the_plan
from paceline.engine.core.files_from import DependencyMissing, all_files
from paceline.engine.core.reads import Refresh
from paceline.engine.core.state import ObservedState
from paceline.engine.tasks.programs import flatten, lookup_in

Recipes = Mapping[str, DataCacheSpec]


@dataclass(frozen=True)
class ResolvedRequest:
    """A request together with its recipe and its inputs' requests, which is all that determines an entry."""

    data_cache: str
    spec: DataCacheSpec
    overrides: Json
    non_identifying: list[str] | None
    inputs: Mapping[str, "ResolvedRequest"]

    @property
    def parameters(self) -> Json:
        return self.spec.parameters | self.overrides

    @property
    def identifying(self) -> Json:
        ignored = self.spec.non_identifying if self.non_identifying is None else self.non_identifying
        return {name: value for name, value in self.parameters.items() if name not in ignored}

    @cached_property
    def identity(self) -> Json:
        return identity_of(
            self.spec, self.identifying, {name: each.key for name, each in self.inputs.items()}
        )

    @cached_property
    def key(self) -> str:
        return key_of(self.identity)

    @property
    def values(self) -> Json:
        """The values that the recipe's references can name before any system runs."""
        return flatten("parameters", self.parameters)


def read_recipe(observed: ObservedState, name: str) -> DataCacheSpec:
    """A DataCache's current spec, with the content of `filesFrom` merged into its files."""
    resource = observed.data_cache(name)
    if resource is None:
        raise DependencyMissing(f"the DataCache {name}", Reason.CACHE_LOST)
    try:
        spec = validate(DataCacheSpec, resource.spec, "spec")
        if generator := spec.generator:
            # The files are part of the key, and existing entries' keys were computed without binaryData.
            place = ("spec", "generator")
            generator.files = all_files(observed, generator.files, generator.files_from, *place, binary=False)
            generator.files_from = None
    except Invalid as error:
        raise Failure(Reason.INVALID_SPEC, f"the DataCache {name} is not valid: {error}") from None
    return spec


def read_live_recipe(observed: ObservedState, name: str) -> DataCacheSpec:
    """Read from the API server, since the watch may not yet show a DataCache that was applied just before its
    user."""
    observed.read(Refresh("DataCache", name))
    return read_recipe(observed, name)


def gather(names: Iterable[str], read: Callable[[str], DataCacheSpec]) -> dict[str, DataCacheSpec]:
    """Read the named recipes and those of their inputs, at any depth. Raises for a cycle or too many
    inputs."""
    recipes: dict[str, DataCacheSpec] = {}

    def visit(name: str, path: tuple[str, ...]) -> int:
        if name in path:
            raise Failure(
                Reason.INVALID_SPEC, f"the DataCaches' inputs form a cycle: {' -> '.join((*path, name))}"
            )
        if name not in recipes:
            recipes[name] = read(name)
        if path and (recipes[name].system or recipes[name].mode == "Shared"):
            raise Failure(
                Reason.INVALID_SPEC, f"{name} cannot be an input of {path[-1]}: only plain files can"
            )
        count = 1
        for source in recipes[name].inputs:
            count += visit(source.recipe, (*path, name)) if len(path) < limits.INPUT_DEPTH else limits.RECIPES
            if count > limits.RECIPES:
                raise Failure(
                    Reason.INVALID_SPEC,
                    f"the inputs of {name} exceed {limits.RECIPES} caches or {limits.INPUT_DEPTH} levels",
                )
        return count

    for name in names:
        visit(name, ())
    return recipes


def dump_recipes(recipes: Recipes) -> str:
    return json.dumps({name: spec.dump() for name, spec in recipes.items()})


def load_recipes(text: str) -> Recipes:
    with reading_the_plan():
        return {name: DataCacheSpec.model_validate(spec) for name, spec in json.loads(text).items()}


def resolve(
    recipes: Recipes, name: str, overrides: Json, non_identifying: list[str] | None = None
) -> ResolvedRequest:
    """Check a request's parameters against its recipe, and resolve its inputs in turn."""
    spec = recipes[name]
    parameters = spec.parameters | overrides
    check_request(name, spec, overrides, non_identifying)
    if len(canonical(overrides)) > limits.CACHE_PARAMETER_BYTES:
        limit = limits.CACHE_PARAMETER_BYTES
        raise Failure(
            Reason.INVALID_SPEC, f"the parameters for the DataCache {name} exceed {limit} bytes of JSON"
        )
    lookup = lookup_in(flatten("parameters", parameters))
    texts = [spec.generator_texts(), spec.system and spec.system.dump()]
    try:
        for _, reference in references(texts):
            if reference.startswith("parameters."):
                lookup(reference)
        passed = {source.name: bind_value(source.parameters, lookup) for source in spec.inputs}
    except Failure as failure:
        raise Failure(failure.reason, f"in the DataCache {name}, {failure.message}") from None
    inputs = {source.name: resolve(recipes, source.recipe, passed[source.name]) for source in spec.inputs}
    if spec.remote and not spec.remote.scope and (field := next(_known_by_name(inputs), None)):
        raise Failure(
            Reason.INVALID_SPEC, f"the DataCache {name} needs a remote.scope: {scope_advice(field)}"
        )
    return ResolvedRequest(name, spec, overrides, non_identifying, inputs)


def _known_by_name(inputs: Mapping[str, ResolvedRequest]) -> Iterator[str]:
    for each in inputs.values():
        if field := each.spec.data_known_by_name():
            yield f"spec.{field} of its input {each.data_cache}"
        yield from _known_by_name(each.inputs)


def check_request(name: str, spec: DataCacheSpec, overrides: Json, non_identifying: list[str] | None) -> None:
    """A request may add a parameter, but not one that looks misspelt, which would silently leave the default
    in use."""
    for parameter in overrides.keys() - spec.parameters.keys():
        if hint := suggestion(parameter, spec.parameters.keys() - overrides.keys(), closeness=0.75):
            raise Failure(
                Reason.INVALID_SPEC,
                f"the DataCache {name} has no parameter {parameter!r}{hint} If not, give it a default there",
            )
    if non_identifying and spec.mode == "Shared":
        raise Failure(
            Reason.INVALID_SPEC, f"nonIdentifying does not apply to {name}, which is in Shared mode"
        )
    for parameter in non_identifying or ():
        if parameter not in spec.parameters and parameter not in overrides:
            hint = suggestion(parameter, spec.parameters | overrides)
            raise Failure(
                Reason.INVALID_SPEC, f"nonIdentifying: {parameter!r} is not a parameter of {name}{hint}"
            )
