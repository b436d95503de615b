"""Which tasks a run's systems have in each round.

A round with `reset` begins a new *epoch*, in which the clones that last for the run, and the systems that use
them, are made again. A round with `restart` gives a system a new *generation*: new tasks on the same data.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from paceline.api.base import Json
from paceline.api.references import references
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.system import System
from paceline.engine.cache.recipes import Recipes
from paceline.engine.core.naming import member_role
from paceline.engine.tasks.addresses import names_members, needs_lasting_addresses


class Incarnation(NamedTuple):
    """One start of a system, which may serve several rounds."""

    epoch: int
    generation: int
    parameters: Json
    """What the restarts so far have changed."""

    def role(self, system: str, member: int) -> str:
        """The role in the name of a member's task. It must not change between releases."""
        restarts = f"+{self.generation}" if self.generation else ""
        return f"{member_role(system, member)}/{self.epoch or ''}{restarts}"


def systems_of(spec: BenchmarkSpec, recipes: Recipes) -> dict[str, System]:
    """The caches' systems and the spec's own, by name."""
    cached = {each.name: system for each in spec.caches if (system := recipes[each.recipe].system)}
    return {**cached, **{system.name: system for system in spec.systems}}


class SystemPlan:
    """It depends only on the frozen plan."""

    def __init__(self, spec: BenchmarkSpec, recipes: Recipes) -> None:
        self.systems = systems_of(spec, recipes)
        self.epochs = _epochs(spec)
        self.renewed = _renewed(spec)
        """What a reset replaces: the caches, and the systems that use one, directly or through another."""
        self.supervised = {
            each.system for round_ in spec.rounds for each in round_.events or () if each.system
        }
        self.restarted = {each.system for round_ in spec.rounds for each in round_.restart or ()}
        self.has_lasting_addresses = bool(
            self.supervised
            or self.restarted
            or any(map(needs_lasting_addresses, self.systems.values()))
            or names_members([name for _, name in spec.references()])
        )
        self.incarnations = {name: list(incarnations(spec, name)) for name in self.systems}


def incarnations(spec: BenchmarkSpec, name: str) -> Iterator[Incarnation]:
    """For each round, the incarnation of this system or cache."""
    current, is_renewed = Incarnation(0, 0, {}), name in _renewed(spec)
    for round_, epoch in zip(spec.rounds, _epochs(spec), strict=True):
        for restart in (each for each in round_.restart or () if each.system == name):
            parameters = current.parameters | (restart.parameters or {})
            current = Incarnation(current.epoch, current.generation + 1, parameters)
        if is_renewed and epoch != current.epoch:
            current = Incarnation(epoch, 0, current.parameters)
        yield current


def _epochs(spec: BenchmarkSpec) -> list[int]:
    return list(accumulate((round_.reset for round_ in spec.rounds[1:]), initial=0))


def _renewed(spec: BenchmarkSpec) -> set[str]:
    names = {cache.name for cache in spec.caches}
    for system in spec.systems:
        used = (name.split(".") for _, name in references(system.dump()))
        if any(parts[0] in ("caches", "systems") and parts[1] in names for parts in used):
            names.add(system.name)
    return names
