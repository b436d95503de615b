"""Which items a run has, and in what order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.engine.benchmark.connector_setup import rounds_after_setup
from paceline.engine.benchmark.items.base import PlanItem
from paceline.engine.benchmark.items.preparation import CachesItem, ParametersItem, SetupItem, SystemsItem
from paceline.engine.benchmark.items.result import ResultItem
from paceline.engine.benchmark.items.round import RoundItem
from paceline.engine.benchmark.run import Run

Items = Mapping[str, PlanItem]
"""By name, in the plan's order."""


def compile_plan(spec: BenchmarkSpec) -> Iterator[PlanItem]:
    """A run that fails or is cancelled skips to the `ResultItem`. From there on, items run in every case."""
    yield ParametersItem()
    yield CachesItem()
    after_setup = rounds_after_setup(spec)
    for index, round_ in enumerate(spec.rounds):
        if index == 0 or round_.reset or round_.restart:
            yield SystemsItem(index)
        if index in after_setup:
            yield SetupItem(index)
        yield RoundItem(index)
    yield ResultItem()


@dataclass(frozen=True)
class CompiledPlan:
    """A plan's items, divided at the point where the run's outcome is decided."""

    before_verdict: Items
    after_verdict: Items


def compiled_plan(run: Run) -> CompiledPlan:
    """Raises `Failure` if the run has no frozen spec that this release can read."""
    spec = run.spec
    return run.observed.once(run.name("plan items"), lambda: _divided(list(compile_plan(spec))))


def _divided(items: list[PlanItem]) -> CompiledPlan:
    named = [(item.name, item) for item in items]
    assert len(dict(named)) == len(named), "two items of the plan have the same name"
    verdict = items.index(ResultItem())
    return CompiledPlan(dict(named[:verdict]), dict(named[verdict:]))
