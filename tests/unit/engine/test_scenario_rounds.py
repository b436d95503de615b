"""Rounds of scenarios, and aborted rounds, through crashes of the operator."""

from tests.support.manifests import benchmark, round_
from tests.unit.engine.simulation import through_each_crash


def scenario(name, arguments, **fields):
    return {"name": name, "workload": {"module": "work", "arguments": arguments}, **fields}


def test_scenarios_are_one_job_and_keep_their_own_counts_after_a_crash_at_any_write():
    scenarios = [
        scenario("fast", {"milliseconds": 1}, txNumber=7, requiredWorkers=2, thresholds=["max < 2ms"]),
        scenario("slow", {"milliseconds": 50, "seconds": 4}, txNumber=5, requiredWorkers=3),
    ]
    for simulation in through_each_crash(benchmark({"label": "mixed", "scenarios": scenarios})):
        status = simulation.status("bench")
        (mixed,) = status["rounds"]
        assert (status["reason"], mixed["workers"], mixed["succeeded"]) == ("Passed", 5, 12)
        assert [(each["succeeded"], each["latency"]["max"]) for each in mixed["scenarios"]] == [
            (7, 0.001),
            (5, 0.05),
        ]
        assert len(simulation.promises.measurements) == 5


def test_an_aborted_round_keeps_each_scenarios_figures_after_a_crash_at_any_write():
    failing = {"seconds": 3000, "failing": 9, "soFar": {"begin": 0, "until": 6, "whole": {"failed": 9}}}
    scenarios = [scenario("fine", {"seconds": 3000}, txNumber=4), scenario("bad", failing, txNumber=2)]
    aborting = {"label": "mixed", "scenarios": scenarios, "abortOn": ["bad/errorRate > 20%"]}
    for simulation in through_each_crash(benchmark(aborting, round_("never"))):
        status = simulation.status("bench")
        (mixed,) = status["rounds"]
        assert (status["phase"], status["reason"], mixed["partial"]) == ("Failed", "Aborted", True)
        assert [(each["succeeded"], each["failed"]) for each in mixed["scenarios"]] == [(2, 0), (1, 9)]
