"""The steps `connect`, `tls` and `firstByte`."""

import asyncio
import itertools

import pytest

from paceline_sdk import Operation
from paceline_sdk.http import Client, ConnectionClosed, ConnectionRefused
from paceline_sdk.operation import Source
from tests.unit.sdk.http.stand_in_server import StandInServer, close, ok


def operation(clock=None):
    return Operation(0, 0, 0, Source("seed", clock or itertools.count().__next__))


def steps(timed):
    assert all(step.ended is not None for step in timed._steps)
    return [(step.name, step.raised) if step.raised else step.name for step in timed._steps]


def test_only_a_request_that_opens_a_connection_has_its_steps(visit):
    async def scenario(client):
        first, second = operation(), operation()
        await client.get("/hello", timings=first)
        await client.prepare("GET", "/hello").send(timings=second)
        handshake = ["tls"] if client._base_url.startswith("https") else []
        assert (steps(first), steps(second)) == (["connect", *handshake, "firstByte"], ["firstByte"])

    visit(scenario)


def test_first_byte_ends_at_the_first_byte_and_not_at_the_last(run):
    now = [0]
    timed = operation(lambda: now[0])

    async def answer(writer):
        now[0] = 30
        writer.write(ok()[:1])
        while timed._steps[-1].ended is None:
            await asyncio.sleep(0.001)
        now[0] = 100
        writer.write(ok()[1:])

    async def scenario():
        async with StandInServer(answer) as server, Client(server.url) as client:
            await client.get("/", timings=timed)

    run(scenario())
    assert [(step.name, step.ended - step.started) for step in timed._steps] == [
        ("connect", 0),
        ("firstByte", 30),
    ]


def test_the_step_in_which_a_request_fails_is_the_one_that_fails(run):
    unanswered, refused = operation(), operation()

    async def scenario():
        async with Client() as client:
            async with StandInServer(close) as server:
                with pytest.raises(ConnectionClosed):
                    await client.get(server.url, timings=unanswered)
            with pytest.raises(ConnectionRefused):
                await client.get(server.url, timings=refused)

    run(scenario())
    assert steps(unanswered) == ["connect", ("firstByte", ConnectionClosed)]
    assert steps(refused) == [("connect", ConnectionRefused)]
