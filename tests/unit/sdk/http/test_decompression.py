"""Decompression: every form that servers send, damaged bodies, and the limit on the result."""

import gzip
import random
import tracemalloc
import zlib

import pytest

from paceline_sdk.http import BodyTooLarge, Client, DecompressionError, Response
from paceline_sdk.http.decompression import decompressed, inflater_for
from tests.unit.sdk.http.real_nginx import LARGE
from tests.unit.sdk.http.stand_in_server import StandInServer, ok

FORMS = [
    (b"gzip", gzip.compress),
    (b"X-GZIP", lambda data: gzip.compress(data[:9]) + gzip.compress(b"") + gzip.compress(data[9:])),
    (b"deflate", zlib.compress),
    (b"identity, deflate", lambda data: zlib.compress(data, wbits=-15)),
]


def head(coding):
    return b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\n\r\n" % coding


def test_nginx_compresses_only_for_a_client_that_decompresses(visit):
    async def scenario(client):
        response = await client.get("/gzip/large")
        assert (await client.head("/gzip/large")).body == b""
        return response.headers.get("Content-Encoding"), response.body == LARGE

    assert visit(scenario, decompress=True) == ("gzip", True)
    assert visit(scenario) == (None, True)


@pytest.mark.parametrize(("coding", "compress"), FORMS)
def test_a_body_is_the_same_however_it_is_split_and_may_be_exactly_at_the_limit(coding, compress):
    source = random.Random(0)
    for _ in range(30):
        body = source.randbytes(source.choice([0, 1, 50, 3000])) * source.choice([1, 70])
        rest, pieces, inflater = compress(body), [], inflater_for(head(coding), len(body))
        while rest:
            count = source.choice([1, 2, 7, 900])
            pieces += inflater.feed(rest[:count])
            rest = rest[count:]
        inflater.finish()
        assert b"".join(pieces) == body
        if body:
            with pytest.raises(BodyTooLarge):
                decompressed(Response(200, head(coding), compress(body)), len(body) - 1)


@pytest.mark.parametrize(("coding", "compress"), FORMS)
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data + b"xyz", lambda data: data[:1]]
)
def test_a_damaged_body_is_a_failure(coding, compress, damage):
    with pytest.raises(DecompressionError):
        decompressed(Response(200, head(coding), damage(compress(b"hello, world"))), 100)


@pytest.mark.parametrize("coding", [b"br", b"gzip, gzip"])
def test_another_coding_is_a_failure_that_names_it(coding):
    with pytest.raises(DecompressionError, match=coding.decode()):
        decompressed(Response(200, head(coding), b"x"), 100)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_body_cannot_inflate_past_max_body_even_in_memory(run, streamed):
    answer = ok(gzip.compress(bytes(2**22)) * 64, b"Content-Encoding: gzip\r\n")

    async def read(client):
        if not streamed:
            return await client.get("/")
        async with client.stream("GET", "/") as stream:
            return [chunk async for chunk in stream]

    async def scenario():
        async with (
            StandInServer(answer) as server,
            Client(server.url, decompress=True, max_body=2**21) as client,
        ):
            tracemalloc.start()
            try:
                with pytest.raises(BodyTooLarge, match="decompresses to over 2097152 bytes"):
                    await read(client)
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    assert run(scenario()) < 2**22
