import asyncio
import http.client
import json

from paceline.api.protocol.assignment import SealAssignment
from paceline.api.protocol.assignment_parts import Seal
from paceline.api.protocol.report import BODY_BYTES
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller, Refused
from paceline.coordinator.server import serve
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef
from paceline.engine.tasks.specs import home_path

OWNER = ObjectRef("Benchmark", "", "bench")
CALLERS = {
    "first": Caller(OWNER, "task", "job", 0, "pod-a", "/a"),
    "twin": Caller(OWNER, "task", "job", 0, "pod-b", "/b"),
    "outside": Caller(OWNER, "task", "job", 2, "pod-c", "/c"),
    "old job": Caller(OWNER, "task", "other", 1, "pod-d", "/d"),
}
SEAL = Seal(root=home_path("work"), manifest={}, mount_path=None)
ORDERS = Orders(assignment=SealAssignment(total=2, seal=SEAL), task_uid="job")


def exchange(*requests, orders=ORDERS):
    """The answers to (token, report or None) pairs on one connection, and what the engine gets."""

    async def authenticate(token):
        if token not in CALLERS:
            raise Refused(401, "unknown")
        return CALLERS[token]

    def send(port):
        connection, answers = http.client.HTTPConnection("127.0.0.1", port), []
        for token, report in requests:
            body = json.dumps(report).encode() if isinstance(report, dict) else report
            method, path = ("POST", "/v1/report") if body else ("GET", "/v1/assignment")
            connection.request(method, path, body, {"Authorization": f"Bearer {token}"} if token else {})
            response = connection.getresponse()
            answers.append((response.status, json.loads(response.read())))
        connection.close()
        return answers

    async def run():
        broker = Broker(lambda ref: None)
        broker.post(OWNER, {"task": orders})
        async with serve(broker, authenticate, "127.0.0.1", 0) as port:
            return await asyncio.to_thread(send, port), broker.reports(OWNER)["task"]

    return asyncio.run(run())


def test_an_assignment_is_filled_in_for_its_worker():
    common = {"index": 0, "total": 2, "silence": 120, "files": {}, "requirements": [], "volumes": []}
    seal = {"root": "/a/work", "manifest": {}, "mountPath": None}
    assert exchange(("first", None))[0] == [(200, {"kind": "seal", **common, "seal": seal})]


def test_a_worker_speaks_only_for_its_own_index_of_its_own_task():
    ready = {"state": "ready"}
    answers, reports = exchange(
        *((token, ready) for token in ("first", None, "made up", "twin", "outside", "old job"))
    )
    assert [status for status, _ in answers] == [200, 401, 401, 403, 403, 403]
    assert {index: report.sender for index, report in reports.items()} == {0: "pod-a"}


def test_after_the_barrier_only_the_admitted_hear_the_start():
    orders = Orders("start", start_at=5.0, admitted=frozenset({"pod-a"}))
    answers, _ = exchange(("twin", {"state": "ready"}), ("first", {"state": "ready"}), orders=orders)
    assert (answers[0][0], answers[1]) == (403, (200, {"order": "start", "startAt": 5.0}))


def test_a_bad_report_is_refused_and_a_final_one_stays():
    bad = [b"{", b"[]", b'{"state": "done", "result": {"a": NaN}}', b"[" * 100_000, b" " * (BODY_BYTES + 1)]
    good = [{"state": "done", "result": {"n": 1}}, {"state": "running"}]
    answers, reports = exchange(*(("first", body) for body in bad + good))
    assert [status for status, _ in answers] == [400, 400, 400, 400, 413, 200, 200]
    assert (reports[0].state, reports[0].result) == ("done", {"n": 1})
