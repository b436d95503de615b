"""A pod with several workers speaks for them, and for no others."""

import asyncio
import json
from dataclasses import replace

import pytest

from paceline.api.protocol.artifacts import ArtifactRoom
from paceline.api.protocol.assignment import RoundAssignment, SealAssignment
from paceline.api.protocol.assignment_parts import Seal, WorkloadRound
from paceline.api.protocol.message import RawJson
from paceline.api.protocol.pod_report import PodReport
from paceline.api.protocol.report import Report
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller, Refused
from paceline.engine.core.actions import Orders, ScenarioOrders
from paceline.engine.core.state import ObjectRef
from paceline.engine.tasks.specs import home_path
from paceline.results.aggregate.measured_report import measurements_in
from paceline.results.aggregate.merge import merge_round
from paceline_sdk.pod.merge import merge_measurements
from paceline_sdk.shared.packing import Packing
from tests.unit.sdk.virtual_round import measure_virtual, taking

OWNER = ObjectRef("Benchmark", "", "bench")
POD = Caller(OWNER, "task", "job", 1, "pod-b", "/b")
SEAL = Seal(root=home_path("work", per_worker=True, below="/files"), manifest={}, mount_path=None)
ORDERS = Orders(
    "start", SealAssignment(total=5, seal=SEAL), 1.0, packing=Packing(5, 3), artifact_room=ArtifactRoom(99, 9)
)
MEASURED = dict(enumerate(measure_virtual(taking(lambda _: 0.01), 5, txNumber=10)))
DONE = {"state": "done"}


def result(*workers):
    return merge_measurements({worker: MEASURED[worker] for worker in workers}, 5)


def started(orders=ORDERS):
    broker = Broker(lambda ref: None)
    broker.post(OWNER, {"task": orders})
    return broker


def send(broker, workers, result=None, caller=POD):
    async def exchange():
        await broker.take(caller, PodReport.model_validate({"workers": workers, "result": result}))
        return await broker.order_for_pod(caller, "start", 0)

    return asyncio.run(exchange())


def succeeded(broker):
    return merge_round("a", 5, measurements_in(broker.reports(OWNER)["task"]), []).succeeded


def test_each_worker_gets_its_index_in_the_round_and_the_folder_of_its_place_in_the_pod():
    sent = json.loads(b"".join(asyncio.run(started().assignment(POD, 4))))
    assert (sent["index"], sent["seal"]["root"]) == (4, "/b/work/1/files")
    with pytest.raises(Refused, match="worker 2 is not in this pod"):
        asyncio.run(started().assignment(POD, 2))


def test_a_pod_can_ask_for_an_assignment_without_the_outputs():
    work = WorkloadRound(index=1, label="b", module="work", arguments={}, tx_number=5)
    assignment = RoundAssignment(total=5, round=work, systems={}, caches={}, outputs=RawJson('{"a": [{}]}'))
    broker = started(replace(ORDERS, assignment=assignment))
    short, whole = (
        json.loads(b"".join(asyncio.run(broker.assignment(POD, 4, outputs=each)))) for each in (False, True)
    )
    assert (whole["outputs"], short) == ({"a": [{}]}, whole | {"outputs": {}})


def test_a_measurement_that_is_sent_again_counts_once():
    broker = started()
    for _ in range(2):
        assert send(broker, {3: DONE, 4: DONE}, result(3, 4))["received"] == [3, 4]
    assert succeeded(broker) == 4


def test_a_restarted_coordinator_says_at_once_that_it_lacks_the_measurement():
    answer = asyncio.run(asyncio.wait_for(started().order_for_pod(POD, "start", 10), 5))
    assert answer == {"order": "start", "startAt": 1.0, "received": []}


def test_a_merged_measurement_counts_only_when_all_its_workers_artifacts_have_arrived():
    broker, workers = started(), {3: DONE, 4: DONE | {"artifacts": {"files": [{"name": "a", "size": 2}]}}}
    assert send(broker, workers, result(3, 4)) == {"order": "upload", "artifactsOf": {4: [0]}, "received": []}
    assert broker.take_artifact(POD, 0, 0, b"ab", 4)
    assert send(broker, workers, result(3, 4))["received"] == [3, 4]
    assert broker.reports(OWNER)["task"][4].artifacts.received[0].content == b"ab"


@pytest.mark.parametrize(
    ("workers", "sent", "problem"),
    [
        ({2: DONE}, None, "worker 2 is not in this pod"),
        ({3: DONE}, result(3, 4), "must list workers whose reports it comes with"),
        ({3: DONE}, MEASURED[3], "must list workers"),
        ({3: DONE}, {"workers": 7}, "must list workers"),
        ({3: DONE, 4: {"state": "running"}}, result(3, 4), "only with the state done or failed"),
        ({3: DONE | {"result": MEASURED[3]}}, None, "one result for all"),
        ({3: DONE}, result(3) | {"workers": result(3)["workers"] * 2}, "a worker twice"),
    ],
)
def test_a_report_that_does_not_fit_the_pod_is_refused_and_adds_nothing(workers, sent, problem):
    broker = started()
    with pytest.raises(Refused, match=problem):
        send(broker, workers, sent)
    assert broker.reports(OWNER)["task"] == {}


def test_scenarios_are_never_merged_with_each_other():
    scenarios = (ScenarioOrders("a", range(4)), ScenarioOrders("b", range(4, 5)))
    with pytest.raises(Refused, match="several scenarios"):
        send(started(replace(ORDERS, scenarios=scenarios)), {3: DONE, 4: DONE}, result(3, 4))


def test_another_pod_cannot_take_an_index_or_report_as_a_single_worker():
    broker = started()
    send(broker, {3: {"state": "ready"}})
    for caller, problem in (
        (replace(POD, uid="twin"), "another worker"),
        (replace(POD, index=2), "no index 2"),
    ):
        with pytest.raises(Refused, match=problem):
            send(broker, {}, caller=caller)
    with pytest.raises(Refused, match="reports to /v1/reports"):
        asyncio.run(broker.take(POD, Report(state="ready")))
