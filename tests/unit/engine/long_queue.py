"""Many Benchmarks under a worker budget in simulation, and what each costs. `make soak` uses this too."""

import cProfile
from dataclasses import dataclass
from pathlib import Path

import paceline
from paceline.kube.resources.metadata import OWNER
from tests.support.manifests import benchmark, round_
from tests.unit.engine.simulation import KINDS, Simulation

BUDGET = 8
_PRODUCT = str(Path(paceline.__file__).parent)
_WATCHED = {kind.plural for kind in KINDS}


@dataclass(frozen=True)
class Cost:
    """What the operator has read and done during a stretch of time, divided among some runs."""

    requested: float
    """The objects in the answers to its requests, apart from its periodic lists."""
    watched: float
    """The events of the watches that feed its store."""
    relisted: float
    """The objects in its periodic lists."""
    calls: float
    """The calls of its own functions, which stand for its work in memory."""

    @property
    def read(self):
        return self.requested + self.watched + self.relisted


class LongQueue:
    """Applies `count` Benchmarks of one worker at once."""

    def __init__(self, count, **spec):
        self._count, self._spec = count, spec
        self._simulation = Simulation(budget=BUDGET)
        self._server = self._simulation.server
        self._events, self._judged, self._passed = 0, set(), set()
        self._server.watchers.append(self._note)
        self.joining = None
        """For each Benchmark, until each has been admitted or told to wait."""
        self.turn = None
        """For each of the runs that pass next, while the others wait."""
        self.whole = None
        """For each run, from the first apply until all have passed. It counts no calls."""

    def run(self, turns, *, to_the_end=False):
        async def story():
            start = self._read()
            for number in range(self._count):
                self._simulation.apply(benchmark(round_(), name=f"run-{number:04}", **self._spec))
            self.joining = await self._cost(lambda: len(self._judged) == self._count, lambda: self._count)
            before = len(self._passed)
            self.turn = await self._cost(
                lambda: len(self._passed) >= before + turns, lambda: len(self._passed) - before
            )
            if to_the_end:
                await self._simulation.until(lambda: len(self._passed) == self._count)
                self.whole = self._since(start, 0, self._count)
            else:
                for body in self._server.all("benchmarks"):
                    self._server.delete("benchmarks", body)

        self._simulation.run(story)
        return self

    def _note(self, plural, old, new):
        self._events += plural in _WATCHED
        status = new["status"] if new and plural == "benchmarks" else {}
        if status.get("reason") or status.get("phase", "Queued") != "Queued":
            self._judged.add(new["metadata"]["uid"])
        if status.get("reason") == "Passed":
            self._passed.add(new["metadata"]["uid"])

    async def _cost(self, ended, runs):
        start = self._read()
        with cProfile.Profile() as profile:
            await self._simulation.until(ended)
        own = (it for it in profile.getstats() if getattr(it.code, "co_filename", "").startswith(_PRODUCT))
        return self._since(start, sum(each.callcount for each in own), runs())

    def _since(self, start, calls, runs):
        return Cost(
            *((now - then) / runs for now, then in zip(self._read(), start, strict=True)), calls / runs
        )

    def _read(self):
        periodic = sum(
            count
            for (verb, _, selector, form), count in self._server.sent.items()
            if verb == "LIST" and (selector == OWNER or (selector, form) == (None, "whole"))
        )
        return self._server.sent.total() - periodic, self._events, periodic
