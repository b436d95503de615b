"""Members, restarts and cached members. `member_promises.py` checks their addresses, claims and clones."""

import asyncio
import itertools

import pytest

from tests.support.manifests import benchmark, round_
from tests.unit.engine.replicated import (
    EVERY_WRITE,
    Replicated,
    cached,
    crash_after,
    crashing,
    fault,
    on_cache,
    on_members,
    own,
    slow,
    timed,
)
from tests.unit.engine.simulation import STORM
from tests.unit.engine.stand_in_members import command_of
from tests.unit.engine.stand_in_storage import CLAIMS, driver_error
from tests.unit.engine.test_crash_recovery import SEEDS

STRATEGIES = pytest.mark.parametrize("strategy", ["Snapshot", *slow("Clone", "Copy")])
KV = [{"name": "kv"}]


def restarting(label="again", parameters=None, **fields):
    return round_(
        label, restart=[{"system": "kv", **({"parameters": parameters} if parameters else {})}], **fields
    )


def starts(simulation):
    return sorted((each.round, each.member.index) for each in simulation.promises.members.starts)


def in_rounds(*rounds):
    return [(round_, index) for round_ in rounds for index in range(3)]


def cache_of(simulation):
    return simulation.status("kv", plural="datacaches")


def last_of(simulation, plural):
    """The last member's."""
    return [
        each
        for each in simulation.server.all(plural)
        if each["metadata"]["ownerReferences"][0].get("name") == "kv"
    ][-1]


def test_members_wait_for_one_whose_job_is_slow_to_appear():
    simulation = Replicated()
    simulation.nodes.start_time = lambda pod: 20 * (command_of(pod)[2:3] == ["1"])
    simulation.delay = lambda body: 20 * ("-kv-2-" in (body or {}).get("metadata", {}).get("name", ""))
    simulation.play(on_members(round_()))
    assert (simulation.outcome[0], starts(simulation)) == ("Passed", in_rounds(0))


def test_a_system_without_the_new_fields_gets_no_address_record_claim_or_supervisor():
    simulation, created = Replicated(), []
    simulation.server.watchers.append(lambda plural, old, new: old or created.append((plural, new)))
    simulation.play(benchmark(round_(), systems=[{"name": "db", "image": "db", "port": 1}]))
    (service,) = (body for plural, body in created if plural == "services")
    assert service["metadata"]["ownerReferences"][0]["kind"] == "Job"
    assert CLAIMS not in dict(created)
    assert "addresses.json" not in str(created) and "supervisor" not in str(created)


@crash_after(40)
@pytest.mark.parametrize("action", ["kill", "pause"])
def test_a_restart_brings_back_a_member_that_an_event_left_down(action, writes):
    rounds = (
        timed(fault(1, action, 1), seconds=3),
        restarting(),
        timed(fault(1, action, 1, 1), label="last", seconds=3),
    )
    for simulation in crashing(writes, on_members(*rounds)):
        assert (simulation.outcome[0], starts(simulation)) == ("Passed", in_rounds(0, 1)), simulation.outcome
        assert simulation.result()["rounds"][0]["events"][0]["until"] is None


def test_a_restart_leaves_the_other_systems_running():
    rounds = round_(), restarting(events=[fault(0, "pause", duration=0.1, system="other")])
    simulation = Replicated().play(on_members(*rounds, systems=[own(replicas=1), own("other", 1)]))
    started = sorted((each.member.system, each.round) for each in simulation.promises.members.starts)
    assert (simulation.outcome[0], started) == ("Passed", [("kv", 0), ("kv", 1), ("other", 0)])


def test_a_member_that_does_not_stop_cleanly_is_not_restarted():
    simulation = Replicated()
    simulation.nodes.exit_on_stop = lambda pod: 137 * (command_of(pod)[2] == "2")
    reason, message = simulation.play(on_members(round_(), restarting())).outcome
    assert (reason, starts(simulation)) == ("UncleanStop", in_rounds(0)) and "member 2" in message


def test_a_member_whose_claim_was_deleted_is_not_restarted_on_an_empty_one():
    async def delete(simulation):
        await simulation.until(simulation.started)
        simulation.server.delete(CLAIMS, simulation.server.all(CLAIMS)[-1])

    simulation = Replicated().play(on_members(round_(arguments={"seconds": 9}), restarting()), then=delete)
    assert (simulation.outcome[0], starts(simulation)) == ("VolumeLost", in_rounds(0))


@pytest.mark.parametrize(
    ("strategy", "writes"),
    [
        *((strategy, [110]) for strategy in ("Snapshot", "Clone", "Copy")),
        pytest.param("Snapshot", EVERY_WRITE, marks=pytest.mark.slow),
        *(pytest.param(strategy, EVERY_WRITE[::7], marks=pytest.mark.slow) for strategy in ("Clone", "Copy")),
    ],
)
def test_cached_members_are_filled_cloned_restarted_and_reset_through_a_crash(strategy, writes):
    rounds = (
        round_(),
        restarting(parameters={"buffers": "small"}),
        round_("fresh", reset=True),
        restarting("both", {"buffers": "tiny"}, reset=True),
    )
    for simulation in crashing(writes, cached(strategy), on_cache(*rounds)):
        assert (simulation.outcome[0], starts(simulation)) == ("Passed", in_rounds(0, 1, 2, 3))
        buffers = {(each.round, each.command[-1]) for each in simulation.promises.members.starts}
        assert buffers == {(0, "large"), (1, "small"), (2, "small"), (3, "tiny")}
        cache, entry = cache_of(simulation), simulation.entry("kv")
        assert (cache["attempts"], cache["bytes"], entry["source"]["strategy"]) == (1, 30, strategy)


def test_a_reset_deletes_the_claims_that_a_restart_had_kept():
    async def count(simulation):
        await simulation.until(lambda: len(simulation.promises.measurements) == 3)
        assert len(simulation.server.all(CLAIMS)) == 6

    rounds = round_(), restarting(), round_("fresh", reset=True, arguments={"seconds": 9})
    Replicated().play(cached(), on_cache(*rounds), then=count)


@pytest.mark.parametrize(
    ("strategy", "lost"),
    [
        *itertools.product(["Snapshot"], [None, CLAIMS, "volumesnapshots"]),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in itertools.product(["Clone", "Copy"], [None, CLAIMS])
        ),
    ],
)
def test_a_second_run_is_a_hit_unless_a_members_volume_is_lost(strategy, lost):
    simulation = Replicated()

    async def story():
        simulation.apply(cached(strategy))
        await simulation.a_run(caches=KV)
        await asyncio.sleep(30)
        if lost:
            simulation.server.delete(lost, last_of(simulation, lost))
        await simulation.a_run(caches=KV)

    simulation.run(story)
    assert simulation.outcome[0] == "Passed"
    hit, attempts = simulation.status("bench")["caches"][0]["hit"], cache_of(simulation)["attempts"]
    assert (hit, attempts) == ((False, 2) if lost == CLAIMS else (True, 1))
    assert len(simulation.announced("SnapshotLost")) == (lost == "volumesnapshots")


@STRATEGIES
def test_a_run_never_takes_members_from_a_second_fill(strategy):
    async def refill(simulation):
        await simulation.until(simulation.started)
        simulation.server.delete(CLAIMS, last_of(simulation, CLAIMS))
        await simulation.until(lambda: cache_of(simulation)["attempts"] == 2)

    rounds = round_(arguments={"seconds": 200}), round_("fresh", reset=True)
    simulation = Replicated().play(cached(strategy), on_cache(*rounds), then=refill)
    assert (simulation.outcome[0], starts(simulation)) == ("CacheLost", in_rounds(0))


def test_a_members_volume_that_is_lost_in_the_fill_fails_it():
    async def delete(simulation):
        await simulation.until(lambda: simulation.entry("kv").get("step") == "stop")
        simulation.server.delete(CLAIMS, last_of(simulation, CLAIMS))

    simulation = Replicated().play(cached(), on_cache(), then=delete)
    assert (simulation.entry("kv")["reason"], starts(simulation)) == ("VolumeLost", [])


@crash_after(35)
def test_one_members_unclean_stop_fails_the_fill(writes):
    class Unclean(Replicated):
        def __init__(self):
            super().__init__()
            self.nodes.exit_on_stop = lambda pod: 137 * (command_of(pod)[2] == "1")

    for simulation in crashing(writes, cached(), on_cache(), kind=Unclean):
        entry = simulation.entry("kv")
        assert (entry["phase"], entry["reason"], starts(simulation)) == ("Failed", "UncleanStop", [])
        assert "the system, member 1 exited with code 137" in entry["message"]


@STRATEGIES
def test_the_size_counts_all_members_and_eviction_removes_them_all(strategy):
    simulation = Replicated()

    async def story():
        simulation.apply(cached(strategy, retention={"maxSize": 50}))
        for rows in (1, 2):
            await simulation.a_run(caches=[{"name": "kv", "parameters": {"rows": rows}}])

    simulation.run(story)
    assert (cache_of(simulation)["evictions"], cache_of(simulation)["bytes"]) == (1, 30)
    left = [len(simulation.server.all(each)) for each in (CLAIMS, "volumesnapshots")]
    assert left == [3, 3 * (strategy == "Snapshot")]


@pytest.mark.parametrize(
    ("last", "writes"),
    [
        (round_("last"), [85]),
        (restarting(), [85]),
        pytest.param(restarting(), EVERY_WRITE, marks=pytest.mark.slow),
    ],
)
def test_all_members_are_copied_if_one_members_clone_is_refused(last, writes):
    class Limited(Replicated):
        """The trial clone and two members' fit."""

        def __init__(self):
            super().__init__()
            self.refuse = lambda spec: (
                driver_error("ResourceExhausted") if "dataSource" in spec and self.cloned() >= 3 else None
            )

        def cloned(self):
            return sum("dataSource" in each for each in self.claims)

    async def no_clone_is_kept(simulation):
        await simulation.until(simulation.started)
        assert not any("dataSource" in each["spec"] for each in simulation.server.all(CLAIMS))

    for simulation in crashing(
        writes, cached(), on_cache(round_(), last), then=no_clone_is_kept, kind=Limited
    ):
        assert (simulation.outcome[0], simulation.result()["caches"][0]["strategy"]) == ("Passed", "Copy")
        assert starts(simulation) == (in_rounds(0, 1) if "restart" in last else in_rounds(0))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("end", ["pass", "cancel", "delete"])
def test_cached_members_with_events_keep_every_promise_amid_faults(seed, end):
    async def meddle(simulation):
        await simulation.until(lambda: simulation.promises.members.starts)
        for _ in range(3):
            await asyncio.sleep(simulation.random.uniform(0, 50))
            simulation.restart()
        if end == "cancel":
            simulation.edit("bench", cancel=1)
        elif end == "delete":
            simulation.delete("bench")

    strategy = ["Snapshot", "Clone", "Copy"][seed % 3]
    rounds = (
        timed(fault(5, "pause", 1), seconds=60),
        restarting(),
        timed(fault(5), label="last", seconds=200, reset=True),
    )
    simulation = Replicated(seed=seed, weather=STORM).play(cached(strategy), on_cache(*rounds), then=meddle)
    reasons = [each["status"]["reason"] for each in simulation.server.all("benchmarks")]
    assert reasons == {"pass": ["Passed"], "cancel": ["Cancelled"], "delete": []}[end]
    assert (cache_of(simulation)["attempts"], len(simulation.server.all(CLAIMS))) == (1, 3)
