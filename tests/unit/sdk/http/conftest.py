"""Fixtures that run each test with both parsers, and start nginx once."""

import asyncio
import gc

import pytest
import uvloop

from paceline_sdk.http import Client, reading
from tests.unit.sdk.http.real_nginx import Nginx


@pytest.fixture(params=["httptools", "plain"])
def run(request, monkeypatch):
    """Runs a coroutine as Paceline's own image would, or as one with only the standard library."""
    fast = request.param == "httptools"
    assert reading.HAS_HTTPTOOLS
    monkeypatch.setattr(reading, "HAS_HTTPTOOLS", fast)

    async def watched(coroutine):
        complaints = []
        asyncio.get_running_loop().set_exception_handler(lambda _, context: complaints.append(context))
        async with asyncio.timeout(60):
            result = await coroutine
        gc.collect(1)  # a future whose exception nobody took complains only when it is freed
        assert not complaints
        return result

    return lambda coroutine: (uvloop.run if fast else asyncio.run)(watched(coroutine))


@pytest.fixture(scope="session")
def nginx(tmp_path_factory):
    server = Nginx(tmp_path_factory.mktemp("nginx"))
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture(params=["http", "https", "h2c", "h2"])
def visit(request, run, nginx):
    """Runs an async function of a client for nginx, over each protocol."""
    urls = {"http": nginx.url, "https": nginx.tls_url, "h2c": nginx.h2c_url, "h2": nginx.h2_url}
    settings = {"ca": nginx.ca, "http2": request.param.startswith("h2")}

    async def with_client(scenario, options):
        async with Client(urls[request.param], **settings, **options) as client:
            return await scenario(client)

    return lambda scenario, **options: run(with_client(scenario, options))
