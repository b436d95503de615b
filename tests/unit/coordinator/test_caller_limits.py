import asyncio
import base64
import contextlib
import json
import struct
import zlib

import pytest

from paceline.api.protocol.assignment import CheckAssignment, RoundAssignment
from paceline.api.protocol.assignment_parts import WorkloadRound
from paceline.api.protocol.message import RawJson
from paceline.api.protocol.report import BODY_BYTES, OUTPUT_BYTES
from paceline.coordinator import connection_limiter, result_intake, server
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller, Refused
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef
from paceline.results.aggregate.measured_report import measurements_in
from paceline.results.aggregate.merge import merge_round
from tests.unit.results.sample_measurements import measurement

BAD, OTHER = ObjectRef("Benchmark", "", "bad"), ObjectRef("Benchmark", "", "other")
WORK = WorkloadRound(index=0, label="only", module="work", arguments={}, tx_number=200)
ROUND = RoundAssignment(total=200, round=WORK, systems={}, caches={}, outputs=RawJson("{}"))
STARTED = Orders("start", ROUND, start_at=1.0)


class Coordinator:
    """The real server on loopback. A token is a run's name and an index."""

    def __init__(self, orders):
        self.broker, self.reviews, self.writers, self.others = Broker(lambda ref: None), 0, [], 0
        self.broker.post(BAD, {"task": orders})
        self.broker.post(OTHER, {"task": STARTED})

    async def authenticate(self, token):
        name, _, index = token.partition("/")
        if not index:
            self.reviews += 1
            raise Refused(401, "unknown")
        return Caller(ObjectRef("Benchmark", "", name), "task", "job", int(index), token, "/")

    async def open(self, data, address="127.0.0.1"):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, local_addr=(address, 0))
        self.writers.append(writer)
        writer.write(data)
        return reader

    async def ask(self, token, body, address="127.0.0.1", headers=""):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return await answer(await self.open(head(token, len(body), headers) + body, address))

    async def serves_the_other_run(self):
        """With a large body, from a new worker, so that it needs all that a bad caller could have taken."""
        index, self.others = self.others, self.others + 1
        report = {"state": "done", "result": measurement([1]), "padding": " " * 100_000}
        assert (await self.ask(f"other/{index}", report, "127.0.0.2"))[0] == 200
        assert self.reports(OTHER)[index].state == "done"

    def reports(self, owner=BAD):
        return self.broker.reports(owner)["task"]


def head(token, length, headers=""):
    headers += "" if length is None else f"Content-Length: {length}\r\n"
    return f"POST /v1/report HTTP/1.1\r\nHost: c\r\nAuthorization: Bearer {token}\r\n{headers}\r\n".encode()


async def answer(reader):
    lines = await reader.readuntil(b"\r\n\r\n")
    length = int(lines.partition(b"Content-Length:")[2].split()[0])
    return int(lines[9:12]), json.loads(await reader.readexactly(length))


async def closed(reader):
    with contextlib.suppress(ConnectionError):
        await reader.read()


def run(scenario, orders=STARTED):
    async def main():
        ours = Coordinator(orders)
        async with (
            asyncio.timeout(120),
            server.serve(ours.broker, ours.authenticate, "127.0.0.1", 0) as port,
        ):
            ours.port = port
            try:
                await scenario(ours)
                await ours.serves_the_other_run()
            finally:
                for writer in ours.writers:
                    writer.transport.abort()

    asyncio.run(main())


def histogram(payload, digits=2):
    packed = zlib.compress(
        struct.pack(">IIiiqqd", 0x1C849313, len(payload), 0, digits, 1, 2**50, 1) + payload
    )
    return base64.b64encode(struct.pack(">II", 0x1C849314, len(packed)) + packed).decode()


def with_timelines(text, names=65, slots=128):
    timeline = [{"slot": slot, "histogram": text} for slot in range(slots)]
    operations = [{"name": f"n{number}", "timeline": timeline} for number in range(names)]
    return {"state": "done", "result": {"version": 1, "operations": operations}}


def nested(depth):
    return b'{"state": "done", "result": {"a": %s}}' % (b"[" * depth + b"]" * depth)


REPORTS = {
    "oversized": (lambda: b" " * (BODY_BYTES + 1), 413, "at most 8 MiB"),
    "countless values": (lambda: b"[" + b"[]," * 1_000_000 + b"0]", 413, "at most 250,000"),
    "very deep": (lambda: nested(100_000), 400, "nested too deeply"),
    "deep": (lambda: nested(200), 400, "nested more than 100 deep"),
    "not text": (lambda: b"\xff\xfe{}", 400, "not JSON"),
    "an endless number": (lambda: b'{"wait": %s}' % (b"9" * 1_000_000), 400, "not JSON"),
    "an infinite number": (lambda: b'{"state": "done", "result": {"a": 1e999}}', 400, "too large"),
    "no measurement": (lambda: {"state": "done", "result": {}}, 400, "malformed measurement: version"),
    "a result too soon": (lambda: {"state": "running", "result": measurement([1])}, 400, "only with"),
    "one bomb": (lambda: with_timelines(histogram(bytes(50_000_000)), 1, 1), 400, "too large"),
    "many full bombs": (lambda: with_timelines(histogram(b"\2" * 5000)), 400, "inflate to more than 2 MiB"),
    "many empty bombs": (lambda: with_timelines(histogram(b"\2" + bytes(40_000))), 400, "inflate to more"),
    "endless gaps": (lambda: with_timelines(histogram(b"\xff\xff\7" * 10_000 + b"\2")), 400, "13 days"),
}


@pytest.mark.parametrize(("body", "status", "words"), REPORTS.values(), ids=REPORTS)
def test_a_bad_report_is_refused_with_its_cause_and_leaves_no_trace(body, status, words):
    async def scenario(ours):
        found, content = await ours.ask("bad/0", body())
        assert found == status
        assert words in content["error"]
        assert ours.reports() == {}
        await ours.ask("bad/0", {"state": "done", "result": measurement([5])})
        merged = merge_round("r", 1, measurements_in(ours.reports()), [])
        assert [(each.name, each.succeeded) for each in merged.operations] == [("default", 1)]

    run(scenario)


def test_other_work_goes_on_while_one_measurement_is_decoded(monkeypatch):
    monkeypatch.setattr(result_intake, "_SLICE", -1)

    async def scenario(ours):
        heavy = asyncio.create_task(ours.ask("bad/0", with_timelines(histogram(b"\2"))))
        while not ours.broker._channels[BAD]["task"].results.lock.locked():
            await asyncio.sleep(0)
        await ours.serves_the_other_run()
        assert ours.reports() == {}
        assert (await heavy)[0] == 200
        assert merge_round("r", 1, measurements_in(ours.reports()), []).interval == 16

    run(scenario)


def test_a_report_that_never_ends_or_is_compressed_is_refused():
    async def scenario(ours):
        chunk = b"100000\r\n%s\r\n" % bytes(0x100000)
        endless = await ours.open(head("bad/0", None, "Transfer-Encoding: chunked\r\n") + chunk * 9)
        assert (await answer(endless))[0] == 413
        assert (await answer(await ours.open(head("bad/1", 10**15))))[0] == 413
        assert (await ours.ask("bad/2", zlib.compress(b"{}"), headers="Content-Encoding: deflate\r\n"))[
            0
        ] == 400
        await closed(await ours.open(b"GET / HTTP/1.1\r\nA: " + b"a" * 1_000_000))

    run(scenario)


@pytest.mark.parametrize("report", [{"state": "running"}, {"state": "done", "result": measurement([1])}])
def test_nothing_can_be_measured_before_the_start(report):
    async def scenario(ours):
        status, content = await ours.ask("bad/0", report)
        assert (status, "has not started" in content["error"], ours.reports()) == (400, True, {})

    run(scenario, Orders("wait", ROUND))


def test_an_outsider_is_refused_before_its_body_is_read():
    async def scenario(ours):
        assert (await answer(await ours.open(head("bad/200", BODY_BYTES))))[0] == 403

    run(scenario)


def test_a_measurement_that_is_sent_again_or_twice_at_once_counts_once():
    async def scenario(ours):
        report = {"state": "done", "result": measurement([1, 2, 3])}
        for _ in range(2):
            await asyncio.gather(*(ours.ask("bad/0", report) for _ in range(2)))
        assert merge_round("r", 1, measurements_in(ours.reports()), []).succeeded == 3

    run(scenario)


@pytest.mark.parametrize(
    ("result", "orders", "taken", "words"),
    [
        (measurement([1], outputs={"a": "x" * 65_000}), STARTED, OUTPUT_BYTES // 65_008, "more than 8 MiB"),
        ({"a": "x" * 8_000_000}, Orders("wait", CheckAssignment(total=200)), 8, "more than 64 MiB"),
    ],
    ids=["outputs", "results"],
)
def test_what_a_tasks_workers_send_together_is_limited(result, orders, taken, words):
    async def scenario(ours):
        for index in range(taken + 1):
            status, content = await ours.ask(f"bad/{index}", {"state": "done", "result": result})
        assert (len(ours.reports()), status, words in content["error"]) == (taken, 400, True)

    run(scenario, orders)


def test_slow_senders_and_readers_hold_up_only_their_own_run():
    async def scenario(ours):
        for index in range(3 * server.LARGE_BODIES):
            await ours.open(head(f"bad/{index}", BODY_BYTES) + b"{")
            await ours.open(b"GET /v1/assignment HTTP/1.1\r\nHost: c\r\nAuthorization: Bearer bad/99\r\n\r\n")
        await ours.serves_the_other_run()
        assert not any(writer.transport.is_closing() for writer in ours.writers[:24:2])

    large = ROUND.model_copy(update={"outputs": RawJson(json.dumps("x" * 8_000_000))})
    run(scenario, Orders("start", large, start_at=1.0))


def test_only_a_few_large_assignments_of_a_run_are_sent_at_once():
    """Each is too large for the kernel's buffers, so it is being sent until it is read."""

    async def scenario(ours):
        def ask(index):
            return ours.open(head(f"bad/{index}", None).replace(b"POST /v1/report", b"GET /v1/assignment"))

        readers = [await ask(index) for index in range(server.LARGE_BODIES)]
        for reader in readers:
            await reader.readuntil(b"\r\n\r\n")
        waiting = asyncio.create_task((await ask(9)).readuntil(b"\r\n\r\n"))
        await ours.serves_the_other_run()
        assert (await ours.ask("bad/10", {"state": "running", "padding": " " * 100_000}))[0] == 200
        assert not waiting.done()
        await readers[0].readexactly(size)
        assert (await waiting).startswith(b"HTTP/1.1 200")

    size = 40_000_000
    large = ROUND.model_copy(update={"outputs": RawJson(json.dumps("x" * size))})
    run(scenario, Orders("start", large, start_at=1.0))


@pytest.mark.parametrize(
    "sent", [b"", b"POST /v1/rep", head("bad/0", 100) + b"{", head("bad/0", 10**6) + b"{"]
)
def test_a_request_that_is_not_finished_in_time_is_cut_off(sent, monkeypatch):
    async def scenario(ours):
        with monkeypatch.context() as patch:
            patch.setattr(server, "TRANSFER_TIME", 0.05)
            assert await (await ours.open(sent)).read() == b""

    run(scenario)


def test_surplus_connections_end_the_oldest_of_their_own_kind(monkeypatch):
    monkeypatch.setattr(connection_limiter, "MAX_UNAUTHENTICATED", 20)
    monkeypatch.setattr(server, "TRANSFER_TIME", 1000)

    async def scenario(ours):
        elsewhere = await ours.open(b"", "127.0.0.3")
        strangers = [await ours.open(b"") for _ in range(60)]
        await asyncio.gather(*map(closed, strangers[:41]))
        own = []
        for _ in range(connection_limiter.CONNECTIONS_PER_WORKER + 2):
            own.append(await ours.open(head("bad/0", 19) + b'{"state":"running"}'))
            assert (await answer(own[-1]))[0] == 200
        await asyncio.gather(*map(closed, own[:2]))
        assert not any(reader.at_eof() for reader in (elsewhere, strangers[-1], *own[2:]))

    run(scenario)


def test_a_flood_of_bad_tokens_costs_few_reviews_and_locks_out_nobody(monkeypatch):
    monkeypatch.setattr(connection_limiter, "PENALTY", 1000)

    async def scenario(ours):
        assert (await ours.ask("other/150", {"state": "running"}))[0] == 200
        with monkeypatch.context() as patch:
            patch.setattr(connection_limiter, "_TIMEOUT", 0.2)
            answers = await asyncio.gather(*(ours.ask(f"guess{number}", b"{}") for number in range(100)))
        assert sorted(status for status, _ in answers) == [401] * 4 + [503] * 96
        assert ours.reviews == connection_limiter.CHECKS_PER_ADDRESS
        assert (await ours.ask("other/150", {"state": "running"}))[0] == 200  # known, at the same address

    run(scenario)
