"""The soak's simulated pods, against the real operator's code in a process of its own."""

import asyncio
import io
import json

import pytest

from benchmarks import crowd
from benchmarks.simulated.loads import record, record_pod
from benchmarks.simulated.workers import PackedPod, Script
from paceline.api.limits import WORKERS
from paceline.api.protocol.report import OUTPUT_BYTES
from paceline.reports.formats import RESULT_FORMATS
from paceline_sdk.pod.merge import merge_measurements


def test_a_simulated_pod_sends_what_the_sdks_merge_makes():
    load = record_pod(3, 5, 20, 9)
    own = PackedPod(0, "task", 2, Script([load]), None)._own_fields(1.0)
    recorded = {
        6 + seed: json.loads(record(seed, 5, 20, 9, 3).measurement) | {"startAt": 1.0, "late": each["late"]}
        for seed, each in enumerate(own["workers"])
    }
    assert json.loads(load.measurement) | own == merge_measurements(recorded, 9) | {"pod": own["pod"]}


@pytest.mark.slow
def test_two_rounds_of_the_most_workers_with_large_outputs_are_stored_and_reported(tmp_path):
    """`simulate` refuses inexact counts, and its API server refuses objects that are too large."""
    load, text = record_pod(20, 5, 20, WORKERS), "x" * (OUTPUT_BYTES // WORKERS - 50)
    load = load._replace(workers=[each | {"outputs": {"text": text}} for each in load.workers])
    result = asyncio.run(crowd.simulate(tmp_path, Script([load]), WORKERS, rounds=2)).result
    for each in result.rounds:
        assert each.outputs == [{"text": text}] * WORKERS
        assert [(own.index, own.pod) for own in each.worker_figures] == [(n, n // 20) for n in range(WORKERS)]
    for name, write in RESULT_FORMATS.items():
        write(result, stream := io.StringIO())
        assert 0 < len(stream.getvalue()) < (2**20 if name != "json" else 2**25), name
