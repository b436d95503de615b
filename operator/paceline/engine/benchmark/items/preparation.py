"""The items that come before a round: the shared parameters, the caches, the systems and the connector."""

from dataclasses import dataclass

from paceline.engine.benchmark.caches import acquire_caches
from paceline.engine.benchmark.connector_setup import set_up_connector, setup_role
from paceline.engine.benchmark.items.base import PlanItem
from paceline.engine.benchmark.prepare import check_references, prepare_parameters
from paceline.engine.benchmark.run import Run
from paceline.engine.benchmark.systems import provision


@dataclass(frozen=True)
class ParametersItem(PlanItem):
    """Prepares the shared parameters and the seed, and stores them in one record."""

    @property
    def name(self) -> str:
        return "parameters"

    def work(self, run: Run) -> bool:
        return prepare_parameters(run)

    def close(self, run: Run) -> bool:
        run.tasks.release()
        run.status.parameters_record, run.status.phase = run.name("parameters"), "Provisioning"
        return True


@dataclass(frozen=True)
class CachesItem(PlanItem):
    """Asks for an entry of each cache, and waits until all are granted. The DataCaches do the filling."""

    @property
    def name(self) -> str:
        return "caches"

    def wait(self, run: Run) -> bool:
        # A fill can take hours, so a mistake in the spec is reported before one is asked for.
        check_references(run)
        return acquire_caches(run) is not None


@dataclass(frozen=True)
class SystemsItem(PlanItem):
    """Starts the systems and the PerRun clones for the round `index`: the first, or one with `reset` or
    `restart`.

    They outlast the item. Each later item that needs them calls `provision`, which also checks on them.
    """

    index: int

    @property
    def name(self) -> str:
        return f"systems-{self.index + 1}"

    def start(self, run: Run) -> bool:
        return provision(run, self.index) is not None


@dataclass(frozen=True)
class SetupItem(PlanItem):
    """Sets up the Caliper connector for the round `index` and those after it."""

    index: int

    @property
    def name(self) -> str:
        return setup_role(self.index)

    def work(self, run: Run) -> bool:
        return set_up_connector(run, self.index)

    def close(self, run: Run) -> bool:
        run.tasks.release([run.name(self.name)])
        return True
