"""The environment variables that tell a command where its systems, caches and inputs are."""

import re
from collections.abc import Iterable, Iterator, Mapping

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec


def variables_for(places: Iterable[str]) -> dict[str, str]:
    """Map each variable's name to the reference whose value it holds, such as systems.db.host.

    `db-a` and `db_a` give the same variable. The last of them keeps it, and each also gets a numbered one.
    """
    groups = _by_variable(places)
    variables = {variable: group[-1] for variable, group in groups.items()}
    for variable, group in groups.items():
        for number, place in enumerate(sorted(group) if len(group) > 1 else (), start=1):
            own = f"{variable}_{number}"
            while own in variables:
                own += "_"
            variables[own] = place
    return variables


def shared_variables(places: list[str]) -> Iterator[str]:
    """A warning for each variable whose name several references give."""
    groups = _by_variable(places)
    own = {place: variable for variable, place in variables_for(places).items() if variable not in groups}
    for variable, group in groups.items():
        if len(group) > 1:
            choices = " and ".join(f"{own[place]} for $({place})" for place in sorted(group))
            yield f"a command's {variable} stands for several places and holds one: use {choices}"


def command_places(spec: BenchmarkSpec, recipes: Mapping[str, DataCacheSpec]) -> list[str]:
    """The references for which a round's command gets a variable."""
    if not any(round_.command for round_ in spec.rounds):
        return []
    places = []
    for cache in spec.caches:
        system = recipes[cache.recipe].system if cache.recipe in recipes else None
        places += (
            [*system.address_references(f"systems.{cache.name}")] if system else [f"caches.{cache.name}.path"]
        )
    return places + [
        place for each in spec.systems for place in each.address_references(f"systems.{each.name}")
    ]


def generator_places(recipe: DataCacheSpec) -> list[str]:
    """The references for which a generator's command gets a variable."""
    if not (recipe.generator and recipe.generator.command):
        return []
    inputs = [f"inputs.{source.name}.path" for source in recipe.inputs]
    return inputs + ([*recipe.system.address_references("system")] if recipe.system else [])


def _by_variable(places: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for place in places:
        groups.setdefault("PACELINE_" + re.sub(r"\W", "_", place).upper(), []).append(place)
    return groups
