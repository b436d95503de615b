"""The client against stand-in servers that break off, stall, babble or vanish."""

import asyncio
import select
import socket
import struct

import pytest

from paceline_sdk import http
from paceline_sdk.http import Client, addresses, pool
from tests.unit.sdk.http.stand_in_server import StandInServer, close, endless, ok, reset, silence, then

START = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def names(monkeypatch):
    """Stands in for DNS: `names.addresses` is what site.test has."""
    real = socket.getaddrinfo

    def look_up(host, *arguments, **options):
        if host != "site.test":
            return real(host, *arguments, **options)
        look_up.count += 1
        if not look_up.addresses:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (item, 0)) for item in look_up.addresses]

    try:
        socket.create_server(("127.0.0.2", 0)).close()
    except OSError:
        pytest.skip("this machine has only one IPv4 loopback address")
    look_up.count, look_up.addresses = 0, ["127.0.0.1", "127.0.0.2"]
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return look_up


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (close, http.ConnectionClosed),
        (reset, http.ConnectionReset),
        (then(ok(b"hello")[:-1], close), http.ConnectionClosed),
        (then(START + b"\r\nrest", reset), http.ConnectionReset),
        (b"\x15\x03\x01", http.ProtocolError),
        (ok(headers=b"Content-Length: 3\r\n"), http.ProtocolError),
        (endless(START, b"Again: and again\r\n"), http.ProtocolError),
        (endless(START + b"\r\n", b"x" * 100), http.BodyTooLarge),
    ],
    ids=["closed", "reset", "cut", "reset in body", "garbage", "lengths", "endless head", "endless body"],
)
def test_a_bad_answer_fails_one_request_by_its_kind(run, answer, kind):
    async def scenario():
        async with StandInServer(answer, ok()) as server, Client(server.url, max_body=99_999) as client:
            with pytest.raises(kind, match=f"127.0.0.1:{server.port}"):
                await client.get("/")
            assert (await client.get("/")).body == b"ok"
            assert (len(server.requests), len(server.writers)) == (2, 2)

    run(scenario())


def test_a_reset_that_arrives_with_the_data_does_not_complete_a_close_delimited_body(run):
    async def scenario(listener):
        loop = asyncio.get_running_loop()
        task = asyncio.create_task(Client().get(f"http://127.0.0.1:{listener.getsockname()[1]}/"))
        with (await loop.sock_accept(listener))[0] as end:
            await loop.sock_recv(end, 1000)
            end.send(START + b"\r\nhalf")
            end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with pytest.raises(http.ConnectionReset):
            await task

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        run(scenario(listener))


def test_a_response_may_come_a_byte_at_a_time(run):
    async def trickle(writer):
        for byte in START + b'Transfer-Encoding: chunked\r\n\r\n7\r\n{"a":1}\r\n0\r\n\r\n':
            writer.write(bytes([byte]))
            await asyncio.sleep(0.001)

    async def scenario():
        async with StandInServer(trickle) as server, Client(server.url) as client:
            return (await client.get("/")).json()

    assert run(scenario()) == {"a": 1}


@pytest.mark.parametrize("late", [False, True])
def test_extra_bytes_are_never_taken_for_the_next_response(run, late):
    async def scenario():
        first = ok(b"first") + (b"" if late else ok(b"extra"))
        async with StandInServer(first, ok(b"second")) as server, Client(server.url) as client:
            assert (await client.get("/")).body == b"first"
            if late:
                server.writers[0].write(ok(b"extra"))
                await server.has_lost(0)
            assert (await client.get("/")).body == b"second"

    run(scenario())


@pytest.mark.parametrize("ending", [close, reset])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_connection_closed_while_idle_costs_no_request(run, method, ending):
    async def scenario():
        async with StandInServer(ok()) as server, Client(server.url) as client:
            for _ in range(5):
                assert (await client.request(method, "/")).ok
                await ending(server.writers[-1])
                await server.writers[-1].wait_closed()
            assert len(server.requests) == 5

    run(scenario())


def test_a_post_notices_a_close_that_the_loop_has_not_seen(run):
    async def scenario():
        async with StandInServer(ok()) as server, Client(server.url) as client:
            request = client.prepare("POST", "/")
            await request.send()
            with socket.fromfd(
                server.writers[0].get_extra_info("socket").fileno(), socket.AF_INET, socket.SOCK_STREAM
            ) as end:
                end.shutdown(socket.SHUT_WR)
            select.select([request._sender._pool.idle[0].transport.get_extra_info("socket")], [], [])
            assert (await request.send()).ok
            assert (len(server.requests), len(server.writers)) == (2, 2)

    run(scenario())


@pytest.mark.parametrize(
    ("method", "answers", "succeeds", "heard"),
    [
        ("GET", [close, ok()], True, 2),
        ("PUT", [reset, ok()], True, 2),
        ("GET", [close], False, 2),
        ("GET", [then(START, close), ok()], False, 1),
        ("POST", [close, ok()], False, 1),
        ("PATCH", [reset, ok()], False, 1),
    ],
)
def test_only_an_unanswered_idempotent_request_is_repeated_and_only_once(
    run, method, answers, succeeds, heard
):
    async def scenario():
        async with StandInServer(ok(), *answers) as server, Client(server.url) as client:
            await client.get("/")
            (result,) = await asyncio.gather(client.request(method, "/"), return_exceptions=True)
            assert isinstance(result, http.Response if succeeds else http.HttpError)
            assert len(server.requests) - 1 == heard

    run(scenario())


def test_a_cancelled_requests_connection_is_closed_and_never_reused(run):
    async def scenario():
        async with StandInServer(silence, ok()) as server, Client(server.url) as client:
            task = asyncio.create_task(client.get("/"))
            await server.has_heard(1)
            server.writers[0].write(ok(b"stale"))
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await server.has_lost(0)
            assert (await client.get("/")).body == b"ok"

    run(scenario())


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_request_may_be_cancelled_at_any_step(run, nginx, scheme):
    async def scenario():
        async with Client(nginx.url if scheme == "http" else nginx.tls_url, ca=nginx.ca) as client:
            for steps in range(40):
                task = asyncio.create_task(client.get("/hello"))
                for _ in range(steps):
                    await asyncio.sleep(0)
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
            assert (await client.get("/short")).body == b"short"

    run(scenario())


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_silence_ends_at_the_timeout_in_the_handshake_too(run, scheme):
    async def scenario(port):
        async with Client(timeout=0.05, verify=False) as client:
            with pytest.raises(http.Timeout, match=str(port)):
                await client.get(f"{scheme}://127.0.0.1:{port}/")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        run(scenario(listener.getsockname()[1]))


def test_each_request_on_a_connection_has_its_own_deadline(run):
    async def scenario():
        loop = asyncio.get_running_loop()
        async with StandInServer(ok(), silence) as server, Client(server.url) as client:
            request = client.prepare("GET", "/")
            await request.send()
            connection = request._sender._pool.idle[0]
            connection.expire_at(loop.time() + 0.01)
            connection.expire_at(later := loop.time() + 0.1)
            with pytest.raises(http.Timeout):
                await request.send()
            assert loop.time() >= later - 0.002  # uvloop counts whole milliseconds

    run(scenario())


def test_closing_the_client_fails_requests_in_flight_and_later_ones(run):
    async def scenario():
        async with StandInServer(ok(), silence) as server:
            client = Client(server.url)
            request = client.prepare("GET", "/")
            await request.send()
            task = asyncio.create_task(request.send())
            await server.has_heard(2)
            await client.close()
            with pytest.raises(http.ConnectionClosed, match="the client closed"):
                await task
            for attempt in (request.send(), client.get("/")):
                with pytest.raises(RuntimeError, match="closed"):
                    await attempt

    run(scenario())


def test_a_request_that_says_close_ends_its_connection(run):
    async def scenario():
        async with StandInServer(ok()) as server, Client(server.url) as client:
            for _ in range(3):
                await client.get("/", headers={"Connection": "close"})
            return len(server.writers)

    assert run(scenario()) == 3


def test_a_port_where_nothing_listens_is_refused(run):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(http.ConnectionRefused, match="check that the server listens"):
            run(Client().get(f"http://127.0.0.1:{held.getsockname()[1]}/"))


def test_connections_spread_over_a_names_addresses_after_one_lookup(run, names):
    async def scenario():
        async with (
            StandInServer(ok()) as one,
            StandInServer(ok(), host="127.0.0.2", port=one.port) as two,
            Client(f"http://site.test:{one.port}") as client,
        ):
            await asyncio.gather(*(client.get("/") for _ in range(10)))
            assert len(one.writers) == len(two.writers) > 0
            assert names.count == 1

    run(scenario())


@pytest.mark.parametrize("stalls", [False, True], ids=["refuses", "stalls"])
def test_a_dead_address_costs_no_request(run, names, monkeypatch, stalls):
    monkeypatch.setattr(pool, "ADDRESS_TIMEOUT", 0.05 if stalls else 60)

    async def scenario():
        async with StandInServer(ok(headers=b"Connection: close\r\n")) as server, Client() as client:
            with socket.socket() as dead, socket.socket() as filler:
                dead.bind(("127.0.0.2", server.port))
                if stalls:
                    dead.listen(0)  # Linux ignores connections once the queue is full
                    filler.connect(dead.getsockname())
                    select.select([dead], [], [])
                    monkeypatch.setattr(addresses.Addresses, "round_robin", lambda _, found: reversed(found))
                for _ in range(2):
                    assert (await client.get(f"http://site.test:{server.port}/")).ok

    run(scenario())


def test_a_name_is_looked_up_again_after_a_failure_or_once_it_is_old(run, names, monkeypatch):
    monkeypatch.setattr(addresses, "FRESH_FOR", 0)

    async def scenario():
        async with StandInServer(ok(headers=b"Connection: close\r\n")) as server:
            client = Client(f"http://site.test:{server.port}")
            for _ in range(2):
                names.addresses = []
                with pytest.raises(http.NameNotResolved, match=r"site\.test"):
                    await client.get("/")
                names.addresses = ["127.0.0.1"]
                assert (await client.get("/")).ok

    run(scenario())
