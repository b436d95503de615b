"""Client certificates, the server's name and proxies, against real nginx."""

import os
import subprocess

import pytest

from paceline_sdk.http import Client, ConnectionRefused, ProxyError, TLSError
from tests.unit.sdk.http.stand_in_proxy import StandInProxy
from tests.unit.sdk.http.stand_in_server import StandInServer, ok

CREDENTIALS = b"Proxy-Authorization: Basic YW5uOnBAc3M=\r\n"


async def texts(*urls, **options):
    async with Client(**options) as client:
        return [(await client.get(url)).text for url in urls]


@pytest.mark.parametrize("form", ["paths", "text", "one text", "text without memfd"])
def test_the_server_sees_the_client_certificate(run, nginx, form, monkeypatch):
    cert, key = (
        (nginx.cert, nginx.key) if form == "paths" else (nginx.cert.read_text(), nginx.key.read_text())
    )
    if form == "text without memfd":
        monkeypatch.delattr(os, "memfd_create", raising=False)
    options = {"cert": cert + key} if form == "one text" else {"cert": cert, "key": key}
    assert run(texts(f"{nginx.tls_url}/who", ca=nginx.ca, **options)) == ["CN=client|localhost|HTTP/1.1"]


def test_an_unusable_key_is_explained_and_never_quoted(nginx):
    command = ["openssl", "pkey", "-in", nginx.key, "-aes128", "-passout", "pass:word"]
    encrypted = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    bare = "".join(nginx.key.read_text().splitlines()[1:-1])
    for key, words in [
        (encrypted, "key is encrypted"),
        (nginx.directory / "server.key", "key does not belong"),
        (None, "do not hold a certificate and a private key"),
        (bare * 40, "key is neither PEM text nor the path"),
    ]:
        with pytest.raises(ValueError, match=words) as caught:
            Client(cert=nginx.cert, key=key)
        assert bare[:20] not in str(caught.value)


def test_the_certificate_follows_a_redirect_only_within_its_origin(run, nginx):
    home, other = nginx.tls_url, nginx.h2_url
    urls = [f"{home}/to?place=/who", f"{other}/who", f"{home}/to?place={other}/who"]
    urls.append(f"{home}/to?place={other}/to?place={home}/who")
    options = {"ca": nginx.ca, "cert": nginx.cert, "key": nginx.key, "follow_redirects": True}
    assert [text.split("|")[0] for text in run(texts(*urls, **options))] == ["CN=client", "CN=client", "", ""]


def test_server_name_is_sent_and_verified_instead_of_the_host(run, nginx):
    by_address = f"https://127.0.0.1:{nginx.tls_port}"
    assert run(texts(f"{by_address}/name", ca=nginx.ca, server_name="localhost")) == ["localhost"]
    with pytest.raises(TLSError, match="is not trusted"):
        run(texts(f"{nginx.tls_url}/name", ca=nginx.ca, server_name="other.test"))


def test_server_name_does_not_follow_a_redirect_to_another_origin(run, nginx):
    url = f"{nginx.tls_url}/to?place={nginx.h2_url}/name"
    assert run(texts(url, verify=False, server_name="other.test", follow_redirects=True)) == ["localhost"]


def test_a_proxy_gets_a_plain_request_with_its_whole_url(run, nginx):
    async def scenario():
        async with StandInProxy() as proxy:
            return await texts(f"http://shop.test:{nginx.port}/seen?a", proxy=proxy.url), proxy.heads

    (text,), (head,) = run(scenario())
    assert text == f"GET shop.test:{nginx.port} /seen?a"
    assert head.startswith(b"GET http://shop.test:%d/seen?a HTTP/1.1\r\n" % nginx.port)
    assert CREDENTIALS in head


@pytest.mark.parametrize("http2", [False, True])
def test_https_goes_through_one_tunnel_that_hides_the_request(run, nginx, http2):
    async def scenario():
        async with StandInProxy() as proxy:
            options = {"ca": nginx.ca, "proxy": proxy.url, "http2": http2, "headers": {"X-Key": "secret"}}
            return await texts(*[f"{nginx.h2_url}/who"] * 2, **options), proxy.heads

    answers, heads = run(scenario())
    assert answers == [f"|localhost|HTTP/{'2.0' if http2 else '1.1'}"] * 2
    place = nginx.h2_url.removeprefix("https://").encode()
    assert heads == [b"CONNECT %b HTTP/1.1\r\nHost: %b\r\n%b\r\n" % (place, place, CREDENTIALS)]


def test_the_proxys_credentials_are_not_sent_inside_a_tunnel():
    request = Client(proxy="http://ann:pw@127.0.0.1:1", verify=False).prepare("GET", "https://localhost/")
    assert request._bytes == b"GET / HTTP/1.1\r\nHost: localhost\r\nUser-Agent: paceline\r\n\r\n"


def test_a_proxy_that_refuses_is_named(run, nginx):
    async def scenario():
        async with StandInServer(ok(b"who?").replace(b"200", b"407")) as proxy:
            with pytest.raises(ProxyError, match=r"answered 407 .* user:password@"):
                await texts(nginx.tls_url, proxy=proxy.url, verify=False)
            await proxy.has_lost(0)
        with pytest.raises(ConnectionRefused, match="the proxy 127"):
            await texts(nginx.url, proxy=proxy.url)

    run(scenario())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"proxy": "socks5://a:secret@b"}, "proxy must start with http://"),
        ({"proxy": "http://a:secret@b/c"}, "proxy cannot have a path"),
        ({"proxy": "http://b", "headers": {"Proxy-Authorization": "secret"}}, "in its URL"),
        ({"proxy": "http://b", "http2": True}, "only for https"),
        ({"server_name": "https://a"}, "server_name must be a host's name"),
        ({"key": "a.key"}, "key has no effect without cert"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(options, words):
    with pytest.raises(ValueError, match=words) as caught:
        Client(**options).prepare("GET", "http://localhost/")
    assert "secret" not in str(caught.value)
