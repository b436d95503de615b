"""Every call of ClusterClient, on a virtual clock, with a stand-in client whose server goes away."""

import asyncio
import json
from types import SimpleNamespace

import aiohttp
import pytest

from paceline.client.protocol import Client
from paceline.engine.benchmark.reconcile import hash_of
from paceline.kube.apiclient import outages
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.credentials import LoginError
from paceline.kube.cli.cluster_client import ClusterClient
from tests.support.caches import recipe
from tests.support.manifests import benchmark, round_
from tests.unit.engine.virtual_time import VirtualLoop

OWNER = SimpleNamespace(uid="uid", namespace="team")
FAULTS = [
    *(ConnectionRefusedError(), ConnectionResetError(), TimeoutError(), aiohttp.ClientPayloadError()),
    *(LoginError("the plugin is offline", "log in"), 401, 408, 429, 500, 502, 503, 504),
]
CALLS = {
    "put": (recipe(),),
    "start": (benchmark(round_(), parametersFrom="kept"), {"parameters.json": "{}"}),
    "get": ("Benchmark", "bench"),
    "data_caches": (),
    "benchmarks": (),
    "suites": (),
    "annotate": ("data", {"a": "b"}),
    "cancel": ("Benchmark", "bench", 1),
    "record": (OWNER, "result"),
    "blobs": (OWNER, "artifacts"),
    "records": (OWNER, "scope", "logs"),
    "live_logs": (OWNER, ["task"], None),
    "config_map": ("kept",),
    "blob": ("0" * 64,),
    "remove": ("Benchmark", "bench"),
}


def clock():
    return asyncio.get_running_loop().time()


class StandInClient:
    def __init__(self, fault_at, lost=False):
        """With `lost`, a write takes effect although it fails."""
        self._fault_at, self._lost = fault_at, lost
        self.stored, self.run_ids = {}, set()
        self.operator_starts = 0

    async def param_serialize(self, method, path, **_):
        return method, path, {}, None, None

    async def call_api(self, method, path, headers, body, **_):
        fault = self._fault_at(method)
        status, content = self._answer(method, path, body) if self._lost or not fault else (fault, {})
        if isinstance(fault, Exception):
            raise fault

        async def read():
            return json.dumps(content).encode()

        return SimpleNamespace(
            status=fault or status, response=SimpleNamespace(read=read, close=lambda: None)
        )

    def _answer(self, method, path, body):
        if method in ("POST", "PUT"):
            meta = body["metadata"] | {
                "uid": "uid",
                "namespace": "team",
                "generation": 1,
                "resourceVersion": "1",
            }
            self.stored[path if method == "PUT" else f"{path}/{meta['name']}"] = body | {"metadata": meta}
            self.run_ids |= {body["spec"]["runId"]} if body["kind"] == "Benchmark" else set()
            return 200, body | {"metadata": meta}
        if method != "GET" or path.count("/") == (5 if path.startswith("/api/") else 6):
            return 200, {"items": []}
        if (found := self.stored.get(path)) and "spec" in found and clock() >= self.operator_starts:
            found["status"] = {"observedGeneration": 1, "run": 1, "specHash": hash_of(found["spec"])}
        return (200, found) if found else (404, {})


def call(client, *names):
    """Gives the last outcome, the time at which it came, and what the user was told."""
    told = []

    async def calls():
        cluster_client = ClusterClient(Api(client), "team", told.append)
        for name in names:
            try:
                outcome = await getattr(cluster_client, name)(*CALLS[name])
            except ApiError as error:
                outcome = error
        return outcome, clock(), told

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(calls())


def test_no_call_of_the_client_is_left_out_here():
    asking_nothing = {"namespace", "settle", "changed", "remove_damaged_cache"}
    assert {name for name in vars(Client) if name[0] != "_"} - asking_nothing <= CALLS.keys()


@pytest.mark.parametrize("name", CALLS)
def test_every_call_outlasts_every_kind_of_outage_and_says_so(name):
    usual, _, told = call(StandInClient(lambda _: None), name)
    assert (isinstance(usual, ApiError), told) == (False, [])
    for fault in FAULTS:
        outcome, _, told = call(StandInClient(lambda _, fault=fault: fault if clock() < 50 else None), name)
        assert outcome == usual, fault
        assert [each.partition(",")[0] for each in told] == [
            *["Waiting for the cluster"] * 2,
            "The cluster answers again.",
        ]


def test_a_start_whose_answers_are_lost_asks_for_one_run():
    writes = iter([None, ConnectionResetError(), 504])
    client = StandInClient(lambda method: next(writes, None) if method != "GET" else None, lost=True)
    assert (call(client, "start")[0], len(client.run_ids)) == (1, 1)


def test_an_outage_is_not_counted_against_the_operator():
    client = StandInClient(lambda _: 503 if 1 < clock() < 100 else None)
    client.operator_starts = 120
    assert call(client, "start")[0] == 1


@pytest.mark.parametrize("status", [400, 403, 405])
def test_an_answer_that_will_not_change_is_not_waited_out(status):
    error, at, told = call(StandInClient(lambda _: status), "benchmarks")
    assert (error.status, at, told) == (status, 0, [])


@pytest.mark.parametrize(("until", "passes"), [(25, True), (1000, False)])
def test_a_server_that_has_just_come_back_may_forbid_everything_for_a_moment(until, passes):
    client = StandInClient(lambda _: 503 if clock() < 20 else 403 if clock() < until else None)
    outcome, at, _ = call(client, "benchmarks")
    assert (outcome == [], at <= 30) == (passes, True)


def test_it_gives_up_once_and_not_again_for_each_later_call():
    error, at, _ = call(StandInClient(lambda _: ConnectionRefusedError("refused")), "get", "annotate")
    assert (str(error), at) == ("refused", outages.OUTAGE_TIMEOUT)


def test_what_tidies_up_after_ctrl_c_does_not_wait():
    async def interrupted():
        cluster_client = ClusterClient(Api(StandInClient(lambda _: 503)), "team")
        asyncio.get_running_loop().call_later(5, asyncio.current_task().cancel)
        try:
            await cluster_client.benchmarks()
        except asyncio.CancelledError:
            with pytest.raises(ApiError):
                await cluster_client.remove("Benchmark", "trial")
        return clock()

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        assert runner.run(interrupted()) == 5
