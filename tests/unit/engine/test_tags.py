"""Tags in simulation: what a change of them starts, and where they are kept."""

import json

from paceline.engine.benchmark.reconcile import hash_of
from tests.support.manifests import benchmark, round_, suite
from tests.unit.engine.simulation import Simulation
from tests.unit.engine.test_suite_steps import at, edit, played, result, status


def stored(simulation, run):
    return json.loads(simulation.server.get("configmaps", "one", run["resultRecord"])["data"]["result.json"])


def test_new_tags_start_a_run_and_the_one_that_they_supersede_keeps_its_own():
    simulation = Simulation()

    async def story():
        simulation.apply(benchmark(round_(arguments={"seconds": 30}), tags={"commit": "a"}))
        await simulation.until(simulation.started)
        simulation.edit("bench", tags={"commit": "b"})

    simulation.run(story)
    latest = simulation.status("bench")
    runs = [latest, *latest["history"]]
    assert [(each["reason"], each["tags"], stored(simulation, each)["tags"]) for each in runs] == [
        ("Passed", {"commit": "b"}, {"commit": "b"}),
        ("Superseded", {"commit": "a"}, {"commit": "a"}),
    ]
    assert "tags" not in stored(simulation, latest)["plan"]


def test_a_run_without_tags_has_the_hash_and_the_status_that_it_had_before_there_were_any():
    manifest, simulation = benchmark(round_()), Simulation()

    async def story():
        simulation.apply(manifest)

    simulation.run(story)
    assert simulation.status("bench")["specHash"] == hash_of(manifest["spec"]) == "4bd25687c343579a"
    assert "tags" not in simulation.status("bench")


def test_tags_that_only_the_operator_can_refuse_fail_the_run_and_stay_out_of_its_status():
    simulation = Simulation()

    async def story():
        simulation.apply(benchmark(round_(), tags={"a b": "c"}))

    simulation.run(story)
    ended = simulation.status("bench")
    assert (ended["reason"], "tags" in ended) == ("InvalidSpec", False)
    assert "spec.tags: 'a b' is not a tag's key" in ended["message"]


def test_a_step_has_the_suites_tags_as_written_and_its_templates_expanded():
    tags, own = {"commit": "$(matrix.n)"}, {"tags": {"size": "$(matrix.n)"}}
    simulation = played(suite(round_(), template=own, matrix={"n": [1, 2]}, tags=tags))
    steps = [stored(simulation, simulation.status(each["benchmark"])) for each in status(simulation)["steps"]]
    assert [each["tags"] for each in steps] == [tags | {"size": "1"}, tags | {"size": "2"}]
    assert result(simulation)["tags"] == tags


def test_new_tags_start_a_run_of_a_suite_without_a_schedule():
    simulation = Simulation()

    async def story():
        simulation.apply(suite(round_(), tags={"commit": "a"}))
        await simulation.settle()
        edit(simulation, tags={"commit": "b"})

    simulation.run(story)
    runs = [status(simulation), *status(simulation)["history"]]
    assert [(each["run"], each["tags"]["commit"]) for each in runs] == [(2, "b"), (1, "a")]


def test_a_nightly_suite_keeps_its_schedule_and_says_since_which_commit_it_regressed():
    simulation, messages = Simulation(), []
    fields = {"schedule": "@hourly", "rankBy": {"metric": "p99"}, "maxRegression": "5%", "historyLimit": 1}

    async def story():
        for night, milliseconds in enumerate([10, 12, 10, 12, 12, 12], start=1):
            only = round_(arguments={"milliseconds": milliseconds})
            simulation.apply(suite(only, tags={"commit": "replaced"}, **fields))
            await at(night - 0.5)
            edit(simulation, tags={"commit": f"c{night}"})
            await at(night + 0.1)
            messages.append(status(simulation)["message"].partition("%), ")[2])
        edit(simulation, suspend=True)

    simulation.run(story)
    since = "since run {0} (commit=c{0}), and was last good in run {1} (commit=c{1})".format
    assert messages == ["", since(2, 1), "", *[since(4, 3)] * 3]
    for trend in (status(simulation)["trend"], result(simulation)["trend"]):
        assert [(each["run"], each["tags"]) for each in trend] == [
            (n, {"commit": f"c{n}"}) for n in range(1, 7)
        ]
    assert result(simulation)["variants"][0]["regressedSince"] == 4
