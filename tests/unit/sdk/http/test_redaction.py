"""No error repeats what a server sent, since that may be the request's own token."""

import asyncio
import contextlib
import random
import socket

import pytest

from paceline_sdk.http import Client, HttpError, NameNotResolved, ProtocolError
from paceline_sdk.http.parsing import Wanted
from paceline_sdk.http.reading import Reader
from paceline_sdk.http.redaction import kind_of_data
from paceline_sdk.user_code import masking
from tests.unit.sdk.http.stand_in_server import StandInServer, ok
from tests.unit.sdk.http.test_http2 import frame
from tests.unit.sdk.http.test_redirects import moved

TOKEN = b'Zq9xK7 a&b/c"d%e+Wm4vT8='
START = b"HTTP/1.1 200 OK\r\n"
CHUNKED = START + b"Transfer-Encoding: chunked\r\n\r\n"


def shows_the_token(text):
    return any(part in str(text).lower() for part in ("zq9x", "wm4v"))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"XX %b\r\n\r\n" % TOKEN, "starts with text"),
        (b"HTTP/1.1 %b\r\n\r\n" % TOKEN, "status line is malformed"),
        (START + b"A: b\r\n%b\r\n\r\n" % TOKEN, "header number 2 is malformed"),
        (START + b"Content-Length: %b\r\n\r\n" % TOKEN, "Content-Length is not one number"),
        (ok(headers=b"Content-Encoding: %b\r\n" % TOKEN), "Content-Encoding is an unknown one"),
        (CHUNKED + TOKEN + b"\r\n", "malformed chunk size"),
        (CHUNKED + b"0\r\n%b\r\n\r\n" % TOKEN, "trailer is malformed"),
        (moved(302, "http://Zq9xK7!/"), "cannot be followed"),
        (moved(302, "http://[Zq9xK7]/"), "cannot be followed"),
        (moved(307, "http://Zq9xK7.test/"), "never goes to another origin"),
    ],
)
def test_an_error_says_what_is_wrong_without_quoting_it(run, answer, words):
    async def scenario():
        async with StandInServer(answer) as server, Client(decompress=True, follow_redirects=True) as client:
            await client.post(server.url, body="a")

    with pytest.raises(HttpError, match=words) as caught:
        run(scenario())
    assert not shows_the_token(caught.value)


def test_an_error_does_not_name_the_host_that_a_redirect_led_to(monkeypatch):
    async def scenario():
        answers = ok(), moved(302, "http://Zq9xK7.test/")
        async with StandInServer(*answers) as server, Client(follow_redirects=True) as client:
            await client.get(server.url)
            monkeypatch.setattr(socket, "getaddrinfo", stand_in_dns)
            await client.get(server.url)

    def stand_in_dns(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    with pytest.raises(NameNotResolved, match="<the redirect's host> has no address") as caught:
        asyncio.run(scenario())
    assert not shows_the_token(caught.value)


def literal(name, value):
    return bytes([0, len(name)]) + name + bytes([len(value)]) + value


@pytest.mark.parametrize(
    "answer",
    [
        TOKEN,
        frame(1, 5, 1, literal(b":status", TOKEN)),
        frame(1, 5, 1, literal(b":status", b"200") + literal(b"content-length", TOKEN)),
        frame(1, 5, 1, literal(b":status", b"200") + literal(b":zq9xk7", b"a")),
    ],
)
def test_an_error_of_http2_quotes_nothing_either(run, answer):
    async def serve(reader, writer):
        writer.write(frame(4, 0, 0))
        await reader.readexactly(24)
        while (head := await reader.readexactly(9))[3] != 1:
            await reader.readexactly(int.from_bytes(head[:3]))
        writer.write(answer)
        with contextlib.suppress(ConnectionError):
            await reader.read()
        writer.close()
        served.set()

    async def scenario():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            async with Client(http2=True) as client:
                with pytest.raises(ProtocolError) as caught:
                    await client.get(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/")
            await served.wait()
        return caught.value

    served = asyncio.Event()
    assert not shows_the_token(run(scenario()))


def test_a_token_at_any_place_of_a_response_is_in_no_error():
    choices, failures = random.Random(1), 0
    for _ in range(1000):
        valid = choices.choice([ok(headers=b"A: b\r\n"), CHUNKED + b"2\r\nok\r\n0\r\nA: b\r\n\r\n"])
        at = choices.randrange(len(valid))
        try:
            Reader().feed(valid[:at] + TOKEN + valid[at + choices.randrange(4) :], Wanted(False, 100))
        except HttpError as error:
            failures += 1
            message = str(error)
        else:
            message = ""
        assert not shows_the_token(message)
    assert failures > 500


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"\x15\x03\x01", "TLS"),
        (frame(4, 0, 0), "HTTP/2"),
        (b"<html>", "HTML or XML"),
        (b"\xff", "binary data"),
    ],
)
def test_another_protocol_is_named(data, kind):
    assert kind_of_data(data) == kind


@pytest.mark.parametrize("is_referenced", [True, False])
@pytest.mark.parametrize("change", [str, str.lower, str.upper])
def test_masking_ignores_case(monkeypatch, is_referenced, change):
    token = "ghp_Zq9xK7Wm4vT8abCD"
    monkeypatch.setattr(masking, "_referenced", frozenset([token, "Ab1"] if is_referenced else []))
    monkeypatch.setattr(masking, "environment_secrets", lambda: [] if is_referenced else [token])
    assert masking.without_secrets(f"İ {change(token)}, {change(token)}.") == "İ ***, ***."
    if is_referenced:
        assert masking.without_secrets(change(f"{token[:14]}... Ab1 Ab12")) == change("***... *** Ab12")
