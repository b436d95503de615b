"""Streamed responses, their lines, and server-sent events."""

import asyncio
import random
import zlib

import pytest

from paceline_sdk.http import BodyTooLarge, Client, ConnectionClosed, Event, Timeout
from paceline_sdk.http.events import EventParser, LineSplitter
from tests.unit.sdk.http.real_nginx import LARGE
from tests.unit.sdk.http.stand_in_server import StandInServer, close, then

OPEN = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nSet-Cookie: a=1\r\n\r\n"


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def events_in(pieces, limit=100):
    splitter, parser = LineSplitter(limit), EventParser(limit)
    return [event for piece in pieces for line in splitter.feed(piece) if (event := parser.feed(line))]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_events_follow_the_standard_however_the_bytes_are_split(end):
    lines = ["\ufeffdata: é", "data:  b\u2028", "id: 7", "", ": comment", "retry: 5", "event: lost", ""]
    lines += ["data", "id: \0", "", "event:end", "data:x:y", "id", "", "data: cut off"]
    data, source = (end.join(lines) + end).encode(), random.Random(0)
    expected = [Event("é\n b\u2028", "message", "7"), Event("", "message", "7"), Event("x:y", "end", "")]
    for _ in range(200):
        cuts = sorted(source.sample(range(1, len(data)), source.randrange(len(data))))
        assert events_in(data[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)) == expected


@pytest.mark.parametrize("piece", [b"x" * 60, b"data: 1234567890\n"])
def test_a_line_or_an_event_cannot_outgrow_max_body(piece):
    with pytest.raises(BodyTooLarge):
        events_in([piece] * 20)


@pytest.mark.parametrize("compressed", [False, True])
def test_each_event_arrives_before_the_server_sends_the_next(run, compressed):
    start = OPEN.replace(b"\r\n\r\n", b"\r\nContent-Encoding: deflate\r\n\r\n") if compressed else OPEN
    packer = zlib.compressobj()

    async def scenario():
        async with (
            StandInServer(start) as server,
            Client(server.url, cookies=True, decompress=True) as client,
        ):
            async with client.stream("POST", "/", json={}) as stream:
                assert (stream.status, client.cookies.get("a")) == (200, "1")
                events = stream.events()
                for number in range(3):
                    data = b'data: {"n": %d}\n\n' % number
                    packed = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)
                    server.writers[0].write(chunk(packed if compressed else data))
                    assert (await anext(events)).json() == {"n": number}
            await server.has_lost(0)

    run(scenario())


def test_a_stream_may_exceed_max_body_follow_a_redirect_and_leave_its_connection_usable(visit):
    async def scenario(client):
        async with client.stream("GET", "/to?place=/chunked/large", follow_redirects=True) as stream:
            assert b"".join([piece async for piece in stream]) == LARGE
        async with client.stream("GET", "/short") as second:
            assert [line async for line in second.lines()] == ["short"]
        assert len(stream.redirects) == 1
        assert stream.headers["X-Connection"] == second.headers["X-Connection"]

    visit(scenario, max_body=1000)


def test_an_unread_stream_holds_back_the_server_and_no_other_request(visit):
    async def scenario(client):
        async with client.stream("GET", "/huge") as stream:
            while not stream._inbox._is_paused:
                await asyncio.sleep(0.001)
            for _ in range(3):
                assert (await client.get("/large")).body == LARGE
            assert stream._inbox._unread < 2**21
        assert (await client.get("/hello")).text == "hello"

    visit(scenario)


@pytest.mark.parametrize(
    ("answer", "error"),
    [(then(OPEN + chunk(b"a\n"), close), ConnectionClosed), (OPEN + chunk(b"a\n"), Timeout)],
)
def test_a_stream_that_breaks_gives_what_arrived_and_then_fails(run, answer, error):
    async def scenario():
        async with (
            StandInServer(answer) as server,
            Client(server.url, timeout=3600) as client,
            client.stream("GET", "/") as stream,
        ):
            lines = stream.lines()
            assert await anext(lines) == "a"
            if error is Timeout:
                connection = stream._inbox._channel
                connection._check_deadline(connection._deadline)
            with pytest.raises(error):
                await anext(lines)

    run(scenario())


def test_a_request_that_fails_before_its_headers_fails_on_entering(run):
    async def scenario():
        async with StandInServer(close) as server, Client(server.url) as client:
            with pytest.raises(ConnectionClosed):
                await client.stream("GET", "/").__aenter__()

    run(scenario())
