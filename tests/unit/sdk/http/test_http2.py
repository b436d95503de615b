"""HTTP/2 against real nginx, which allows 8 streams on a connection here."""

import asyncio
import random
import subprocess
import sys
from collections import Counter

import pytest

from paceline_sdk.http import (
    BodyTooLarge,
    Client,
    ConnectionClosed,
    ConnectionRefused,
    ConnectionReset,
    HttpError,
    ProtocolError,
    Timeout,
    addresses,
)
from tests.unit.sdk.http.real_nginx import LARGE, has_ipv6
from tests.unit.sdk.http.stand_in_server import StandInServer, close, ok


@pytest.fixture(params=["h2c", "h2"])
def talk(request, run, nginx):
    async def with_client(scenario, options):
        url = nginx.h2c_url if request.param == "h2c" else nginx.h2_url
        async with Client(url, ca=nginx.ca, http2=True, **options) as client:
            return await scenario(client)

    return lambda scenario, **options: run(with_client(scenario, options))


def connections(responses):
    return sorted(Counter(response.headers["X-Connection"] for response in responses).values())


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def test_requests_share_a_connection_until_it_has_no_stream_left(talk):
    async def scenario(client):
        return await asyncio.gather(*(client.get("/who") for _ in range(8)))

    async def crowd(client):
        streams = [await client.stream("GET", "/huge").__aenter__() for _ in range(9)]
        for stream in streams:
            await stream.__aexit__()
        return streams

    responses = talk(scenario)
    assert connections(responses) == [8]
    assert all(response.text.endswith("HTTP/2.0") for response in responses)
    assert connections(talk(crowd)) == [1, 8]


def test_responses_of_every_shape_arrive_whole(talk):
    async def scenario(client):
        sent = [
            client.get("/large"),
            client.head("/large"),
            client.get("/empty"),
            client.post("/busy", json=1),
        ]
        sent.append(client.get("/seen?a b", headers={"Host": "shop.test", "Connection": "keep-alive"}))
        return await asyncio.gather(*sent)

    large, head, empty, busy, seen = talk(scenario)
    assert (large.body, head.body, head.headers["Content-Length"]) == (LARGE, b"", str(len(LARGE)))
    assert (empty.status, busy.status, seen.text) == (204, 503, "GET shop.test /seen?a%20b")


def test_a_login_sets_cookies_and_redirects_over_every_protocol(visit):
    async def scenario(client):
        response = await client.post("/login", form={"user": "ann"})
        assert response.json() == {"cookie": f"id={client.cookies.get('id')}; b=2"}

    visit(scenario, cookies=True, follow_redirects=True)


def test_no_post_fails_or_is_processed_twice_when_the_server_retires_connections(run, nginx):
    async def user(client):
        return [(await client.post("/")).text for _ in range(25)]

    async def scenario():
        async with Client(nginx.twenty_url, http2=True) as client:
            return [each for some in await asyncio.gather(*(user(client) for _ in range(6))) for each in some]

    assert sorted(Counter(run(scenario())).values()) == [10, *[20] * 7]


def test_a_request_that_fails_or_is_cancelled_leaves_the_connection_to_the_others(talk):
    async def scenario(client):
        responses = [await client.get("/hello")]
        for _ in range(10):
            with pytest.raises(BodyTooLarge):
                await client.get("/large")
            waiting = asyncio.ensure_future(client.get("/slow/large"))
            responses.append(await client.get("/hello"))
            waiting.cancel()
            await asyncio.wait([waiting])
        with pytest.raises((ConnectionReset, ConnectionClosed)):
            await client.post("/drop")
        return responses

    assert connections(talk(scenario, max_body=100)) == [11]


def test_the_clients_timeout_ends_a_request(talk):
    with pytest.raises(Timeout):
        talk(lambda client: client.get("/slow/large"), timeout=0.05)


def test_a_server_without_http2_is_an_error_and_not_a_fallback(run, nginx):
    async def scenario():
        async with Client(ca=nginx.ca, http2=True) as client:
            for url, words in [(nginx.tls_url, "does not offer HTTP/2"), (nginx.url, "is not HTTP/2")]:
                with pytest.raises(ProtocolError, match=words):
                    await client.get(url)
            async with StandInServer(ok()) as server:
                pass
            errors = await asyncio.gather(*(client.get(server.url) for _ in range(3)), return_exceptions=True)
            assert {type(error) for error in errors} == {ConnectionRefused}

    run(scenario())


def test_requests_spread_over_a_names_addresses(run, nginx, monkeypatch):
    if not has_ipv6():
        pytest.skip("this test needs IPv6 on loopback")
    monkeypatch.setattr(addresses.Addresses, "_look_up", lambda _: ["127.0.0.1", "::1"])

    async def scenario():
        async with Client(nginx.h2c_url.replace("127.0.0.1", "localhost"), http2=True) as client:
            while len({(await client.get("/address")).text for _ in range(2)}) < 2:
                pass
            return await asyncio.gather(*(client.get("/address") for _ in range(10)))

    assert Counter(response.text for response in run(scenario())) == {"127.0.0.1": 5, "::1": 5}


def test_whatever_frames_a_server_sends_a_request_ends_in_a_response_or_an_http_error(run):
    source = random.Random(0)
    payloads = [
        b"",
        b"\x88",
        b"\x88\x88",
        b"\x08\x03abc",
        bytes(4),
        bytes(8),
        b"\0\0\0\x07",
        b"\x88\0\x01a\x01\n",
    ]

    async def answer(writer):
        writer.write(frame(4, 0, 0))
        await asyncio.sleep(0.001)
        for _ in range(source.randrange(5)):
            kind = source.choice([0, 0, 1, 1, 1, *range(11)])
            writer.write(
                frame(kind, source.choice([0, 1, 4, 5]), source.choice([0, 1, 1, 1]), source.choice(payloads))
            )
        await close(writer)

    async def scenario():
        async with StandInServer(answer) as server:
            for _ in range(150):
                async with Client(server.url, http2=True) as client:
                    (outcome,) = await asyncio.gather(client.get("/"), return_exceptions=True)
                    assert isinstance(outcome, HttpError) or outcome.status == 200, outcome

    run(scenario())


def test_h2_is_imported_only_for_http2_and_its_absence_is_explained():
    script = (
        "import sys; sys.modules['h2'] = None; from paceline_sdk.http import Client; Client(); print('ok'); "
    )
    done = subprocess.run(
        [sys.executable, "-c", script + "Client(http2=True)"], capture_output=True, text=True
    )
    assert done.stdout == "ok\n"
    assert "ValueError: http2 needs the package h2" in done.stderr
