"""Scenarios, users and abortOn, through real workers and the CLI."""

import json
import re

import pytest

from tests.support.manifests import benchmark, paced, round_, suite

WORK = """
    from paceline_sdk import Workload

    class Notes(Workload):
        def prepare_worker_parameters(self, parameters):
            parameters.setdefault("prepared", []).append(self.arguments["name"])

        async def initialize(self):
            self.made = {}

        async def submit(self, operation):
            self.made[operation.index] = [operation.user and operation.user.index, operation.random.random()]

        async def cleanup(self):
            place = [self.context.worker_index, self.context.total_workers]
            self.context.publish("seen", {"arguments": self.arguments, "place": place})
            self.context.publish("made", {str(index): each for index, each in self.made.items()})

    class Breaks(Workload):
        def submit(self, operation):
            self.context.metrics.gauge("lag", unit="s").set(self.arguments.get("lag", 0))
            if operation.index >= self.arguments["after"]:
                operation.fail("Refused")
"""


def notes(name, **fields):
    arguments = {"name": name, "worker": "$(worker.index) of $(worker.total)"}
    return {"name": name, "workload": {"module": "work:Notes", "arguments": arguments}, **fields}


def breaks(**arguments):
    return {"module": "work:Breaks", "arguments": arguments}


def test_scenarios_run_in_one_round_each_with_its_own_workers_indexes_and_verdicts(backend):
    backend.write("work.py", WORK)
    scenarios = [
        notes("orders", txNumber=4, rateControl=paced(20), thresholds=["succeeded == 4"]),
        notes("reports", txNumber=6, requiredWorkers=2, users=3, thinkTime="10ms", startAfter=0.3),
    ]
    written = {"label": "mixed", "scenarios": scenarios, "thresholds": ["reports/succeeded > 6"]}
    result = backend.run(benchmark(written)).failed(1, "missed reports/succeeded > 6").json
    (mixed,) = result["rounds"]
    assert result["workerParameters"] == {"prepared": ["orders", "reports"]}
    assert [(each["name"], each["workers"], each["succeeded"]) for each in mixed["scenarios"]] == [
        ("orders", 1, 4),
        ("reports", 2, 6),
    ]
    assert (mixed["workers"], mixed["succeeded"]) == (3, 10)
    assert [each["passed"] for each in mixed["thresholds"]] == [True, False]
    assert mixed["scenarios"][1]["measuredFrom"] - mixed["startedAt"] >= 0.299
    seen = [(*each["seen"]["arguments"].values(), each["seen"]["place"]) for each in mixed["outputs"]]
    assert seen == [
        ("orders", "0 of 1", [0, 1]),
        ("reports", "0 of 2", [0, 2]),
        ("reports", "1 of 2", [1, 2]),
    ]
    orders, *reports = (each["made"] for each in mixed["outputs"])
    assert [{index: user for index, (user, _) in each.items()} for each in reports] == [
        {"0": 0, "2": 2, "3": 0, "5": 2},
        {"1": 1, "4": 1},
    ]
    assert orders["0"][1] != reports[0]["0"][1]


@pytest.mark.slow_on_cluster
def test_a_true_condition_stops_every_scenario_and_keeps_the_partial_figures(backend):
    backend.write("work.py", WORK)
    scenarios = [
        {
            "name": "orders",
            "workload": breaks(after=40),
            "rateControl": paced(50),
            "thresholds": ["p99 < 1m"],
        },
        notes("people", users=3, thinkTime="100ms"),
        notes("late", startAfter="50m"),
    ]
    written = {"label": "long", "txDuration": "1h", "scenarios": scenarios}
    # An operator writes progress only every 2 s, and the round must last until some of it is shown.
    written |= {"abortOn": ["orders/errorRate > 50%"], "abortAfter": "8s" if backend.kube else "1s"}
    ended = backend.run(benchmark(written, round_("never", "work:Breaks", {"after": 1})))
    result = ended.failed(1, "since orders/errorRate > 50%").json
    assert (result["phase"], result["reason"]) == ("Failed", "Aborted")
    (long,) = result["rounds"]
    orders, people, late = long["scenarios"]
    assert long["partial"] and not long["thresholds"][0]["passed"]
    assert (orders["succeeded"], late["succeeded"]) == (40, 0)
    assert orders["failed"] > 40 and people["succeeded"] > 0
    assert re.search(r"people: .*3 users", ended.err) and "late: waiting" in ended.err


@pytest.mark.slow_on_cluster
def test_an_own_metric_aborts_a_round_and_a_search_counts_that_as_too_high(backend):
    backend.write("work.py", WORK)
    written = round_("load", txDuration=3, rateControl=paced(20), abortOn=["lag.max > 1s"], abortAfter=0)
    written["workload"] = breaks(after=10**6, lag="$(matrix.lag)")
    search = {"axis": "lag", "min": 1, "max": 2}
    result = backend.run(suite(written, search=search, repetitions=1)).passed()
    assert [(step["setting"], step["outcome"], step["reason"]) for step in result["steps"]] == [
        (1, "Passed", None),
        (2, "Missed", "Aborted"),
    ], json.dumps(result["steps"])
    assert result["variants"][0]["median"] == 1


@pytest.mark.slow_on_cluster
def test_a_scenario_whose_operations_all_fail_fails_the_run(backend):
    backend.write("work.py", WORK)
    scenarios = [notes("fine", txNumber=500), {"name": "broken", "workload": breaks(after=0), "txNumber": 2}]
    ended = backend.run(benchmark({"label": "mixed", "scenarios": scenarios}))
    ended.failed(3, 'every operation of scenario "broken" of round "mixed" failed: Refused')
