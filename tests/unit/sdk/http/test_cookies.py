"""The cookie jar: the rules of RFC 6265, a comparison with `http.cookiejar`, and its use by the client."""

import email
import http.cookiejar
import random
import tracemalloc
import urllib.request
from types import SimpleNamespace

import pytest

from paceline_sdk.http import Client, CookieJar, cookies
from paceline_sdk.http.cookies import Site
from paceline_sdk.http.urls import parse_url
from tests.unit.sdk.http.stand_in_server import StandInServer, ok

SHOP = "http://www.shop.test"


def place(url):
    parsed = parse_url(url)
    return Site(parsed.origin.host, parsed.origin.tls), parsed.target


def store(jar, url, *lines):
    head = "".join(f"Set-Cookie: {line}\r\n" for line in lines)
    jar._store(*place(url), f"HTTP/1.1 200 OK\r\n{head}\r\n".encode("latin-1"))
    return jar


def sent(jar, url):
    return jar._value_for(*place(url)).decode("latin-1")


@pytest.mark.parametrize(
    ("lines", "url", "expected"),
    [
        ([" a = 1 2 ; Path=/", 'b="x=y"; path=/'], SHOP, 'a=1 2; b="x=y"'),
        (["novalue", "=1", "c; d=1"], f"{SHOP}/a/", ""),
        (["a=1"], f"{SHOP}/a?x", "a=1"),
        (["a=1"], f"{SHOP}/ab", ""),
        (["a=1; Path=relative"], f"{SHOP}/", ""),
        (["a=1; Path=/", "b=2; Path=/a/b", "a=3"], f"{SHOP}/a/b/c", "b=2; a=3; a=1"),
        (["a=1", "b=2", "a=3"], f"{SHOP}/a/", "a=3; b=2"),
        (["a=1"], "http://sub.www.shop.test/a/", ""),
        (["a=1"], f"{SHOP}:81/a/", "a=1"),
        (["a=1; Domain=.SHOP.test"], "http://api.shop.test/a/", "a=1"),
        (["a=1; Domain=shop.test"], "http://myshop.test/a/", ""),
        (["a=1; Domain=other.test"], "http://other.test/a/", ""),
        (["a=1; Domain=test"], f"{SHOP}/a/", ""),
        (["a=1; Secure", "b=2; HttpOnly"], f"{SHOP}/a/", "b=2"),
        (["a=1; SECURE"], "https://www.shop.test/a/", "a=1"),
        (["a=1", "a=; Max-Age=0", "b=1", "b=; Expires=Thu, 01-Jan-70 00:00:01 GMT"], f"{SHOP}/a/", ""),
        (["a=1; Max-Age=99; Expires=Sun, 06 Nov 1994 08:49:37 GMT"], f"{SHOP}/a/", "a=1"),
        (["a=1; Expires=Sun Nov  6 08:49:37 1994"], f"{SHOP}/a/", ""),
        (["a=1; Max-Age=soon; Expires=never", f"b=2; Max-Age={'9' * 5000}"], f"{SHOP}/a/", "a=1; b=2"),
        ([f"a={'x' * 4096}"], f"{SHOP}/a/", ""),
    ],
)
def test_cookies_follow_rfc_6265(lines, url, expected):
    assert sent(store(CookieJar(), f"{SHOP}/a/page?next=/x/y", *lines), url) == expected


def test_an_ip_address_has_no_parent_domain():
    assert not list(store(CookieJar(), "http://127.0.0.1/", "a=1; Domain=0.0.1"))


def test_a_cookie_expires_though_the_header_is_cached(monkeypatch):
    clock = SimpleNamespace(time=lambda: 1000.0)
    monkeypatch.setattr(cookies, "time", clock)
    jar = store(CookieJar(), SHOP, "a=1; Max-Age=5", "b=2")
    assert (sent(jar, SHOP), jar.get("a")) == ("a=1; b=2", "1")
    clock.time = lambda: 1005.0
    assert (sent(jar, SHOP), jar.get("a")) == ("b=2", None)


def test_a_full_jar_drops_its_oldest_cookies():
    jar = store(CookieJar(), SHOP, *(f"c{number}=1" for number in range(200)))
    assert [name for name, _ in jar] == [f"c{number}" for number in range(20, 200)]


def test_ten_thousand_jars_with_a_session_each_take_under_8_mib():
    tracemalloc.start()
    jars = [store(CookieJar(), SHOP, f"session={number:032}; Path=/") for number in range(10_000)]
    assert all(sent(jar, SHOP) for jar in jars)
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < 8 * 2**20


@pytest.mark.parametrize("seed", range(10))
def test_the_jar_sends_the_same_cookies_as_the_standard_librarys(seed):
    choose = random.Random(seed).choice
    strict = http.cookiejar.DefaultCookiePolicy.DomainStrictNonDomain
    theirs = http.cookiejar.CookieJar(http.cookiejar.DefaultCookiePolicy(strict_ns_domain=strict))
    ours = CookieJar()
    for number in range(100):
        host = choose(["a.shop.test", "b.shop.test", "a.other.test"])
        url = f"{choose(['http', 'https'])}://{host}{choose(['/', '/x', '/x/y', '/xy/z', '/x/y/z?q=/'])}"
        request = urllib.request.Request(url)
        theirs.add_cookie_header(request)
        assert sorted(sent(ours, url).split("; ")) == sorted(request.get_header("Cookie", "").split("; "))
        line = f"{choose('abc')}={number}" + choose(["", "; Path=/", "; Path=/x", "; Path=/x/"])
        line += choose(["", f"; Domain={host[2:]}"]) + choose(["", "", "; Secure"])
        line += choose(["", "; Max-Age=900", "; Max-Age=0", "; Expires=Fri, 01 Jan 2100 00:00:00 GMT"])
        headers = email.message_from_string(f"Set-Cookie: {line}\n")
        theirs.extract_cookies(SimpleNamespace(info=lambda headers=headers: headers), request)
        store(ours, url, line)


def test_no_set_cookie_header_can_raise_or_break_a_line():
    source = random.Random(0)
    words = [*"a=;; ,:-/.\t\xff", "Expires=", "Max-Age=", "Domain=", "Path=", "Nov", "06", "99999", "1:2:3"]
    for _ in range(3000):
        jar = store(CookieJar(), SHOP, "a=" + "".join(source.choices(words, k=source.randrange(20))))
        assert not {*";\r\n"} & {*sent(jar, SHOP)}


def cookies_sent(run, scenario, **options):
    async def talk():
        answers = [ok(headers=b"set-COOKIE: id=%d; Domain=shop.test\r\n" % number) for number in range(9)]
        async with StandInServer(*answers) as server:
            headers = {"Host": "www.shop.test:80", **options.pop("headers", {})}
            async with Client(server.url, headers=headers, **options) as client:
                await scenario(client)
            assert len(server.writers) == 1
            return [email.message_from_bytes(each.partition(b"\n")[2]) for each in server.requests]

    return [each.get_all("Cookie") for each in run(talk())]


async def twice(client):
    await client.get("/")
    await client.get("/")


def test_cookies_are_off_by_default(run):
    assert cookies_sent(run, twice) == [None, None]


def test_a_cookie_header_and_the_jar_make_one_header(run):
    assert cookies_sent(run, twice, cookies=True, headers={"Cookie": "a=b"}) == [["a=b"], ["a=b; id=0"]]


def test_users_with_jars_of_their_own_share_a_connection_and_no_cookie(run):
    async def scenario(client):
        one, two, request = CookieJar(), CookieJar(), client.prepare("GET", "/")
        for jar in (one, two, one):
            await request.send(cookies=jar)
        await client.get("/", cookies=two)
        await request.send()

    assert cookies_sent(run, scenario, cookies=True) == [None, None, ["id=0"], ["id=1"], None]
