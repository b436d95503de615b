"""groupBy and the suite's table, in simulation."""

import itertools
import json

import pytest

from paceline.api import limits
from paceline.api.spec.suite import SuiteSpec
from paceline.api.status.suite import Measure, Standing
from paceline.api.validation import Invalid, validate
from paceline.engine.suite.leaderboard import update_leaderboard
from paceline.results.compare.groups import leads_in_words, rank_groups
from tests.support.manifests import round_, suite
from tests.unit.engine.simulation import Simulation
from tests.unit.engine.test_suite_limits import ETCD, run_of
from tests.unit.engine.test_suite_steps import TIMED, edit, played, result, status

LATENCY = Measure(metric="p50", round="only", better="lower", unit="s")


def stores(slow=20, **spec):
    """Two systems at two workloads. An operation takes the new one 10 ms, and the old one `slow`."""
    timed = round_(arguments={"milliseconds": "$(matrix.db.ms)"})
    matrix = {"db": [{"name": "old", "ms": slow}, {"name": "new", "ms": 10}], "workload": ["a", "e"]}
    return suite(timed, matrix=matrix, groupBy=["workload"], rankBy={"metric": "p50"}, **spec)


def board(*groups):
    return [
        Standing(name=f"{name}{at}", group=str(at), samples=samples)
        for at, group in enumerate(groups)
        for name, samples in zip("xy", group, strict=True)
    ]


def test_each_group_has_its_own_ranks_and_leader():
    found = result(simulation := played(stores()))
    ranks = [("workload=a", "db=new, workload=a", 1), ("workload=a", "db=old, workload=a", 2)]
    ranks += [("workload=e", "db=new, workload=e", 1), ("workload=e", "db=old, workload=e", 2)]
    for standings in (found["variants"], status(simulation)["leaderboard"]):
        assert [(each["group"], each["name"], each["rank"]) for each in standings] == ranks
    assert [each["leader"] for each in found["groups"]] == [ranks[0][1], ranks[2][1]]
    assert (found["leader"], "leader" in status(simulation)) == (None, False)
    assert status(simulation)["message"].startswith(
        "p50 of only in 2 groups: new is first in 2, but it takes"
    )


def test_ties_and_leads_stay_inside_a_group():
    standings = rank_groups(board(([1], [2]), ([2], [2]), ([9], [8]), ([], [])), LATENCY)
    assert [each.rank for each in standings] == [1, 2, 1, 1, 1, 2, None, None]
    words = leads_in_words(standings, LATENCY, {each.name: each.name[0] for each in standings})
    assert "x is first in 1, y is first in 1, there is a tie in 1, no variant leads in 1" in words


def test_p_values_are_corrected_for_the_pairs_of_all_groups():
    pair = ([1.0, 1.1, 1.2], [1.3, 1.4, 1.5])
    alone, among = (rank_groups(board(*[pair] * count), LATENCY)[0] for count in (1, 6))
    assert among.p_value == pytest.approx(6 * alone.p_value)
    assert (alone.ahead_of_next, among.ahead_of_next) == (True, False)


def test_a_variant_regresses_against_its_own_past_whatever_its_rank():
    simulation = Simulation()

    async def story():
        simulation.apply(stores(slow=5, maxRegression="5%"))
        await simulation.until(lambda: "finishedAt" in status(simulation))
        edit(simulation, matrix=stores(slow=8)["spec"]["matrix"])
        await simulation.until(lambda: status(simulation)["run"] == 2 and "finishedAt" in status(simulation))

    simulation.run(story)
    found = [(each["rank"], each["regressed"]) for each in result(simulation)["variants"]]
    assert found == [(1, True), (2, False)] * 2


def test_searches_are_ranked_in_groups_and_the_table_has_the_setting_that_each_found():
    search = {"axis": "ms", "min": 1, "max": 5, "tolerance": 1}
    limited = TIMED | {"thresholds": ["p50 < $(matrix.limit)"]}
    found = result(
        played(suite(limited, matrix={"limit": ["2.5ms", "3.5ms"]}, groupBy=["limit"], search=search))
    )
    assert [(each["rank"], each["median"]) for each in found["variants"]] == [(1, 2), (1, 3)]
    rows = [each["figures"][0] for each in found["variants"]]
    assert [row["latency"]["p50"] for row in rows] == pytest.approx([0.002, 0.003], rel=0.01)
    assert [(row["repetitions"], row["succeeded"]) for row in rows] == [(1, 1)] * 2


def test_the_table_is_the_same_after_a_crash_at_any_write():
    manifest, tables = suite(TIMED, matrix={"ms": [7]}, groupBy=["ms"]), []
    for number in itertools.count(1):
        simulation = Simulation()
        simulation.crash_after = number
        (variant,) = result(played(manifest, simulation=simulation))["variants"]
        tables.append([(row["repetitions"], row["succeeded"], row["latency"]) for row in variant["figures"]])
        if len(simulation.writes) < number:
            break
    assert all(table == tables[-1] for table in tables)
    assert tables[-1][0][2]["p50"] == pytest.approx(0.007, rel=0.01)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_step_whose_result_is_lost_is_a_missing_repetition(damaged):
    simulation = Simulation()

    async def story():
        simulation.apply(suite(round_(arguments={"seconds": 30}), repetitions=2))
        await simulation.until(lambda: len(status(simulation).get("steps", ())) == 2)
        name = simulation.status(status(simulation)["steps"][0]["benchmark"])["resultRecord"]
        record = simulation.server.get("configmaps", "one", name)
        simulation.server.restore("configmaps", record | {"data": {"result.json": "{" if damaged else "{}"}})
        await simulation.until(lambda: "finishedAt" in status(simulation))

    simulation.run(story)
    row = result(simulation)["variants"][0]["figures"][0]
    assert (row["repetitions"], row["succeeded"]) == (1, 1)


def test_the_round_that_failed_a_step_is_in_the_table():
    rounds = [round_("first"), round_("second", arguments={"milliseconds": 1, "failing": 3})]
    (variant,) = result(played(suite(*rounds)))["variants"]
    assert {row["round"]: row["failed"] for row in variant["figures"]} == {"first": 0, "second": 3}


@pytest.mark.parametrize(
    ("group_by", "message"),
    [
        (["worklaod"], r"groupBy\[0\]: the matrix has no axis 'worklaod'; did you mean workload\?"),
        (["db", "x"], r"groupBy\[1\]: the matrix has no axis 'x': its axes are db, workload"),
        (["db", "db"], r"groupBy\[1\]: 'db' is in this list twice"),
        (["rate"], r"groupBy\[0\]: the search chooses this axis' values"),
    ],
)
def test_a_wrong_axis_is_refused_with_its_place(group_by, message):
    changes = {"groupBy": group_by, "rankBy": None, "search": {"axis": "rate", "min": 1, "max": 2}}
    with pytest.raises(Invalid, match=message):
        validate(SuiteSpec, stores()["spec"] | changes, "spec")


def test_without_groups_neither_the_plan_nor_the_status_has_a_new_field():
    run = run_of(suite(round_(), matrix={"v": [1, 2]}))
    update_leaderboard(run)
    assert "group" not in json.dumps([run.plan.dump(), run.status.dump()])


def test_the_status_of_the_most_groups_leaves_room_in_etcd():
    matrix = {"a" * 30: [f"{n:060}" for n in range(256)], "b" * 30: ["b" * 60], "c" * 6: ["c" * 55]}
    run = run_of(suite(round_(), matrix=matrix, repetitions=3, groupBy=list(matrix)), measure=LATENCY)
    for number in range(limits.SUITE_STEPS):
        step = run.add_step(number % 256, number // 256 + 1)
        step.benchmark, step.uid, step.value = "n" * 57, "u" * 36, 1 / 3
        run.close(step, "Missed", "ThresholdFailed", "x" * 5000)
    update_leaderboard(run)
    assert len(json.dumps(run.status.dump(), separators=(",", ":"))) + 192 * 1024 < ETCD - 300 * 1024
