import json

import pytest

from paceline.cli.manifests.loading import load
from tests.support.manifests import NOTHING, benchmark, round_
from tests.unit.results.scenario_rounds import mixed, scenario

MONITORS = {"url": "http://localhost", "queries": [{"name": "cpu", "query": "up"}]}


def warnings_for(written, folder):
    manifest = folder / "bench.yaml"
    manifest.write_text(json.dumps(benchmark(written, monitors=MONITORS, files={"work.py": NOTHING})))
    return load([str(manifest)], (), "any").warnings


@pytest.mark.parametrize(
    ("written", "warning"),
    [
        (round_(thresholds=["cpuu.last < 1"]), "thresholds[0]: 'cpuu' is not a monitor"),
        (
            round_(thresholds=["pay.errorRate < 1"]),
            "thresholds[0]: an errorRate of 1 is 100%; did you mean 1%?",
        ),
        (round_(abortOn=["p95 > 200"]), "abortOn[0]: a latency without a unit is in seconds: write 200ms"),
        (mixed(scenario("a", txNumber=1, thresholds=["max < 500"])), "scenarios[0].thresholds[0]: a latency"),
        (round_(users=1, requiredWorkers=3), "users: 2 of the 3 workers will have no user"),
        (mixed(scenario("a", users=1, thinkTime=500), txDuration=2), "scenarios[0].thinkTime: 500s outlasts"),
    ],
)
def test_a_likely_mistake_gets_a_warning_with_its_place(written, warning, tmp_path):
    (found,) = warnings_for(written, tmp_path)
    assert f"spec.rounds[0].{warning}" in found


def test_what_may_well_be_meant_gets_none(tmp_path):
    thresholds = [
        "cpu.max < 80",
        "lag.max < 1",
        "batch.p99 < 100",
        "p99 < 0.5",
        "max < 30s",
        "errorRate < 100%",
    ]
    assert warnings_for(round_(thresholds=thresholds, users=2, thinkTime=500), tmp_path) == []
