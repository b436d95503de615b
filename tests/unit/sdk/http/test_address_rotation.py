"""Requests that follow one another, as at a low rate, to a name with three loopback addresses."""

import asyncio
import contextlib
import socket
from collections import deque

import pytest

from paceline_sdk.http import Client, addresses, pool, rotation
from tests.unit.sdk.http.stand_in_server import StandInServer, close, ok, then
from tests.unit.sdk.http.test_client_with_bad_servers import names  # noqa: F401

HOSTS = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]


@pytest.fixture(autouse=True)
def dns(names, monkeypatch):  # noqa: F811
    monkeypatch.setattr(rotation, "PROBE_EVERY", 0)
    names.addresses = HOSTS
    return names


@contextlib.asynccontextmanager
async def site(*answers):
    """A server for each answer, on the first addresses, and a client for their name."""
    async with contextlib.AsyncExitStack() as stack:
        servers = []
        for host, answer in zip(HOSTS, answers, strict=False):
            port = servers[0].port if servers else 0
            servers.append(await stack.enter_async_context(StandInServer(answer, host=host, port=port)))
        yield servers, await stack.enter_async_context(Client(f"http://site.test:{servers[0].port}"))


async def shares(client, servers, requests):
    """Of these requests, which follow the first that each server has had from this client."""
    for server in servers:
        server.requests.clear()
    for _ in range(500):
        if all(server.requests for server in servers):
            break
        await client.get("/")
    before = [len(server.requests) for server in servers]
    for _ in range(requests):
        assert (await client.get("/")).ok
        await asyncio.sleep(0.001)
    return [len(server.requests) - count for server, count in zip(servers, before, strict=True)]


def test_each_worker_sends_every_address_a_third_over_kept_connections(run):
    async def scenario():
        async with site(ok(), ok(), ok()) as (servers, first):
            assert await shares(first, servers, 30) == [10, 10, 10]
            assert max(len(server.writers) for server in servers) <= 2
            async with Client(f"http://site.test:{servers[0].port}") as second:
                assert await shares(second, servers, 3) == [1, 1, 1]

    run(scenario())


def test_connections_left_by_a_burst_do_not_tilt_the_shares(run):
    async def scenario():
        async with site(ok(), ok(), ok()) as (servers, client):
            await asyncio.gather(*(client.get("/") for _ in range(4)))
            assert await shares(client, servers, 30) == [10, 10, 10]

    run(scenario())


def test_a_server_that_closes_its_connections_keeps_its_share(run):
    async def scenario():
        closing = then(ok(headers=b"Connection: close\r\n"), close)
        async with site(ok(), closing, ok()) as (servers, client):
            assert await shares(client, servers, 30) == [10, 10, 10]

    run(scenario())


def test_a_dead_address_leaves_equal_shares_and_gets_its_own_once_it_listens(run):
    async def scenario():
        async with site(ok(), ok()) as (servers, client):
            assert await shares(client, servers, 30) == [15, 15]
            async with StandInServer(ok(), host=HOSTS[2], port=servers[0].port) as late:
                assert await shares(client, [*servers, late], 30) == [10, 10, 10]
            await shares(client, servers, 3)
            assert await shares(client, servers, 30) == [15, 15]

    run(scenario())


def test_no_request_waits_for_an_address_that_does_not_answer(run, monkeypatch):
    monkeypatch.setattr(pool, "ADDRESS_TIMEOUT", 3600)
    monkeypatch.setattr(addresses.Addresses, "round_robin", lambda _, found: iter(found))

    async def scenario():
        async with site(ok(), ok()) as (servers, client):
            place = (HOSTS[2], servers[0].port)
            # Linux ignores connections once the queue is full.
            with socket.create_server(place, backlog=0), socket.create_connection(place):
                assert await shares(client, servers, 30) == [15, 15]

    run(scenario())


def test_the_shares_follow_the_names_addresses(run, dns, monkeypatch):
    monkeypatch.setattr(addresses, "FRESH_FOR", 0)
    dns.addresses = HOSTS[:2]

    async def scenario():
        async with site(ok(), ok(), ok()) as (servers, client):
            await shares(client, servers[:2], 0)
            dns.addresses = HOSTS[1:]
            assert await shares(client, servers[1:], 30) == [15, 15]
            await servers[0].has_lost(0)

    run(scenario())


def test_one_address_has_one_connection_and_no_rotation(run, dns):
    dns.addresses = HOSTS[:1]

    async def scenario():
        async with site(ok()) as (servers, client):
            assert await shares(client, servers, 5) == [5]
            assert (len(servers[0].writers), dns.count) == (1, 1)
            assert [type(each.idle) for each in client._pools.by_origin.values()] == [deque]

    run(scenario())
