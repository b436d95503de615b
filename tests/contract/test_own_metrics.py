"""A workload's own metrics in a real run, on both backends."""

import json

import jsonschema
import pytest

from tests.support.manifests import EXAMPLES, benchmark, paced, round_

SCHEMA = json.loads((EXAMPLES.parent / "schemas" / "result.schema.json").read_text())
SECRET = "k7Qw9ZpL2xR4"
WORK = """
from paceline_sdk import Workload

class Export(Workload):
    def submit(self, operation):
        metrics = self.context.metrics
        metrics.counter("rows", better="higher").add(3)
        metrics.distribution("batch").record(operation.index / 4)
        metrics.counter(self.arguments["apiToken"]).add()
        if self.context.worker_index == 1:
            metrics.gauge("lag", unit="ms").set(1500)
"""


def exporting(**fields):
    only = round_(arguments={"apiToken": SECRET}, requiredWorkers=2, **fields)
    return benchmark(only, files={"work.py": WORK})


@pytest.mark.slow_on_cluster
def test_own_metrics_are_merged_over_the_workers_judged_and_masked(backend):
    thresholds = ["rows.total == 240", "batch.p50 == 14.75", "lag.max < 2s", "lag.max < 1s"]
    ended = backend.run(exporting(txNumber=100, trim=20, thresholds=thresholds))
    jsonschema.validate(ended.failed(1, "lag.max was 1,500 ms").json, SCHEMA)
    assert [each["passed"] for each in ended.json["rounds"][0]["thresholds"]] == [True, True, True, False]
    assert SECRET not in ended.out + ended.err
    if backend.kube:
        (summary,) = backend.kube.status("bench")["rounds"]
        assert {each["name"]: each["figures"] for each in summary["ownMetrics"]}["rows"]["total"] == 240
        assert SECRET not in json.dumps(summary)


@pytest.mark.slow_on_cluster
def test_own_metrics_show_while_the_round_runs_and_are_kept_if_it_is_cancelled(backend):
    running = backend.start_run(exporting(txDuration="1h", rateControl=paced(20)))
    running.await_progress(r"batch\.mean [\d.]+.*lag\.last 1,500 ms.*rows\.total [1-9]")
    if backend.kube:
        progress = backend.kube.status("bench")["progress"]
        assert len(progress["ownMetrics"]) == 4 and SECRET not in json.dumps(progress)
    backend.cli("cancel", "bench")
    ended = running.wait()
    assert SECRET not in ended.out + ended.err
    (partial,) = ended.json["rounds"]
    figures = {each["name"]: each["figures"] for each in partial["ownMetrics"]}
    assert figures["rows"]["total"] == 3 * partial["succeeded"] > 0
