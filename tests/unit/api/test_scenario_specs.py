"""What is refused in rounds with scenarios, users and abortOn, and where."""

import pytest

from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.validation import Invalid, validate
from tests.support.manifests import paced, round_
from tests.unit.results.scenario_rounds import mixed, scenario

MONITORS = {"url": "http://localhost", "queries": [{"name": "cpu", "query": "up"}]}


def timed(*scenarios, **fields):
    return mixed(*scenarios, txDuration="10s", **fields)


@pytest.mark.parametrize(
    ("written", "place", "cause"),
    [
        (timed(scenario("a"), scenario("a")), ".scenarios[1].name", "'a' is the name of an earlier item"),
        (timed(scenario("a/b")), ".scenarios[0].name", "is not a name"),
        (timed(scenario("a"), workload={"module": "w"}), "", "set either workload or command or scenarios"),
        (timed(scenario("a"), users=2), ".users", "belongs in each scenario"),
        (timed(scenario("a"), requiredWorkers=2), ".requiredWorkers", "belongs in each scenario"),
        (timed(*(scenario(name, requiredWorkers=6000) for name in "ab")), ".scenarios", "12000 workers"),
        (timed(*(scenario(name, requiredWorkers=3000) for name in "ab")), "", "6,000 pods"),
        (mixed(scenario("a")), ".scenarios[0]", "set txNumber or txDuration, here or as the round's"),
        (timed(scenario("a", txNumber=1, txDuration=1)), ".scenarios[0]", "not both"),
        (timed(scenario("a", startAfter="10s")), ".scenarios[0].startAfter", "shorter than the round's"),
        (timed(scenario("a", startAfter="8s"), trim="2s"), ".scenarios[0]", "give it a trim of its own"),
        (timed(scenario("a", txNumber=9, trim="2s")), ".scenarios[0].trim", "a number of operations"),
        (timed(scenario("a", users=2, rateControl=paced(1))), ".scenarios[0].users", "excludes rateControl"),
        (timed(scenario("a", thresholds=["p99 < 5%"])), ".scenarios[0].thresholds[0]", "is a time"),
        (timed(scenario("a", thresholds=["latency < 5"])), ".scenarios[0].thresholds[0]", "is not a metric"),
        (timed(scenario("a", thresholds=["cpu.max < 5"])), ".scenarios[0].thresholds[0]", "is a monitor"),
        (timed(scenario("orders"), thresholds=["order/p99 < 1"]), ".thresholds[0]", "did you mean orders?"),
        (mixed(scenario("a", txDuration=60, startAfter=60), timeout=90), ".timeout", "must be longer"),
        (
            timed(scenario("a") | {"workload": {"module": "w", "arguments": {"to": "$(systems.db.host)"}}}),
            ".scenarios[0].workload.arguments.to",
            "is not known here",
        ),
        (round_(thresholds=["a/p99 < 1"]), ".thresholds[0]", "no scenario 'a'; it has none"),
        (round_(users=2, rateControl=paced(1)), ".users", "excludes rateControl"),
        (round_(users=2, maxInFlight=1), ".maxInFlight", "has no effect with users"),
        (round_(thinkTime="1s"), ".thinkTime", "needs users"),
        (round_(rampUp="1s"), ".rampUp", "needs users"),
        (round_(users=2, rampUp="2m", txDuration="1m"), ".rampUp", "some users would never start"),
        (round_(users=2, thinkTime="soon"), ".thinkTime", "is not a duration"),
        (round_(users=2, thinkTime={"min": "2s", "max": "1s"}), ".thinkTime.max", "shorter than min"),
        (round_(users=2, thinkTime={"min": "2s"}), ".thinkTime.max", "required"),
        (round_(abortOn=["errorRate"]), ".abortOn[0]", "is not a threshold"),
        (round_(abortOn=["cpu.max > 1"]), ".abortOn[0]", "only after the round"),
        (
            round_(txDuration=9, trim=5, abortOn=["failed > 0"], abortAfter=4),
            ".abortAfter",
            "could never abort",
        ),
        (timed(scenario("a", abortOn=["failed > 0"])), ".scenarios[0].abortOn", "as in a/p99 > 1s"),
        (timed(scenario("a", thresholds=["a/p99 < 1s"])), ".scenarios[0].thresholds[0]", "leave out a/"),
        (
            timed(scenario("a", thresholds=["b/x.max < 1"]), scenario("b")),
            ".scenarios[0].thresholds[0]",
            "the round's",
        ),
        (round_(thresholds=["lag < 1s"]), ".thresholds[0]", "a figure such as lag.max"),
        (round_(abortAfter="1s"), ".abortAfter", "needs abortOn"),
        ({"label": "c", "command": ["true"], "abortOn": ["failed > 0"]}, ".abortOn", "not to a command"),
        ({"label": "c", "command": ["true"], "users": 2}, ".users", "not to a command"),
    ],
)
def test_a_mistake_is_refused_with_its_place(written, place, cause):
    with pytest.raises(Invalid) as refusal:
        validate(BenchmarkSpec, {"rounds": [written], "monitors": MONITORS}, "spec")
    assert str(refusal.value).startswith(f"spec.rounds[0]{place}: ")
    assert cause in str(refusal.value)


def test_a_stored_plan_with_scenarios_reads_back_the_same():
    written = timed(
        scenario("a", users=2, thinkTime="1s"), scenario("b", txNumber=9, trim=2), abortOn=["failed > 0"]
    )
    spec = BenchmarkSpec.model_validate({"rounds": [written]})
    assert BenchmarkSpec.model_validate(spec.dump()) == spec


def test_a_round_without_the_new_fields_is_stored_without_them():
    stored = BenchmarkSpec.model_validate({"rounds": [round_()]}).dump()["rounds"][0]
    assert not {"scenarios", "users", "rampUp", "thinkTime", "abortOn", "abortAfter"} & stored.keys()
