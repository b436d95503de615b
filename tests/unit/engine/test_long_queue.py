"""Admission reads only what has changed, looks only at the runs that matter, and is as safe as ever."""

import asyncio
import random

import pytest

from paceline.engine.benchmark.queue import QueueEntry, group_label, queue_entries, uncontested, wait_of
from paceline.engine.core.reads import OrphanPod
from paceline.engine.core.state import Resource
from paceline.kube.apiclient import kinds
from paceline.kube.apiclient.client import Api
from paceline.kube.informer.catch_up import FEW, CatchUp
from paceline.kube.informer.queue_order import QueueOrder
from paceline.kube.informer.store import Store, ref_of
from paceline.kube.resources.metadata import as_resource
from tests.support.manifests import benchmark, round_
from tests.unit.engine.long_queue import LongQueue
from tests.unit.engine.simulation import CALM, STORM, Simulation, Weather
from tests.unit.engine.stand_in_api_server import StandInConnection
from tests.unit.engine.test_admission import bench, passed

LISTED = ("LIST", "benchmarks", None, "metadata")


def test_a_run_costs_no_more_reads_or_calls_with_100_in_the_queue_than_with_25():
    few, many = (LongQueue(count).run(turns=8) for count in (25, 100))
    assert many.turn.read < 1.25 * few.turn.read
    assert many.turn.calls < 1.25 * few.turn.calls
    assert many.joining.calls < 1.25 * few.joining.calls


def any_run(dice, number):
    state = dice.choices(["Waiting", "Claiming", "Admitted"], [20, 2, 1])[0]
    admission = {"state": state, "group": dice.choice([None, None, *"abcdef"]), "workers": dice.randint(1, 4)}
    status = {"startedAt": str(dice.randrange(10)), "admission": admission}
    return Resource(
        kind="Benchmark", name=f"run-{number}", uid=f"uid-{number}", spec={}, status=status,
        generation=1, version="1", namespace="xy"[number % 2],
    )  # fmt: skip


@pytest.mark.parametrize("budget", [None, 3, 12])
def test_the_runs_that_the_index_picks_give_the_same_verdict_as_all_runs(budget):
    dice, order, runs, verdicts = random.Random(budget or 0), QueueOrder(), {}, set()
    for _ in range(3000):
        run = any_run(dice, dice.randrange(24))
        runs[run.uid] = None if dice.random() < 0.3 else run
        order.update(ref_of(run), runs[run.uid])
        orphans = [OrphanPod("x", "gone", group_label("a"))] * dice.randrange(2)
        own = QueueEntry(run, "Waiting", dice.choice([None, None, *"abcdef"]), dice.randint(1, 3))
        picked = order.competitors(run, own.group, budget, {(it.namespace, it.group) for it in orphans})
        found = []
        for seen in (picked, filter(None, runs.values())):
            others = sorted(queue_entries(it for it in seen if it.uid != run.uid), key=lambda it: it.run.uid)
            found.append(
                (wait_of(own, others, orphans, budget), uncontested(own, others, len(orphans), budget))
            )
        assert found[0] == found[1]
        verdicts.add(found[0][0] and found[0][0].what)
    assert verdicts == {None, "group", *(["budget"] if budget else [])}


class Unwatched:
    """A store that no watch feeds, so that it knows only what it has caught up on."""

    def __init__(self, weather=CALM, seed=0):
        self.simulation = Simulation(seed, weather)
        self.server = self.simulation.server
        api = Api(StandInConnection(self.simulation, self.simulation.random))
        self.store = Store(api, lambda ref: None)
        self._catch_up = CatchUp(api, self.store)

    def write(self, name, namespace="one"):
        old = self.server.get("benchmarks", namespace, name)
        if old:
            return self.server.update("benchmarks", old)
        return self.server.create("benchmarks", namespace, benchmark(round_(), name=name, suspend=True))

    async def reach(self, namespace):
        asker = as_resource(self.write("asker") | kinds.BENCHMARK.stub())
        due = [as_resource(it) for it in self.server.all("benchmarks")]
        await self._catch_up.reach(namespace, asker, int(asker.version))
        for each in due:
            assert namespace not in (None, each.namespace) or self.store.version(ref_of(each)) >= int(
                each.version
            )


@pytest.mark.parametrize(
    ("namespace", "others", "lists"),
    [(None, 3, False), ("one", 3, False), ("two", FEW + 1, False), ("two", FEW, True)],
)
def test_catching_up_lists_again_only_a_small_namespace_of_other_runs(namespace, others, lists):
    world = Unwatched()

    async def story():
        for number in range(others):
            world.write(f"other-{number}", namespace or "two")
        await world.reach(namespace)
        first = world.server.sent[LISTED]
        world.write("other-1", namespace or "two")
        await world.reach(namespace)
        assert (world.server.sent[LISTED] > first) == lists

    world.simulation.run(story)


def test_catching_up_lists_when_the_api_server_has_forgotten_the_changes():
    world = Unwatched()

    async def story():
        await world.reach(None)
        world.write("early")
        await asyncio.sleep(100)
        for _ in range(200):
            world.write("busy")
        await world.reach(None)
        assert world.server.sent[LISTED] == 1 + 3

    world.simulation.run(story)


def test_a_watch_that_lags_or_breaks_off_is_never_taken_for_complete():
    world, dice = Unwatched(Weather(lag=1.5, drops=0.1)), random.Random(0)

    async def story():
        for _ in range(60):
            for _ in range(dice.randrange(4)):
                world.write(f"other-{dice.randrange(6)}", dice.choice(["one", "two"]))
            await world.reach(None)
        assert world.server.sent[LISTED] > 20 < world.server.sent["WATCH", *LISTED[1:]]

    world.simulation.run(story)


@pytest.mark.parametrize(
    ("group", "budget", "namespaces"), [("g", None, ()), (None, 1, ()), (None, 1, ("one", "two"))]
)
def test_an_operator_whose_watch_has_missed_the_holder_admits_no_other_run(group, budget, namespaces):
    simulation = Simulation(budget=budget, namespaces=namespaces)
    watchers = simulation.server.watchers

    async def story():
        simulation.another_operator()
        note = watchers[-1]
        watchers[-1] = lambda plural, old, new: (
            "holder" in (new or old)["metadata"]["name"] or note(plural, old, new)
        )
        for name in ("first", "second", "third"):
            simulation.apply(bench(name, group=group, seconds=1))
        await simulation.until(lambda: passed(simulation) and not simulation.server.all("pods"))
        # A pod of the holder would give it away, so its Job is slow to come.
        simulation.delay = lambda body: 20 if "'kind': 'Job'" in str(body) and "holder" in str(body) else 0
        simulation.apply(bench("holder", group=group), "one" if group else "two")
        await asyncio.sleep(5)
        simulation.apply(bench("next", group=group))
        await simulation.until(lambda: passed(simulation))

    simulation.run(story)
    assert (simulation.started()[-2:], simulation.promises.most_workers) == (["holder", "next"], 1)


@pytest.mark.slow
@pytest.mark.parametrize("namespaces", [(), ("one", "two")])
def test_two_operators_with_stale_stores_keep_to_the_budget_and_the_group(namespaces):
    simulation = Simulation(0, Weather(STORM.latency, lag=3, drops=0.2), budget=3, namespaces=namespaces)

    async def story():
        simulation.another_operator()
        for number in range(8):
            simulation.apply(
                bench(f"run-{number}", 2, group="g" if number < 4 else None), ("one", "two")[number % 2]
            )
            await asyncio.sleep(simulation.random.uniform(0, 0.3))
        await simulation.until(lambda: passed(simulation))

    simulation.run(story)
    assert simulation.promises.most_workers == 2
